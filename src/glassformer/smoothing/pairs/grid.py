"""The rows on the pairs' coarser axes, and fitting several pairs in turn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.cells import Cells
from glassformer.data.grid.knots import fewer_knots
from glassformer.families.objective import Objective
from glassformer.model.tables import Tables
from glassformer.smoothing.modes import Modes, find_modes
from glassformer.smoothing.pairs.fit import PairPrior, learn_prior, solve_pair

Features = tuple[int, int]


@dataclass(frozen=True, eq=False)
class PairFits:
    """Pairs in an objective's standard units, not yet purified."""

    tables: dict[Features, np.ndarray] = field(default_factory=dict)
    """Each is (cells, scores)."""
    priors: dict[Features, PairPrior] = field(default_factory=dict)
    score: np.ndarray | float = 0.0
    """Their sum at the rows."""


class PairGrid:
    def __init__(
        self, rows: BinnedRows, weight: np.ndarray, axes: Sequence[Axis] | None = None
    ) -> None:
        """`rows` lie on the mains' axes. `axes` are the pairs' own, if those are settled."""
        self._fine, self.weight, self._axes = rows, weight, axes
        self._modes: dict[int, Modes] = {}

    @classmethod
    def of(cls, tables: Tables, rows: BinnedRows, weight: np.ndarray) -> "PairGrid":
        axes = {j: a for p in tables.pairs for j, a in zip(p.features, p.axes, strict=True)}
        return cls(rows, weight, [axes.get(j, axis) for j, axis in enumerate(rows.axes)])

    @cached_property
    def rows(self) -> BinnedRows:
        fine, n_knots = self._fine, int(np.clip(1.2 * self.weight.sum() ** (1 / 3), 5, 32))
        axes = self._axes or [
            fewer_knots(axis, fine.totals(j, self.weight), n_knots)
            for j, axis in enumerate(fine.axes)
        ]
        return fine.coarsened(axes)

    def cells(self, features: Features) -> Cells:
        return Cells.of(self.rows, features)

    def modes(self, feature: int) -> Modes:
        if feature not in self._modes:
            self._modes[feature] = find_modes(self.rows, feature, self.weight)
        return self._modes[feature]

    def noise(self, objective: Objective, score: np.ndarray) -> np.ndarray:
        """The dispersion as each feature feels it, which groups can make larger."""
        return objective.dispersion(score, 1) * objective.design_effects(self.rows, score)

    def fit(
        self, features: Features, objective: Objective, score: np.ndarray, noise: np.ndarray
    ) -> PairFits:
        """One pair, fitted to what a score leaves."""
        cells, (i, j) = self.cells(features), features
        modes, dispersion = (self.modes(i), self.modes(j)), np.sqrt(noise[i] * noise[j])
        prior = learn_prior(cells, modes, objective, score, dispersion)
        table = solve_pair(cells, prior, objective, score)
        return PairFits({features: table}, {features: prior}, cells.design @ table)

    def sweep(
        self,
        pairs: Sequence[Features],
        objective: Objective,
        score: np.ndarray,
        earlier: PairFits | None = None,
    ) -> PairFits:
        """Fit each pair in turn, beside the mains' score and the other pairs."""
        earlier = earlier or PairFits()
        tables, priors, total = earlier.tables, earlier.priors, earlier.score
        for features in pairs:
            noise = self.noise(objective, score + total)
            if features in tables:
                total = total - self.cells(features).look_up(tables[features])
            one = self.fit(features, objective, score + total, noise)
            tables, priors, total = tables | one.tables, priors | one.priors, total + one.score
        return PairFits(tables, priors, total)
