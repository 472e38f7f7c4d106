"""Parquet files, whose columns are typed already."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from glassformer.common.errors import InputError
from glassformer.common.memory import raise_if_out_of_memory
from glassformer.common.messages import one_line
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Column, Text, from_arrow
from glassformer.data.frames.frame import Frame, check_size, check_width

_PANDAS_ROW_LABELS = "__index_level_"
_BATCH_CELLS = 1_000_000
_BUFFER_BYTES = 2**16  # for each column; without one, Arrow reads a whole row group


def read_parquet(data: bytes) -> Chunks:
    """The whole table, as one chunk."""
    with _damage_reported():
        file = _opened(pa.BufferReader(data))
        check_size(file.metadata.num_rows, len(file.schema_arrow))
        frame = _as_frame(file.read(), {})
    return Chunks.of(lambda: [frame], frame.n_rows)


def read_parquet_in_chunks(source: IO[bytes]) -> Chunks:
    with _damage_reported():
        file = _opened(source, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        check_width(len(file.schema_arrow))
        extremes = _extremes(file)
        n_rows = sum(file.metadata.row_group(k).num_rows for k in range(file.num_row_groups))

    def tables() -> Iterator[Frame]:
        n_read = 0
        with _damage_reported():
            for batch in _batches(file):
                n_read += len(batch)
                yield _as_frame(batch, extremes)
            if n_read != n_rows:
                raise pa.ArrowInvalid("it has another number of rows than it states")

    return Chunks.of(tables, n_rows)


def _opened(source: Any, **options: Any) -> pq.ParquetFile:
    # In nanoseconds, Spark's and Hive's timestamps wrap round outside the years 1677 to 2262.
    return pq.ParquetFile(source, coerce_int96_timestamp_unit="us", **options)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise_if_out_of_memory(error, "read the file")
        raise InputError(f"Its Parquet data is damaged: {one_line(error)}") from error


def _batches(file: pq.ParquetFile, names: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    n_rows = max(1, _BATCH_CELLS // max(1, len(file.schema_arrow)))
    return file.iter_batches(n_rows, columns=names, use_threads=False)


def _extremes(file: pq.ParquetFile) -> dict[int, pa.Array]:
    """The least and greatest value, and any null, of each column whose form depends on them.

    Integers become floats if one is null, and text if one is also too large for a float.
    """
    tests = (pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    kinds = enumerate(file.schema_arrow.types)
    found = {j: pa.array([], kind) for j, kind in kinds if any(test(kind) for test in tests)}
    names = file.schema_arrow.names
    are_plain = len(set(names)) == len(names) and not any("." in name for name in names)
    for batch in _batches(file, [names[j] for j in found] if are_plain else None) if found else ():
        for j, so_far in found.items():
            values = pa.concat_arrays([so_far, batch.column(names[j] if are_plain else j)])
            ends = pc.min_max(values).as_py().values()
            found[j] = pa.array([*ends, *[None] * bool(values.null_count)], values.type)
    return found


def _as_frame(contents: pa.Table | pa.RecordBatch, extremes: dict[int, pa.Array]) -> Frame:
    contents.validate(full=True)
    names = contents.column_names
    kept = [j for j, name in enumerate(names) if not name.startswith(_PANDAS_ROW_LABELS)]
    columns = tuple(_column(contents.column(j), extremes.get(j)) for j in kept)
    return Frame(tuple(names[j] for j in kept), columns, contents.num_rows)


def _column(values: pa.Array | pa.ChunkedArray, extremes: pa.Array | None) -> Column:
    """Beside the whole column's extremes, a part of it takes the form that the whole would."""
    if extremes is None:
        return from_arrow(values)
    column, start = from_arrow(pa.concat_arrays([extremes, values])), len(extremes)
    return (
        replace(column, cells=column.cells[start:]) if isinstance(column, Text) else column[start:]
    )
