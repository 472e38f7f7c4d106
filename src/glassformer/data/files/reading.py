"""Opening a file by what it holds, whatever its name."""

import gzip
import io
import os
import zlib
from dataclasses import replace
from pathlib import Path
from typing import IO

from glassformer.data.columns import cell_text
from glassformer.data.files.decimal_mark import find_decimal_mark
from glassformer.data.files.delimited import read_delimited
from glassformer.data.files.options import FileOptions
from glassformer.data.files.parquet import read_parquet
from glassformer.data.files.workbook import read_workbook
from glassformer.data.limits import MAX_FILE_BYTES
from glassformer.data.notation import Notation
from glassformer.data.spelling.dates import check_date_format
from glassformer.data.table import Table
from glassformer.errors import InputError

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1\x15"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NO_OPTIONS = FileOptions()


def read_table(path: str | os.PathLike[str], options: FileOptions = _NO_OPTIONS) -> Table:
    """Read CSV, TSV, Parquet or a workbook, gzipped or not."""
    if options.date_format is not None:
        check_date_format(options.date_format)
    try:
        table, delimiter = _read(_contents(Path(path)), options)
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from error
    decimal = options.decimal or find_decimal_mark(table, delimiter)
    notation = Notation(decimal, tuple(map(cell_text, options.na)), options.date_format)
    return replace(table, notation=notation, header=table.names)


def _read(data: bytes, options: FileOptions) -> tuple[Table, str | None]:
    delimiter = None
    if not data:
        raise InputError("It is empty.")
    if data.startswith(_WORKBOOKS):
        table = read_workbook(data, options)
    elif options.sheet is not None:
        raise InputError("--sheet is for workbooks, and this file is not one.")
    elif data.startswith(_PARQUET) or data[:4] == data[-4:] == _PARQUET[:4]:
        table = read_parquet(data)
    else:
        table, delimiter = read_delimited(data, options)
    if not table.n_rows:
        raise InputError("It has no rows of data.")
    return table, delimiter


def _contents(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            _check_size(size)
            data = file.read() if size else _read_within_limit(file)
        if data.startswith(_GZIP):
            return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
        return data
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"Its gzip data is damaged: {error}.") from error
    except OSError as error:
        raise InputError(f"{error.strerror}.") from error


def _read_within_limit(file: IO[bytes] | gzip.GzipFile) -> bytes:
    pieces, size = [], 0
    while piece := file.read(2**24):
        pieces.append(piece)
        _check_size(size := size + len(piece))
    return b"".join(pieces)


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_FILE_BYTES:
        raise InputError(f"It holds more than the limit of {MAX_FILE_BYTES / 2**30:g} GB.")
