"""Finding the data rows below a header, and checking them against it."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from glassformer.common.errors import InputError, NoRows
from glassformer.common.messages import counted, quote, warn
from glassformer.common.parallel import map_columns
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Column, Text, as_text
from glassformer.data.frames.frame import Frame, positional_names
from glassformer.data.frames.limits import MAX_CELL_LENGTH
from glassformer.data.frames.names import Name
from glassformer.data.spelling.missing import QUANTITY_MARKERS
from glassformer.data.spelling.parsed import as_mask
from glassformer.files.cells import is_quantity
from glassformer.files.footnotes import TAIL_ROWS, count_footnotes
from glassformer.files.header import Header
from glassformer.files.sums import is_total, without_sums

_MOST_SHORT_ROWS = 200
_FEWEST_ROWS_ABOVE_A_TOTAL = 20


@dataclass(frozen=True)
class Body:
    """A run of rows. ``place`` says where in the file one is.

    If ``padded``, null is a cell never written.
    """

    columns: Sequence[Column]
    n_rows: int
    place: Callable[[int], str]
    padded: bool = False


Bodies = Callable[[], Iterable[Body]]
"""Gives all the rows below the header, each time that it is called."""


def tidy(
    header: Header, bodies: Bodies, too_wide: Callable[[int], InputError] | None = None
) -> Chunks:
    """The table without empty rows, repeated headers, footnotes, sums or empty unnamed columns.

    `too_wide` words the error for a row with a cell beyond the header, where that is no separator.
    """
    if not header.named:
        header = replace(header, names=_names_of_full_columns(header, bodies))
    survey = _Survey(header, bodies, too_wide)
    survey.skip_footnotes()
    survey.report_skipped()
    survey.skip_total()
    survey.check_uneven()
    if not survey.n_data:
        raise NoRows("It has no rows of data.")
    return without_sums(Chunks.of(survey.tables, survey.n_data), survey.place_of_data)


@dataclass(frozen=True)
class _Row:
    """A row of data, which is row ``at`` of these columns. Few are ever looked into."""

    position: int
    n_written: int
    columns: Sequence[Text]
    at: int

    @cached_property
    def cells(self) -> list[str]:
        return [(column.cells[self.at].as_py() or "").strip() for column in self.columns]


class _Survey:
    """What one pass over all the rows shows. A row is known by its position among them all."""

    def __init__(
        self, header: Header, bodies: Bodies, too_wide: Callable[[int], InputError] | None
    ) -> None:
        self._names, self._named, self._bodies = header.names, header.named, bodies
        self._too_wide = too_wide or self._too_many_cells
        self._unnamed = [j for j in range(len(header.names)) if not header.is_named(j)]
        # Rows by kind: why they are skipped or, for data, how many cells they have.
        self._counts: Counter[str | int] = Counter()
        self._first_rows: dict[str | int, int] = {}
        self._first_filled: dict[int, int] = {}  # by unnamed column
        self._first_too_wide: int | None = None
        self._tail: deque[_Row] = deque(maxlen=TAIL_ROWS)  # the last rows of data
        self._short: list[_Row] = []  # the first rows with fewer cells than the header
        self._end = 0  # no row from here on is data
        for body in bodies():
            self._add(body, start=self._end)
            self._end += body.n_rows
            self._refuse_too_wide(before=self._tail[0].position if self._tail else 0)

    @property
    def n_data(self) -> int:
        return sum(self._counts[width] for width in self._widths())

    def skip_footnotes(self) -> None:
        width = max((len(row.cells) for row in self._tail), default=0)
        rows = [row.cells + [""] * (width - len(row.cells)) for row in self._tail]
        count = count_footnotes(rows, [row.n_written for row in self._tail])
        notes = [self._drop_last() for _ in range(count)][::-1]
        self._refuse_too_wide(before=self._end)
        if notes:
            places = " to ".join(map(self._place, sorted({notes[0].position, notes[-1].position})))
            text = f"The first is {quote(next(filter(None, notes[0].cells)))}."
            warn(f"Skipped {counted(count, 'footnote')} below the table, on {places}.", text)

    def report_skipped(self) -> None:
        for noun in ("empty row", "repeated header"):
            if count := self._counts[noun]:
                warn(f"Skipped {counted(count, noun)}, from {self._place(self._first_rows[noun])}.")

    def skip_total(self) -> None:
        """Leave out the last row if it alone is labelled "Total", whatever its figures are.

        In a few rows that may be a level, so there a full row is judged by its figures.
        """
        cells = self._tail[-1].cells[: len(self._names)] if self.n_data > 1 else []
        j = next((j for j, cell in enumerate(cells) if cell), None)
        if j is None or not is_total(cells[j]):
            return
        if all(cells) and self.n_data <= _FEWEST_ROWS_ABOVE_A_TOTAL:
            return
        if sum(_cells_equal(body.columns[j], cells[j]).sum() for body in self._bodies()) == 1:
            warn("Skipped the last row as a row of sums.", f"It begins {quote(cells[j])}.")
            self._drop_last()

    def check_uneven(self) -> None:
        """Some programs leave out a row's last empty cells. A lost cell moves those after it."""
        odd = sorted(self._widths(), key=lambda width: (self._counts[width], width))[:-1]
        if not odd:
            return
        full = [row.cells for row in self._tail if row.n_written >= len(self._names)]
        kinds = [set(map(_kind, column)) - {None} for column in zip(*full, strict=False)]
        for row in self._short:
            if row.position < self._end and _has_moved(row.cells[: row.n_written], kinds):
                raise InputError(
                    f"The row on {self._place(row.position)} has {counted(row.n_written, 'cell')} "
                    f"for {len(self._names):,} columns, and they are not in their places. Give it "
                    "an empty cell for each that it lacks, or use --skip-rows."
                )
        count = counted(sum(self._counts[width] for width in odd), "row")
        place = self._place(min(self._first_rows[width] for width in odd))
        warn(
            f"The number of cells differs from the usual in {count}, first on {place}. "
            "Cells that a row lacks at its end are missing."
        )

    def tables(self) -> Iterator[Frame]:
        blank = [j for j in self._unnamed if self._first_filled.get(j, self._end) >= self._end]
        is_all_data, start = self.n_data == self._end, 0
        for body in self._bodies():
            columns = tuple(body.columns[: len(self._names)])
            frame = Frame(self._names, columns, body.n_rows, self._named)
            data = np.arange(body.n_rows) < self._end - start
            if not is_all_data:
                data &= ~np.any(list(self._skipped(body).values()), axis=0)
            start += body.n_rows
            frame = frame if data.all() else frame.take(data)
            yield frame.without([self._names[j] for j in blank])

    def place_of_data(self, row: int) -> str:
        skipped = [np.any(list(self._skipped(body).values()), axis=0) for body in self._bodies()]
        return self._place(int(np.flatnonzero(~np.concatenate(skipped))[row]))

    def _add(self, body: Body, start: int) -> None:
        _check_lengths(body)
        beyond = body.columns[len(self._names) :]
        if beyond and self._first_too_wide is None:
            fits = _rows_where(beyond, [""] * len(beyond))
            self._first_too_wide = None if fits.all() else start + int(fits.argmin())
        skipped, widths = self._skipped(body), _cells_written(body)
        data = ~np.any(list(skipped.values()), axis=0)
        by_width = {int(width): data & (widths == width) for width in np.unique(widths[data])}
        for kind, rows in (skipped | by_width).items():
            if rows.any():
                self._counts[kind] += int(rows.sum())
                self._first_rows.setdefault(kind, start + int(rows.argmax()))
        for j in set(self._unnamed) - set(self._first_filled):
            if (filled := data & ~_cells_equal(body.columns[j], "")).any():
                self._first_filled[j] = start + int(filled.argmax())
        short = np.flatnonzero(data & (widths < len(self._names)))
        self._short += _rows(body, short[: _MOST_SHORT_ROWS - len(self._short)], widths, start)
        self._tail += _rows(body, np.flatnonzero(data)[-TAIL_ROWS:], widths, start)

    def _drop_last(self) -> _Row:
        row = self._tail.pop()
        self._counts[row.n_written] -= 1
        self._end = row.position
        return row

    def _refuse_too_wide(self, before: int) -> None:
        """A later row may yet prove to be a footnote, whose commas need no quotes."""
        if self._first_too_wide is not None and self._first_too_wide < before:
            raise self._too_wide(self._first_too_wide)

    def _too_many_cells(self, row: int) -> InputError:
        return InputError(
            f"There are too many cells on {self._place(row)}: the table has "
            f"{counted(len(self._names), 'column')}. Put quotes around a cell that holds the "
            "separator, and give every column a name."
        )

    def _skipped(self, body: Body) -> dict[str, np.ndarray]:
        width = len(self._names)
        columns = body.columns[:width]
        # In a table of one column, an empty cell is a missing value.
        skipped = {"empty row": _rows_where(columns, [""] * width) & (width > 1)}
        if self._named:
            skipped["repeated header"] = _rows_where(columns, self._names)
        return skipped

    def _widths(self) -> list[int]:
        return [kind for kind, count in self._counts.items() if isinstance(kind, int) and count]

    def _place(self, row: int) -> str:
        for body in self._bodies():
            if row < body.n_rows:
                break
            row -= body.n_rows
        return body.place(row)


def _rows(body: Body, chosen: np.ndarray, widths: np.ndarray, start: int) -> list[_Row]:
    columns = [as_text(column[chosen]) for column in body.columns] if len(chosen) else []
    rows = enumerate(chosen.tolist())
    return [_Row(start + row, int(widths[row]), columns, at) for at, row in rows]


def _kind(cell: str) -> bool | None:
    """Whether it is a quantity, unless it is missing."""
    return None if cell.lower() in QUANTITY_MARKERS or is_total(cell) else is_quantity(cell)


def _has_moved(cells: Sequence[str], kinds: Sequence[set[bool | None]]) -> bool:
    """Whether a word is in a column of quantities, or a quantity in one of words."""
    own = zip(map(_kind, cells), kinds, strict=False)
    return any(kind is not None and usual == {not kind} for kind, usual in own)


def _names_of_full_columns(header: Header, bodies: Bodies) -> tuple[Name, ...]:
    """Without a header, a column that every row writes counts, even if it starts out empty."""
    width = len(header.names)
    filled, unwritten = set(), set()
    for body in bodies():
        for j, column in enumerate(body.columns[width:], start=width):
            if body.padded and as_text(column).cells.null_count:
                unwritten.add(j)
            if not _cells_equal(column, "").all():
                filled.add(j)
    return positional_names(max((j + 1 for j in filled - unwritten), default=width))


def _cells_written(body: Body) -> np.ndarray:
    widths = np.full(body.n_rows, len(body.columns))
    for cells in (as_text(column).cells for column in body.columns if body.padded):
        if cells.null_count:
            widths -= as_mask(cells.is_null())
    return widths


def _check_lengths(body: Body) -> None:
    texts = [column for column in body.columns if isinstance(column, Text)]
    for row in map_columns(_first_long_cell, texts, body.n_rows):
        if row is not None:
            raise InputError(
                f"A cell on {body.place(row)} is over the limit of {MAX_CELL_LENGTH:,} characters."
            )


def _first_long_cell(text: Text) -> int | None:
    parts = getattr(text.cells, "chunks", [text.cells])
    large = (part for part in parts if len(part.buffers()[2] or b"") > MAX_CELL_LENGTH)
    if all((pc.max(pc.binary_length(part)).as_py() or 0) <= MAX_CELL_LENGTH for part in large):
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
