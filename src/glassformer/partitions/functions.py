"""The NumPy functions that a `RowArray` takes. Any other raises a TypeError."""

import operator
from functools import partial
from typing import Any

import numpy as np

from glassformer.partitions.arrays import NUMPY_FUNCTIONS, RowArray, by_block, by_row, summed

_ROW_BY_ROW: tuple[Any, ...] = (
    np.clip,
    np.column_stack,
    np.full_like,
    np.hstack,
    np.interp,
    np.isclose,
    np.isin,
    np.nan_to_num,
    np.ones_like,
    np.reshape,
    np.round,
    np.where,
    np.zeros_like,
)
_DIGIT = 16  # bits of a float that one pass settles


def _average(array: RowArray, axis: int | None = None, weights: Any = None) -> Any:
    return array.mean(axis) if weights is None else weights @ array / weights.sum()


def _bincount(codes: RowArray, weights: Any = None, minlength: int = 0) -> np.ndarray:
    def add(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        short, long = sorted((first, second), key=len)
        return long + np.pad(short, (0, len(long) - len(short)))

    return codes.partitions.total(partial(np.bincount, codes, weights, minlength), add)


def _quantile(values: Any, share: float, *, weights: Any, method: str) -> float:
    """Exactly, by settling its bits a few at a time."""
    assert method == "inverted_cdf"
    prefix, wanted = 0, share * weights.sum()
    for shift in range(64 - _DIGIT, -1, -_DIGIT):
        mass = _mass_by_digit(values, weights, prefix, shift)
        up_to = mass.cumsum()
        digit = int(np.argmax((up_to >= min(wanted, up_to[-1])) & (mass > 0)))
        prefix, wanted = prefix << _DIGIT | digit, wanted - up_to[digit] + mass[digit]
    bits = prefix ^ (2**63 if prefix >> 63 else 2**64 - 1)
    return float(np.array(bits, np.uint64).view(float))


@summed
def _mass_by_digit(values: np.ndarray, weights: np.ndarray, prefix: int, shift: int) -> np.ndarray:
    """Among the values whose leading bits are the prefix, with bits that rise as the values do."""
    bits = (values + 0.0).view(np.int64)
    bits = (bits ^ (bits >> 63 | np.int64(-(2**63)))).view(np.uint64) >> np.uint64(shift)
    rows = bits >> np.uint64(_DIGIT) == np.uint64(prefix)
    return np.bincount(bits[rows].astype(np.uint16), weights[rows], 2**_DIGIT)


NUMPY_FUNCTIONS |= {function: by_row(function) for function in _ROW_BY_ROW}
NUMPY_FUNCTIONS |= {
    np.allclose: lambda *given, **named: bool(np.isclose(*given, **named).all()),
    np.average: _average,
    np.bincount: _bincount,
    np.count_nonzero: lambda array: int((array != 0).sum()),
    np.linalg.norm: lambda array: np.sqrt(np.vdot(array, array)),
    np.mean: RowArray.mean,
    np.ptp: lambda array, axis=None: operator.sub(array.max(axis), array.min(axis)),
    np.quantile: _quantile,
    np.unique: lambda array: np.unique(np.concatenate(by_block(np.unique, array))),
    np.var: lambda array: ((array - array.mean()) ** 2).mean(),
    np.vdot: summed(np.vdot),
}
