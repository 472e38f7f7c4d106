"""Gathering the rows of a map's thin cells, so that no count shows where one row lies."""

from collections.abc import Sequence

import numpy as np
import scipy

from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS

_BLOCKS = (2, 4, 8)  # cells a side: the middle of a wider block could lie far from all its rows


def gathered_cells(counts: np.ndarray, places: Sequence[np.ndarray]) -> np.ndarray:
    """For each of the flattened cells, the one in which its rows are counted.

    Thin neighbours meet in their middle, once they are several rows. Any that are left join the
    nearest cell with several. `places` are the two axes' knots, in one unit of length. A row that
    lacks one coordinate is counted in the middle of the other.
    """
    sizes, at = np.array([len(each) for each in places]), np.indices(counts.shape).reshape(2, -1).T
    is_placed, rows = np.asarray((at < sizes).all(axis=1)), counts.ravel()
    home = np.where(~is_placed[:, None] & (at < sizes), sizes // 2, at)
    is_thin = is_placed & (rows < SEVERAL_ROWS)
    for size in _BLOCKS:
        block = np.ravel_multi_index((at // size).T, counts.shape)
        totals = np.bincount(block, rows * is_thin)[block]
        is_moved = is_thin & (totals >= SEVERAL_ROWS)
        for side in range(2):
            sums = np.bincount(block, rows * is_thin * at[:, side])[block]
            home[is_moved, side] = np.round(sums[is_moved] / totals[is_moved])
        is_thin &= ~is_moved
    hosts = home[is_placed & ~is_thin & (rows > 0)]
    hosts = hosts if len(hosts) else sizes[None] // 2

    def located(cells: np.ndarray) -> np.ndarray:
        return np.column_stack([own[cell] for own, cell in zip(places, cells.T, strict=True)])

    home[is_thin] = hosts[scipy.spatial.KDTree(located(hosts)).query(located(at[is_thin]))[1]]
    return home[:, 0] * counts.shape[1] + home[:, 1]
