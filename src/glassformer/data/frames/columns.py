"""One column, whichever library it came from: a typed NumPy array, or text."""

import contextlib
import datetime
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.common.errors import InputError

_LARGEST_EXACT_INTEGER = 2**53
_MOST_ROWS_JOINED = 50_000
_FEW_ROWS = 1000
_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True, eq=False)
class Text:
    """Cells whose meaning is still to be read.

    Attributes:
        declared: Whether they came with a categorical dtype.
        order: The categories, if that dtype says that they have an order.
        arranged: The categories, if they have no order but someone put them out of sorted order.
    """

    cells: pa.Array | pa.ChunkedArray
    declared: bool = False
    order: tuple[str, ...] | None = None
    arranged: tuple[str, ...] | None = None

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: np.ndarray) -> "Text":
        if len(getattr(self.cells, "chunks", ())) > 1 and len(rows) <= _FEW_ROWS:
            # `take` would first join the chunks.
            cells = [self.cells[row].as_py() for row in rows.tolist()]
            return replace(self, cells=pa.array(cells, self.cells.type))
        return replace(self, cells=one_array(self.cells.take(rows)))

    @cached_property
    def distinct(self) -> tuple[pa.Array, np.ndarray]:
        """The distinct cells, trimmed, and each row's position among them. Null is ``""``."""
        encoded = one_array(self.cells.dictionary_encode(null_encoding="encode"))
        words = pc.utf8_trim_whitespace(encoded.dictionary)
        codes = encoded.indices.to_numpy()
        return (words.fill_null("") if words.null_count else words), codes


# An array holds booleans, integers, floats, datetime64 (UTC) or timedelta64.
Column = np.ndarray | Text


def zone_of(values: np.ndarray) -> str | None:
    """The zone that these times had before they became UTC."""
    metadata = values.dtype.metadata
    return None if metadata is None else metadata.get("zone")


def _with_zone(values: np.ndarray, zone: Any) -> np.ndarray:
    """The zone goes in the dtype, which every selection of rows keeps."""
    if zone is None:
        return values
    name = pa.timestamp("s", zone).tz
    return values.view(np.dtype(values.dtype.str, metadata={"zone": name}))


def from_pandas(series: pd.Series) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return from_numpy(series.to_numpy())
    if isinstance(dtype, pd.CategoricalDtype):
        return _from_categorical(series.array)
    if isinstance(dtype, pd.PeriodDtype):
        return series.dt.start_time.to_numpy()
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _with_zone(series.dt.tz_convert(None).to_numpy(), dtype.tz)
    if hasattr(series.array, "__arrow_array__") and not isinstance(dtype, pd.IntervalDtype):
        return from_arrow(series.array.__arrow_array__())
    return from_numpy(np.asarray(series))


def from_numpy(values: np.ndarray) -> Column:
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported. Give the real and imaginary parts apart.")
    if values.dtype.kind in "biufMm":
        return values
    return _from_objects(values.astype(object, copy=False))


def from_arrow(values: pa.Array | pa.ChunkedArray) -> Column:
    kind, types = values.type, pa.types
    if types.is_dictionary(kind):
        return _from_dictionary(values)
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        # A large column stays in its chunks: joining them would double the memory used.
        is_compact = types.is_string(kind) and values.get_total_buffer_size() < 2**30
        cells = values if is_compact else values.cast(pa.large_string())
        return Text(cells if len(cells) > _MOST_ROWS_JOINED else one_array(cells))
    values = one_array(values)
    if types.is_timestamp(kind):
        return _with_zone(values.to_numpy(zero_copy_only=False), kind.tz)
    if types.is_floating(kind) or types.is_duration(kind):
        return values.to_numpy(zero_copy_only=False)
    if types.is_date(kind):
        return values.cast(pa.timestamp("ms")).to_numpy(zero_copy_only=False)
    if types.is_integer(kind):
        numbers = values.to_numpy(zero_copy_only=False)
        if not values.null_count or _fit_a_float(numbers):
            return numbers
    return _from_objects(np.fromiter(values.to_pylist(), object, len(values)))


def as_text(column: Column) -> Text:
    """The column as a CSV file would hold it."""
    if isinstance(column, Text):
        return column
    codes, distinct = pd.factorize(column)
    cells = distinct.tolist() if column.dtype.kind in "biu" else distinct
    return Text(_spelled_out([cell_text(cell) for cell in cells], codes))


def cell_text(cell: Any) -> str:
    """One spelling for each value: 1 and 1.0 are both ``1``, and dates are ISO 8601."""
    if isinstance(cell, str):
        return cell.encode(errors="replace").decode()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, float | np.floating):
        whole = float(cell).is_integer() and abs(float(cell)) < 1e18
        return str(int(cell)) if whole else str(cell)
    with contextlib.suppress(ValueError, OverflowError):  # beyond what pandas can hold
        if isinstance(cell, datetime.datetime | np.datetime64):
            return pd.Timestamp(cell).isoformat(sep=" ").removesuffix(" 00:00:00")
        if isinstance(cell, datetime.timedelta | np.timedelta64):
            return str(pd.Timedelta(cell))
    return str(cell)


def _from_categorical(values: pd.Categorical) -> Text:
    categories = values.categories
    # As a list, float32 would be widened and 0.1 would gain digits.
    cells = categories.to_numpy() if categories.dtype.kind == "f" else categories.tolist()
    words = [cell_text(category) for category in cells]
    text = Text(_spelled_out(words, values.codes), declared=True)
    if values.ordered:
        return replace(text, order=tuple(words))
    return text if categories.is_monotonic_increasing else replace(text, arranged=tuple(words))


def _from_dictionary(values: pa.Array | pa.ChunkedArray) -> Text:
    parts = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    words = [as_text(from_arrow(part.dictionary)).cells.cast(pa.large_string()) for part in parts]
    cells = [each.take(part.indices) for each, part in zip(words, parts, strict=True)]
    order = None
    if values.type.ordered:
        order = tuple(dict.fromkeys(w for each in words for w in each.drop_null().to_pylist()))
    return Text(one_array(pa.chunked_array(cells, pa.large_string())), declared=True, order=order)


def _spelled_out(words: list[str], codes: np.ndarray) -> pa.Array:
    return pa.array(words, pa.large_string()).take(pa.array(codes, mask=codes < 0))


def _from_objects(cells: np.ndarray) -> Column:
    missing = pd.isna(cells)
    holds = pd.api.types.infer_dtype(cells[~missing], skipna=False)
    if holds == "complex":
        return from_numpy(cells[~missing].astype(complex))
    with contextlib.suppress(OverflowError, UnicodeError):
        if holds == "string":
            return Text(pa.array(cells, pa.large_string(), mask=missing))
        if holds in _NUMBER_OBJECTS:
            numbers = np.where(missing, np.nan, cells).astype(np.float64)
            if holds == "floating" or _fit_a_float(numbers):
                return numbers
    words = [None if gap else _mixed_text(cell) for cell, gap in zip(cells, missing, strict=True)]
    return Text(pa.array(words, pa.large_string()))


def _mixed_text(cell: Any) -> str:
    """A true 1.234 among text gets a fourth decimal, so that it is never read as 1,234."""
    text = cell_text(cell)
    is_number = isinstance(cell, float | np.floating | Decimal)
    return text + "0" if is_number and _LIKE_THOUSANDS.fullmatch(text) else text


def _fit_a_float(numbers: np.ndarray) -> bool:
    return not (np.abs(numbers) >= _LARGEST_EXACT_INTEGER).any()


def one_array(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(values, pa.ChunkedArray):
        return values
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()


@dataclass(frozen=True)
class Notation:
    """Settles what a column's own cells leave open.

    Attributes:
        decimal: The decimal mark in a cell such as ``1,234``. None refuses to guess.
        na: Cells that mean missing, besides the usual markers.
        date_format: A ``strptime`` format, tried before any other spelling.
        century: The first of the hundred years that a year of two digits can mean.
        decimal_from: What gave the decimal mark: nothing, as in a frame; a file's delimiter;
            the cells of a file; or the user.
        limits: Whether a laboratory's ``<0.5`` is a number. It never is in a target or a weight.
    """

    decimal: str | None = "."
    na: tuple[str, ...] = ()
    date_format: str | None = None
    century: int | None = None
    decimal_from: Literal["default", "delimiter", "file", "flag"] = "default"
    limits: bool = False
