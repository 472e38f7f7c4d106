"""The pass that reads a table in pieces with a schema, and stores its rows in even blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quietly
from glassformer.data.frames.row_names import RowName, RowNames, row_ids
from glassformer.data.frames.sources import Chunk, Layout, Reader, Source, naming
from glassformer.data.frames.tally import Tally
from glassformer.data.grid.counts import read_counts
from glassformer.data.grid.sample import Sample, Target
from glassformer.data.schema.schema import Roles, Schema
from glassformer.data.schema.survey import Survey
from glassformer.data.schema.targets import read_weights, role_numbers
from glassformer.families.base import Family
from glassformer.fitting.problem import TrainingTable, read_for_family
from glassformer.partitions.arrays import Partitions, add, kept, side_by_side
from glassformer.partitions.runner import Results, Runner

_BLOCK_CELLS = 5_000_000
# A task is long enough to be worth scheduling, and there are enough to share out.
_BLOCKS_A_TASK, _FEWEST_TASKS = 4, 8

Arrays = list[np.ndarray]


def rows_that_count(roles: Roles, chunk: Chunk) -> Chunk | None:
    """Those with any weight, count and exposure. A target with no exposure stays, to be refused."""
    frame, is_kept = chunk.frame, np.ones(chunk.frame.n_rows, bool)
    with Tally().chunk(frame.index):
        if chunk.weight is not None and (is_kept := _is_nonzero(chunk.weight)).any():
            is_kept = read_weights(chunk.weight, frame.n_rows) > 0
        if roles.counts is not None:
            is_kept &= role_numbers(frame, roles.counts) != 0
    if roles.exposure is not None and is_kept.any():
        own = chunk if is_kept.all() else chunk.take(is_kept)
        with Tally().chunk(own.frame.index):
            is_exposed = role_numbers(own.frame, roles.exposure) != 0
        is_kept[is_kept] = is_exposed if own.y is None else is_exposed | _is_nonzero(own.y)
    return chunk if is_kept.all() else chunk.take(is_kept) if is_kept.any() else None


def surveyed(source: Source, runner: Runner, *counting: Any) -> Survey:
    """Of the rows that count."""
    if (survey := Survey.of(source, runner, *counting)) is None:
        raise InputError("Every row's weight, count or exposure is zero, so no row is left.")
    return survey


def read_stored(
    source: Source, survey: Survey, runner: Runner, schema: Schema, family: Family
) -> tuple[TrainingTable, Tally]:
    """The rows, which have no hashes yet, and the warnings that counted some of them."""
    block = max(_BLOCK_CELLS // len(schema.features), 1)
    reading = _Reading(source.read, source.names, survey.layout, schema, family, block)
    tasks = [(own, *(source.pieces[k].origin for k in own)) for own in _in_tasks(survey, block)]
    stored, (blocks, heads, tally) = runner.keep(reading, tasks, add)
    sizes = [[size for _, size in own] for _, own in groupby(blocks, lambda each: each[0])]
    arrays = Partitions(runner, sizes).arrays(stored, heads[0])
    ids, value, weight, offset, exposure, *columns = arrays
    is_weighted, weight = bool(np.ptp(weight)), weight / weight.max()
    if schema.roles.exposure is None:
        target = Target(value, kept(weight), offset)
    else:
        target = Target(value, kept(weight * exposure), offset, exposure=exposure)
    sample = Sample(schema.features, side_by_side(columns), target)
    names = source.target_name, is_weighted, source.weight_name if is_weighted else None
    return TrainingTable(schema, family, sample, RowNames(source.names, ids), *names, ids), tally


def _is_nonzero(given: Any) -> np.ndarray:
    return (given != 0).to_numpy(bool, na_value=True).ravel()


def _in_tasks(survey: Survey, block: int) -> Iterator[list[int]]:
    """Neighbouring pieces, by their positions."""
    most, own, n_rows = min(_BLOCKS_A_TASK * block, survey.n_rows / _FEWEST_TASKS), list[int](), 0
    for piece, size in sorted(survey.sizes.items()):
        if own and n_rows + size > most:
            yield own
            own, n_rows = [], 0
        own.append(piece)
        n_rows += size
    yield own


@dataclass(frozen=True, eq=False)
class _Reading:
    read: Reader
    names: Sequence[str]
    layout: Layout
    schema: Schema
    family: Family
    block: int

    def __call__(self, pieces: list[int], *origins: Any) -> Results:
        tally, waiting = Tally(partial(RowName.of, self.names)), list[Arrays]()
        for piece, origin in zip(pieces, origins, strict=True):
            with naming(self.names[piece]):
                for chunk in self.read(origin):
                    for arrays in self._expanded(self.layout.conformed(chunk), piece, tally):
                        if sum(len(each[0]) for each in (*waiting, arrays)) > self.block:
                            yield self._block(waiting, pieces[0], Tally())
                        waiting.append(arrays)
        yield self._block(waiting, pieces[0], tally)

    def _expanded(self, chunk: Chunk, piece: int, tally: Tally) -> Iterator[Arrays]:
        """Each row as often as its count says, in runs of a block at most."""
        roles, ids = replace(self.schema.roles, counts=None), row_ids(piece, chunk.frame.index)
        with quietly(), tally.chunk(ids):
            rows, _ = read_for_family(self.family, *chunk, roles)
            target, values = rows.target(roles), self.schema.apply(chunk.frame)
        exposure = rows.weight if target.exposure is None else target.exposure
        arrays = [ids, target.value, rows.weight, target.offset, exposure, *values.T]
        name = self.schema.roles.counts
        order = None if name is None else np.arange(len(ids)).repeat(read_counts(chunk.frame, name))
        for start in range(0, len(ids if order is None else order), self.block):
            run = slice(start, start + self.block)
            yield [each[run if order is None else order[run]] for each in arrays]

    def _block(self, waiting: list[Arrays], task: int, tally: Tally) -> tuple[Arrays, tuple]:
        arrays = [np.concatenate(each) for each in zip(*waiting, strict=True)]
        waiting.clear()
        return arrays, ([(task, len(arrays[0]))], [[x[[0, -1]] for x in arrays]], tally)
