"""Empirical variances and design effects, for rows that break a family's assumptions."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.objective import Objective

_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class EmpiricalObjective(Objective):
    """Judges noise by the observed variance of the gradient, as a sandwich estimate does.

    On independent rows from the family it agrees with the plain objective, on average.
    """

    @classmethod
    def of(cls, family: Family, sample: Sample) -> "EmpiricalObjective":
        plain = Objective.of(family, sample)
        objective = replace(cls(**vars(plain)), clusters=sample.target.clusters)
        if not family.has_known_dispersion:
            return objective
        worth = plain.family.worth(plain.y, plain.weight, plain.base)
        return replace(objective, weight=plain.weight * worth)

    def _total_noise(self, squares: np.ndarray, curvature: np.ndarray) -> float:
        """A ratio of sums: one claim on a tiny exposure would swamp a mean of ratios."""
        return np.count_nonzero(self.weight) * squares.sum() / (curvature.sum() + 1e-300)

    def design_effects(self, rows: BinnedRows, score: np.ndarray | float = 0.0) -> np.ndarray:
        """A feature that is alike within a group has less evidence than its rows suggest."""
        if self.clusters is None:
            return super().design_effects(rows)
        gradient = self.gradient(score)
        members = scipy.sparse.csr_array(
            (np.ones(len(rows)), (self.clusters, np.arange(len(rows))))
        )

        def effects(features: slice) -> np.ndarray:
            position = rows.entry[:, features] + rows.fraction[:, features]
            position -= np.average(position, axis=0, weights=self.weight)
            totals = (members @ (position * g[:, None]) for g in gradient.T)
            by_group = sum((total**2).sum(axis=0) for total in totals)
            return by_group / ((gradient**2).sum(axis=1) @ position**2 + 1e-300)

        step = max(1, _CELLS_AT_ONCE // len(rows))
        found = [effects(slice(j, j + step)) for j in range(0, len(rows.axes), step)]
        return np.maximum(np.concatenate(found), 1.0)


def design_effects(objective: Objective, sample: Sample) -> np.ndarray | float:
    """How many of the sample's rows are worth one independent row, for each feature."""
    if sample.target.clusters is None:
        return 1.0
    rows = bin_rows(sample.values, quantile_axes(sample.features, sample.values))
    clustered = replace(EmpiricalObjective(**vars(objective)), clusters=sample.target.clusters)
    return clustered.design_effects(rows)
