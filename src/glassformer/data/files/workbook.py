"""One sheet of an Excel workbook."""

import io
from typing import Any

import numpy as np

from glassformer.data.columns import Column, cell_text, from_numpy
from glassformer.data.files.body import Body, tidy
from glassformer.data.files.header import HEAD_ROWS, find_header
from glassformer.data.files.options import FileOptions
from glassformer.data.messages import listing, one_line, quote, warn
from glassformer.data.names import NameIndex
from glassformer.data.table import Table, check_size
from glassformer.errors import InputError


def read_workbook(data: bytes, options: FileOptions) -> Table:
    rows = _sheet_rows(data, options.sheet)
    numbers = [n for n, row in enumerate(rows, start=1) if any(cell != "" for cell in row)]
    head = [[cell_text(cell) for cell in rows[n - 1]] for n in numbers[:HEAD_ROWS]]
    header = find_header(head, options)
    numbers = numbers[header.first_row :]
    columns = [_column(cells) for cells in zip(*(rows[n - 1] for n in numbers), strict=True)]
    return tidy(header, Body(columns, len(numbers), lambda row: f"row {numbers[row]:,}"))


def _sheet_rows(data: bytes, wanted: str | None) -> list[list[Any]]:
    try:
        import python_calamine as calamine
    except ImportError as error:
        raise InputError("Workbooks need: pip install 'glassformer[excel]'") from error
    try:
        sheet = _choose_sheet(calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)), wanted)
        check_size(sheet.total_height, sheet.total_width)
        return sheet.to_python(skip_empty_area=False)
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in calamine's Rust code is no Exception
        raise InputError(f"It is damaged, or is not a workbook: {one_line(error)}") from error


def _choose_sheet(book: Any, wanted: str | None) -> Any:
    names = book.sheet_names
    if wanted is not None:
        return book.get_sheet_by_index(NameIndex(names, "sheet").position(wanted))
    shown = [s.name for s in book.sheets_metadata if s.visible == type(s.visible).Visible]
    sheet = next((s for s in map(book.get_sheet_by_name, shown) if s.height), None)
    if sheet is None:
        raise InputError("It is empty.")
    if others := shown[shown.index(sheet.name) + 1 :]:
        warn(f"Read the sheet {quote(sheet.name)}. Use --sheet for {listing(others)}.")
    return sheet


def _column(cells: tuple[Any, ...]) -> Column:
    return from_numpy(np.array([None if cell == "" else cell for cell in cells], dtype=object))
