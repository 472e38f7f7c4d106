"""The pass over rows: scores, X'g and X'WX, as sums over chunks that threads share.

A row has an entry and a fraction for each feature, so X'WX is a set of cross-tabulations
(Li and Wood 2020), and the design X is never stored.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations_with_replacement, product
from math import prod
from operator import iadd
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from glassformer.common.parallel import map_chunks
from glassformer.data.grid.binning import BinnedRows
from glassformer.families.objective import Objective
from glassformer.gam import kernels

Matrix: TypeAlias = np.ndarray | sparse.sparray
Columns = Sequence[tuple[int, np.ndarray]]
"""Columns of a reduced design: a term's position, and (its entries, columns) tables to read."""

MOST_JOINT_ENTRIES = 3000
"""X'WX is formed up to this size, at which it takes 72 MB."""
_CHUNK_ROWS = 2**15  # a chunk's scores and derivatives stay in the cache


@dataclass(frozen=True, eq=False)
class Placing:
    """Where the rows lie on a term's table: an entry and a fraction on each of its one or two axes."""

    arrays: tuple[np.ndarray, ...]
    shape: tuple[int, ...]
    is_diagonal: bool = False
    """Whether its entries are very many levels, so that its own X'WX is held as a diagonal."""

    @classmethod
    def of(cls, rows: BinnedRows, features: Sequence[int]) -> "Placing":
        sides = (kernels.as_arguments(rows.entry[:, j], rows.fraction[:, j]) for j in features)
        shape = tuple(rows.axes[j].size for j in features)
        return cls(sum(sides, ()), shape, len(shape) == 1 and rows.axes[features[0]].is_wide)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def is_narrow(self) -> bool:
        return len(self.shape) == 1 and not self.is_diagonal

    def take(self, rows: np.ndarray | slice) -> "Placing":
        return Placing(tuple(each[rows] for each in self.arrays), self.shape, self.is_diagonal)

    def look_up(self, table: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """(rows, columns) from an (entries, columns) table, added to any `out`."""
        out = np.zeros((len(self.arrays[0]), table.shape[1])) if out is None else out
        kernel = kernels.look_up if len(self.shape) == 1 else kernels.look_up_cells
        kernel(np.ascontiguousarray(table).reshape(*self.shape, table.shape[1]), *self.arrays, out)
        return out

    def totals(self, amounts: np.ndarray) -> np.ndarray:
        """(entries, columns) from (rows, columns) amounts."""
        if len(self.shape) == 2:
            by_column = (
                _crossed(np.ascontiguousarray(x), self.arrays, self.shape) for x in amounts.T
            )
            return np.column_stack([each.ravel() for each in by_column])
        out = np.zeros((self.size + 1, amounts.shape[1]))
        kernels.add_up(np.ascontiguousarray(amounts), *self.arrays, out)
        return out[:-1]

    def gram(self, weight: np.ndarray) -> Matrix:
        """The term's own X'WX."""
        if self.is_diagonal:
            return sparse.diags_array(self.totals(weight[:, None])[:, 0])
        if self.is_narrow:
            return _crossed(weight, 2 * self.arrays, 2 * self.shape)
        moments = np.zeros((*self.shape, 3, 3))
        kernels.cell_moments(weight, *self.arrays, moments)
        return _bilinear_gram(moments)


class Point(NamedTuple):
    """The loss and its derivatives at some coefficients."""

    coefficients: np.ndarray
    score: np.ndarray
    loss: float
    curvature: np.ndarray
    """Each row's weighted second derivative: W."""
    descent: np.ndarray
    """Minus X'g."""
    information: np.ndarray
    """Each entry's total of the curvature."""


class Design:
    """Coefficients are (size, scores): each term's table in turn, and then the intercept."""

    def __init__(self, placings: Sequence[Placing], n_rows: int) -> None:
        self.placings, self.n_rows = tuple(placings), n_rows
        ends = np.cumsum([0, *(each.size for each in placings)]).tolist()
        self.spans, self.size = list(map(slice, ends, ends[1:])), ends[-1] + 1

    def take(self, rows: np.ndarray | slice) -> "Design":
        n_rows = len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)
        return Design([each.take(rows) for each in self.placings], n_rows)

    @property
    def is_joint(self) -> bool:
        """Whether `cross_products` can be had."""
        return self.size <= MOST_JOINT_ENTRIES and all(each.is_narrow for each in self.placings)

    def score(self, coefficients: np.ndarray) -> np.ndarray:
        return np.vstack(self._map(lambda chunk, _: chunk._score(coefficients)))

    def totals(self, amounts: np.ndarray) -> np.ndarray:
        """X' times (rows, columns) amounts."""
        return self._sum(lambda chunk, rows: chunk._totals(amounts[rows]))

    def point(self, objective: Objective, coefficients: np.ndarray) -> Point:
        def at(chunk: Design, rows: slice) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
            own, score = objective.take(rows), chunk._score(coefficients)
            curvature = own.curvature(score)
            totals = chunk._totals(np.column_stack([-own.gradient(score), curvature]))
            return score, own.loss(score), curvature, totals

        parts = [at(self, slice(None))] if objective.family.ties_rows else self._map(at)
        scores, losses, curvatures, by_chunk = zip(*parts, strict=True)
        totals = sum(by_chunk)
        by_row = np.vstack(scores), sum(losses), np.concatenate(curvatures)
        return Point(coefficients, *by_row, totals[:, :-1], totals[:, -1])

    def own_grams(self, weight: np.ndarray) -> list[Matrix]:
        """The diagonal blocks of X'WX."""
        return list(map_chunks(lambda each: each.gram(weight), self.placings, self.n_rows))

    def cross_products(self, weight: np.ndarray) -> np.ndarray:
        """All of X'WX."""
        upper = self._sum(lambda chunk, rows: chunk._upper_blocks(weight[rows]))
        whole = np.triu(upper) + np.triu(upper, 1).T
        whole[-1] = whole[:, -1] = whole[self.spans[0]].sum(axis=0)
        whole[-1, -1] = weight.sum()
        return whole

    def read(self, columns: Columns) -> np.ndarray:
        """The reduced design Z itself: (rows, columns)."""
        return np.hstack([self.placings[term].look_up(tables) for term, tables in columns])

    def gram(self, columns: Columns, weight: np.ndarray) -> np.ndarray:
        """Z'WZ, by the cheapest way."""
        if len(terms := {term for term, _ in columns}) == 1:
            tables = np.hstack([tables for _, tables in columns])
            return tables.T @ (self.placings[terms.pop()].gram(weight) @ tables)
        if self.is_joint and self.n_rows > self.size:
            half = self.along(columns, self.cross_products(weight))
            return self.along(columns, half.T)

        def dense(chunk: Design, rows: slice) -> np.ndarray:
            reduced = chunk.read(columns)
            return reduced.T @ (reduced * weight[rows, None])

        return self._sum(dense, self.chunk_rows(columns))

    def along(self, columns: Columns, totals: np.ndarray) -> np.ndarray:
        """From X' times some amounts to Z' times them."""
        return np.vstack([tables.T @ totals[self.spans[term]] for term, tables in columns])

    def chunk_rows(self, columns: Columns) -> int:
        """How many rows of Z to read at once."""
        return max(64 * _CHUNK_ROWS // sum(tables.shape[1] for _, tables in columns), 1024)

    def _map(self, work: Callable[["Design", slice], object], size: int = _CHUNK_ROWS) -> list:
        return list(self._chunks(work, size))

    def _sum(
        self, work: Callable[["Design", slice], np.ndarray], size: int = _CHUNK_ROWS
    ) -> np.ndarray:
        """In the chunks' order, so the result is the same on any number of threads."""
        return reduce(iadd, self._chunks(work, size))

    def _chunks(self, work: Callable, size: int):  # type: ignore[no-untyped-def]  # noqa: ANN202
        if self.n_rows <= size:
            return [work(self, slice(None))]
        chunks = [slice(start, start + size) for start in range(0, self.n_rows, size)]
        return map_chunks(lambda rows: work(self.take(rows), rows), chunks, self.n_rows)

    def _score(self, coefficients: np.ndarray) -> np.ndarray:
        score = np.repeat(coefficients[-1:], self.n_rows, axis=0)
        for placing, span in zip(self.placings, self.spans, strict=True):
            placing.look_up(coefficients[span], score)
        return score

    def _totals(self, amounts: np.ndarray) -> np.ndarray:
        return np.vstack([*(each.totals(amounts) for each in self.placings), amounts.sum(axis=0)])

    def _upper_blocks(self, weight: np.ndarray) -> np.ndarray:
        blocks = np.zeros((self.size, self.size))
        terms = zip(self.placings, self.spans, strict=True)
        for (first, down), (second, across) in combinations_with_replacement(terms, 2):
            sides = first.arrays + second.arrays, first.shape + second.shape
            blocks[down, across] = _crossed(weight, *sides)
        return blocks


def _crossed(amounts: np.ndarray, arrays: tuple, shape: tuple[int, ...]) -> np.ndarray:
    out = np.zeros((shape[0] + 1, shape[1] + 1))
    kernels.cross_tabulate(amounts, *arrays, out)
    return out[:-1, :-1]


def _bilinear_gram(moments: np.ndarray) -> sparse.csr_array:
    """X'WX on a grid, from each cell's moments. A cell joins its four corners to each other."""
    # (1 - f) ** 2, f * (1 - f) and f ** 2, in powers of f
    shares = np.array([[1.0, -2, 1], [0, 1, -1], [0, 0, 1]])
    width, by_cell = moments.shape[1], shares @ moments.reshape(-1, 3, 3) @ shares.T
    a, b, c, d = np.array(list(product((0, 1), repeat=4))).T
    values, cells = by_cell[:, a + c, b + d], np.arange(len(by_cell))[:, None]
    is_used = values != 0
    places = (cells + a * width + b)[is_used], (cells + c * width + d)[is_used]
    return sparse.csr_array((values[is_used], places), (len(by_cell),) * 2)
