"""FAST (Lou et al. 2013): how much of the residual one cut on each of two features explains."""

import numpy as np

from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.sample import at_most
from glassformer.families.objective import Objective

_MOST_ROWS, _CHUNK_ROWS = 100_000, 8192
_MOST_CUTS, _MOST_COLUMNS = 8, 2000


def fast_gains(rows: BinnedRows, objective: Objective, score: np.ndarray) -> np.ndarray:
    """(features, features): the fall in the loss from each pair's best two cuts."""
    used = np.flatnonzero(objective.weight)
    used = used[at_most(_MOST_ROWS, len(used))]
    rows, objective, score = rows.take(used), objective.take(used), score[used]
    n_features = len(rows.axes)
    n_cuts = int(np.clip(_MOST_COLUMNS // n_features, 1, _MOST_CUTS))
    sides = np.hstack([_cuts(rows, j, score, n_cuts) for j in range(n_features)])

    curvature = objective.curvature(score)
    # One row's worth in each quadrant keeps a nearly empty one from winning.
    masses = [mass.clip(min=0) + curvature.mean() + 1e-12 for mass in _quadrants(sides, curvature)]
    # What is left of the residual once each cut has had its own say.
    contrast_noise, gains = sum(1 / mass for mass in masses), np.zeros(masses[0].shape)
    for gradient in objective.gradient(score).T:
        both, first, second, neither = map(np.divide, _quadrants(sides, gradient), masses)
        gains += (both - first - second + neither) ** 2 / contrast_noise
    gains = gains.reshape(n_features, n_cuts, n_features, n_cuts).max(axis=(1, 3)) / 2
    np.fill_diagonal(gains, 0)
    return gains


def _cuts(rows: BinnedRows, feature: int, score: np.ndarray, n_cuts: int) -> np.ndarray:
    """(rows, cuts): which side of each cut a row is on."""
    axis, entry = rows.axes[feature], rows.entry[:, feature]
    counts, entries = np.bincount(entry, minlength=axis.size), np.arange(axis.size)
    place = entries
    if not len(axis.places):
        means = np.bincount(entry, score[:, 0], axis.size) / np.maximum(counts, 1)
        place = means.argsort(kind="stable").argsort()
    # Common levels, special codes and the missing value may also stand against all the rest.
    loose = entries[len(axis.knots) :][counts[len(axis.knots) :] > 0]
    alone = loose[np.argsort(-counts[loose], kind="stable")][: n_cuts // 2]
    n_ordered = n_cuts - len(alone)
    below = np.bincount(place, counts).cumsum() / len(entry)
    edges = below.searchsorted((np.arange(n_ordered) + 1) / (n_ordered + 1))
    edges = edges.clip(max=place[counts > 0].max() - 1)
    return np.hstack([place[:, None] <= edges, entries[:, None] == alone])[entry]


def _quadrants(sides: np.ndarray, amounts: np.ndarray) -> list[np.ndarray]:
    """For every two cuts, the sums over rows inside both, the first, the second and neither."""
    both = np.zeros((sides.shape[1],) * 2)
    for start in range(0, len(sides), _CHUNK_ROWS):
        chunk = sides[start : start + _CHUNK_ROWS].astype(float)
        both += chunk.T @ (chunk * amounts[start : start + _CHUNK_ROWS, None])
    own = both.diagonal()
    return [both, own[:, None] - both, own - both, amounts.sum() - own[:, None] - own + both]
