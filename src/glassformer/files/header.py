"""Finding a file's header among its first rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quote, warn
from glassformer.data.frames.frame import check_width, positional_names
from glassformer.data.frames.names import Name, loose_name
from glassformer.data.spelling.missing import QUANTITY_MARKERS
from glassformer.data.spelling.numbers import could_be_number
from glassformer.files.cells import Row, is_quantity
from glassformer.files.options import FileOptions
from glassformer.files.subheader import count_subheaders

HEAD_ROWS = 100
_MOST_TITLE_ROWS = 50


@dataclass(frozen=True)
class Header:
    """The columns' names, and the position in the head of the first row of data."""

    names: tuple[Name, ...]
    first_row: int
    named: bool = True

    def is_named(self, j: int) -> bool:
        return self.names[j] != _unnamed(j)


def find_header(head: Sequence[Row], options: FileOptions, place: Callable[[int], str]) -> Header:
    """``head`` is the file's first rows that are not empty, and ``place`` says where one is."""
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
    count, is_doubtful = count_subheaders(head[at + 1 :], options.na)
    first = at + 1 + count
    if is_doubtful:
        raise InputError(
            f"The row on {place(first)} is unlike those below it: {_some_cells(head[first])}. "
            f"If it is part of the header, use --skip-rows {place(first).split()[-1]}. "
            "If it is data, move it down the table."
        )
    if count:
        warn(
            f"Skipped {counted(count, 'row')} of units or labels below the header, "
            f"from {place(at + 1)}.",
            f"It holds {_some_cells(head[at + 1])}.",
        )
    return Header(_names(head[at], head[at + 1] if count else []), first)


def fit_of_names(head: Sequence[Row], expected: Sequence[Name]) -> tuple[int, bool]:
    """The most of these names that a row holds, and whether that is where a header would be.

    A codebook holds a column's name too, but further down.
    """
    head = [_trimmed(row) for row in head]
    found = _count_names(head, expected)
    if not any(found):
        return 0, False
    return max(found), found[_first_full_row(head, _usual_width(head))] == max(found)


def _names(row: Row, below: Row) -> tuple[Name, ...]:
    """A survey names a question once, and each of its further columns in the row below."""
    counts = Counter([*row, *below])
    cells = [
        name or (other if counts[other] == 1 else "")
        for name, other in zip_longest(row, below, fillvalue="")
    ]
    return tuple(" ".join(cell.split("\n")) or _unnamed(j) for j, cell in enumerate(cells))


def _unnamed(j: int) -> str:
    return f"Unnamed: {j}"


def _some_cells(row: Row) -> str:
    return listing([cell for cell in row if cell], most=3)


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
    found = _count_names(head[: last + 1], expected)
    best = max(range(len(found)), key=lambda at: (found[at], sum(map(bool, head[at]))))
    return best if wanted and 2 * found[best] >= len(wanted) else None


def _count_names(rows: Sequence[Row], expected: Sequence[Name]) -> list[int]:
    wanted = set(map(loose_name, expected))
    return [len(wanted.intersection(map(loose_name, row))) for row in rows]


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


def _below(rows: Sequence[Row], j: int) -> list[str]:
    return [row[j] for row in rows[1:] if j < len(row) and row[j].lower() not in QUANTITY_MARKERS]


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
        skipped = f"Skipped {counted(len(rows), 'title row')} above the table."
        warn(skipped, f"The first holds {quote(first)}.")
