"""What the training rows showed about each feature, since a model keeps no rows."""

from dataclasses import dataclass

import numpy as np

from glassformer.additive.terms import Tables
from glassformer.data.binning import BinnedRows


@dataclass(frozen=True, eq=False)
class Profile:
    rows: np.ndarray
    """How many lie nearest to each entry."""
    share: np.ndarray
    """Each entry's share of the weight. The main's mean under these is zero."""
    marginal: np.ndarray
    """(entries, scores): the mean score given each entry, less the overall mean."""
    importance: float
    """The weighted mean of the main's absolute value."""


def profile_features(
    tables: Tables, rows: BinnedRows, score: np.ndarray, weight: np.ndarray
) -> tuple[Profile, ...]:
    """Profiles from the training rows and their (rows, scores) score, offset aside."""
    weight = weight / weight.sum()
    deviation, profiles = score - weight @ score, []
    for feature, main in enumerate(tables.mains):
        term, share = rows.look_up(feature, main.values), rows.totals(feature, weight)
        others = weight[:, None] * (deviation - term)
        totals = np.column_stack([rows.totals(feature, column) for column in others.T])
        means = totals / np.maximum(share, 1e-300)[:, None]
        if (n_knots := len(main.axis.knots)) > 2:
            means[:n_knots] = _smooth(means[:n_knots], share[:n_knots], len(rows))
        importance = float((weight @ np.abs(term)).mean())
        profiles.append(Profile(rows.counts(feature), share, main.values + means, importance))
    return tuple(profiles)


def _smooth(means: np.ndarray, share: np.ndarray, n_rows: int) -> np.ndarray:
    """Local lines over the knots' ranks, since one knot may stand for very few rows."""
    rank = share.cumsum() - share / 2
    distance = (rank - rank[:, None]) / (0.35 * n_rows**-0.2)
    kernel = (share + 1e-12) * np.exp(-0.5 * distance**2)
    kernel /= kernel.sum(axis=1, keepdims=True)
    centre = (kernel * distance).sum(axis=1, keepdims=True)
    spread = (kernel * (distance - centre) ** 2).sum(axis=1, keepdims=True) + 0.01
    return (kernel * (1 - centre * (distance - centre) / spread)) @ means
