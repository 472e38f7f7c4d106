"""What the caller knows about a file, and finding its header among the first rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quote, warn
from glassformer.data.frames.frame import check_width, positional_names
from glassformer.data.frames.names import Name, loose_name
from glassformer.data.spelling.dates import could_be_date
from glassformer.data.spelling.missing import MARKERS, QUANTITY_MARKERS
from glassformer.data.spelling.numbers import could_be_number


@dataclass(frozen=True)
class FileOptions:
    """Settles what a file leaves open. Whatever is not given is found from the file.

    Attributes:
        expected: Names that the header should hold. They tell it from a title or from data.
    """

    na: tuple[str, ...] = ()
    no_header: bool = False
    decimal: str | None = None
    date_format: str | None = None
    sheet: str | None = None
    expected: tuple[Name, ...] = ()


HEAD_ROWS = 100
_MOST_TITLE_ROWS = 50
_FEWEST_ROWS_BELOW_UNITS = 5

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """The columns' names, and the position in the head of the first row of data."""

    names: tuple[Name, ...]
    first_row: int
    named: bool = True


def find_header(head: Sequence[Row], options: FileOptions) -> Header:
    """``head`` is the file's first rows that are not empty."""
    if not head:
        raise InputError("It is empty.")
    check_width(max(map(len, head)))
    head = [_trimmed(row) for row in head]
    width = _usual_width(head)
    at = None if options.no_header else _row_with_names(head, width, options.expected)
    if at is None:
        at = _first_full_row(head, width)
        if options.no_header or _is_data(head[at:]):
            return _no_header(head, at, told=options.no_header)
    _report_titles(head[:at])
    names = tuple(" ".join(cell.split("\n")) or f"Unnamed: {j}" for j, cell in enumerate(head[at]))
    if _is_units(head[at + 1 :]):
        warn(f"Skipped the row below the header, as a row of units: {listing(head[at + 1])}.")
        return Header(names, at + 2)
    return Header(names, at + 1)


def _trimmed(row: Row) -> Row:
    cells = [cell.strip().lstrip("\ufeff") for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _usual_width(head: Sequence[Row]) -> int:
    widths = Counter(map(len, head[len(head) // 2 :]))
    return max(widths, key=lambda width: (widths[width], width))


def _row_with_names(head: Sequence[Row], width: int, expected: Sequence[Name]) -> int | None:
    """The row that holds most of the expected names, if it holds at least half of them."""
    wanted = {loose_name(name) for name in expected}
    first = _first_full_row(head, width)
    # Lower down, a row of data could hold names such as 0 and 1 by chance.
    last = first if all(map(could_be_number, wanted)) else _MOST_TITLE_ROWS
    found = [len(wanted.intersection(map(loose_name, row))) for row in head[: last + 1]]
    best = max(range(len(found)), key=lambda at: (found[at], _is_full(head[at], width)))
    return best if wanted and 2 * found[best] >= len(wanted) else None


def _first_full_row(head: Sequence[Row], width: int) -> int:
    return next(at for at, row in enumerate(head) if _is_full(row, width))


def _is_full(row: Row, width: int) -> bool:
    """A title fills half of the columns at most, and stops short of the last."""
    return 2 * sum(map(bool, row)) > width or len(row) >= width


def _is_data(rows: Sequence[Row]) -> bool:
    """No cell of the first row is a word above numbers, and some cell is like those below."""
    alike = False
    for j, cell in enumerate(rows[0]):
        if cell.lower() in QUANTITY_MARKERS:
            continue
        below = _below(rows, j)
        if not is_quantity(cell) and 2 * sum(map(is_quantity, below)) > len(below):
            return False
        alike = alike or is_quantity(cell) or cell in below
    return alike


def _is_units(rows: Sequence[Row]) -> bool:
    """The first row has no number, and only words or dashes above columns that are all numbers."""
    if len(rows) <= _FEWEST_ROWS_BELOW_UNITS or any(map(is_quantity, rows[0])):
        return False
    written = [j for j, cell in enumerate(rows[0]) if cell.lower() not in MARKERS]
    columns = [[row[j] for row in rows[1:] if j < len(row) and row[j]] for j in written]
    return len(written) > 1 and all(cells and all(map(is_quantity, cells)) for cells in columns)


def _below(rows: Sequence[Row], j: int) -> list[str]:
    return [row[j] for row in rows[1:] if j < len(row) and row[j].lower() not in QUANTITY_MARKERS]


def is_quantity(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and (could_be_number(cell) or could_be_date(cell))


def _no_header(head: Sequence[Row], first_full: int, told: bool) -> Header:
    """With no header to mark the start, only a lone word or phrase can be a title."""
    start = 0
    while start < first_full and len(head[start]) == 1 and not _is_data(head[start:]):
        start += 1
    _report_titles(head[:start])
    # The second widest, so that one row with too many cells is still an error.
    widths = sorted(len(row) for row in head[start:])
    names = positional_names(widths[-2] if len(widths) > 10 else widths[-1])
    if not told:
        warn("The first row looks like data, so the file is read as if with --no-header.")
    return Header(names, start, named=False)


def _report_titles(rows: Sequence[Row]) -> None:
    if rows:
        first = next(filter(None, rows[0]), "")
        warn(f"Skipped {counted(len(rows), 'title row')} above the table, from {quote(first)}.")
