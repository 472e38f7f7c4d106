"""The base SQL dialect, and what each engine must override."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote

SOURCE = "source"
"""The alias of the user's table. Its columns are always qualified, so none can hide a helper."""

DIGITS = "0123456789"
PLAIN_NUMBER = "(?i)^ *[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?|inf|infinity) *$"

PLACEHOLDER_COLON = r"(?<![\w:]):(?=[\w$])|(?<=\\):"
"""SQLAlchemy takes such a colon for a parameter's, or for an escaped one, even inside quotes."""

Branches = list[tuple[str, str]]
"""The conditions of a CASE, each with its result."""
Dictionary = Mapping[str, str] | Mapping[str, int]

_BRANCHES = 8
_MOST_COMPARED = 12  # a larger dictionary is worth an index


@dataclass(frozen=True)
class Stage:
    """One SELECT over the stage before it: its new columns, and the older ones that it keeps."""

    name: str
    columns: Mapping[str, str]
    kept: Sequence[str] = ()
    reads_arrays: bool = False


@dataclass(frozen=True)
class Plan:
    """Everything in a query.

    Attributes:
        prefix: Starts the names of the query's own tables, so that none hides the user's.
        stages: Only the first may read the user's table.
        outputs: The output columns, given an expression for each column of the last stage.
    """

    table: str
    prefix: str
    arrays: Mapping[str, np.ndarray]
    stages: Sequence[Stage]
    outputs: Callable[[list[str]], list[str]]


class Dialect(ABC):
    """Cells are read by the small functions here, and never by an engine's own parsers, which
    differ from each other and from `predict`.
    """

    name: str
    most_columns: float = inf
    longest_name: int | None = None
    """In bytes."""
    float_type = "DOUBLE"
    holds_seconds = False
    """Whether a number is a duration, for want of a type."""

    # Literals and names

    def number(self, value: float) -> str:
        """With an exponent, so that no engine takes it for a decimal or an integer."""
        digits = repr(float(value))
        return digits if "e" in digits else digits.removesuffix(".0") + "e0"

    def text(self, value: str) -> str:
        """Literals with a line break between them are one, so a colon can stand alone."""
        return "\n".join(map(quoted, filter(None, at_colons(value)))) or "''"

    def literal(self, value: str | int) -> str:
        return self.text(value) if isinstance(value, str) else str(value)

    def truth(self, value: bool) -> str:
        return "TRUE" if value else "FALSE"

    def identifier(self, name: str) -> str:
        if not name:
            raise InputError("SQL cannot read a column or a table whose name is empty. Rename it.")
        return '"' + without_nul(name).replace('"', '""') + '"'

    def name_key(self, name: str) -> bytes:
        """Names with the same key are the same to the engine."""
        return name.encode(errors="replace").lower()

    # Cells whose type says what they are

    @abstractmethod
    def typed_number(self, column: str) -> Branches: ...

    def typed_fraction(self, column: str) -> Branches:
        """The same for a column that held plain fractions at fit, and so cannot be boolean."""
        return self.typed_number(column)

    def typed_date(self, column: str, has_zone: bool | None) -> Branches:
        """Seconds since 1970, in UTC. `has_zone` is the feature's."""
        return []

    def typed_duration(self, column: str) -> Branches:
        """Seconds."""
        return []

    # Text

    @abstractmethod
    def as_text(self, column: str) -> str:
        """Any cell as text that compares byte for byte, whatever the column's collation."""

    def as_iso_text(self, column: str) -> str:
        """The same, with a date in ISO 8601 whatever the session's style."""
        return self.as_text(column)

    @abstractmethod
    def text_number(self, text: str) -> str:
        """The number that plain text spells, or NULL."""

    @abstractmethod
    def stripped(self, text: str) -> str:
        """Without Unicode's white space at either end."""

    def trimmed(self, text: str, characters: str, side: str = "BOTH") -> str:
        """`side` may also be LEADING or TRAILING."""
        return f"trim({side} {self.text(characters)} FROM {text})"

    def position(self, text: str, part: str) -> str:
        """From 1, or 0 if the text does not hold the part."""
        return f"instr({text}, {self.text(part)})"

    def like(self, text: str, pattern: str) -> str:
        return f"{text} LIKE {self.text(pattern)}"

    def replaced(self, text: str, changes: Mapping[str, str]) -> str:
        """One change after another."""
        for old, new in changes.items():
            text = f"replace({text}, {self.text(old)}, {self.text(new)})"
        return text

    def shape(self, text: str) -> str:
        """With 9 for every digit."""
        return f"translate({text}, '{DIGITS}', '{'9' * len(DIGITS)}')"

    def squeezed(self, text: str) -> str:
        """With one space for each run of spaces."""
        return f"regexp_replace({text}, '  +', ' ', 'g')"

    def is_among(self, word: str, words: Iterable[str]) -> str:
        return f"{word} IN ({', '.join(map(self.text, words))})"

    def look_up(self, dictionary: Dictionary, key: str) -> str:
        """The key's value, or NULL."""
        if len(dictionary) > _MOST_COMPARED:
            return self._look_up_in_index(dictionary, key)
        whens = (f"WHEN {self.text(k)} THEN {self.literal(x)}" for k, x in dictionary.items())
        return f"CASE {key} {' '.join(whens)} END" if dictionary else "NULL"

    def respelled(self, text: str, characters: Mapping[str, str]) -> str:
        """With each of these characters replaced. None of them is printable ASCII."""
        return case([(self._is_printable_ascii(text), text)], self._by_character(text, characters))

    @abstractmethod
    def _look_up_in_index(self, dictionary: Dictionary, key: str) -> str: ...

    @abstractmethod
    def _is_printable_ascii(self, text: str) -> str: ...

    @abstractmethod
    def _by_character(self, text: str, characters: Mapping[str, str]) -> str: ...

    # Numbers

    def as_float(self, value: str) -> str:
        return f"CAST({value} AS {self.float_type})"

    def whole_text(self, number: str) -> str:
        return self.as_text(f"CAST({number} AS bigint)")

    def without_nan(self, number: str) -> str:
        return f"nullif({number}, {self.as_float(self.text('NaN'))})"

    def greatest(self, values: Sequence[str]) -> str:
        return f"greatest({', '.join(values)})"

    def least(self, values: Sequence[str]) -> str:
        return f"least({', '.join(values)})"

    def rounded(self, way: str, number: str) -> str:
        """`way` is floor or ceil. The result is a float."""
        return f"{way}({number})"

    def flushed(self, fraction: str) -> str:
        """A fraction that can be multiplied without an error for underflow."""
        return fraction

    def knots_reached(self, value: str, knots: np.ndarray) -> str:
        """The position of the last knot that the value reaches, or 0 if it reaches none."""
        return self._search(value, knots, 0, len(knots))

    def _search(self, value: str, knots: np.ndarray, start: int, stop: int) -> str:
        if stop - start == 1:
            return str(start)
        edges = [*range(start, stop, -(-(stop - start) // _BRANCHES)), stop]
        branches = [
            (f"{value} < {self.number(knots[end])}", self._search(value, knots, begin, end))
            for begin, end in pairwise(edges[:-1])
        ]
        return case(branches, self._search(value, knots, edges[-2], stop))

    def element(self, array: str, position: str) -> str:
        """One of a plan's numbers. Positions start at 0."""
        return f"{array}[{position} + 1]"

    def each_score(
        self, intercepts: np.ndarray, score: Callable[[str, str], str]
    ) -> tuple[str, list[str]] | None:
        """For an engine that is quicker at a loop over many scores than at a column for each.

        `score` takes an intercept and its position. The results are a column named `scores`, and
        each score as read from it.
        """
        return None

    # The whole

    @abstractmethod
    def failure(self, message: str) -> str:
        """An expression that stops the query with the text of another."""

    @abstractmethod
    def query(self, plan: Plan) -> str: ...


def case(branches: Iterable[tuple[str, str]], otherwise: str = "NULL") -> str:
    whens = " ".join(f"WHEN {condition} THEN {result}" for condition, result in branches)
    return f"CASE {whens} ELSE {otherwise} END" if whens else otherwise


def by_code(characters: Mapping[str, str]) -> dict[str, str]:
    """Keyed by code point, since an editor may change a line break or a space in a query."""
    return {str(ord(old)): new for old, new in characters.items()}


def select(columns: Iterable[str], rest: str = "") -> str:
    # Only a column's first line is indented, since a line break may lie inside a user's text.
    return "SELECT\n" + ",\n".join("  " + column for column in columns) + (rest and "\n" + rest)


def stage_columns(stage: Stage) -> list[str]:
    kept = [", ".join(stage.kept)] if stage.kept else []
    return [*kept, *(f"{value} AS {name}" for name, value in stage.columns.items())]


def with_clause(queries: Iterable[tuple[str, str]]) -> str:
    """From each query's head, such as `name AS`, and its body."""
    return "WITH " + ",\n".join(f"{head} (\n{query}\n)" for head, query in queries)


def struct_query(plan: Plan, tables_as: str, arrays: Iterable[str], struct: str) -> str:
    """The stages in a chain, through which the user's row travels as a struct."""
    first, *later = plan.stages
    tables, source = f"{plan.prefix}tables", first.name
    read = [f"{struct} AS own_columns", *stage_columns(first)]
    queries = [
        (f"{tables} {tables_as}", select(arrays)),
        (f"{source} AS", select(read, f"FROM {plan.table} AS {SOURCE}")),
    ]
    for stage in later:
        rest = f"FROM {source} CROSS JOIN {tables}" if stage.reads_arrays else f"FROM {source}"
        queries.append((f"{stage.name} AS", select(["own_columns", *stage_columns(stage)], rest)))
        source = stage.name
    outputs = plan.outputs([f"{source}.{name}" for name in plan.stages[-1].columns])
    return f"{with_clause(queries)}\n{select(['own_columns.*', *outputs], f'FROM {source}')}"


def quoted(text: str) -> str:
    return "'" + without_nul(text).replace("'", "''") + "'"


def at_colons(text: str) -> list[str]:
    return re.split(f"({PLACEHOLDER_COLON})", text)


def without_nul(text: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {quote(text)}.")
    return text
