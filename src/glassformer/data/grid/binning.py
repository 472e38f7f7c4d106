"""Binned rows: each value's entry on its axis, and its fraction of the way to the next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from glassformer.common.parallel import map_columns
from glassformer.data.grid.axes import Axis
from glassformer.partitions.arrays import (
    by_row,
    kept,
    looked_up,
    partitions_of,
    side_by_side,
    summed,
    taken,
)

_BLOCK_ROWS = 32_768  # few enough for the temporary arrays to stay in the cache


@dataclass(frozen=True, eq=False)
class BinnedRows:
    """A cell lies `fraction` of the way from `entry` to the next. Both are (rows, features)."""

    axes: tuple[Axis, ...]
    entry: np.ndarray
    fraction: np.ndarray

    def __len__(self) -> int:
        return len(self.entry)

    def take(self, rows: np.ndarray | slice) -> "BinnedRows":
        return BinnedRows(self.axes, *taken([self.entry, self.fraction], rows))

    def select(self, features: Sequence[int]) -> "BinnedRows":
        axes = tuple(self.axes[j] for j in features)
        return BinnedRows(axes, self.entry[:, features], self.fraction[:, features])

    def coarsened(self, feature: int, coarse: Axis) -> "BinnedRows":
        """One feature's rows on an axis that keeps some of its knots, the ends among them."""
        fine = self.axes[feature]
        place, n_knots = np.arange(fine.size) - fine.n_ordinary + coarse.n_ordinary, len(fine.knots)
        start, width = np.zeros((2, fine.size))
        if n_knots:
            place[:n_knots], start[:n_knots] = coarse.locate(fine.knots)
            ends = np.where(place[1:n_knots] > place[: n_knots - 1], 1.0, start[1:n_knots])
            width[: n_knots - 1] = ends - start[: n_knots - 1]
        own = self.entry[:, feature].astype(np.intp)
        fraction = looked_up(start, own) + looked_up(width, own) * self.fraction[:, feature]
        return _stored([coarse], [(looked_up(place, own), fraction)])

    def look_up(self, feature: int, table: np.ndarray) -> np.ndarray:
        """The value of an (entries, scores) table at every row: (rows, scores)."""
        return interpolate(table, self.entry[:, feature], self.fraction[:, feature])

    def totals(self, feature: int, amounts: np.ndarray) -> np.ndarray:
        """Share each row's amount, or amounts, between its two entries, and add up by entry."""
        places = self.entry[:, feature], self.fraction[:, feature]
        return _totals(*places, self.axes[feature].size, amounts)

    def counts(self, feature: int, amounts: np.ndarray | None = None) -> np.ndarray:
        """How many rows, or how much of their amounts, lie nearest to each entry."""
        nearest = self.entry[:, feature] + (self.fraction[:, feature] > 0.5)
        return np.bincount(nearest, amounts, self.axes[feature].size)


@summed
def _totals(entry: np.ndarray, fraction: np.ndarray, size: int, amounts: np.ndarray) -> np.ndarray:
    starts = np.arange(len(entry) + 1, dtype=np.int32)

    def add_up(shares: np.ndarray) -> np.ndarray:
        return scipy.sparse.csc_array((shares, entry, starts), (size, len(entry))) @ amounts

    totals = add_up(1 - fraction)
    if fraction.any():
        totals[1:] += add_up(fraction)[:-1]
    return totals


@by_row
def interpolate(table: np.ndarray, entry: np.ndarray, fraction: np.ndarray) -> np.ndarray:
    """(rows, scores) from an (entries, scores) table, each row between its entry and the next."""
    table, entry = np.asarray(table, dtype=float), entry.astype(np.intp, copy=False)
    # A start plus a rise, so that a flat stretch is exactly flat.
    values = np.diff(table, axis=0).take(entry, axis=0, mode="clip")
    values *= fraction[:, None]
    values += table.take(entry, axis=0, mode="clip")
    return values


def bin_rows(values: np.ndarray, axes: Sequence[Axis]) -> BinnedRows:
    """Place (rows, features) values, as a schema gives them, on one axis a feature."""
    if partitions_of(values):
        return _stored(axes, [axis.locate(x) for axis, x in zip(axes, values.T, strict=True)])
    entry = np.empty(values.shape, dtype=np.int32, order="F")
    fraction = np.empty(values.shape, order="F")

    def place(feature: int) -> None:
        for start in range(0, len(values), _BLOCK_ROWS):
            cells = slice(start, start + _BLOCK_ROWS), feature
            entry[cells], fraction[cells] = axes[feature].locate(values[cells])

    list(map_columns(place, range(len(axes)), len(values)))
    return BinnedRows(tuple(axes), entry, fraction)


def _stored(axes: Sequence[Axis], places: list[tuple[np.ndarray, np.ndarray]]) -> BinnedRows:
    """Partitions keep an entry in the bytes that its axis needs, and a fraction in four."""
    if partitions_of(places):
        kinds = (np.min_scalar_type(axis.size) for axis in axes)
        entries = [entry.astype(kind) for (entry, _), kind in zip(places, kinds, strict=True)]
        narrow = kept(*entries, *(fraction.astype(np.float32) for _, fraction in places))
        places = list(zip(narrow[: len(axes)], narrow[len(axes) :], strict=True))
    entry = side_by_side([entry.astype(np.int32) for entry, _ in places])
    return BinnedRows(tuple(axes), entry, side_by_side([x.astype(float) for _, x in places]))
