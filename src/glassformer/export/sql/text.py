"""What the readers of numbers, dates and durations in text share.

SQLite has no regular expressions, so they cut text into pieces and look up each piece's shape.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from glassformer.data.spelling.numbers import SPACES
from glassformer.export.spellings import WIDE
from glassformer.export.sql.dialect import DIGITS, Dialect, case
from glassformer.export.sql.workings import Workings


@dataclass(frozen=True)
class Reading:
    """Some text's value or NULL, and conditions under which `predict` could not read it either."""

    value: str
    is_stray: Sequence[str]


@dataclass(frozen=True)
class TextSteps:
    """The steps that read one column. A step that does not apply to a cell is NULL."""

    sql: Dialect
    workings: Workings
    name: str

    def add(self, name: str, value: str, only_if: str | None = None) -> str:
        value = value if only_if is None else case([(only_if, value)])
        return self.workings.add(f"{self.name}_{name}", value)

    def in_ascii(self, text: str, others: Mapping[str, str]) -> str:
        plain = WIDE | dict.fromkeys(SPACES[1:] + "\u3000", " ") | dict(others)
        return self.add("ascii", self.sql.respelled(text, plain))

    def before(self, text: str, part: str) -> str:
        """All of the text, if it does not hold the part."""
        end = self.sql.position(f"{text} || {self.sql.text(part)}", part)
        return f"substr({text}, 1, {end} - 1)"

    def holds_only(self, text: str, characters: str) -> str:
        return f"{self.sql.trimmed(text, characters)} = ''"

    def has_no_digit(self, shape: str) -> str:
        return f"{self.sql.position(shape, DIGITS[-1])} = 0"

    def number(self, digits: str) -> str:
        """Of digits that are known to be such. No digits are 0."""
        return self.sql.as_float(f"'0' || {digits}")
