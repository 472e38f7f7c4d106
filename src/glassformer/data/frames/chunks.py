"""A table that is too large to hold, as consecutive runs of its rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import counted
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.frames.sources import joined_columns
from glassformer.data.frames.tally import Tally

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Chunks:
    """Each iteration reads the source again. A chunk's index is its rows' positions there.

    No chunk is empty, and all have the same names, notation and types of column.
    """

    read: Callable[[], Iterator[Frame]]
    n_rows: int
    place: Callable[[int], str] | None = None
    """Where a row is in its file, such as "line 7". Only a reader's own chunks know."""

    @classmethod
    def of(cls, read: Callable[[], Iterable[Frame]], n_rows: int) -> "Chunks":
        def indexed() -> Iterator[Frame]:
            start = 0
            for frame in read():
                if frame.n_rows:
                    yield replace(frame, index=pd.RangeIndex(start, start + frame.n_rows))
                start += frame.n_rows

        return cls(indexed, n_rows)

    def __iter__(self) -> Iterator[Frame]:
        return iter([self.first]) if self.is_whole else self.read()

    @cached_property
    def first(self) -> Frame:
        return next(self.read())

    @property
    def is_whole(self) -> bool:
        return self.first.n_rows == self.n_rows

    def changed(self, change: Callable[[Frame], Frame]) -> "Chunks":
        """The same rows, with each chunk passed through ``change``."""
        return Chunks(lambda: map(change, self), self.n_rows)

    def split(self, most_rows: int) -> "Chunks":
        def pieces() -> Iterator[Frame]:
            for chunk in self:
                for start in range(0, chunk.n_rows, most_rows):
                    fits = chunk.n_rows <= most_rows
                    yield chunk if fits else chunk.take(slice(start, start + most_rows))

        return Chunks(pieces, self.n_rows)

    def at(self, index: pd.Index) -> "Chunks":
        """Only the rows at these positions, which are in order."""
        if len(index) == self.n_rows:
            return self
        positions = index.to_numpy()

        def pieces() -> Iterator[Frame]:
            for chunk in self:
                nearest = positions.take(positions.searchsorted(chunk.index), mode="clip")
                if (rows := nearest == chunk.index).any():
                    yield chunk.take(rows)

        return Chunks(pieces, len(positions))

    def gather(self, names: Iterable[Name]) -> Frame:
        """A few of the columns, whole."""
        positions = sorted({self.first.position(name) for name in names})
        parts = [(chunk.index, *(chunk.columns[j] for j in positions)) for chunk in self]
        indexes, *columns = zip(*parts, strict=True)
        return replace(
            self.first,
            names=tuple(self.first.names[j] for j in positions),
            columns=tuple(joined_columns(column) for column in columns),
            n_rows=self.n_rows,
            index=indexes[0].append(list(indexes[1:])),
        )

    def results(self, work: Callable[[Frame], Result]) -> Iterator[Result]:
        """``work`` on each chunk, with warnings and row numbers that speak of the whole."""
        tally, n_read = Tally(), 0
        for chunk in self:
            n_read += chunk.n_rows
            try:
                with tally.chunk(chunk.index):
                    result = work(chunk)
            except InputError as error:
                if n_read == self.n_rows:
                    raise
                # Any count in the message is of the rows so far.
                raise InputError(f"{error} Stopped after {counted(n_read, 'row')}.") from error
            yield result
        tally.report()
