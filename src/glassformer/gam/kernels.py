"""The compiled loops over rows. Each adds to `out`, and releases the GIL.

A row lies `fraction` of the way from its `entry` to the next. Entries are unsigned, which spares
each look-up a test for a negative index. The loops are few and plain, so they compile in a moment.
"""

import numba
import numpy as np
from numpy import ndarray, uint32

_compiled = numba.njit(nogil=True, cache=True)


@_compiled
def look_up(table: ndarray, entry: ndarray, fraction: ndarray, out: ndarray) -> None:
    """From an (entries, columns) table to (rows, columns)."""
    if out.shape[1] == 1:
        for i in range(len(entry)):
            start, past = table[entry[i], 0], uint32(entry[i] + (fraction[i] > 0))
            out[i, 0] += start + fraction[i] * (table[past, 0] - start)
        return
    for i in range(len(entry)):
        at, past, share = entry[i], uint32(entry[i] + (fraction[i] > 0)), fraction[i]
        for k in range(out.shape[1]):
            out[i, k] += table[at, k] + share * (table[past, k] - table[at, k])


@_compiled
def add_up(amounts: ndarray, entry: ndarray, fraction: ndarray, out: ndarray) -> None:
    """From (rows, columns) amounts to (entries + 1, columns)."""
    for i in range(len(entry)):
        at, past, share = entry[i], uint32(entry[i] + 1), fraction[i]
        for k in range(out.shape[1]):
            out[at, k] += amounts[i, k] - amounts[i, k] * share
            out[past, k] += amounts[i, k] * share


@_compiled
def look_up_cells(
    table: ndarray, row: ndarray, down: ndarray, column: ndarray, across: ndarray, out: ndarray
) -> None:
    """From a (first's entries, second's entries, columns) table to (rows, columns)."""
    for i in range(len(row)):
        top, bottom = row[i], uint32(row[i] + (down[i] > 0))
        left, right = column[i], uint32(column[i] + (across[i] > 0))
        for k in range(out.shape[1]):
            upper = table[top, left, k] + across[i] * (table[top, right, k] - table[top, left, k])
            lower = table[bottom, left, k]
            lower += across[i] * (table[bottom, right, k] - lower)
            out[i, k] += upper + down[i] * (lower - upper)


@_compiled
def cross_tabulate(
    amounts: ndarray, row: ndarray, down: ndarray, column: ndarray, across: ndarray, out: ndarray
) -> None:
    """From (rows,) amounts to (first's entries + 1, second's entries + 1)."""
    for i in range(len(row)):
        top, bottom, left, right = row[i], uint32(row[i] + 1), column[i], uint32(column[i] + 1)
        lower = amounts[i] * down[i]
        upper = amounts[i] - lower
        out[top, left] += upper - upper * across[i]
        out[top, right] += upper * across[i]
        out[bottom, left] += lower - lower * across[i]
        out[bottom, right] += lower * across[i]


@_compiled
def cell_moments(
    amounts: ndarray, row: ndarray, down: ndarray, column: ndarray, across: ndarray, out: ndarray
) -> None:
    """By cell, the sums of amount * down ** a * across ** b for a and b from 0 to 2."""
    for i in range(len(row)):
        amount = amounts[i]
        for a in range(3):
            out[row[i], column[i], a, 0] += amount
            out[row[i], column[i], a, 1] += amount * across[i]
            out[row[i], column[i], a, 2] += amount * across[i] * across[i]
            amount *= down[i]


def as_arguments(entry: ndarray, fraction: ndarray) -> tuple[ndarray, ndarray]:
    """In the one layout that the loops are compiled for."""
    return np.ascontiguousarray(entry, np.int32).view(uint32), np.ascontiguousarray(fraction, float)
