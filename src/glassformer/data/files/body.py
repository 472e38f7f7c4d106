"""The rows below the header: which are data, and whether they fit it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from glassformer.data.columns import Column, Text, as_text
from glassformer.data.files.header import Header
from glassformer.data.limits import MAX_CELL_LENGTH
from glassformer.data.messages import counted, quote, warn
from glassformer.data.names import Name
from glassformer.data.parallel import map_columns
from glassformer.data.spelling.parsed import as_mask
from glassformer.data.table import Table, positional_names
from glassformer.errors import InputError

_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)


@dataclass(frozen=True)
class Body:
    """``place`` says where in the file a row is. If ``padded``, null is a cell never written."""

    columns: Sequence[Column]
    n_rows: int
    place: Callable[[int], str]
    padded: bool = False


def tidy(header: Header, body: Body) -> Table:
    """The table without empty rows, repeated headers, or empty columns that have no name."""
    names = header.names if header.named else _names_of_full_columns(header, body)
    if not body.n_rows:
        raise InputError("It has no rows of data.")
    _check_fit(body, len(names))
    columns = body.columns[: len(names)]
    # In a table of one column, an empty cell is a missing value.
    empty = _rows_where(columns, [""] * len(names)) & (len(names) > 1)
    repeated = _rows_where(columns, names) if header.named else np.zeros_like(empty)
    _report_skipped(body, empty, "empty row")
    _report_skipped(body, repeated, "repeated header")
    data = ~(empty | repeated)
    _skip_total(body, data)
    if body.padded:
        _report_uneven(body, data)
    table = Table(names, tuple(columns), body.n_rows, header.named)
    table = table if data.all() else table.take(data)
    return table.without(_unnamed_and_empty(table))


def too_many_cells(place: str, width: int) -> InputError:
    return InputError(
        f"There are too many cells on {place}: the table has {counted(width, 'column')}. "
        "Put quotes around a cell that holds the separator, and give every column a name."
    )


def _names_of_full_columns(header: Header, body: Body) -> tuple[Name, ...]:
    """Without a header, a column that every row writes counts, even if it starts out empty."""
    width = len(header.names)
    for j, column in enumerate(body.columns[width:], start=width):
        is_written = not (body.padded and as_text(column).cells.null_count)
        if is_written and not _cells_equal(column, "").all():
            width = j + 1
    return positional_names(width)


def _check_fit(body: Body, width: int) -> None:
    beyond = body.columns[width:]
    if beyond and not (fits := _rows_where(beyond, [""] * len(beyond))).all():
        raise too_many_cells(body.place(int(fits.argmin())), width)
    texts = [column for column in body.columns if isinstance(column, Text)]
    for row in map_columns(_first_long_cell, texts, body.n_rows):
        if row is not None:
            raise InputError(
                f"A cell on {body.place(row)} is over the limit of {MAX_CELL_LENGTH:,} characters."
            )


def _first_long_cell(text: Text) -> int | None:
    if (pc.max(pc.binary_length(text.cells)).as_py() or 0) <= MAX_CELL_LENGTH:
        return None
    long = as_mask(pc.greater(pc.utf8_length(text.cells), MAX_CELL_LENGTH))
    return int(long.argmax()) if long.any() else None


def _rows_where(columns: Sequence[Column], words: Sequence[Name]) -> np.ndarray:
    """Rows that hold just these words. Most are ruled out by the first column."""
    found = _cells_equal(columns[0], str(words[0]))
    for column, word in zip(columns[1:], words[1:], strict=True):
        rows = np.flatnonzero(found)
        if not len(rows):
            break
        found[rows] = _cells_equal(column[rows], str(word))
    return found


def _cells_equal(column: Column, word: str) -> np.ndarray:
    if not isinstance(column, Text):
        return np.isnan(column) & (not word)
    equal = pc.equal(pc.utf8_trim_whitespace(column.cells), word)
    return as_mask(equal.fill_null(not word))


def _report_skipped(body: Body, rows: np.ndarray, noun: str) -> None:
    if rows.any():
        warn(f"Skipped {counted(int(rows.sum()), noun)}, from {body.place(int(rows.argmax()))}.")


def _report_uneven(body: Body, data: np.ndarray) -> None:
    """A row that is shorter or longer than the rest may have its cells in the wrong columns."""
    lacking = np.zeros(body.n_rows, dtype=np.intp)
    for cells in (as_text(column).cells for column in body.columns):
        if cells.null_count:
            lacking += as_mask(cells.is_null())
    uneven = data & (lacking != np.bincount(lacking[data], minlength=1).argmax())
    if uneven.any():
        warn(
            f"The number of cells differs from the usual in {counted(int(uneven.sum()), 'row')}, "
            f"first on {body.place(int(uneven.argmax()))}. Cells that a row lacks are missing."
        )


def _skip_total(body: Body, data: np.ndarray) -> None:
    """Clear the last row in ``data`` if it alone begins with "Total"."""
    last = np.flatnonzero(data)[-1:]
    first_column = body.columns[0]
    word = (as_text(first_column[last]).cells[0].as_py() or "").strip() if len(last) else ""
    if _TOTAL.fullmatch(word) and _cells_equal(first_column, word).sum() == 1 < data.sum():
        warn(f"Skipped the last row, which begins {quote(word)}, as a row of sums.")
        data[last] = False


def _unnamed_and_empty(table: Table) -> list[Name]:
    return [
        name
        for j, (name, column) in enumerate(zip(table.names, table.columns, strict=True))
        if name == f"Unnamed: {j}" and _cells_equal(column, "").all()
    ]
