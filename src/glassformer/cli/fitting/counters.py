"""Columns that only number a file's rows."""

import re
from collections.abc import Collection

import numpy as np

from glassformer.data.columns import Column
from glassformer.data.names import Name
from glassformer.data.notation import Notation
from glassformer.data.quantities import parse_quantity
from glassformer.data.table import Table

_FEWEST_ROWS = 10
_ROWS_TO_START_ANYWHERE = 500
_TIME = re.compile(r"(?i)(^|[\W_])(t|time|year|month|week|day|hour|period|age|trend)s?($|[\W_])")


def row_counters(table: Table, in_use: Collection[Name]) -> list[Name]:
    """Columns that go up by one a row, unless they are named as time or are all there is."""
    counters = [
        name
        for name, column in zip(table.names, table.columns, strict=True)
        if name not in in_use and not _TIME.search(str(name)) and _is_counter(column)
    ]
    return counters if len(counters) < len(table.names) else []


def _is_counter(column: Column) -> bool:
    if len(column) < _FEWEST_ROWS:
        return False
    start = _numbers(column[np.arange(_FEWEST_ROWS)])
    could_start = start[0] in (0, 1) or len(column) >= _ROWS_TO_START_ANYWHERE
    return could_start and _counts_up(start) and _counts_up(_numbers(column))


def _numbers(column: Column) -> np.ndarray:
    return parse_quantity(column, "number", Notation(), "").values


def _counts_up(numbers: np.ndarray) -> bool:
    return bool((numbers[1:] == numbers[:-1] + 1).all())
