"""CSV and TSV: bytes to plain cells. What the cells mean is the schema's job."""

import csv
import glob
import itertools
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import clevercsv
import duckdb
import pyarrow as pa
from bs4.dammit import UnicodeDammit

from glassformer.data.columns import from_arrow
from glassformer.data.files.body import Body, tidy, too_many_cells
from glassformer.data.files.header import HEAD_ROWS, find_header
from glassformer.data.files.options import FileOptions
from glassformer.data.limits import MAX_CELL_LENGTH
from glassformer.data.messages import warn
from glassformer.data.table import Table, check_size
from glassformer.errors import InputError

_DELIMITERS = [",", ";", "\t", "|"]
_SAMPLE_CHARACTERS = 20_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_MAX_LINE_BYTES = 2**23
# After a quote that never closes, DuckDB drops every row in silence. Then this one is lost too.
_LAST_ROW = "\x03 end of the rows"

# Nothing is left to DuckDB's guessing. No cell can equal `nullstr`, so null marks a short row.
# Padding rows whose cells hold line breaks is possible only on one thread.
_QUERY = """
    FROM read_csv($path, columns = $columns, delim = $delimiter, quote = '"', escape = '"',
                  auto_detect = false, header = false, comment = '', new_line = '\\n',
                  null_padding = true, nullstr = chr(13), strict_mode = true,
                  hive_partitioning = false, compression = 'none', parallel = $parallel,
                  max_line_size = $longest, buffer_size = $buffer)
"""
_OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def read_delimited(data: bytes, options: FileOptions) -> tuple[Table, str]:
    """The table, and the delimiter that it had."""
    text = _decode(data)
    delimiter = _find_delimiter(text)
    filled = (record for record in _records(text, delimiter) if any(map(str.strip, record[1])))
    head = list(itertools.islice(filled, HEAD_ROWS))
    header = find_header([cells for _, cells in head], options)
    if header.first_row == len(head):
        raise InputError("It has no rows of data.")
    first_line = head[header.first_row][0]
    width = max(len(header.names), *(len(cells) for _, cells in head[header.first_row :]))
    body = _read_body(_from_line(text, first_line), first_line, delimiter, width)
    return tidy(header, body), delimiter


def _decode(data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("It is not a table: it is not text, Parquet or a workbook.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\x1a")  # how DOS ends a file


def _find_delimiter(text: str) -> str:
    sample = text[:_SAMPLE_CHARACTERS]
    if len(text) > len(sample):
        sample = sample.rpartition("\n")[0] or sample
    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS)
    return (dialect and dialect.delimiter) or ","


def _records(
    text: str, delimiter: str, first_line: int = 1, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Rows with the line that each starts on. Slow, so only for the first rows and for errors."""
    lines = (match[0] for match in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        fault = "a quotation mark that is never closed, or has text after it"
        if "limit" in str(error):
            fault = f"a cell over the limit of {MAX_CELL_LENGTH:,} characters, or an open quote"
        raise InputError(f"The row on line {line:,} has {fault}.") from error


def _from_line(text: str, line: int) -> str:
    start = 0
    for _ in range(line - 1):
        start = text.index("\n", start) + 1
    return text[start:]


def _read_body(text: str, first_line: int, delimiter: str, width: int) -> Body:
    check_size(text.count("\n"), width)

    def place(row: int) -> str:
        lines = (line for line, cells in _records(text, delimiter, first_line) if cells)
        return f"line {next(itertools.islice(lines, row, None), first_line + row):,}"

    cells = _split_cells(text, delimiter, width)
    if cells is None:
        raise _first_fault(_records(text, delimiter, first_line, strict=True), width)
    if width == 1 and "\n\n" in text.strip():
        warn("Skipped blank lines. In a file of one column, write a missing value as NA.")
    return Body([from_arrow(column) for column in cells.columns], len(cells), place, padded=True)


def _split_cells(text: str, delimiter: str, width: int) -> pa.Table | None:
    """Every cell as text, or None if the rows are malformed."""
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=_OFFLINE) as database:
        path = Path(folder, "cells")
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines([text, f"\n{_LAST_ROW}\n"])
        database.execute("SET enable_progress_bar = false; SET arrow_large_buffer_size = true")
        settings = {
            "path": glob.escape(str(path)),
            "columns": {f"c{j}": "VARCHAR" for j in range(width)},
            "delimiter": delimiter,
            "parallel": '"' not in text,
            "longest": _MAX_LINE_BYTES,
            "buffer": 4 * _MAX_LINE_BYTES,
        }
        try:
            cells = database.sql(_QUERY, params=settings).to_arrow_table()
        except duckdb.InvalidInputException:
            return None
    is_whole = len(cells) and cells.column(0)[-1].as_py() == _LAST_ROW
    return cells.slice(0, len(cells) - 1) if is_whole else None


def _first_fault(records: Iterator[tuple[int, list[str]]], width: int) -> InputError:
    for line, cells in records:
        if len(cells) > width:
            return too_many_cells(f"line {line:,}", width)
    return InputError(
        "A quotation mark is out of place, "
        f"or a line is over the limit of {_MAX_LINE_BYTES // 2**20} MB."
    )
