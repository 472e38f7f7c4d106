"""The joint posterior of a model's tables, from which each row's own band follows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from glassformer.model.tables import Tables


@dataclass(frozen=True, eq=False)
class JointPosterior:
    """A row's error is its design along some columns, times `root`, plus errors of its own.

    All its tables lie on the same axes.
    """

    tables: Tables
    """The model's. It holds for no others."""
    directions: Tables
    """Each term's columns, in the place of its scores."""
    spread: Tables
    """Each entry's standard error beyond the columns, which is independent of all else."""
    shifts: Tables
    """From the model's shrunk tables to the estimate that the band lies around."""
    root: np.ndarray
    """A lower triangular factor of the covariance: of the intercept and the columns, each by free
    score, and then of the thresholds."""
    thresholds: np.ndarray
    """Those of ordered classes that go with the shifted tables. Other models have none."""
    unit: float
    """Errors are counted in this, so that huge or tiny targets cannot overflow a square."""
    residual_df: float

    @cached_property
    def covariance(self) -> np.ndarray:
        """On the link scale."""
        return self.unit**2 * self.root @ self.root.T

    def design(self, values: np.ndarray) -> np.ndarray:
        """(rows, columns), the intercept's first."""
        return np.hstack([np.ones((len(values), 1)), *self.directions.term_scores(values)])

    def own_variance(self, values: np.ndarray) -> np.ndarray:
        """Each row's, on the link scale."""
        return self.unit**2 * self._own(values)

    def shift(self, values: np.ndarray) -> np.ndarray:
        return self.shifts.score(values)

    def reach(self, level: float) -> float:
        """How many standard errors a band reaches each way."""
        return float(scipy.special.stdtrit(self.residual_df, (1 + level) / 2))

    def errors(self, values: np.ndarray) -> np.ndarray:
        """(rows, scores and then thresholds, draws), in `unit`: each row's covariance's factor."""
        design, contrasts = self.design(values), _contrasts(len(self.shifts.intercept))
        n_free, (n_rows, n_columns) = contrasts.shape[1], design.shape
        tables, thresholds = np.split(self.root, [n_columns * n_free])
        shared = (design @ tables.reshape(n_columns, -1)).reshape(n_rows, n_free, len(self.root))
        own = np.sqrt(self._own(values))[:, None, None] * np.eye(n_free)
        scores = contrasts @ np.concatenate([shared, own], axis=2)
        thresholds = np.pad(thresholds, ((0, 0), (0, n_free)))
        return np.concatenate([scores, np.tile(thresholds, (n_rows, 1, 1))], axis=1)

    def widened(self, variance: float) -> "JointPosterior":
        """With this much more in every row's own error, counted in `unit`."""
        spread = as_saved(np.sqrt(self.spread.mains[0].values ** 2 + variance))
        return replace(self, spread=self.spread.with_values(0, spread))

    def _own(self, values: np.ndarray) -> np.ndarray:
        variance = np.sum([each[:, 0] ** 2 for each in self.spread.term_scores(values)], axis=0)
        for main, column in zip(self.shifts.mains, values.T, strict=True):
            if main.trend is not None:
                variance += main.trend.variance(main.axis, column, self.unit)
        return variance


def posterior_on(
    tables: Tables,
    directions: Sequence[np.ndarray],
    spreads: Sequence[np.ndarray],
    shifts: Sequence[np.ndarray],
    **others: np.ndarray,
) -> JointPosterior:
    """From each term's arrays, with a row an entry, and the `others` that a model file holds."""
    return JointPosterior(
        tables,
        tables.like([*map(as_saved, directions)]),
        tables.like([*map(as_saved, spreads)]).without_trends(),
        tables.like(shifts).shifted(others["intercept"]),
        as_saved(others["root"]),
        others["thresholds"],
        float(others["unit"]),
        float(others["residual_df"]),
    )


def as_saved(array: np.ndarray) -> np.ndarray:
    """Seven digits serve an error. Rounded now, a model gives the same band once it is saved."""
    return array.astype(np.float32).astype(float)


def _contrasts(n_scores: int) -> np.ndarray:
    return scipy.linalg.helmert(n_scores).T if n_scores > 1 else np.ones((1, 1))
