"""Warnings and row numbers gathered over a table's chunks, as if it were read whole."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from glassformer.common.messages import warn
from glassformer.data.frames.limits import MAX_LEVELS

Enough = Callable[[int, int], bool] | None
"""Whether so many of so many rows are worth a warning. None if any row is."""

Said = str | tuple[str, str]
"""A message, and any cells that it quotes: see `warn`."""


@dataclass
class _Rows:
    wording: Callable[[int], Said]
    by_chunk: dict[Any, int] = field(default_factory=dict)  # a chunk may be read twice

    def message(self) -> Said:
        return self.wording(sum(self.by_chunk.values()))


@dataclass
class _Outliers(_Rows):
    are_many: Enough = None


@dataclass
class _Words:
    wording: Callable[[list[str], bool], Said]
    words: set[str] = field(default_factory=set)
    is_complete: bool = True

    def add(self, words: Iterable[str]) -> None:
        self.words.update(words)
        if len(self.words) > MAX_LEVELS:
            self.words, self.is_complete = set(sorted(self.words)[:MAX_LEVELS]), False

    def message(self) -> Said:
        return self.wording(sorted(self.words), self.is_complete)


class Tally:
    """Holds back the warnings that count something, until every chunk is counted."""

    def __init__(self, numbering: Callable[[int], Any] = (1).__add__) -> None:
        """`numbering` gives the name that a user knows a row by, from its position."""
        self.numbering = numbering
        self.rows: dict[Any, _Rows] = {}
        self.words: dict[object, _Words] = {}
        self.outliers: dict[object, _Outliers] = {}
        self._n_rows = 0

    @contextmanager
    def chunk(self, positions: pd.Index) -> Iterator[None]:
        """Read the chunk whose rows have these positions in the whole table."""
        self._n_rows += len(positions)
        token = _reading.set((self, positions))
        try:
            yield
        finally:
            _reading.reset(token)

    def __add__(self, other: "Tally") -> "Tally":
        """With what another found too, in other chunks."""
        both = Tally()
        for tally in (self, other):
            both._n_rows += tally._n_rows
            for topic, rows in tally.rows.items():
                both.rows.setdefault(topic, _Rows(rows.wording)).by_chunk.update(rows.by_chunk)
            for topic, words in tally.words.items():
                both.words.setdefault(topic, replace(words, words=set())).add(words.words)
            for topic, far in tally.outliers.items():
                found = both.outliers.setdefault(topic, replace(far, by_chunk={}))
                found.by_chunk.update(far.by_chunk)
                found.are_many = found.are_many and far.are_many
        return both

    def report(self) -> None:
        for findings in (self.words, self.rows):
            for finding in findings.values():
                _say(finding.message())
        for outliers in self.outliers.values():
            count = sum(outliers.by_chunk.values())
            if outliers.are_many is None or outliers.are_many(count, self._n_rows):
                _say(outliers.message())


_reading: ContextVar[tuple[Tally, pd.Index] | None] = ContextVar("reading", default=None)


def row_number(row: int) -> Any:
    """The number that a user knows a row by: from 1, and in the whole table."""
    reading = _reading.get()
    return row + 1 if reading is None else reading[0].numbering(int(reading[1][row]))


def warn_of_rows(topic: object, count: int, wording: Callable[[int], Said]) -> None:
    """Warn of a number of rows. Chunks add up by topic, and the first one's wording is used."""
    if (reading := _reading.get()) is None:
        _say(wording(count))
    else:
        reading[0].rows.setdefault(topic, _Rows(wording)).by_chunk[row_number(0)] = count


def warn_of_share(
    topic: object, count: int, n_rows: int, are_many: Enough, wording: Callable[[int], Said]
) -> None:
    """Like `warn_of_rows`, if they are many in the whole table, or one chunk asks for no test."""
    if (reading := _reading.get()) is None:
        if are_many is None or are_many(count, n_rows):
            _say(wording(count))
        return
    found = reading[0].outliers.setdefault(topic, _Outliers(wording, are_many=are_many))
    found.by_chunk[row_number(0)] = count
    found.are_many = found.are_many and are_many


def warn_of_words(
    topic: object, words: Iterable[str], wording: Callable[[list[str], bool], Said]
) -> None:
    """``wording`` takes the sorted distinct words, and whether they are all that there were."""
    if (reading := _reading.get()) is None:
        _say(wording(sorted(set(words)), True))
    else:
        reading[0].words.setdefault(topic, _Words(wording)).add(words)


def _say(said: Said) -> None:
    warn(*((said,) if isinstance(said, str) else said))
