"""The pass over rows: scores, X'g and X'WX, as sums over chunks that threads share.

A row has an entry and a fraction for each feature, so X'WX is a set of cross-tabulations
(Li and Wood 2019), and the design X is never stored.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import islice, product
from math import prod
from operator import iadd
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from glassformer.common.parallel import map_chunks
from glassformer.data.grid.binning import BinnedRows
from glassformer.families.objective import Objective
from glassformer.gam import kernels
from glassformer.partitions.arrays import (
    Partitions,
    by_row,
    kept_and_summed,
    partitions_of,
    summed,
    taken,
)

Matrix: TypeAlias = np.ndarray | sparse.sparray
Result = TypeVar("Result")
Columns = Sequence[tuple[int, np.ndarray]]
"""Columns of a reduced design: a term's position, and (its entries, columns) tables to read."""

MOST_JOINT_ENTRIES = 3000
"""X'WX is formed up to this size, at which it takes 72 MB, or while the rows are as large."""
_MOST_ENTRIES_EVER = 4000  # a pass over partitions holds several such matrices
_COLUMNS_A_BLOCK = 5  # with fewer a term, a dense product is quicker than cross-tabulating
_CHUNK_ROWS = 2**15  # a chunk's scores and derivatives stay in the cache


@dataclass(frozen=True, eq=False)
class Placing:
    """Where the rows lie on a term's table: an entry and a fraction on each of its axes."""

    arrays: tuple[np.ndarray, ...]
    shape: tuple[int, ...]
    is_diagonal: bool = False
    """Whether its entries are very many levels, so that its own X'WX is held as a diagonal."""

    @classmethod
    def of(cls, rows: BinnedRows, features: Sequence[int]) -> "Placing":
        sides = (kernels.as_arguments(rows.entry[:, j], rows.fraction[:, j]) for j in features)
        shape = tuple(rows.axes[j].size for j in features)
        return cls(sum(sides, ()), shape, len(shape) == 1 and rows.axes[features[0]].is_wide)

    @cached_property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def partitions(self) -> Partitions | None:
        return partitions_of(self.arrays[0])

    @property
    def is_narrow(self) -> bool:
        return len(self.shape) == 1 and not self.is_diagonal

    @cached_property
    def is_on_entries(self) -> bool:
        """Whether it is a main with no row between two entries, as a factor is."""
        return len(self.shape) == 1 and not self.arrays[1].any()

    def take(self, rows: np.ndarray | slice) -> "Placing":
        return Placing(tuple(taken(self.arrays, rows)), self.shape, self.is_diagonal)

    @by_row
    def look_up(self, table: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """(rows, columns) from an (entries, columns) table, added to any `out`."""
        out = np.zeros((len(self.arrays[0]), table.shape[1])) if out is None else out
        table = np.ascontiguousarray(table)
        if len(self.shape) == 2:
            kernels.look_up_cells(table.reshape(*self.shape, table.shape[1]), *self.arrays, out)
        else:
            kernel = kernels.look_up_one if out.shape[1] == 1 else kernels.look_up
            kernel(table, *self.arrays, out)
        return out

    @summed
    def totals(self, amounts: np.ndarray) -> np.ndarray:
        """(entries, columns) from (rows, columns) amounts."""
        if len(self.shape) == 2:
            by_column = (
                _crossed(np.ascontiguousarray(x), self.arrays, self.shape) for x in amounts.T
            )
            return np.column_stack([each.ravel() for each in by_column])
        out = np.zeros((self.size + 1, amounts.shape[1]))
        if out.size:
            kernels.add_up(np.ascontiguousarray(amounts), *self.arrays, out)
        return out[:-1]

    def matrix(self) -> sparse.csr_array:
        """The term's own (rows, entries) design."""
        rows, parts = np.arange(len(self.arrays[0])), []
        for share, (entry, fraction) in self._strips(np.ones(len(rows))):
            after = np.minimum(entry + 1, self.size - 1)
            parts += [(share - share * fraction, rows, entry), (share * fraction, rows, after)]
        shares, *places = map(np.concatenate, zip(*parts, strict=True))
        places = [x[shares != 0].astype(np.intp) for x in places]
        return sparse.csr_array((shares[shares != 0], places), (len(rows), self.size))

    @summed
    def gram(self, weight: np.ndarray) -> Matrix:
        """The term's own X'WX."""
        if self.is_diagonal:
            return sparse.diags_array(self.totals(weight[:, None])[:, 0], format="csr")
        if self.is_narrow:
            return _crossed(weight, 2 * self.arrays, 2 * self.shape, self.is_on_entries)
        moments = np.zeros((*self.shape, 3, 3))
        kernels.cell_moments(weight, *self.arrays, moments)
        return _bilinear_gram(moments)

    def crossed(self, other: "Placing", weight: np.ndarray) -> np.ndarray:
        """The two terms' block of X'WX."""
        if other.is_on_entries and not self.is_on_entries:
            return other.crossed(self, weight).T
        return _sum(
            _crossed(amounts, places + others, (self.size, other.size), self.is_on_entries)
            for share, places in self._strips(weight)
            for amounts, others in other._strips(share)
        )

    def _strips(self, weight: np.ndarray) -> list[tuple[np.ndarray, tuple[np.ndarray, ...]]]:
        """Weights, and places along the flat table. A pair's row is shared between two strips."""
        if len(self.shape) == 1:
            return [(weight, self.arrays)]
        row, down, column, across = self.arrays
        cell, lower = row * self.shape[1] + column, weight * down
        below = np.minimum(cell + self.shape[1], self.size - 1)
        return [(weight - lower, (cell, across)), (lower, (below, across))]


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
        self.placings, self._n_rows = tuple(placings), n_rows
        ends = np.cumsum([0, *(each.size for each in placings)]).tolist()
        self.spans, self.size = list(map(slice, ends, ends[1:])), ends[-1] + 1

    @property
    def n_rows(self) -> int:
        """Within a pass over partitions, those of the block at hand."""
        return len(self.placings[0].arrays[0]) if self.placings else self._n_rows

    @property
    def partitions(self) -> Partitions | None:
        return partitions_of(*self.placings[:1])

    def take(self, rows: np.ndarray | slice) -> "Design":
        n_rows = len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)
        arrays = iter(taken([x for each in self.placings for x in each.arrays], rows))
        return Design(
            [replace(x, arrays=tuple(islice(arrays, len(x.arrays)))) for x in self.placings], n_rows
        )

    @property
    def is_joint(self) -> bool:
        """Whether `cross_products` can be had."""
        most = max(MOST_JOINT_ENTRIES**2, 2 * self.n_rows * len(self.placings))
        return self.size**2 <= min(most, _MOST_ENTRIES_EVER**2) and not any(
            each.is_diagonal for each in self.placings
        )

    @by_row
    def score(self, coefficients: np.ndarray) -> np.ndarray:
        return np.vstack(list(self._map(lambda chunk, _: chunk._score(coefficients))))

    @summed
    def totals(self, amounts: np.ndarray) -> np.ndarray:
        """X' times (rows, columns) amounts."""
        return _sum(self._map(lambda chunk, rows: chunk._totals(amounts[rows])))

    def point(self, objective: Objective, coefficients: np.ndarray) -> Point:
        (score, curvature), (loss, totals) = kept_and_summed(
            Design._at, self, objective, coefficients
        )
        return Point(coefficients, score, loss, curvature, totals[:, :-1], totals[:, -1])

    def _at(self, objective: Objective, coefficients: np.ndarray) -> tuple[tuple, tuple]:
        score, curvature = np.empty((self.n_rows, coefficients.shape[1])), np.empty(self.n_rows)

        def at(chunk: Design, rows: slice) -> tuple[float, np.ndarray]:
            score[rows] = chunk._score(coefficients)
            own = objective.take(rows).shifted(score[rows])
            curvature[rows] = own.curvature()
            amounts = np.column_stack([-own.gradient(), curvature[rows]])
            return own.loss(), chunk._totals(amounts)

        parts = [at(self, slice(None))] if objective.family.ties_rows else self._map(at)
        losses, by_chunk = zip(*parts, strict=True)
        return (score, curvature), (sum(losses), _sum(iter(by_chunk)))

    @summed
    def own_grams(self, weight: np.ndarray) -> tuple[Matrix, ...]:
        """The diagonal blocks of X'WX."""
        return tuple(map_chunks(lambda each: each.gram(weight), self.placings, self.n_rows))

    def cross_products(self, weight: np.ndarray) -> np.ndarray:
        """All of X'WX."""
        whole, (total, *strips) = np.empty((self.size, self.size)), self._lower_strips(weight)
        for down in reversed(self.spans):
            whole[down, : down.stop] = strip = strips.pop()
            whole[: down.stop, down] = strip.T
        whole[-1, :-1] = whole[:-1, -1] = whole[self.spans[0], :-1].sum(axis=0)
        whole[-1, -1] = total
        return whole

    @summed
    def _lower_strips(self, weight: np.ndarray) -> tuple:
        """The total weight, and each term's lines of X'WX as far as its own block."""

        def strip(term: int) -> np.ndarray:
            first = self.placings[term]
            return np.hstack([first.crossed(x, weight) for x in self.placings[: term + 1]])

        longest_first = list(map_chunks(strip, reversed(range(len(self.placings))), self.n_rows))
        return weight.sum(), *reversed(longest_first)

    @by_row
    def read(self, columns: Columns) -> np.ndarray:
        """The reduced design Z itself: (rows, columns)."""
        return np.hstack([self.placings[term].look_up(tables) for term, tables in columns])

    @summed
    def gram(self, columns: Columns, weight: np.ndarray) -> np.ndarray:
        """Z'WZ, by the cheapest way."""
        weight = np.ascontiguousarray(weight)
        sizes = sorted(self.placings[term].size for term in {term for term, _ in columns})
        is_worth_it = sum(x.shape[1] for _, x in columns) >= _COLUMNS_A_BLOCK * len(sizes)
        do_blocks_fit = self.n_rows > sum(sizes) and prod(sizes[-2:]) <= MOST_JOINT_ENTRIES**2
        if len(sizes) == 1 or (is_worth_it and do_blocks_fit):
            return self._gram_by_blocks(columns, weight)

        def dense(chunk: Design, rows: slice) -> np.ndarray:
            reduced = chunk.read(columns)
            return reduced.T @ (reduced * weight[rows, None])

        return _sum(self._map(dense, self.chunk_rows(columns)))

    def along(self, columns: Columns, totals: np.ndarray) -> np.ndarray:
        """From X' times some amounts to Z' times them."""
        return np.vstack([tables.T @ totals[self.spans[term]] for term, tables in columns])

    def chunk_rows(self, columns: Columns) -> int:
        """How many rows of Z to read at once."""
        return max(64 * _CHUNK_ROWS // sum(tables.shape[1] for _, tables in columns), 1024)

    def _gram_by_blocks(self, columns: Columns, weight: np.ndarray) -> np.ndarray:
        """From each block of X'WX in turn, which need not all fit in memory."""
        owners = np.concatenate([np.full(tables.shape[1], term) for term, tables in columns])
        terms, whole = np.unique(owners).tolist(), np.empty((len(owners),) * 2)
        places = {k: np.flatnonzero(owners == k) for k in terms}
        tables = {k: np.hstack([x for term, x in columns if term == k]) for k in terms}

        def fill(j: int) -> None:
            first = self.placings[j]
            for k in terms[: terms.index(j) + 1]:
                block = first.gram(weight) if j == k else first.crossed(self.placings[k], weight)
                block = between(tables[j], block, tables[k])
                whole[places[j][:, None], places[k]] = block
                whole[places[k][:, None], places[j]] = block.T

        list(map_chunks(fill, reversed(terms), self.n_rows))
        return whole

    def _map(
        self, work: Callable[["Design", slice], Result], size: int = _CHUNK_ROWS
    ) -> Iterator[Result]:
        chunks = self._chunks if size == _CHUNK_ROWS else self._split(size)
        return map_chunks(lambda chunk: work(*chunk), chunks, self.n_rows)

    @cached_property
    def _chunks(self) -> list[tuple["Design", slice]]:
        return self._split(_CHUNK_ROWS)

    def _split(self, size: int) -> list[tuple["Design", slice]]:
        chunks = (slice(start, start + size) for start in range(0, self.n_rows or 1, size))
        return [(self.take(rows), rows) for rows in chunks]

    def _score(self, coefficients: np.ndarray) -> np.ndarray:
        score = np.repeat(coefficients[-1:], self.n_rows, axis=0)
        for placing, span in zip(self.placings, self.spans, strict=True):
            placing.look_up(coefficients[span], score)
        return score

    def _totals(self, amounts: np.ndarray) -> np.ndarray:
        by_term = [each.totals(amounts) for each in self.placings]
        return np.vstack([*by_term, (by_term[0] if by_term else amounts).sum(axis=0)])


def between(left: np.ndarray, block: Matrix, right: np.ndarray) -> np.ndarray:
    """left' block right. It skips the entries that no row reaches, which are most of a map's."""
    reached = np.flatnonzero(abs(block).sum(axis=1))
    if len(reached) > 0.75 * len(left):  # the copies would cost more than they save
        return left.T @ (block @ right)
    return left[reached].T @ (block[reached] @ right)


def _sum(parts: Iterator[np.ndarray]) -> np.ndarray:
    """In their order, so the result is the same on any number of threads."""
    return reduce(iadd, parts)


def _crossed(
    amounts: np.ndarray, arrays: tuple, shape: tuple[int, ...], is_on_entries: bool = False
) -> np.ndarray:
    out = np.zeros((shape[0] + 1, shape[1] + 1))
    if is_on_entries:
        kernels.cross_with_levels(amounts, arrays[0], *arrays[2:], out)
    else:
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
