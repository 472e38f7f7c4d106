"""Writing results so that no text in them can run as a spreadsheet formula."""

import gzip
import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa

from glassformer.common.errors import InputError
from glassformer.storage.atomic import replacing

_FORMULA = re.compile(r"[\s\ufeff]*[=+\-@＝＋－＠]|[\t\r]")
_HARMLESS = re.compile(r" *([+-]+|[=@]|[+-][$€£]?[.,]?\d[\d.,' \u00a0]*([eE][+-]?\d+)?[%€]?) *")
_WORKBOOKS = (".xlsx", ".xls", ".ods")


def check_format(path: Path) -> None:
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f"Cannot write {path}: choose .csv, .tsv, .csv.gz or .parquet.")


def is_parquet(path: Path) -> bool:
    return path.name.lower().endswith(".parquet")


def write_frame(frame: pd.DataFrame, path: Path, encoding: str = "utf-8") -> None:
    write_frames([frame], path, encoding)


def write_frames(frames: Iterable[pd.DataFrame], path: Path, encoding: str = "utf-8") -> None:
    """Write one table from its parts: Parquet, TSV or gzip if the name says so, or else CSV."""
    check_format(path)
    name = path.name.lower()
    with replacing(path) as temporary:
        if is_parquet(path):
            with temporary.open("wb") as binary:
                _write_parquet(frames, binary)
            return
        delimiter = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
        opener = gzip.open if name.endswith(".gz") else open
        with opener(temporary, "wt", encoding=encoding, newline="") as file:
            write_csv(frames, file, delimiter)


def write_csv(frames: Iterable[pd.DataFrame], file: IO[str], delimiter: str = ",") -> None:
    for number, frame in enumerate(frames):
        safe = frame.copy(deep=False)
        for j, dtype in enumerate(frame.dtypes):
            if dtype.kind not in "biufMm":
                safe.isetitem(j, frame.iloc[:, j].map(as_plain_text, na_action="ignore"))
        header = number == 0 and [as_plain_text(str(name)) for name in frame.columns]
        safe.to_csv(file, sep=delimiter, header=header, index=False, lineterminator="\n")


def _write_parquet(frames: Iterable[pd.DataFrame], file: IO[bytes]) -> None:
    import pyarrow.parquet as pq  # slow to import, with its file systems

    parts = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(parts)
    with pq.ParquetWriter(file, first.schema) as writer:
        for part in itertools.chain([first], parts):
            writer.write_table(part)


def as_plain_text(cell: object) -> object:
    """An apostrophe goes before text that could be a formula. Numbers and bare signs stay."""
    if not isinstance(cell, str):
        return cell
    is_risky = _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)
    # The csv module may leave a carriage return unquoted, which would start a new row.
    return ("'" if is_risky else "") + cell.replace("\r\n", "\n").replace("\r", "\n")
