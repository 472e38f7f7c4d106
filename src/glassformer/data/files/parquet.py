"""Parquet files, whose columns are typed already."""

import pyarrow as pa
import pyarrow.parquet as pq

from glassformer.data.columns import from_arrow
from glassformer.data.messages import one_line
from glassformer.data.table import Table, check_size
from glassformer.errors import InputError

_PANDAS_ROW_LABELS = "__index_level_"


def read_parquet(data: bytes) -> Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        check_size(file.metadata.num_rows, len(file.schema_arrow))
        contents = file.read()
        contents.validate(full=True)
        names = contents.column_names
        kept = [j for j, name in enumerate(names) if not name.startswith(_PANDAS_ROW_LABELS)]
        columns = tuple(from_arrow(contents.column(j)) for j in kept)
    except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise InputError(f"Its Parquet data is damaged: {one_line(error)}") from error
    return Table(tuple(names[j] for j in kept), columns, contents.num_rows)
