"""Actual and predicted means by decile of the prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassformer.analysis.segments import members
from glassformer.families.base import ScoredRows
from glassformer.families.quantile import Pinball
from glassformer.model.histograms import tenths
from glassformer.model.uncertainty import Z_95


@dataclass(frozen=True, eq=False)
class Deciles:
    """Weighted means by group. Equal predictions stay together, so there may be fewer than ten."""

    share: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray
    limits: np.ndarray
    """(2, groups): a 95% interval around `actual`."""

    @classmethod
    def of(cls, rows: ScoredRows, column: int) -> "Deciles":
        """For one of the scores: a regressor's mean or quantile, or one class against the rest."""
        (actual, predicted), weight = rows.outcome(column), rows.weight / rows.weight.sum()
        # Not by the expected outcome: that of a quantile is constant, and that of a time grows.
        group = tenths(predicted if rows.family.n_scores > 1 else rows.score[:, 0], weight)
        share = np.bincount(group, weight)
        within = weight / share[group]
        means = np.bincount(group, within * actual)
        spread = _error_of_mean(within * (actual - means[group]), group, rows.target.groups)
        n_rows = 1 / np.bincount(group, within**2 / rows.trials)
        if isinstance(rows.family, Pinball):
            spread = np.maximum(spread, _error_of_share(rows.family.q, n_rows))
            return cls(share, *_quantiles(rows, rows.family.q, group, within, Z_95 * spread))
        if rows.family.valid_range == (0, 1):
            spread = np.maximum(spread, _error_of_share(means, n_rows))
        limits = np.clip([means - Z_95 * spread, means + Z_95 * spread], *rows.family.valid_range)
        return cls(share, np.bincount(group, within * predicted), means, limits)

    @property
    def overall(self) -> float:
        return float(self.share @ self.actual)


def _error_of_mean(errors: np.ndarray, group: np.ndarray, units: np.ndarray | None) -> np.ndarray:
    """Rows of one unit, such as a person, err together."""
    size, count = np.abs(errors).max() or 1.0, group.max() + 1
    if units is not None:
        cells, cell = np.unique(pd.factorize(units)[0] * count + group, return_inverse=True)
        errors, group = np.bincount(cell, errors), cells % count
    return size * np.sqrt(np.bincount(group, (errors / size) ** 2))


def _error_of_share(share: np.ndarray | float, n_rows: np.ndarray) -> np.ndarray:
    """With two more rows of each outcome, so that a share of 0 or 1 is not taken as certain."""
    padded = (share * n_rows + 2) / (n_rows + 4)
    return np.sqrt(padded * (1 - padded) / n_rows)


def _quantiles(
    rows: ScoredRows, q: float, group: np.ndarray, within: np.ndarray, reach: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean prediction; where it would have to move for the share `q` to lie below; and limits.

    The target's own quantile would be too extreme, since a group mixes predictions.
    """
    predicted = np.bincount(group, within * rows.score[:, 0])
    residual, moves = rows.target.value - rows.score[:, 0], []
    for k, own in members(group):
        shares = np.clip([q, q - reach[k], q + reach[k]], 0, 1)
        moves.append(np.quantile(residual[own], shares, weights=within[own], method="inverted_cdf"))
    found = predicted + np.transpose(moves)
    return predicted, found[0], found[1:]
