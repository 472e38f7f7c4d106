"""The compiled loops over rows. Each adds to `out`, and releases the GIL.

A row lies `fraction` of the way from its `entry` to the next. Entries are unsigned, which spares
each look-up a test for a negative index. The loops are few and plain, so they compile in a moment.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy import ndarray, uint32

from glassformer.partitions.arrays import by_row

Loop = Callable[..., None]


def _compiled(loop: Loop) -> Loop:
    """On its first call, so that a program that only scores never imports Numba."""
    return lambda *arrays: _compile(loop)(*arrays)


@cache
def _compile(loop: Loop) -> Loop:
    import numba

    try:
        return numba.njit(loop, nogil=True, cache=True)
    except RuntimeError:  # no folder can be written to, so each process compiles
        return numba.njit(loop, nogil=True)


@_compiled
def look_up_one(table: ndarray, entry: ndarray, fraction: ndarray, out: ndarray) -> None:
    """From an (entries, 1) table to (rows, 1). An inner loop would take twice the time."""
    for i in range(len(entry)):
        start, past = table[entry[i], 0], uint32(entry[i] + (fraction[i] > 0))
        out[i, 0] += start + fraction[i] * (table[past, 0] - start)


@_compiled
def look_up(table: ndarray, entry: ndarray, fraction: ndarray, out: ndarray) -> None:
    """From an (entries, columns) table to (rows, columns)."""
    for i in range(len(entry)):
        at, past, share = entry[i], uint32(entry[i] + (fraction[i] > 0)), fraction[i]
        for k in range(out.shape[1]):
            out[i, k] += table[at, k] + share * (table[past, k] - table[at, k])


@_compiled
def add_up(amounts: ndarray, entry: ndarray, fraction: ndarray, out: ndarray) -> None:
    """From (rows, columns) amounts to (entries + 1, columns). The usual widths are unrolled."""
    width = out.shape[1]
    for i in range(len(entry)):
        at, past, share = entry[i], uint32(entry[i] + 1), fraction[i]
        first = amounts[i, 0]
        out[at, 0] += first - first * share
        out[past, 0] += first * share
        if width == 2:
            second = amounts[i, 1]
            out[at, 1] += second - second * share
            out[past, 1] += second * share
        elif width > 2:
            for k in range(1, width):
                amount = amounts[i, k]
                out[at, k] += amount - amount * share
                out[past, k] += amount * share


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
        lower, share = amounts[i] * down[i], across[i]
        upper = amounts[i] - lower
        out[top, left] += upper - upper * share
        out[top, right] += upper * share
        out[bottom, left] += lower - lower * share
        out[bottom, right] += lower * share


@_compiled
def cross_with_levels(
    amounts: ndarray, row: ndarray, column: ndarray, across: ndarray, out: ndarray
) -> None:
    """The same with half the work, where the first has no fractions."""
    for i in range(len(row)):
        top, left, passed_on = row[i], column[i], amounts[i] * across[i]
        out[top, left] += amounts[i] - passed_on
        out[top, uint32(left + 1)] += passed_on


@_compiled
def cell_moments(
    amounts: ndarray, row: ndarray, down: ndarray, column: ndarray, across: ndarray, out: ndarray
) -> None:
    """By cell, the sums of amount * down ** a * across ** b for a and b from 0 to 2."""
    for i in range(len(row)):
        amount, top, left, share = amounts[i], row[i], column[i], across[i]
        for a in range(3):
            out[top, left, a, 0] += amount
            out[top, left, a, 1] += amount * share
            out[top, left, a, 2] += amount * share * share
            amount *= down[i]


@by_row
def as_arguments(entry: ndarray, fraction: ndarray) -> tuple[ndarray, ndarray]:
    """In the one layout that the loops are compiled for."""
    return np.ascontiguousarray(entry, np.int32).view(uint32), np.ascontiguousarray(fraction, float)
