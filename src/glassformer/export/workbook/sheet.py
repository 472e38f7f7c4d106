"""Writing rows of cells, with a user's text never read as a formula."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote

MOST_ROWS = 1_048_576

_LONGEST_NAME = 31
_LONGEST_TEXT = 32_767
# What XML cannot hold, and text that would be taken for the file format's escape of it.
_ESCAPED = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")
_STYLES: dict[str, dict[str, Any]] = {
    "plain": {},
    "title": {"bold": True, "font_size": 14},
    "heading": {"bold": True, "bottom": 1, "bg_color": "#EEF1F5"},
    "note": {"italic": True, "font_color": "#555555"},
    "value": {"align": "left"},
    "effect": {"num_format": "0.0000"},
    "count": {"num_format": "#,##0"},
    "amount": {"num_format": "#,##0.00"},
    # Excel has no dates before 1900, so those show as negative days.
    "date": {"num_format": "yyyy-mm-dd;-0", "align": "left"},
    "time": {"num_format": "yyyy-mm-dd hh:mm:ss;-0.00000", "align": "left"},
    "text": {"num_format": "@"},
    "input": {"bg_color": "#FFF8DC", "border": 1, "border_color": "#BBBBBB", "align": "left"},
    "result": {"bold": True, "align": "left"},
    "total": {"bold": True},
    "figure": {"num_format": "0.000#########"},
    "whole": {"num_format": "0"},
    "wrap": {"text_wrap": True},
    "top": {"valign": "top"},
    "ruled": {"top": 1, "top_color": "#BBBBBB"},
    "right": {"align": "right"},
    "unlocked": {"locked": False},
}


@dataclass(frozen=True)
class Cell:
    """With a `formula`, the value is what it gives. `style` is one or more names."""

    value: Any
    style: str = "plain"
    formula: str | None = None
    link: "Sheet | None" = None


class Book:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._formats: dict[str, Any] = {}
        self._taken = {"history"}  # Excel keeps that name for itself

    def add_sheet(self, wanted: object, widths: Sequence[float]) -> "Sheet":
        worksheet = self._workbook.add_worksheet(self._unused_name(str(wanted)))
        for column, width in enumerate(widths):
            worksheet.set_column(column, column, width)
        return Sheet(self, worksheet)

    def format(self, style: str) -> Any:
        if style not in self._formats:
            settings = {key: x for name in style.split() for key, x in _STYLES[name].items()}
            self._formats[style] = self._workbook.add_format(settings)
        return self._formats[style]

    def _unused_name(self, wanted: str) -> str:
        plain = re.sub(r"[^\w &.-]|[^\0-\uffff]", "_", wanted).strip() or "_"
        name, count = plain[:_LONGEST_NAME].strip(), 1
        while name.casefold() in self._taken:
            count += 1
            name = f"{plain[: _LONGEST_NAME - 1 - len(str(count))]} {count}"
        self._taken.add(name.casefold())
        return name


class Sheet:
    """Rows are numbered from 1, as in a formula."""

    def __init__(self, book: Book, worksheet: Any) -> None:
        self._book, self._worksheet = book, worksheet
        self.name: str = worksheet.name
        self.next_row = 1

    def add(self, *cells: Any) -> int:
        """Write the next row, and give its number."""
        if self.next_row > MOST_ROWS:
            raise InputError(f"The sheet {quote(self.name)} needs over {MOST_ROWS:,} rows.")
        for column, cell in enumerate(cells):
            self._write(self.next_row - 1, column, cell if isinstance(cell, Cell) else Cell(cell))
        self.next_row += 1
        return self.next_row - 1

    def add_title(self, title: object, *notes: str) -> None:
        self.add(Cell(str(title), "title"))
        for note in notes:
            self.add(Cell(note, "note"))

    def add_headings(self, *headings: object, freeze: bool = False) -> None:
        if self.next_row > 1:
            self.add()
        row = self.add(*(Cell(str(heading), "heading") for heading in headings))
        if freeze:
            self._worksheet.freeze_panes(row, 0)

    def add_block(self, rows: Iterable[Sequence[Any]]) -> "Block":
        first = self.next_row
        for cells in rows:
            self.add(*cells)
        return Block(self, first, self.next_row - 1)

    def lock(self) -> None:
        """Every cell but those that are "unlocked". There is no password."""
        self._worksheet.protect(options={"format_columns": True, "format_cells": True})

    def _write(self, row: int, column: int, cell: Cell) -> None:
        sheet, style = self._worksheet, self._book.format(cell.style)
        value = cell.value.item() if isinstance(cell.value, np.generic) else cell.value
        if isinstance(value, str) and len(value) > _LONGEST_TEXT:
            raise InputError(
                f"A workbook's cell holds {_LONGEST_TEXT:,} characters, and {quote(value[:30])} "
                "goes on for more. Shorten it and fit again, or export to SQL."
            )
        if cell.link is not None:
            sheet.write_url(row, column, f"internal:'{cell.link.name}'!A1", string=cell.link.name)
        elif cell.formula is not None:
            if isinstance(value, str):  # XlsxWriter escapes all text but a formula's result
                value = _ESCAPED.sub(lambda x: f"_x{ord(x[0]):04X}_", value)
            sheet.write_formula(row, column, f"={cell.formula}", style, value)
        elif isinstance(value, bool):
            sheet.write_boolean(row, column, value, style)
        elif isinstance(value, str) and value.startswith("<r>"):
            # XlsxWriter would take it for the XML of formatted text.
            sheet.write_rich_string(row, column, value[0], value[1], value[2:], style)
        elif isinstance(value, str):
            sheet.write_string(row, column, value, style)
        elif value is None or not np.isfinite(float(value)):
            sheet.write_blank(row, column, None, style)
        else:
            sheet.write_number(row, column, value, style)


@dataclass(frozen=True)
class Block:
    """Some rows of a sheet."""

    sheet: Sheet
    first: int
    last: int

    def column(self, letter: str) -> str:
        return f"'{self.sheet.name}'!${letter}${self.first}:${letter}${self.last}"


def column_letters(column: int) -> str:
    """0 is A, and 26 is AA."""
    turns, letter = divmod(column, 26)
    return (column_letters(turns - 1) if turns else "") + chr(ord("A") + letter)
