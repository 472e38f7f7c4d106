"""Sharing rows among knots, so that sums by knot do not show where a lone row lies."""

import numpy as np

from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS
from glassformer.partitions.arrays import looked_up

_FEWEST_MOVED = 10
_MOST_STEPS = 30


def without_lone_fractions(
    entry: np.ndarray, fraction: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One or two rows between two knots move to the nearer knot.

    A table's mean shows how far all moved rows went in sum, so the next thinnest gaps' rows go too.
    """
    counts = np.bincount(entry, fraction > 0)
    n_lone = counts[counts < SEVERAL_ROWS].sum()
    if not n_lone:
        return entry, fraction
    order = np.argsort(counts, kind="stable")
    moves = np.empty(len(counts), dtype=bool)
    moves[order] = counts[order].cumsum() - counts[order] < max(n_lone, _FEWEST_MOVED)
    is_moved = looked_up(moves, entry)
    return entry + (is_moved & (fraction > 0.5)), fraction * ~is_moved


def tilted(share: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The nearest shares under which these (entries, scores) values have mean zero again.

    Where there are none, as for a term that is not centred, the shares stay.
    """
    values, weights = values / (np.abs(values).max() or 1.0), share.ravel()
    for _ in range(_MOST_STEPS):
        mean = weights @ values
        if np.abs(mean).max() < 1e-13:
            return weights.reshape(share.shape)
        around = values - mean
        slope = np.linalg.pinv(around.T * weights @ around, rcond=1e-10) @ mean
        weights = weights * (1 - around @ slope).clip(0.5, 2)
        weights /= weights.sum()
    return share
