"""CSV and TSV: bytes to plain cells. What the cells mean is the schema's job."""

import itertools
import re
from collections.abc import Iterator

import clevercsv
import pyarrow as pa
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from glassformer.data.columns import from_arrow
from glassformer.data.files.body import Body, tidy
from glassformer.data.files.header import HEAD_ROWS, find_header
from glassformer.data.files.options import FileOptions
from glassformer.data.files.records import Record, padded_cells, records
from glassformer.data.messages import warn
from glassformer.data.table import Table
from glassformer.errors import InputError

_DELIMITERS = [",", ";", "\t", "|"]
_SAMPLE_BYTES = 20_000
_BLOCK_BYTES = 2**22
_LINE_END = re.compile(rb"\r\n|\r|\n")
_INNER_BLANK_LINE = re.compile(rb"[^\r\n]\r?\n\r?\n[^\r\n]")


def read_delimited(data: bytes, options: FileOptions) -> tuple[Table, str]:
    """The table, and the delimiter that it had."""
    data = _as_utf8(data)
    delimiter = _find_delimiter(data)
    filled = (record for record in records(data, delimiter) if any(map(str.strip, record.cells)))
    head = list(itertools.islice(filled, HEAD_ROWS))
    header = find_header([record.cells for record in head], options)
    rows = head[header.first_row :]
    if not rows:
        raise InputError("It has no rows of data.")
    width = max(len(header.names), *(len(row.cells) for row in rows))
    # Start right below the header, where a row may hold only missing values.
    first_line = head[header.first_row - 1].next_line if header.first_row else 1
    return tidy(header, _read_body(data, delimiter, first_line, width)), delimiter


def _as_utf8(data: bytes) -> bytes:
    if not data.isascii():  # ASCII is UTF-8 already, and a large file is slow to copy
        text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
        data = (text or "").encode(errors="replace")
    if b"\0" in data:
        raise InputError("It holds NUL bytes, so it is not text. Nor is it Parquet or a workbook.")
    return data.removesuffix(b"\x1a")  # how DOS ends a file


def _find_delimiter(data: bytes) -> str:
    sample = _LINE_END.sub(b"\n", data[:_SAMPLE_BYTES]).decode(errors="ignore")
    if len(data) > _SAMPLE_BYTES:
        sample = sample.rpartition("\n")[0] or sample
    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS)
    return (dialect and dialect.delimiter) or ","


def _read_body(data: bytes, delimiter: str, first_line: int, width: int) -> Body:
    def rows() -> Iterator[Record]:
        return (row for row in records(data, delimiter) if row.line >= first_line)

    def place(row: int) -> str:
        return f"line {next(itertools.islice(rows(), row, None)).line:,}"

    start = _start_of_line(data, first_line)
    cells = _regular_cells(data, start, delimiter, width)
    if cells is None:
        cells = padded_cells(rows(), width, delimiter)
    if width == 1 and _INNER_BLANK_LINE.search(data, start):
        warn("Skipped blank lines. In a file of one column, write a missing value as NA.")
    return Body([from_arrow(column) for column in cells.columns], len(cells), place, padded=True)


def _start_of_line(data: bytes, line: int) -> int:
    ends = itertools.islice(_LINE_END.finditer(data), line - 1)
    return max((end.end() for end in ends), default=0)


def _regular_cells(data: bytes, start: int, delimiter: str, width: int) -> pa.Table | None:
    """The quick way: for rows of one line each, all of one width. Otherwise None."""
    has_quotes = b'"' in data
    names = [str(j) for j in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return None if has_quotes and any(map(_shows_odd_quoting, cells.columns)) else cells


def _shows_odd_quoting(column: pa.ChunkedArray) -> bool:
    """Arrow lets an unclosed quote swallow rows, and sees no quote that comes after a space."""
    texts = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks)
    return any(b"\n" in text or b"\r" in text or (b'"' in text and b' "' in text) for text in texts)
