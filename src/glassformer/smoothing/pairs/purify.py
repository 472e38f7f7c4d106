"""Moving out of pairs whatever their mains could hold."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.cells import Cells
from glassformer.model.tables import Main, Pair, Tables, across_classes, centre, reached_entries
from glassformer.smoothing.pairs.grid import Features, PairFits, PairGrid


def add_pairs(
    tables: Tables, grid: PairGrid, fits: PairFits, scale: float, fixed: Collection[int] = ()
) -> Tables:
    """The tables with the fitted pairs added, purified. The score on the rows is their sum.

    A pair that the tables already have is added to. The `fixed` mains take nothing.
    """
    pairs, weight = {pair.features: pair for pair in tables.pairs}, grid.weight / grid.weight.sum()
    mains, intercept = list(tables.mains), tables.intercept
    for features, table in fits.tables.items():
        sides = [side for side, j in enumerate(features) if j not in fixed]
        pure, parts = purify(grid, features, across_classes(scale * table), sides)
        if features in pairs:
            pure += pairs[features].flat
        for side, part in zip(sides, parts, strict=True):
            j = features[side]
            axis, share = grid.rows.axes[j], grid.rows.totals(j, weight)
            moved = Main(axis, centre(part, axis, share)).on(mains[j].axis)
            mains[j] = Main(mains[j].axis, mains[j].values + moved)
            intercept = intercept + share @ part
        axes = grid.rows.axes[features[0]], grid.rows.axes[features[1]]
        pairs[features] = Pair(features, axes, pure.reshape(axes[0].size, axes[1].size, -1))
    return Tables(intercept, tuple(mains), tuple(pairs.values()))


def purify(
    grid: PairGrid, features: Features, table: np.ndarray, sides: Sequence[int] = (0, 1)
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Split a (cells, columns) table into its weighted least-squares mains, and the rest.

    Returns the rest, which is zero at entries that no row reaches, and a main for each side.
    """
    cells = grid.cells(features)
    gram = cells.gram(grid.weight)
    mass = gram.sum(axis=1).reshape(cells.shape)
    first, second = (
        reached_entries(grid.rows.axes[j], mass.sum(axis=1 - side))
        for side, j in enumerate(features)
    )
    reached = np.outer(first, second).reshape(-1, 1)
    if not sides:
        return table * reached, []
    axes = [grid.rows.axes[features[side]] for side in sides]
    spreads = [_spread(cells, side, axis) for side, axis in zip(sides, axes, strict=True)]
    spread = sparse.hstack(spreads, format="csr")
    normal = (spread.T @ gram @ spread).toarray()
    unit = 1 / np.sqrt(np.where(normal.diagonal() > 0, normal.diagonal(), np.inf))
    # Near-copies of a feature could otherwise trade huge amounts that cancel.
    inverse = np.linalg.pinv(unit[:, None] * normal * unit, rcond=1e-7, hermitian=True)
    mains = (unit[:, None] * inverse * unit) @ (spread.T @ (gram @ table))
    parts = np.split(mains, np.cumsum([each.shape[1] for each in spreads])[:-1])
    parts = [part[_free_entries(axis)] for part, axis in zip(parts, axes, strict=True)]
    return (table - spread @ mains) * reached, parts


def _spread(cells: Cells, side: int, axis: Axis) -> sparse.csr_array:
    """(cells, entries): lays a main of one side across the grid."""
    entry = _free_entries(axis)[np.indices(cells.shape)[side].ravel()]
    return sparse.eye_array(cells.shape[side], format="csr")[entry]


def _free_entries(axis: Axis) -> np.ndarray:
    """The entry whose value each entry takes: its own, unless it closes a cycle."""
    entries = np.arange(axis.size)
    if axis.ends_meet:
        entries[len(axis.knots) - 1] = 0
    return entries
