"""Scored rows in batches that may lie on disk, and an estimate with its influence function."""

import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import IO, Any, TypeVar

import numpy as np

from glassformer.data.grid.sample import Target
from glassformer.families.base import Family, ScoredRows

Thing = TypeVar("Thing")
PerRow = Callable[[ScoredRows], np.ndarray]
Influence = Callable[[np.ndarray, float], None]
"""Adds each row's part in a figure's error, times a factor, to an array of a number a row."""

MOST_NUMBERS = 250_000  # of one kind, in a batch that comes from a file


@dataclass(frozen=True)
class Shelf:
    """Where arrays wait: in memory, or in a temporary file that only this process can reach."""

    file: IO[bytes] | None = None
    at_hand: dict[Any, ScoredRows] = field(default_factory=dict)
    """Rows that were fetched and joined. Of those from a file, only the last are kept."""

    def put(self, thing: Thing) -> Callable[[], Thing]:
        """Keep it, and give the function that fetches it."""
        if (file := self.file) is None:
            return lambda: thing
        start = file.seek(0, os.SEEK_END)
        pickle.dump(thing, file, pickle.HIGHEST_PROTOCOL)

        def fetch() -> Thing:
            file.seek(start)
            return pickle.load(file)

        return fetch


@dataclass(eq=False)
class Batches:
    """Each iteration gives the same rows in the same order, with weights of at most one."""

    family: Family
    shelf: Shelf = field(default_factory=Shelf)
    n_rows: int = 0
    unit: float = 0.0
    """The largest weight as it was given."""
    found: dict[Any, Any] = field(default_factory=dict)
    """Work that several measures share."""
    _pieces: list[Callable[[], tuple[Target, np.ndarray]]] = field(default_factory=list)

    @classmethod
    def of(cls, rows: ScoredRows) -> "Batches":
        batches = cls(rows.family)
        batches.add(rows)
        return batches

    def add(self, rows: ScoredRows) -> None:
        self._pieces.append(self.shelf.put((rows.target, rows.score)))
        self.n_rows += len(rows)
        self.unit = max(self.unit, float(rows.target.weight.max()))

    def __iter__(self) -> Iterator[ScoredRows]:
        if self.is_held:
            yield self.whole
            return
        waiting: list[tuple[Target, np.ndarray]] = []
        n_numbers = 0
        for number, fetch in enumerate(self._pieces, start=1):
            waiting.append(fetch())
            n_numbers += waiting[-1][1].size
            if n_numbers >= MOST_NUMBERS / 2 or number == len(self._pieces):
                yield self._joined(waiting)
                waiting, n_numbers = [], 0

    @property
    def is_held(self) -> bool:
        return self.shelf.file is None or self.n_rows * self.family.n_scores <= MOST_NUMBERS

    @property
    def whole(self) -> ScoredRows:
        at_hand, key = self.shelf.at_hand, self._pieces[-1]
        if key not in at_hand:
            if self.shelf.file is not None:
                at_hand.clear()
            at_hand[key] = self._joined([fetch() for fetch in self._pieces])
        return at_hand[key]

    def total(self, amounts: PerRow) -> np.ndarray:
        """The sum over the rows, which lie along the last axis."""
        return np.sum([amounts(rows).sum(axis=-1) for rows in self], axis=0)

    def influence(self, per_row: PerRow) -> Influence:
        def add(into: np.ndarray, factor: float) -> None:
            start = 0
            for rows in self:
                into[start : start + len(rows)] += factor * per_row(rows)
                start += len(rows)

        return add

    def ratio(self, parts: PerRow) -> "Estimate":
        """Of two sums. `parts` gives (2, rows) amounts: those above the line, and those below."""
        above, below = self.total(parts)
        slopes = np.array([1, -above / below]) / below
        return Estimate(above / below, self.influence(lambda rows: slopes @ parts(rows)))

    def mean(self, per_row: PerRow) -> "Estimate":
        return self.ratio(
            lambda rows: np.stack([rows.target.weight * per_row(rows), rows.target.weight])
        )

    def _joined(self, pieces: Sequence[tuple[Target, np.ndarray]]) -> ScoredRows:
        target, score = pieces[0]
        if len(pieces) > 1:
            names = [name for name, part in vars(target).items() if part is not None]
            joined = {k: np.concatenate([getattr(each, k) for each, _ in pieces]) for k in names}
            target, score = replace(target, **joined), np.concatenate([x for _, x in pieces])
        return ScoredRows(self.family, replace(target, weight=target.weight / self.unit), score)


@dataclass(frozen=True)
class Estimate:
    """A figure, and what each row adds to its error. That is worked out only if asked for."""

    value: float
    influence: Influence = lambda into, factor: None

    @classmethod
    def whole(cls, value: float, influence: Callable[[], np.ndarray]) -> "Estimate":
        """For a figure that ties rows together, whose influence comes for all of them at once."""

        def add(into: np.ndarray, factor: float) -> None:
            into += factor * influence()

        return cls(value, add)

    @classmethod
    def combined(cls, value: float, *parts: "tuple[float, Estimate]") -> "Estimate":
        """A function of other estimates, from its value and its slope in each of them."""

        def add(into: np.ndarray, factor: float) -> None:
            for slope, part in parts:
                part.influence(into, factor * slope)

        return cls(value, add)


UNDEFINED = Estimate(np.nan)
