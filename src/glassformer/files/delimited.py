"""CSV and TSV: bytes to plain cells. What the cells mean is the schema's job."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv

from glassformer.common.errors import InputError, NoRows
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import from_arrow
from glassformer.files.blocks import Pieces, marking_last
from glassformer.files.body import Body, tidy
from glassformer.files.header import HEAD_ROWS, find_header
from glassformer.files.options import FileOptions
from glassformer.files.records import OpenQuoteError, Record, lines_of, padded_cells, records
from glassformer.files.spill import Spill

_DELIMITERS = [",", ";", "\t", "|"]
_SAMPLE_BYTES = 20_000
_BLOCK_BYTES = 2**20
_LINE_END = re.compile(rb"\r\n|\r|\n")

_Place = Callable[[int], str]


def read_delimited(blocks: Pieces, options: FileOptions) -> tuple[Chunks, str]:
    """The table in these blocks of UTF-8 lines, and the delimiter that it had."""
    blocks = partial(_emptied, blocks, options) if options.skip_rows else blocks
    delimiter = _find_delimiter(blocks())
    filled = (record for record in _records(blocks, delimiter) if any(map(str.strip, record.cells)))
    head = list(itertools.islice(filled, HEAD_ROWS))
    header = find_header([x.cells for x in head], options, lambda at: f"line {head[at].line:,}")
    rows = head[header.first_row :]
    if not rows:
        raise NoRows("It has no rows of data.")
    width = max(len(header.names), *(len(row.cells) for row in rows))
    # Start right below the header, where a row may hold only missing values.
    first_line = head[header.first_row - 1].next_line if header.first_row else 1
    if width == 1:
        _check_no_blank_line(_records(blocks, delimiter), first_line, options)
    reader = _BodyReader(blocks, delimiter, first_line, width)
    return tidy(header, reader.bodies), delimiter


def _records(blocks: Pieces, delimiter: str) -> Iterator[Record]:
    return records(itertools.chain.from_iterable(map(lines_of, blocks())), delimiter)


def _emptied(blocks: Pieces, options: FileOptions) -> Iterator[bytes]:
    """The lines to skip are left blank, so that every other keeps its number."""
    first, stop = 1, max(rows.stop for rows in options.skip_rows)
    for block in blocks():
        if first < stop:
            lines = block.splitlines(keepends=True)
            block = b"".join(b"\r\n" if options.skips(n) else x for n, x in enumerate(lines, first))
            first += len(lines)
        yield block


def _check_no_blank_line(rows: Iterator[Record], first_line: int, options: FileOptions) -> None:
    for row, following in itertools.pairwise(x for x in rows if x.line >= first_line):
        for line in itertools.filterfalse(options.skips, range(row.next_line, following.line)):
            raise InputError(
                f"Line {line:,} is blank, which in a file of one column may be a missing value. "
                "Write a missing value as NA, or remove the line."
            )


def _find_delimiter(blocks: Iterable[bytes]) -> str:
    import clevercsv  # slow to import

    start = b""
    for block in blocks:
        if len(start := start + block[: _SAMPLE_BYTES + 1]) > _SAMPLE_BYTES:
            break
    sample = _LINE_END.sub(b"\n", start[:_SAMPLE_BYTES]).decode(errors="ignore")
    if len(start) > _SAMPLE_BYTES:
        sample = sample.rpartition("\n")[0] or sample
    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS)
    return (dialect and dialect.delimiter) or ","


@dataclass(frozen=True)
class _Lines:
    """The lines of ``data`` from position ``start``. The first is ``line`` in its file."""

    data: bytes
    start: int
    line: int

    def __bool__(self) -> bool:
        return self.start < len(self.data)

    def records(self, delimiter: str) -> Iterator[Record]:
        return records(lines_of(self.data, self.start), delimiter, self.line)

    def from_line(self, line: int) -> "_Lines":
        ends = _LINE_END.finditer(self.data, self.start)
        starts = [self.start, *(e.end() for e in itertools.islice(ends, max(line - self.line, 0)))]
        return _Lines(self.data, starts[-1], self.line + len(starts) - 1)

    def next_line(self) -> int:
        codes = np.frombuffer(self.data, np.uint8)[self.start :]
        ends = codes == ord("\n")
        if b"\r" in self.data:
            is_return = codes == ord("\r")
            is_return[:-1] &= ~ends[1:]
            ends |= is_return
        return self.line + int(np.count_nonzero(ends))


class _BodyReader:
    """The rows from ``first_line`` on, as a body for each block."""

    def __init__(self, blocks: Pieces, delimiter: str, first_line: int, width: int) -> None:
        self._blocks, self._delimiter = blocks, delimiter
        self._first_line, self._width = first_line, width
        self._is_irregular = False
        self._whole: Body | None = None
        self._spill: Spill | None = None
        self._may_spill = True

    def bodies(self) -> Iterator[Body]:
        if self._whole is not None:
            yield self._whole
        elif self._spill is not None:
            for number, cells in enumerate(self._spill):
                yield _as_body(cells, partial(self._place_in, number))
        else:
            yield from self._bodies_to_keep()

    def _bodies_to_keep(self) -> Iterator[Body]:
        spill, was_irregular = Spill(), self._is_irregular
        for number, (cells, place, is_last) in enumerate(self._parsed()):
            if is_last and number == 0:
                self._whole = _as_body(cells, place)
                yield self._whole
                return
            cells = cells.combine_chunks()  # once, and not in every pass
            if self._may_spill:
                spill.add(cells)
            yield _as_body(cells, place)
        self._may_spill &= spill.is_complete
        # Once a block proves irregular, those before it must be parsed again to agree with it.
        if self._may_spill and was_irregular == self._is_irregular:
            self._spill = spill

    def _parsed(self) -> Iterator[tuple[pa.Table, _Place, bool]]:
        """Each block's cells, where its rows are, and whether it is the last."""
        unfinished = None
        for lines, is_last in self._below_header():
            if unfinished is not None:
                data = unfinished.data[unfinished.start :] + lines.data
                lines = _Lines(data, 0, unfinished.line)
            cells, place, unfinished = self._read(lines, is_last)
            if len(cells):
                yield cells, place, is_last
        if unfinished is not None:
            yield *self._read(unfinished, is_last=True)[:2], True

    def _place_in(self, block: int, row: int) -> str:
        return next(itertools.islice(self._parsed(), block, None))[1](row)

    def _below_header(self) -> Iterator[tuple[_Lines, bool]]:
        line = 1
        for block, is_last in marking_last(self._blocks()):
            if lines := _Lines(block, 0, line).from_line(self._first_line):
                yield lines, is_last
            line = line if is_last else lines.next_line()

    def _read(self, lines: _Lines, is_last: bool) -> tuple[pa.Table, _Place, _Lines | None]:
        """The rows that end within these lines, and the start of one that does not."""
        unfinished = None

        def finished_rows() -> Iterator[Record]:
            nonlocal unfinished
            try:
                yield from lines.records(self._delimiter)
            except OpenQuoteError as error:
                if is_last:
                    raise
                unfinished = lines.from_line(error.line)

        def place(row: int) -> str:
            return f"line {next(itertools.islice(finished_rows(), row, None)).line:,}"

        cells = self._quick_cells(lines)
        if cells is None:
            self._is_irregular = True
            cells = padded_cells(finished_rows(), self._width, self._delimiter)
        return cells, place, unfinished

    def _quick_cells(self, lines: _Lines) -> pa.Table | None:
        # The slow way drops a cell's leading spaces. If one block needs it, all must agree.
        if self._is_irregular:
            openings = (f"{before} ".encode() for before in (self._delimiter, "\n", "\r"))
            if lines.data.startswith(b" ") or any(text in lines.data for text in openings):
                return None
        return _regular_cells(lines.data, lines.start, self._delimiter, self._width)


def _as_body(cells: pa.Table, place: _Place) -> Body:
    return Body([from_arrow(column) for column in cells.columns], len(cells), place, padded=True)


def _regular_cells(data: bytes, start: int, delimiter: str, width: int) -> pa.Table | None:
    """The quick way: for rows of one line each, all of one width. Otherwise None."""
    has_quotes = data.find(b'"', start) >= 0
    names = [str(j) for j in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=_BLOCK_BYTES, use_threads=pa.cpu_count() > 1
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return None if has_quotes and any(map(_shows_odd_quoting, cells.columns)) else cells


def _shows_odd_quoting(column: pa.ChunkedArray) -> bool:
    """Arrow lets an unclosed quote swallow rows, and sees no quote that comes after a space."""
    texts = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks)
    return any(b"\n" in text or b"\r" in text or (b'"' in text and b' "' in text) for text in texts)
