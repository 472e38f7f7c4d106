"""One sheet of an Excel workbook."""

import io
import itertools
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from glassformer.common.arguments import require_extra
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, one_line, quote, warn
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Column, cell_text, from_numpy
from glassformer.data.frames.frame import check_size
from glassformer.data.frames.names import NameIndex
from glassformer.files.body import Body, tidy
from glassformer.files.formulas import uncalculated_cells
from glassformer.files.header import HEAD_ROWS, Header, find_header, fit_of_names
from glassformer.files.options import FileOptions

_Rows = list[list[Any]]
_Merged = Sequence[tuple[tuple[int, int], tuple[int, int]]]  # first and last cells, from 0
_OPEN_DOCUMENT = b"vnd.oasis.opendocument"  # in which calamine finds no merged cells


def read_workbook(data: bytes, options: FileOptions) -> Chunks:
    rows, merged = _read_sheet(data, options)
    numbers = _filled_rows(rows, options)
    _fill_down(rows, merged)
    header = find_header(_head(rows, numbers), options, lambda at: f"row {numbers[at]:,}")
    if not (numbers := numbers[header.first_row :]):
        raise InputError("It has no rows of data.")
    if len(header.names) == 1:  # an empty row is then a missing value
        numbers = [n for n in range(numbers[0], numbers[-1] + 1) if not options.skips(n)]
    _fill_across(rows, [cells for cells in merged if cells[0][0] + 1 >= numbers[0]], header)
    _check_none_astray(rows, numbers)
    columns = [_column(cells) for cells in zip(*(rows[n - 1] for n in numbers), strict=True)]
    body = Body(columns, len(numbers), lambda row: f"row {numbers[row]:,}")
    return tidy(header, lambda: [body], lambda at: _astray(rows, numbers[at]))


def _read_sheet(data: bytes, options: FileOptions) -> tuple[_Rows, _Merged]:
    require_extra("excel", "python_calamine", "Reading a workbook")
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(book, options, has_merges := _OPEN_DOCUMENT not in data[:100])
        _check_calculated(uncalculated_cells(data, sheet.name), options)
        return _rows_of(sheet), (has_merges and sheet.merged_cell_ranges) or []
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a panic in calamine's Rust code is no Exception
        raise InputError(
            f"It is a damaged workbook, or an archive to unzip first: {one_line(error)}"
        ) from error


def _rows_of(sheet: Any, most: int | None = None) -> _Rows:
    check_size(min(sheet.total_height, most or sheet.total_height), sheet.total_width)
    return sheet.to_python(skip_empty_area=False, nrows=most)


def _choose_sheet(book: Any, options: FileOptions, has_merges: bool) -> Any:
    """The sheet asked for, or the one visible sheet that best fits the expected names."""
    names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=has_merges)
    if options.sheet is not None:
        return load(names[NameIndex(names, "sheet").position(options.sheet)])
    shown = [s.name for s in book.sheets_metadata if s.visible == type(s.visible).Visible]
    fits = {s.name: _fit(s, options) for s in map(load, shown) if s.height}
    if not fits:
        raise InputError("It is empty.")
    best = [name for name, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise InputError(f"The table could be on sheets {listing(best)}. Choose one with --sheet.")
    if others := [name for name in fits if name not in best]:
        warn(f"Read the sheet {quote(best[0])}. Use --sheet for {listing(others)}.")
    return load(best[0])


def _fit(sheet: Any, options: FileOptions) -> tuple[int, bool]:
    rows = _rows_of(sheet, sheet.start[0] + HEAD_ROWS)
    return fit_of_names(_head(rows, _filled_rows(rows, options)), options.expected)


def _filled_rows(rows: _Rows, options: FileOptions) -> list[int]:
    numbered = enumerate(rows, start=1)
    return [n for n, row in numbered if any(x != "" for x in row) and not options.skips(n)]


def _head(rows: _Rows, numbers: Sequence[int]) -> list[list[str]]:
    return [[cell_text(cell) for cell in rows[n - 1]] for n in numbers[:HEAD_ROWS]]


def _check_calculated(cells: Sequence[str], options: FileOptions) -> None:
    if cells := [cell for cell in cells if not options.skips(int(re.sub(r"\D", "", cell)))]:
        raise InputError(
            f"The formula in cell {cells[0]} was never calculated, so it has no value. Open the "
            "workbook in a spreadsheet program, recalculate it and save it."
        )


def _fill_down(rows: _Rows, merged: _Merged) -> None:
    """Only the first of some merged cells holds their value."""
    for (top, left), (bottom, _) in merged:
        for above, row in itertools.pairwise(rows[top : bottom + 1]):
            row[left : left + 1] = above[left : left + 1]


def _fill_across(rows: _Rows, merged: _Merged, header: Header) -> None:
    """Into columns with a name. A footnote that is merged across the table stays one cell."""
    for (top, left), (bottom, right) in merged:
        named = [j for j in range(len(header.names))[left : right + 1] if header.is_named(j)]
        for row in rows[top : bottom + 1]:
            for j in named if len(_filled(row)) > 1 else ():
                row[j] = row[left]


def _check_none_astray(rows: _Rows, numbers: Sequence[int]) -> None:
    """A lone cell some way below the table is no row of it. Only at its left edge is it a note."""
    lone = list(itertools.takewhile(lambda n: len(_filled(rows[n - 1])) < 2, reversed(numbers)))
    if not lone or not (table := numbers[: -len(lone)]):
        return
    edge = min(_filled(rows[n - 1])[:1] for n in table)
    for count, number in enumerate(reversed(lone), start=1):
        if number > table[-1] + count and _filled(rows[number - 1]) > edge:
            raise _astray(rows, number)


def _astray(rows: _Rows, number: int) -> InputError:
    j = _filled(rows[number - 1])[-1]
    return InputError(
        f"Cell {_letters(j)}{number} holds {quote(cell_text(rows[number - 1][j]))}, and lies "
        "outside the table. Clear it or, if its column is data, give that a name."
    )


def _letters(j: int) -> str:
    return (_letters(j // 26 - 1) if j >= 26 else "") + chr(ord("A") + j % 26)


def _filled(row: Sequence[Any]) -> list[int]:
    return [j for j, cell in enumerate(row) if cell != ""]


def _column(cells: tuple[Any, ...]) -> Column:
    return from_numpy(np.array([None if cell == "" else cell for cell in cells], dtype=object))
