"""A long column's values in brief: all those in its two tails, and a sample of the rest."""

from functools import partial

import numpy as np

from glassformer.data.grid.sample import AMPLE_ROWS, at_most
from glassformer.data.privacy.round_figures import RoundFigures
from glassformer.partitions.arrays import by_block, remembered

_TAIL = 20  # of the sample's distinct values, at each end


def sketch(kind: str, column: np.ndarray, special: tuple[float, ...] = ()) -> RoundFigures:
    """Up to ample rows, it has them all."""
    return remembered(column, (kind, special), partial(_sketch, kind, column, special))


def _sketch(kind: str, column: np.ndarray, special: tuple[float, ...]) -> RoundFigures:
    some = RoundFigures.of(kind, column[at_most(AMPLE_ROWS, len(column))], special)
    if len(column) <= AMPLE_ROWS:
        return some
    middle, seen = some.distinct[_TAIL:-_TAIL], some.counts[_TAIL:-_TAIL]
    inside = (middle[0], middle[-1]) if len(middle) else (np.inf, np.inf)
    values, counts, n_inside = zip(*by_block(_tails, column, special, *inside), strict=True)
    tails, which = np.unique(np.concatenate(values), return_inverse=True)
    exact, at = np.bincount(which, np.concatenate(counts)), tails.searchsorted(inside[0])

    def joined(ends: np.ndarray, between: np.ndarray) -> np.ndarray:
        return np.concatenate([ends[:at], between, ends[at:]])

    estimates = np.round(seen.cumsum() * (sum(n_inside) / max(seen.sum(), 1)))
    rows = joined(exact, np.diff(estimates, prepend=0)).astype(int)
    return RoundFigures(kind, joined(tails, middle), rows, special, joined(exact, seen))


def is_ordinary(column: np.ndarray, special: tuple[float, ...]) -> np.ndarray:
    finite = np.isfinite(column)
    return finite & ~np.isin(column, special) if special else finite


def _tails(
    column: np.ndarray, special: tuple[float, ...], low: float, high: float
) -> tuple[np.ndarray, np.ndarray, int]:
    """The ordinary values outside a range with their counts, and how many rows lie within it."""
    ordinary = is_ordinary(column, special)
    outside = column[ordinary & ((column < low) | (column > high))]
    return *np.unique(outside, return_counts=True), int(np.count_nonzero(ordinary)) - len(outside)
