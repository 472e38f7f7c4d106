"""FAST (Lou et al. 2013): how much each pair of features could gain, from the best two cuts."""

from collections.abc import Sequence

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.sample import AMPLE_ROWS, at_most
from glassformer.gam.fit import Gam


def fast_gains(gam: Gam, features: Sequence[int]) -> np.ndarray:
    """(features, features): the fall in the loss from the best cut on each of two features."""
    rows = at_most(AMPLE_ROWS, len(gam.rows))
    design, objective, score = gam.design.take(rows), gam.objective.take(rows), gam.score[rows]
    n_cuts, curvature = int(np.clip(2000 // len(features), 1, 8)), objective.curvature(score)
    sums = design.totals(np.column_stack([curvature**0, score[:, 0]]))
    columns = [(j, _cuts(gam.rows.axes[j], sums[design.spans[j]], n_cuts)) for j in features]

    def quadrants(amounts: np.ndarray) -> list[np.ndarray]:
        """For every two cuts, the sums over rows inside both, the first, the second and neither."""
        both = design.gram(columns, amounts)
        own = design.along(columns, design.totals(amounts[:, None]))
        return [both, own - both, own.T - both, amounts.sum() - own - own.T + both]

    # One row's worth in each quadrant keeps a nearly empty one from winning.
    masses = [mass.clip(min=0) + curvature.mean() + 1e-12 for mass in quadrants(curvature)]
    contrast_noise, gains = sum(1 / mass for mass in masses), np.zeros(masses[0].shape)
    for gradient in objective.gradient(score).T:
        both, first, second, neither = map(np.divide, quadrants(gradient), masses)
        gains += (both - first - second + neither) ** 2 / contrast_noise
    gains = gains.reshape(len(features), n_cuts, len(features), n_cuts).max(axis=(1, 3)) / 2
    np.fill_diagonal(gains, 0)
    return gains


def _cuts(axis: Axis, sums: np.ndarray, n_cuts: int) -> np.ndarray:
    """(entries, cuts): which side of each cut an entry is on. Levels go by their mean score."""
    counts, scores = sums.T
    entries = place = np.arange(axis.size)
    if not len(axis.places):
        place = (scores / np.maximum(counts, 1)).argsort(kind="stable").argsort()
    # Common levels, special codes and the missing value may also stand against all the rest.
    loose = entries[len(axis.knots) :][counts[len(axis.knots) :] > 0]
    alone = loose[np.argsort(-counts[loose], kind="stable")][: n_cuts // 2]
    n_ordered = n_cuts - len(alone)
    below = np.bincount(place, counts).cumsum() / counts.sum()
    edges = below.searchsorted((np.arange(n_ordered) + 1) / (n_ordered + 1) + 1e-9)
    edges = edges.clip(max=place[counts > 0].max() - 1)
    return 1.0 * np.hstack([place[:, None] <= edges, entries[:, None] == alone])
