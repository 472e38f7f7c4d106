"""A Dask frame's rows, as a fitted model reads them for judging or for `simplify`."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import partial

import numpy as np

from glassformer.analysis.given import Given
from glassformer.common.messages import quietly
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.row_names import RowNames
from glassformer.data.frames.sources import Chunk, Source, naming
from glassformer.data.frames.tally import Tally
from glassformer.data.grid.checksum import row_hashes
from glassformer.data.grid.rows import Labelled
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.schema import Schema
from glassformer.fitting.storing import read_stored, rows_that_count, surveyed
from glassformer.model.model import AdditiveModel
from glassformer.partitions.runner import Runner

_TARGET, _WEIGHT = "\0target", "\0weight"  # no column's names


def streamed(
    source: Source, model: AdditiveModel, head: Frame, label: Callable[[Chunk], Labelled]
) -> Given:
    """The measures rank rows, so the partitions come to this process, one at a time."""
    source = _that_count(source, model.schema, head)
    layout = surveyed(source, Runner()).layout

    def frames() -> Iterator[Frame]:
        for name, chunk in source.chunks():
            with naming(name), quietly(), Tally().chunk(chunk.frame.index):
                rows = label(layout.conformed(chunk))
            own = rows.frame
            names, columns = (*own.names, _TARGET, _WEIGHT), (*own.columns, rows.y, rows.weight)
            yield replace(Frame(**_fields(own)), names=names, columns=columns)

    chunks = Chunks.of(frames, sum(frame.n_rows for frame in frames()))
    return Given(model, chunks, _labelled, _labelled)


def stored(
    source: Source, model: AdditiveModel, head: Frame, runner: Runner
) -> tuple[Sample, RowNames]:
    schema, source = model.schema, _that_count(source, model.schema, head)
    roles = replace(schema.roles.at_predict, counts=schema.roles_in(schema.align(head)).counts)
    survey, schema = surveyed(source, runner), replace(schema, roles=roles)
    table, tally = read_stored(source, survey, runner, schema, model.family)
    tally.report()
    table.sample.values.partitions.keys = row_hashes(table.sample)  # type: ignore[attr-defined]
    return table.sample, table.row_names


def _that_count(source: Source, schema: Schema, head: Frame) -> Source:
    roles = schema.roles_in(schema.align(head))
    return source.changed(partial(_aligned, schema)).changed(partial(rows_that_count, roles))


def _aligned(schema: Schema, chunk: Chunk) -> Chunk:
    return chunk._replace(frame=schema.align(chunk.frame))


def _labelled(frame: Frame) -> Labelled:
    return Labelled(frame, *(np.asarray(frame.column(name)) for name in (_TARGET, _WEIGHT)))


def _fields(frame: Frame) -> dict:
    """Without the numbers that repeated rows had in their partition."""
    return {field.name: getattr(frame, field.name) for field in fields(Frame)}
