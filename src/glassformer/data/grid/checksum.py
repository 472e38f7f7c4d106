"""A checksum of some rows as a model reads them, whatever file or frame they came from.

The order of the rows, and the order and names of the features, do not count. It tells one table
from another, and is no signature.
"""

from collections.abc import Iterator
from hashlib import sha256

import numpy as np

from glassformer.data.grid.sample import Sample
from glassformer.data.schema.feature import Feature
from glassformer.partitions.arrays import by_row, kept, looked_up

_DIGITS = 16
# A number keeps the bits of a float32, since readers of text differ in a float64's last ones.
_DROPPED_BITS = 29
_MOST_WHOLE = 2.0**53


def checksum_of(hashes: np.ndarray) -> str:
    """From the `row_hashes`."""
    return sha256(f"{len(hashes)} {int(hashes.sum())}".encode()).hexdigest()[:_DIGITS]


def row_hashes(sample: Sample) -> np.ndarray:
    target, rows = sample.target, np.zeros_like(sample.target.weight, np.uint64)
    undivided = {feature.column for feature in sample.features if feature.transform is None}
    for feature, values in zip(sample.features, sample.values.T, strict=True):
        if feature.transform is None or feature.column not in undivided:
            cells = _cells(feature, values)
            cells *= cells.sum() | np.uint64(1)  # its own content tells a column from the others
            rows += cells
    weight = target.weight if target.exposure is None else target.weight / target.exposure
    for values in _columns(target.value, weight, target.offset, target.exposure):
        rows = _mixed(_mixed(rows) + _bits(values))
    return kept(rows)


def _columns(*arrays: np.ndarray | None) -> Iterator[np.ndarray]:
    for array in arrays:
        if array is not None:
            yield from array.T if array.ndim > 1 else [array]


def _cells(feature: Feature, values: np.ndarray) -> np.ndarray:
    """A hash of each. A level's is that of its name, since its code depends on the other levels."""
    if feature.kind != "levels":
        return _mixed(_bits(values))
    names = np.array([*map(_level_bits, [*feature.levels, np.nan, ""])], np.uint64)
    return looked_up(_mixed(names), np.nan_to_num(values, nan=len(feature.levels)).astype(np.intp))


def _level_bits(level: object) -> int:
    if isinstance(level, int | float) and not abs(level) >= _MOST_WHOLE:
        return int(_bits(np.array([level]))[0])
    return int.from_bytes(sha256(str(level).encode(errors="replace")).digest()[:8], "little")


@by_row
def _bits(values: np.ndarray) -> np.ndarray:
    """Whole numbers, such as times in seconds, keep every digit."""
    values = values.astype(np.float64) + 0.0  # with no negative zero
    values[np.isnan(values)] = np.nan
    bits = values.view(np.uint64)
    rounded = bits + np.uint64(1 << (_DROPPED_BITS - 1))
    rounded &= ~np.uint64((1 << _DROPPED_BITS) - 1)
    return np.where((values == np.rint(values)) & (np.abs(values) < _MOST_WHOLE), bits, rounded)


@by_row
def _mixed(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's output function."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits
