"""Arrow's CSV writer, several times quicker than pandas', for rows that both write alike."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

_PLAIN_DECIMALS = (1e-4, 1e9)  # outside these, the two differ on when to write an exponent


def unquoted_rows(frame: pd.DataFrame, delimiter: str) -> str | None:
    """None unless every column holds numbers, or text that needs no quotes."""
    columns = [_cells(series, delimiter) for _, series in frame.items()]
    cells = [column for column in columns if column is not None]
    is_blank_line = len(cells) == 1 and not pc.min(pc.binary_length(cells[0].fill_null(""))).as_py()
    if len(cells) < len(columns) or is_blank_line:
        return None
    sink = pa.BufferOutputStream()
    options = pa.csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style="none")
    pa.csv.write_csv(pa.table(cells, names=[""] * len(cells)), sink, options)
    return sink.getvalue().to_pybytes().decode()


def _cells(series: pd.Series, delimiter: str) -> pa.Array | None:
    if series.dtype == np.float64:
        return _decimals(series.to_numpy())
    if pd.api.types.infer_dtype(series) not in ("integer", "string"):
        return None
    cells = pa.array(series).cast(pa.string())
    needs_quotes = pc.any(pc.match_substring_regex(cells, f'[{delimiter}"\r\n]')).as_py()
    return None if needs_quotes else cells


def _decimals(values: np.ndarray) -> pa.Array:
    """As Python writes them: the fewest digits that read back the same, and 1.0 for 1."""
    cells, size = pa.array(values, from_pandas=True).cast(pa.string()), np.abs(values)
    differs = (size < _PLAIN_DECIMALS[0]) | (size > _PLAIN_DECIMALS[1]) | (size == np.floor(size))
    if not differs.any():
        return cells
    return pc.replace_with_mask(cells, differs, pa.array(map(repr, values[differs].tolist())))
