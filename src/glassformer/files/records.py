"""Delimited text a row at a time: slow, but it takes uneven rows and knows each one's line."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from glassformer.common.errors import InputError
from glassformer.data.frames.frame import check_size
from glassformer.data.frames.limits import MAX_CELL_LENGTH
from glassformer.files.cells import is_quantity

_BATCH_CELLS = 200_000


class Record(NamedTuple):
    cells: list[str]
    line: int
    next_line: int


class OpenQuoteError(InputError):
    """The text ended inside a quoted cell, of the row that starts on ``line``."""

    line: int


def lines_of(data: bytes, start: int = 0) -> Iterator[str]:
    """The lines of UTF-8 text, from a position in it."""
    file = io.BytesIO(data)
    file.seek(start)
    return io.TextIOWrapper(file, encoding="utf-8")


def records(text: Iterable[str], delimiter: str, first_line: int = 1) -> Iterator[Record]:
    """The rows in these lines, without the blank ones."""
    lines, copies = itertools.tee(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            next_line = first_line + reader.line_num
            written = list(itertools.islice(copies, next_line - line))
            if len(written) > 1 or (cells and cells[-1].endswith("\n")):
                # A stray quote swallows rows, so a row of several lines must be well formed.
                next(csv.reader(written, delimiter=delimiter, skipinitialspace=True, strict=True))
            if cells:
                yield Record(cells, line, next_line)
            line = next_line
    except csv.Error as error:
        raise _quoting_error(str(error), line) from error


def _quoting_error(cause: str, line: int) -> InputError:
    fault = "a quotation mark that is not closed at the end of its cell"
    if "limit" in cause:
        fault = f"a cell over the limit of {MAX_CELL_LENGTH:,} characters, or {fault}"
    message = f"The row on line {line:,} has {fault}."
    if "end of data" not in cause:
        return InputError(message)
    error = OpenQuoteError(message)
    error.line = line
    return error


def padded_cells(rows: Iterator[Record], width: int, delimiter: str) -> pa.Table:
    """Null pads a short row. One column more takes whatever lies beyond the width."""
    names = [str(j) for j in range(width + 1)]
    batches, n_rows = [], 0
    while batch := list(itertools.islice(rows, _BATCH_CELLS // len(names))):
        check_size(n_rows := n_rows + len(batch), width)
        columns = zip(*(_padded(row, width, delimiter) for row in batch), strict=True)
        batches.append(pa.record_batch([pa.array(c, pa.string()) for c in columns], names))
    return pa.Table.from_batches(batches, pa.schema((name, pa.string()) for name in names))


def _padded(row: Record, width: int, delimiter: str) -> list[str | None]:
    if row.next_line - row.line > 1 and _holds_rows(row, width, delimiter):
        raise InputError(
            f"A quoted cell holds the whole rows from line {row.line:,} to line "
            f"{row.next_line - 1:,}. Remove the stray quotation marks on those two lines."
        )
    if len(row.cells) > width:
        return [*row.cells[:width], "".join(row.cells[width:])]
    return [*row.cells, *[None] * (width + 1 - len(row.cells))]


def _holds_rows(row: Record, width: int, delimiter: str) -> bool:
    """Without its quotes, the row is several whole ones, with numbers in the same columns."""
    if not any(0 < cell.count("\n") * (width - 1) == cell.count(delimiter) for cell in row.cells):
        return False
    rows = [line.split(delimiter) for line in delimiter.join(row.cells).split("\n")]
    if any(len(cells) != width for cells in rows):
        return False
    kinds = [{is_quantity(cell) for cell in column if cell} for column in zip(*rows, strict=True)]
    return {True} in kinds and {True, False} not in kinds
