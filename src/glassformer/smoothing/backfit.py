"""Fitting mains and pairs in turn, each to what the others leave."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from glassformer.families.objective import Objective
from glassformer.model.tables import Tables
from glassformer.smoothing.pairs.grid import Features, PairFits, PairGrid
from glassformer.smoothing.pairs.purify import add_pairs


class Mains(Protocol):
    """Fitted mains, in an objective's standard units."""

    @property
    def score(self) -> np.ndarray: ...

    def refit(self, objective: Objective) -> Self: ...

    def tables(self, objective: Objective) -> Tables: ...


Fit = TypeVar("Fit", bound=Mains)


@dataclass(frozen=True, eq=False)
class Backfit(Generic[Fit]):
    mains: Fit
    pairs: PairFits
    grid: PairGrid
    objective: Objective

    @property
    def score(self) -> np.ndarray:
        return self.mains.score + self.pairs.score

    def tables(self) -> Tables:
        """On the link scale, with the pairs purified."""
        mains = self.mains.tables(self.objective)
        return add_pairs(mains, self.grid, self.pairs, self.objective.scale)


def backfit(
    mains: Fit,
    pairs: Sequence[Features],
    grid: PairGrid,
    objective: Objective,
    *,
    rounds: int = 1,
    start: PairFits | None = None,
) -> Backfit[Fit]:
    """Fit the pairs beside the mains, and then both again in each of `rounds`.

    With the pairs out of the noise, the mains can be drawn more finely.
    """
    fits = grid.sweep(pairs, objective, mains.score, start)
    for _ in range(rounds if pairs else 0):
        mains = mains.refit(objective.shifted(fits.score))
        fits = grid.sweep(pairs, objective, mains.score, fits)
    return Backfit(mains, fits, grid, objective)
