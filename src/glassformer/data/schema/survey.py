"""One pass over a table in pieces, for all that its schema needs.

A sample says what each column holds. Levels are counted in every row, since a sample would miss
the rare ones.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.data.frames.columns import Column, Text, as_text, one_array
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.limits import MAX_CLASSES, MAX_LEVELS
from glassformer.data.frames.names import Name
from glassformer.data.frames.row_names import row_ids
from glassformer.data.frames.sources import Chunk, Layout, Reader, Source, joined_columns, naming
from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS
from glassformer.partitions.runner import Runner

_SAMPLE_ROWS, _SOME_CELLS = 20_000, 100

Trials = Callable[[Chunk], np.ndarray | None]


@dataclass(frozen=True, eq=False)
class Survey:
    layout: Layout
    sizes: Mapping[int, int]
    """The rows of each piece that has any, by its position."""
    sample: Chunk
    """It holds each class of the target. Its index has the `row_ids`."""
    keys: np.ndarray
    """Random numbers, of which the sample's rows drew the least."""
    cells: Mapping[Name, tuple[Column, np.ndarray]]
    """A few that are not missing, and their rows, for a column that nearly always is."""
    words: Mapping[Name, pa.Table | None]
    """For the columns that were counted: each cell's rows, trials and first row. None if there
    are too many."""

    @classmethod
    def of(
        cls,
        source: Source,
        runner: Runner,
        counted: Collection[Name] = (),
        trials: Trials = lambda _: None,
    ) -> "Survey | None":
        """None if it has no rows."""
        work = partial(_by_chunk, source.read, counted, trials)
        return runner.run(work, [(k, *piece) for k, piece in enumerate(source.pieces)], add)

    @property
    def n_rows(self) -> int:
        return sum(self.sizes.values())

    @property
    def ids(self) -> np.ndarray:
        return np.asarray(self.sample.frame.index)

    def __add__(self, other: "Survey") -> "Survey":
        layout, sizes = self.layout + other.layout, Counter(self.sizes) + Counter(other.sizes)
        both = layout.joined([self.sample, other.sample])
        ids = np.append(self.ids, other.ids)
        sample = _sampled(both, ids, np.append(self.keys, other.keys))
        cells = {k: max(x, other.cells[k], key=lambda x: len(x[1])) for k, x in self.cells.items()}
        words = {k: _added(x, other.words[k]) for k, x in self.words.items()}
        return Survey(layout, sizes, *sample, cells, words)

    def stand_in(self, name: Name) -> tuple[Frame, np.ndarray | None]:
        """A short column that shows what the whole one would, and the trials in its cells."""
        frame, (some, rows), trials = self.sample.frame, self.cells[name], None
        column, ids = joined_columns([frame.column(name), some]), np.append(self.ids, rows)
        if (words := self.words.get(name)) is not None:
            words = words.sort_by("word")
            rows, trials, first = (words[each].to_numpy() for each in ("rows", "trials", "first"))
            copies = np.ceil(rows * min(_SAMPLE_ROWS / self.n_rows, 1)).astype(int)
            copies = np.maximum(copies, np.minimum(rows, SEVERAL_ROWS))
            cells = one_array(words["word"]).take(np.arange(len(rows)).repeat(copies))
            column = replace(as_text(column), cells=cells)
            ids, trials = first.repeat(copies), (trials / copies).repeat(copies)
        alone = replace(frame, names=(name,), columns=(column,), n_rows=len(ids))
        return replace(alone, index=pd.Index(ids)), trials


def _by_chunk(
    read: Reader, counted: Collection[Name], trials: Trials, piece: int, name: str, origin: Any
) -> Iterator[tuple[tuple, Survey]]:
    rng = np.random.default_rng(piece)
    with naming(name):
        for chunk in read(origin):
            frame, each = chunk.frame, trials(chunk)
            columns = dict(zip(frame.names, frame.columns, strict=True))
            ids = row_ids(piece, frame.index)
            survey = Survey(
                Layout.of(frame, name),
                {piece: frame.n_rows},
                *_sampled(chunk, ids, rng.random(frame.n_rows)),
                {k: _some_cells(x, ids) for k, x in columns.items()},
                {k: _counted(as_text(x), each, ids) for k, x in columns.items() if k in counted},
            )
            yield (), survey


def _sampled(chunk: Chunk, ids: np.ndarray, keys: np.ndarray) -> tuple[Chunk, np.ndarray]:
    rows = np.sort(keys.argpartition(min(_SAMPLE_ROWS, len(keys) - 1))[:_SAMPLE_ROWS])
    if chunk.y is not None:
        rows = np.union1d(rows, np.flatnonzero(~chunk.y.duplicated())[: 2 * MAX_CLASSES])
    some = chunk.take(rows)
    return some._replace(frame=replace(some.frame, index=pd.Index(ids[rows]))), keys[rows]


def _some_cells(column: Column, ids: np.ndarray) -> tuple[Column, np.ndarray]:
    if isinstance(column, Text):
        is_there = pc.binary_length(column.cells).fill_null(0).to_numpy()
    else:
        is_there = ~pd.isna(column)
    rows = np.flatnonzero(is_there)[:_SOME_CELLS]
    return column[rows], ids[rows]


def _counted(text: Text, trials: np.ndarray | None, ids: np.ndarray) -> pa.Table:
    words, codes = text.distinct
    first = np.empty(len(words), np.int64)
    first[codes[::-1]] = ids[::-1]
    sums = {"rows": np.bincount(codes), "trials": np.bincount(codes, trials).astype(float)}
    return pa.table({"word": words.cast(pa.large_string()), **sums, "first": first})


def _added(first: pa.Table | None, second: pa.Table | None) -> pa.Table | None:
    if first is None or second is None:
        return None
    both = pa.concat_tables([first, second]).group_by("word", use_threads=False)
    found = both.aggregate([("rows", "sum"), ("trials", "sum"), ("first", "min")])
    found = found.rename_columns([name.partition("_")[0] for name in found.column_names])
    return found.select(first.column_names) if len(found) <= MAX_LEVELS else None
