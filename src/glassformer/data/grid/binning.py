"""Binned rows: each value's entry on its axis, and its fraction of the way to the next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from glassformer.common.parallel import map_columns
from glassformer.data.grid.axes import Axis

_BLOCK_ROWS = 32_768  # few enough for the temporary arrays to stay in the cache
_MOST_EXACT_CELLS = 4_000_000  # past this, a second copy of the rows keeps seven digits


@dataclass(frozen=True, eq=False)
class BinnedRows:
    """A cell lies `fraction` of the way from `entry` to the next. Both are (rows, features)."""

    axes: tuple[Axis, ...]
    entry: np.ndarray
    fraction: np.ndarray

    def __len__(self) -> int:
        return len(self.entry)

    def take(self, rows: np.ndarray | slice) -> "BinnedRows":
        return BinnedRows(self.axes, self.entry[rows], self.fraction[rows])

    def select(self, features: Sequence[int]) -> "BinnedRows":
        axes = tuple(self.axes[j] for j in features)
        return BinnedRows(axes, self.entry[:, features], self.fraction[:, features])

    def coarsened(self, axes: Sequence[Axis]) -> "BinnedRows":
        """The same rows on axes that keep some of these knots, the ends among them."""
        kind = np.float32 if self.entry.size > _MOST_EXACT_CELLS else float
        entry, fraction = np.empty_like(self.entry), np.empty_like(self.fraction, kind)
        for j, (fine, coarse) in enumerate(zip(self.axes, axes, strict=True)):
            place, start = (
                np.arange(fine.size) - fine.n_ordinary + coarse.n_ordinary,
                np.zeros(fine.size),
            )
            width, n_knots = np.zeros(fine.size), len(fine.knots)
            if n_knots:
                place[:n_knots], start[:n_knots] = coarse.locate(fine.knots)
                ends = np.where(place[1:n_knots] > place[: n_knots - 1], 1.0, start[1:n_knots])
                width[: n_knots - 1] = ends - start[: n_knots - 1]
            own = self.entry[:, j].astype(np.intp)
            entry[:, j], fraction[:, j] = place[own], start[own] + width[own] * self.fraction[:, j]
        return BinnedRows(tuple(axes), entry, fraction)

    def look_up(self, feature: int, table: np.ndarray) -> np.ndarray:
        """The value of an (entries, scores) table at every row: (rows, scores)."""
        return interpolate(table, self.entry[:, feature], self.fraction[:, feature])

    def totals(self, feature: int, amounts: np.ndarray) -> np.ndarray:
        """Share each row's amount, or amounts, between its two entries, and add up by entry."""
        entry, size = self.entry[:, feature], self.axes[feature].size
        fraction, starts = self.fraction[:, feature], np.arange(len(self) + 1, dtype=np.int32)

        def add_up(shares: np.ndarray) -> np.ndarray:
            return scipy.sparse.csc_array((shares, entry, starts), (size, len(self))) @ amounts

        totals = add_up(1 - fraction)
        if fraction.any():
            totals[1:] += add_up(fraction)[:-1]
        return totals

    def counts(self, feature: int, amounts: np.ndarray | None = None) -> np.ndarray:
        """How many rows, or how much of their amounts, lie nearest to each entry."""
        nearest = self.entry[:, feature] + (self.fraction[:, feature] > 0.5)
        return np.bincount(nearest, amounts, self.axes[feature].size)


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
    entry = np.empty(values.shape, dtype=np.int32, order="F")
    fraction = np.empty(values.shape, order="F")

    def place(feature: int) -> None:
        for start in range(0, len(values), _BLOCK_ROWS):
            cells = slice(start, start + _BLOCK_ROWS), feature
            entry[cells], fraction[cells] = axes[feature].locate(values[cells])

    list(map_columns(place, range(len(axes)), len(values)))
    return BinnedRows(tuple(axes), entry, fraction)
