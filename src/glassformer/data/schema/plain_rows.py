"""Reading one row quickly, where every cell means just what it is and deserves no warning.

Nothing here reads a spelling. Any other row is left to `Schema.apply`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from glassformer.data.frames.columns import Notation, cell_text
from glassformer.data.frames.names import Name
from glassformer.data.schema.feature import Feature
from glassformer.data.spelling.float32 import twins
from glassformer.data.spelling.numbers import PERCENT
from glassformer.data.spelling.quantities import missing_numbers

_LARGEST = 2.0**53  # past this, a whole number may be read as text
_NUMBERS = frozenset(
    {float, int, bool, np.bool_, np.float32, np.float64, np.int8, np.int16, np.int32, np.int64}
)


@dataclass(frozen=True, slots=True)
class PlainNumbers:
    """Those in a range, and special codes. The `marked` ones stand for something else."""

    low: float = -_LARGEST
    high: float = _LARGEST
    marked: frozenset[float] = frozenset()
    special: tuple[float, ...] = ()
    takes_missing: bool = False

    def read(self, cell: Any) -> float | None:
        if type(cell) is not float:
            if type(cell) not in _NUMBERS or (type(cell) is int and abs(cell) > _LARGEST):
                return nan if self.takes_missing and _is_gap(cell) else None
            cell = float(cell)
        if self.low <= cell <= self.high or cell in self.special:
            return None if cell in self.marked else cell
        return nan if self.takes_missing and cell != cell else None


@dataclass(frozen=True, slots=True)
class PlainLevels:
    codes: Mapping[str, float]
    takes_missing: bool

    def read(self, cell: Any) -> float | None:
        if isinstance(cell, str):
            return self.codes.get(cell)
        if _is_gap(cell):
            return nan if self.takes_missing else None
        return self.codes.get(cell_text(cell)) if type(cell) in _NUMBERS else None


@dataclass(frozen=True)
class PlainRows:
    readers: tuple[tuple[Name, PlainNumbers | PlainLevels], ...]

    @classmethod
    def of(
        cls,
        features: Sequence[Feature],
        offset: Name | None,
        exposure: Name | None,
        na: tuple[str, ...],
    ) -> "PlainRows":
        notation = Notation(na=na)
        codes = missing_numbers(notation)
        numbers = PlainNumbers(marked=frozenset([*codes, *twins(codes)]))
        readers = [(each.column, _reader(each, numbers, notation)) for each in features]
        roles = (offset, numbers), (exposure, replace(numbers, low=0.0))
        return cls((*readers, *((name, each) for name, each in roles if name is not None)))

    def read(self, row: Mapping[Any, Any]) -> list[Any] | None:
        """The features' values, then any offset and exposure. None unless all are plain."""
        values = [each.read(row[name]) if name in row else None for name, each in self.readers]
        return None if None in values else values


def _reader(
    feature: Feature, numbers: PlainNumbers, notation: Notation
) -> PlainNumbers | PlainLevels:
    if feature.kind == "levels" and feature.transform is None:
        return PlainLevels(feature.plain_codes(notation), feature.has_missing)
    is_turned = feature.degrees is not None or feature.period is not None
    if feature.kind != "number" or is_turned or feature.written_as == PERCENT:
        return PlainLevels({}, takes_missing=False)  # no cell is plain
    fences = feature.fences
    low, high = feature.extrapolated_to or (
        (-_LARGEST, _LARGEST) if fences is None else (fences.below, fences.above)
    )
    marked = numbers.marked.union(twins(feature.special))
    ends = max(low, -_LARGEST), min(high, _LARGEST)
    return PlainNumbers(*ends, marked, feature.special, feature.has_missing)


def _is_gap(cell: Any) -> bool:
    return cell is None or cell is pd.NA or (type(cell) in _NUMBERS and cell != cell)
