"""All of a model's tables as one flat array of coefficients, for fitting."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows
from glassformer.smoothing.atoms import KINDS, LOCALS, TRENDS, build_atoms
from glassformer.smoothing.lean_design import LeanDesign

# Padding up to this many entries costs less than the overhead of one more block.
_CHEAP_PADDING = 300
_MOST_STORED_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Block:
    """Features of like size, padded to one size so that they can be worked on together."""

    features: np.ndarray
    axes: tuple[Axis, ...]
    span: slice
    mass: np.ndarray
    """(features, entries): the weight of the rows at each entry."""
    pile: np.ndarray
    """The part of `mass` from rows that sit exactly on the entry."""

    def view(self, flat: np.ndarray) -> np.ndarray:
        """This block's part of a flat array, with features and entries as the first two axes."""
        return flat[self.span].reshape(self.mass.shape + flat.shape[1:])

    @property
    def is_wide(self) -> bool:
        """If so it is one feature whose levels are its atoms, and its matrices are diagonals."""
        return self.axes[0].is_wide

    @cached_property
    def atoms(self) -> np.ndarray:
        return build_atoms(self.axes, self.mass, self.pile)

    @cached_property
    def kinds(self) -> np.ndarray:
        """(features, atoms): each atom's position in KINDS."""
        if self.is_wide:
            return np.full(self.mass.shape, KINDS.index("level"))
        n_features, size = self.mass.shape
        counts = [1] * len(TRENDS) + [size] * len(LOCALS)
        kinds = np.tile(np.arange(len(counts)).repeat(counts), (n_features, 1))
        kinds[:, -size:] += ~self.is_knot
        return kinds

    @cached_property
    def is_knot(self) -> np.ndarray:
        n_knots = np.array([len(axis.places) for axis in self.axes])
        return np.arange(self.mass.shape[1]) < n_knots[:, None]


class Basis:
    """Coefficients are (size, scores): block after block, then the intercept."""

    def __init__(self, rows: BinnedRows, weight: np.ndarray) -> None:
        self.rows = rows
        # An entry that no row reaches, such as the unseen level, needs no coefficient.
        self._sizes = (rows.entry + (rows.fraction > 0)).max(axis=0) + 1
        self._sizes = np.maximum(self._sizes, [axis.n_ordinary for axis in rows.axes])
        groups = _group_by_size(self._sizes, np.array([axis.is_wide for axis in rows.axes]))
        widths = [int(self._sizes[group].max()) for group in groups]
        ends = np.cumsum([0] + [len(g) * width for g, width in zip(groups, widths, strict=True)])
        self.size = int(ends[-1]) + 1
        self.starts = np.empty(len(rows.axes), dtype=np.int32)
        for group, width, start in zip(groups, widths, ends, strict=False):
            self.starts[group] = start + width * np.arange(len(group))
        self.design: sparse.csr_array | LeanDesign
        if rows.entry.size <= _MOST_STORED_CELLS:
            self.design, pile = self.design_for(rows), self._by_entry(rows.fraction == 0) @ weight
        else:
            self.design = LeanDesign(rows, self.starts, self._sizes, self.size)
            pile = self.design.sums(lambda fraction: fraction == 0, weight)
        self.transposed = self.design.T
        mass = self.transposed @ weight
        self.blocks = []
        for group, span in zip(groups, map(slice, ends[:-1], ends[1:]), strict=True):
            weights = (flat[span].reshape(len(group), -1) for flat in (mass, pile))
            self.blocks.append(Block(group, tuple(rows.axes[j] for j in group), span, *weights))

    def design_for(self, rows: BinnedRows) -> sparse.csr_array:
        """The (rows, size) matrix that turns coefficients into scores."""
        n_rows, n_features = rows.entry.shape
        columns = np.full((n_rows, 2 * n_features + 1), self.size - 1, dtype=np.int32)
        amounts = np.ones(columns.shape)
        columns[:, 0:-1:2] = rows.entry + self.starts
        columns[:, 1:-1:2] = columns[:, 0:-1:2] + 1
        amounts[:, 0:-1:2] = (1 - rows.fraction) * (rows.entry < self._sizes)
        amounts[:, 1:-1:2] = rows.fraction
        used = amounts != 0
        pointers = np.concatenate([[0], used.sum(axis=1).cumsum()])
        return sparse.csr_array(
            (amounts[used], columns[used], _narrow(pointers)), (n_rows, self.size)
        )

    def _overlaps(self, curvature: np.ndarray) -> np.ndarray:
        if isinstance(self.design, LeanDesign):
            return self.design.sums(lambda fraction: fraction * (1 - fraction), curvature)
        return self._overlap @ curvature

    @cached_property
    def _overlap(self) -> sparse.csc_array:
        """(size, rows): the product of a row's shares in an entry and in the next one."""
        return self._by_entry(self.rows.fraction * (1 - self.rows.fraction))

    def _by_entry(self, cells: np.ndarray) -> sparse.csc_array:
        """(size, rows), with each of the (rows, features) cells at its entry."""
        n_rows, n_features = cells.shape
        entries, pointers = self.rows.entry + self.starts, np.arange(n_rows + 1) * n_features
        return sparse.csc_array(
            (cells.ravel(), entries.ravel(), _narrow(pointers)), (self.size, n_rows)
        )

    def own_curvatures(self, curvature: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Each feature's curvature, with the intercept free to move and the other features fixed.

        Returns a (features, entries, entries) array a block, and each entry's total.
        """
        totals, overlap = self.transposed @ curvature, self._overlaps(curvature)
        diagonal = totals - overlap
        diagonal[1:] -= overlap[:-1]
        matrices = []
        for block in self.blocks:
            total = block.view(totals)
            if block.is_wide:
                matrices.append(total)
                continue
            matrix = total[:, :, None] * (total[:, None, :] / -totals[-1])
            flat, stride = matrix.reshape(len(total), -1), total.shape[1] + 1
            flat[:, ::stride] += block.view(diagonal)
            flat[:, 1::stride] += block.view(overlap)[:, :-1]
            flat[:, stride - 1 :: stride] += block.view(overlap)[:, :-1]
            matrices.append(matrix)
        return matrices, totals

    def tables(self, coefficients: np.ndarray) -> list[np.ndarray]:
        """An (axis.size, scores) table a feature."""
        tables = []
        for axis, start, size in zip(self.rows.axes, self.starts, self._sizes, strict=True):
            table = np.zeros((axis.size, coefficients.shape[1]))
            table[:size] = coefficients[start : start + size]
            if axis.ends_meet:
                table[len(axis.knots) - 1] = table[0]
            tables.append(table)
        return tables

    def flat(self, tables: Sequence[np.ndarray]) -> np.ndarray:
        """The coefficients of these tables, with an intercept of zero."""
        coefficients = np.zeros((self.size, tables[0].shape[1]))
        for table, start, size in zip(tables, self.starts, self._sizes, strict=True):
            coefficients[start : start + size] = table[:size]
        return coefficients


def _narrow(pointers: np.ndarray) -> np.ndarray:
    """SciPy widens a matrix's indices to match its pointers."""
    return pointers.astype(np.int32) if pointers[-1] < 2**31 else pointers


def _group_by_size(sizes: np.ndarray, is_wide: np.ndarray) -> list[np.ndarray]:
    groups = list(np.flatnonzero(is_wide)[:, None])
    left = np.argsort(-sizes, kind="stable")
    left = left[~is_wide[left]]
    while len(left):
        padding = sizes[left[0]] - sizes[left]
        joins = (padding <= sizes[left]) | (padding.sum() <= _CHEAP_PADDING)
        groups.append(left[joins])
        left = left[~joins]
    return groups
