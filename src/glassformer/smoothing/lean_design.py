"""A large table's design, read from its binned rows. As a matrix it would take 36 bytes a cell."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from glassformer.data.grid.binning import BinnedRows

_BLOCK_ROWS = 65_536  # enough to hide the cost of a call, and few enough to stay in the cache


class LeanDesign:
    """Multiplies as the (rows, size) matrix does whose last column is the intercept's.

    A row's score is its entry's coefficient, and its fraction of the rise to the next one.
    """

    def __init__(self, rows: BinnedRows, starts: np.ndarray, sizes: np.ndarray, size: int) -> None:
        self._n_rows, self._size = len(rows), size
        entry, fraction = np.asfortranarray(rows.entry), np.asfortranarray(rows.fraction)
        shared = np.arange(_BLOCK_ROWS, dtype=entry.dtype), np.ones(_BLOCK_ROWS)
        self._pieces = [
            _Piece(block, slice(start, start + width), entry[block, j], fraction[block, j], *shared)
            for block in _blocks(len(rows))
            for j, (start, width) in enumerate(zip(starts, sizes, strict=True))
        ]

    def __matmul__(self, coefficients: np.ndarray) -> np.ndarray:
        rises = np.diff(coefficients, axis=0)
        score = np.repeat(coefficients[-1:], self._n_rows, axis=0)
        for piece in self._pieces:
            score[piece.rows] += piece.at @ coefficients[piece.entries]
            if piece.is_between:
                score[piece.rows] += piece.past @ rises[piece.entries]
        return score

    @property
    def T(self) -> "_Transposed":
        return _Transposed(self._totals)

    def sums(
        self, of_fraction: Callable[[np.ndarray], np.ndarray], by_row: np.ndarray
    ) -> np.ndarray:
        """By entry: each row's amount, times a function of its fraction."""
        sums = np.zeros(self._size)
        for piece in self._pieces:
            amounts = by_row[piece.rows] * of_fraction(piece.past.data)
            sums[piece.entries] += piece.at_transposed @ amounts
        return sums

    def _totals(self, by_row: np.ndarray) -> np.ndarray:
        totals, passed_on = np.zeros((2, self._size, *by_row.shape[1:]))
        for piece in self._pieces:
            totals[piece.entries] += piece.at_transposed @ by_row[piece.rows]
            if piece.is_between:
                passed_on[piece.entries] += piece.past_transposed @ by_row[piece.rows]
        totals -= passed_on
        totals[1:] += passed_on[:-1]
        totals[-1] = by_row.sum(axis=0)
        return totals


class _Transposed:
    def __init__(self, multiply: Callable[[np.ndarray], np.ndarray]) -> None:
        self._multiply = multiply

    def __matmul__(self, by_row: np.ndarray) -> np.ndarray:
        return self._multiply(by_row)


class _Piece:
    """Some rows of one feature, as (rows, entries) matrices that hold no arrays of their own."""

    def __init__(
        self,
        rows: slice,
        entries: slice,
        entry: np.ndarray,
        fraction: np.ndarray,
        counter: np.ndarray,
        ones: np.ndarray,
    ) -> None:
        self.rows, self.entries, self.is_between = rows, entries, bool(fraction.any())
        places, shape = (counter[: len(entry)], entry), (len(entry), entries.stop - entries.start)
        self.at = sparse.coo_array((ones[: len(entry)], places), shape)
        self.past = sparse.coo_array((fraction, places), shape)
        self.at_transposed, self.past_transposed = self.at.T, self.past.T


def _blocks(n_rows: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, n_rows, _BLOCK_ROWS))
