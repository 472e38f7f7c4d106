"""What the readers of numbers, dates and durations in text share.

SQLite has no regular expressions, so they cut text into pieces and look up each piece's shape.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from unicodedata import category

from glassformer.data.schema.feature import Feature
from glassformer.data.spelling.numbers import SPACES
from glassformer.data.spelling.quantities import STRAY_WORDS
from glassformer.export.spellings import WIDE
from glassformer.export.sql.dialect import DIGITS, Dialect, case
from glassformer.export.sql.workings import Workings


@dataclass(frozen=True)
class Reading:
    """Some text's value or NULL, and conditions under which it is stray text to `predict`."""

    value: str
    is_stray: Sequence[str]
    has_percent: str | None = None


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

    def is_word(self, text: str, digits: str = DIGITS) -> str:
        """Whether it holds none of these digits, and no other script's numeral."""
        plain = self.add("numerals", self.sql.respelled(text, _numerals()))
        return f"({' AND '.join(f'{self.sql.position(plain, x)} = 0' for x in digits)})"

    def number(self, digits: str) -> str:
        """Of digits that are known to be such. No digits are 0."""
        return self.sql.as_float(f"'0' || {digits}")


def has_only_stray_words(feature: Feature) -> bool:
    """Models of earlier formats also take text with digits for missing."""
    return STRAY_WORDS in (feature.marks or ())


@cache
def _numerals() -> dict[str, str]:
    numerals = (x for x in map(chr, range(128, 0x10000)) if category(x).startswith("N"))
    return {numeral: WIDE.get(numeral, DIGITS[-1]) for numeral in numerals}
