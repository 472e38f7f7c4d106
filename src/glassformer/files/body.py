"""The rows below the header: which are data, and whether they fit it."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote, warn
from glassformer.common.parallel import map_columns
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Column, Text, as_text
from glassformer.data.frames.frame import Frame, positional_names
from glassformer.data.frames.limits import MAX_CELL_LENGTH
from glassformer.data.frames.names import Name
from glassformer.data.spelling.parsed import as_mask
from glassformer.files.footnotes import TAIL_ROWS, count_footnotes
from glassformer.files.header import Header
from glassformer.files.sums import LABEL_COLUMNS, is_total, labelled_as_sums

_MOST_PLACES = 5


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


def tidy(header: Header, bodies: Bodies) -> Chunks:
    """The table without empty rows, repeated headers, footnotes, or empty columns with no name."""
    names = header.names if header.named else _names_of_full_columns(header, bodies)
    survey = _Survey(names, header.named, bodies)
    survey.skip_footnotes()
    survey.report_skipped()
    survey.skip_total()
    survey.report_sums()
    survey.report_uneven()
    if not survey.n_data:
        raise InputError("It has no rows of data.")
    return replace(Chunks.of(survey.tables, survey.n_data), place=survey.place_of_data)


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

    def __init__(self, names: tuple[Name, ...], named: bool, bodies: Bodies) -> None:
        self._names, self._named, self._bodies = names, named, bodies
        self._unnamed = [j for j, name in enumerate(names) if name == f"Unnamed: {j}"]
        # Rows by kind: why they are skipped or, for data, how many cells they have.
        self._counts: Counter[str | int] = Counter()
        self._first_rows: dict[str | int, int] = {}
        self._first_filled: dict[int, int] = {}  # by unnamed column
        self._first_too_wide: int | None = None
        self._tail: deque[_Row] = deque(maxlen=TAIL_ROWS)  # the last rows of data
        self._sums: list[int] = []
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
        count = count_footnotes([row.cells + [""] * (width - len(row.cells)) for row in self._tail])
        notes = [self._drop_last() for _ in range(count)][::-1]
        self._refuse_too_wide(before=self._end)
        if notes:
            places = " to ".join(map(self._place, sorted({notes[0].position, notes[-1].position})))
            text = quote(next(filter(None, notes[0].cells)))
            warn(f"Skipped {counted(count, 'footnote')} below the table, on {places}: {text}.")

    def report_skipped(self) -> None:
        for noun in ("empty row", "repeated header"):
            if count := self._counts[noun]:
                warn(f"Skipped {counted(count, noun)}, from {self._place(self._first_rows[noun])}.")

    def skip_total(self) -> None:
        """Leave out the last row of data if it alone begins with "Total"."""
        word = self._tail[-1].cells[0] if self.n_data > 1 else ""
        if not is_total(word):
            return
        if sum(_cells_equal(body.columns[0], word).sum() for body in self._bodies()) == 1:
            warn(f"Skipped the last row, which begins {quote(word)}, as a row of sums.")
            self._drop_last()

    def report_sums(self) -> None:
        """They stay, since "Total" may also be a level."""
        if rows := [row for row in self._sums if row < self._end]:
            places = ", ".join(map(self._place, rows[:_MOST_PLACES]))
            more = f" and {len(rows) - _MOST_PLACES:,} more" if rows[_MOST_PLACES:] else ""
            warn(
                f"The table has {counted(len(rows), 'row')} labelled as a total, on {places}"
                f"{more}. Such rows are read as data: remove them if they are sums of other rows."
            )

    def report_uneven(self) -> None:
        """A row that is shorter or longer than the rest may have cells in the wrong columns."""
        odd = sorted(self._widths(), key=lambda width: (self._counts[width], width))[:-1]
        if odd:
            count = counted(sum(self._counts[width] for width in odd), "row")
            place = self._place(min(self._first_rows[width] for width in odd))
            warn(
                f"The number of cells differs from the usual in {count}, first on {place}. "
                "Cells that a row lacks are missing."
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
        self._sums += (start + np.flatnonzero(data & self._sums_in(body))).tolist()
        last = np.flatnonzero(data)[-TAIL_ROWS:]
        columns = [as_text(column[last]) for column in body.columns]
        for at, row in enumerate(last.tolist()):
            self._tail.append(_Row(start + row, int(widths[row]), columns, at))

    def _sums_in(self, body: Body) -> np.ndarray:
        above = self._tail[-1].cells if self._tail else [""] * LABEL_COLUMNS
        labels = zip(body.columns[:LABEL_COLUMNS], above, strict=False)
        return np.any([labelled_as_sums(column, cell) for column, cell in labels], axis=0)

    def _drop_last(self) -> _Row:
        row = self._tail.pop()
        self._counts[row.n_written] -= 1
        self._end = row.position
        return row

    def _refuse_too_wide(self, before: int) -> None:
        """A later row may yet prove to be a footnote, whose commas need no quotes."""
        if self._first_too_wide is not None and self._first_too_wide < before:
            raise InputError(
                f"There are too many cells on {self._place(self._first_too_wide)}: the table has "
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
