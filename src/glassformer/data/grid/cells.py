"""Rows binned on the grid of two axes, for bilinear interpolation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from glassformer.data.grid.binning import BinnedRows

Location = tuple[np.ndarray, np.ndarray]
"""Each row's entry on one axis, and its fraction of the way to the next."""


@dataclass(frozen=True, eq=False)
class Cells:
    """A table on these cells is flat: (first axis's size * second axis's size, columns)."""

    first: Location
    second: Location
    shape: tuple[int, int]

    @classmethod
    def of(cls, rows: BinnedRows, features: tuple[int, int]) -> "Cells":
        first, second = (
            (rows.entry[:, j], rows.fraction[:, j].astype(float, copy=False)) for j in features
        )
        return cls(first, second, (rows.axes[features[0]].size, rows.axes[features[1]].size))

    def look_up(self, table: np.ndarray) -> np.ndarray:
        """(rows, columns), by bilinear interpolation."""
        cell = self.first[0] * self.shape[1] + self.second[0]
        values = self._along_second(table, cell)
        if self.first[1].any():
            rise = self._along_second(table[self.shape[1] :], cell)
            rise -= values
            rise *= self.first[1][:, None]
            values += rise
        return values

    @cached_property
    def design(self) -> "scipy.sparse.csr_array":
        """(rows, cells): each row's share in the four corners around it."""
        (row, down), (column, across) = self.first, self.second
        size, width = self.shape[0] * self.shape[1], self.shape[1]
        corners = (row * width + column)[:, None] + np.array([0, 1, width, width + 1], np.int32)
        shares = np.column_stack(
            [a * b for a in (1 - down, down) for b in (1 - across, across)]
        ).ravel()
        pointers = np.arange(len(row) + 1, dtype=np.int32) * 4
        design = scipy.sparse.csr_array(
            (shares, corners.ravel().clip(max=size - 1), pointers), (len(row), size)
        )
        design.eliminate_zeros()
        return design

    def gram(self, weight: np.ndarray) -> "scipy.sparse.csr_array":
        """(cells, cells): the weighted products of the design's columns."""
        design = self.design
        weighted = design.data * weight.repeat(np.diff(design.indptr))
        return design.T @ scipy.sparse.csr_array(
            (weighted, design.indices, design.indptr), design.shape
        )

    def counts(self, amounts: np.ndarray | None = None) -> np.ndarray:
        """How many rows, or how much of their amounts, lie nearest to each cell of the grid."""
        row, column = (entry + (fraction > 0.5) for entry, fraction in (self.first, self.second))
        nearest = row * self.shape[1] + column
        return np.bincount(nearest, amounts, np.prod(self.shape)).reshape(self.shape)

    def _along_second(self, table: np.ndarray, cell: np.ndarray) -> np.ndarray:
        # Past the table's end the fraction is zero, so what is read there does not matter.
        values = table.take(cell, axis=0, mode="clip")
        if self.second[1].any():
            rise = (table[1:] - table[:-1]).take(cell, axis=0, mode="clip")
            rise *= self.second[1][:, None]
            values += rise
        return values
