"""One sheet of an Excel workbook."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from glassformer.common.arguments import require_extra
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, one_line, quote, warn
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Column, cell_text, from_numpy
from glassformer.data.frames.frame import check_size
from glassformer.data.frames.names import Name, NameIndex, loose_name
from glassformer.files.body import Body, tidy
from glassformer.files.header import HEAD_ROWS, FileOptions, find_header


def read_workbook(data: bytes, options: FileOptions) -> Chunks:
    rows = _sheet_rows(data, options)
    numbers = [n for n, row in enumerate(rows, start=1) if any(cell != "" for cell in row)]
    head = [[cell_text(cell) for cell in rows[n - 1]] for n in numbers[:HEAD_ROWS]]
    header = find_header(head, options)
    numbers = numbers[header.first_row :]
    columns = [_column(cells) for cells in zip(*(rows[n - 1] for n in numbers), strict=True)]
    body = Body(columns, len(numbers), lambda row: f"row {numbers[row]:,}")
    return tidy(header, lambda: [body] if numbers else [])


def _sheet_rows(data: bytes, options: FileOptions) -> list[list[Any]]:
    require_extra("excel", "python_calamine", "Reading a workbook")
    import python_calamine as calamine

    try:
        sheet = _choose_sheet(calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)), options)
        check_size(sheet.total_height, sheet.total_width)
        return sheet.to_python(skip_empty_area=False)
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a panic in calamine's Rust code is no Exception
        raise InputError(
            f"It is a damaged workbook, or an archive to unzip first: {one_line(error)}"
        ) from error


def _choose_sheet(book: Any, options: FileOptions) -> Any:
    """The sheet asked for, or the first visible one with the most of the expected names."""
    if options.sheet is not None:
        return book.get_sheet_by_index(NameIndex(book.sheet_names, "sheet").position(options.sheet))
    shown = [s.name for s in book.sheets_metadata if s.visible == type(s.visible).Visible]
    sheets = (sheet for sheet in map(book.get_sheet_by_name, shown) if sheet.height)
    sheet = max(sheets, key=lambda sheet: _count_names(sheet, options.expected), default=None)
    if sheet is None:
        raise InputError("It is empty.")
    if others := [name for name in shown if name != sheet.name]:
        warn(f"Read the sheet {quote(sheet.name)}. Use --sheet for {listing(others)}.")
    return sheet


def _count_names(sheet: Any, expected: Sequence[Name]) -> int:
    wanted = set(map(loose_name, expected))
    rows = ({loose_name(cell_text(cell)) for cell in row} for row in sheet.to_python(nrows=20))
    return max((len(wanted & row) for row in rows), default=0)


def _column(cells: tuple[Any, ...]) -> Column:
    return from_numpy(np.array([None if cell == "" else cell for cell in cells], dtype=object))
