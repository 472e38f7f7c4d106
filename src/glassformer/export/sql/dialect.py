"""What an engine must spell in its own way, and the SQL that all engines share."""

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

ENDS_IN_ZONE = ":[0-9.]+ ?(Z|[-+][0-9:]+)$"

_BRANCHES = 8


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
        outputs: The output columns, given an expression for each column of the last stage.
    """

    table: str
    prefix: str
    arrays: Mapping[str, np.ndarray]
    stages: Sequence[Stage]
    outputs: Callable[[list[str]], list[str]]


class Dialect(ABC):
    name: str
    most_columns: float = inf
    character = "chr"

    def number(self, value: float) -> str:
        """With an exponent, so that no engine takes it for a decimal or an integer."""
        digits = repr(float(value))
        return digits if "e" in digits else digits.removesuffix(".0") + "e0"

    def text(self, value: str) -> str:
        return "'" + _without_nul(value).replace("'", "''") + "'"

    def truth(self, value: bool) -> str:
        return "TRUE" if value else "FALSE"

    def identifier(self, name: str) -> str:
        if not name:
            raise InputError("SQL cannot read a column or a table whose name is empty. Rename it.")
        return '"' + _without_nul(name).replace('"', '""') + '"'

    def name_key(self, name: str) -> bytes:
        """Names with the same key are the same to the engine."""
        return name.encode(errors="replace").lower()

    def as_text(self, column: str) -> str:
        return f"CAST({column} AS text)"

    def word(self, column: str) -> str:
        """The cell as text, trimmed, with plain spaces for those that do not break."""
        spaces = " || ".join(f"{self.character}({code})" for code in (32, 9, 10, 13))
        return f"trim(replace({self.as_text(column)}, {self.character}(160), ' '), {spaces})"

    def is_among(self, word: str, words: Iterable[str]) -> str:
        return f"{word} IN ({', '.join(map(self.text, words))})"

    def knots_reached(self, value: str, knots: np.ndarray, array: str) -> str:
        """The position of the last knot that the value reaches, or 0 if it reaches none."""
        return self._search(value, knots, 0, len(knots))

    def greatest(self, values: Sequence[str]) -> str:
        return f"greatest({', '.join(values)})"

    def flushed(self, fraction: str) -> str:
        """A fraction that can be multiplied without an error for underflow."""
        return fraction

    def _search(self, value: str, knots: np.ndarray, start: int, stop: int) -> str:
        if stop - start == 1:
            return str(start)
        edges = [*range(start, stop, -(-(stop - start) // _BRANCHES)), stop]
        branches = [
            (f"{value} < {self.number(knots[end])}", self._search(value, knots, begin, end))
            for begin, end in pairwise(edges[:-1])
        ]
        return case(branches, self._search(value, knots, edges[-2], stop))

    @abstractmethod
    def typed_number(self, column: str) -> list[tuple[str, str]]:
        """The CASE branches that read a column whose type is numeric."""

    @abstractmethod
    def text_number(self, column: str) -> str:
        """The number that a cell spells, or NULL."""

    @abstractmethod
    def without_nan(self, number: str) -> str: ...

    @abstractmethod
    def typed_date(self, column: str) -> list[tuple[str, str]]:
        """The CASE branches that read a date or timestamp column as seconds since 1970, in UTC."""

    @abstractmethod
    def text_date(self, column: str) -> str:
        """The same for ISO 8601 text. Other text gives NULL or an error."""

    @abstractmethod
    def duration(self, column: str) -> str:
        """In seconds."""

    @abstractmethod
    def failure(self, message: str) -> str:
        """An expression that stops the query with the text of another."""

    @abstractmethod
    def element(self, array: str, position: str) -> str:
        """One of a plan's numbers. Positions start at 0."""

    @abstractmethod
    def query(self, plan: Plan) -> str: ...


def case(branches: Iterable[tuple[str, str]], otherwise: str = "NULL") -> str:
    whens = " ".join(f"WHEN {condition} THEN {result}" for condition, result in branches)
    return f"CASE {whens} ELSE {otherwise} END" if whens else otherwise


def select(columns: Iterable[str], rest: str = "") -> str:
    # Only a column's first line is indented, since a line break may lie inside a user's text.
    return "SELECT\n" + ",\n".join("  " + column for column in columns) + (rest and "\n" + rest)


def stage_columns(stage: Stage) -> list[str]:
    kept = [", ".join(stage.kept)] if stage.kept else []
    return [*kept, *(f"{value} AS {name}" for name, value in stage.columns.items())]


def with_clause(queries: Iterable[tuple[str, str]]) -> str:
    """From each query's head, such as `name AS`, and its body."""
    return "WITH " + ",\n".join(f"{head} (\n{query}\n)" for head, query in queries)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {quote(text)}.")
    return text
