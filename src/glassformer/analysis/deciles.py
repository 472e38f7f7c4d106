"""What was predicted and what happened, in ten groups of rows ranked by prediction."""

from dataclasses import dataclass

import numpy as np

from glassformer.families.base import ScoredRows
from glassformer.model.histograms import tenths
from glassformer.model.uncertainty import Z_95


@dataclass(frozen=True, eq=False)
class Deciles:
    """Weighted means by group. Equal predictions stay together, so there may be fewer than ten."""

    share: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray
    half_width: np.ndarray
    """Of a 95% interval around `actual`."""

    @classmethod
    def of(cls, rows: ScoredRows, column: int) -> "Deciles":
        """For one of the scores: a regressor's mean, or one class against the rest."""
        (actual, predicted), weight = rows.outcome(column), rows.weight / rows.weight.sum()
        # Not by the expected outcome: that of a quantile is constant, and that of a time grows.
        group = tenths(predicted if rows.family.n_scores > 1 else rows.score[:, 0], weight)
        share = np.bincount(group, weight)
        within = weight / share[group]
        means = np.bincount(group, within * actual)
        if rows.family.valid_range == (0, 1):
            spread = _error_of_share(means, 1 / np.bincount(group, within**2))
        else:
            errors, unit = within * (actual - means[group]), np.abs(actual).max() or 1.0
            spread = unit * np.sqrt(np.bincount(group, (errors / unit) ** 2))
        return cls(share, np.bincount(group, within * predicted), means, Z_95 * spread)

    @property
    def overall(self) -> float:
        return float(self.share @ self.actual)


def _error_of_share(share: np.ndarray, n_rows: np.ndarray) -> np.ndarray:
    """With two more rows of each outcome, so that a share of 0 or 1 is not taken as certain."""
    padded = (share * n_rows + 2) / (n_rows + 4)
    return np.sqrt(padded * (1 - padded) / n_rows)
