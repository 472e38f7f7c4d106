"""From a table in pieces to the training rows of a fit: a survey for the schema, and then one
pass that stores every cell's value."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quietly, quote
from glassformer.data.frames.columns import Text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.limits import MAX_LEVELS
from glassformer.data.frames.names import Name
from glassformer.data.frames.row_names import RowName
from glassformer.data.frames.sources import Chunk, Source
from glassformer.data.frames.tally import Tally
from glassformer.data.grid.checksum import row_hashes
from glassformer.data.grid.counts import read_counts
from glassformer.data.grid.sample import LARGE_ROWS
from glassformer.data.grid.sketch import sketch
from glassformer.data.schema.column_spec import ColumnSpec, as_list, read_column_specs
from glassformer.data.schema.feature import STRAY_TEXT, Feature
from glassformer.data.schema.kinds import find_quantity
from glassformer.data.schema.ranges import find_range
from glassformer.data.schema.schema import Roles, Schema, infer_schema
from glassformer.data.schema.survey import Survey
from glassformer.data.schema.targets import read_labels
from glassformer.data.schema.terms import Found
from glassformer.data.spelling.levels import UNSEEN
from glassformer.data.spelling.quantities import STRAY_WORDS
from glassformer.families.base import Family
from glassformer.fitting.problem import (
    Recipe,
    TrainingTable,
    exposure_in,
    read_for_family,
    read_table,
    schema_arguments,
)
from glassformer.fitting.storing import read_stored, rows_that_count, surveyed
from glassformer.partitions.arrays import with_column
from glassformer.partitions.runner import Runner

MOST_GATHERED_CELLS = 50_000_000
"""For a design whose rows are tied together. A fit in memory takes about 50 bytes a cell."""

_MANY_VALUES = 1000
_TIES = {
    "event": "A survival model compares each event with every row that is still at risk",
    "groups": "With `groups`, the rows of one group are summed together, wherever they lie",
    "random": "With `random`, the rows of one level are summed together, wherever they lie",
    "time": "With `time`, the rows are put in order, and those of one spell are summed together",
    "territories": "With `territories`, each row's area is matched with the terms of place",
    "dropout": 'With identify="dropout" the tables are the networks\' own, so those see every row',
}


def why_whole(arguments: Mapping[str, Any]) -> str:
    """Why a fit with these arguments cannot add up over partitions, if it cannot."""
    given = {name: bool(as_list(arguments.get(name))) for name in _TIES}
    given["dropout"] = arguments.get("identify") == "dropout"
    return next((reason for name, reason in _TIES.items() if given[name]), "")


def gathered(source: Source, reason: str) -> tuple[Chunk, bool]:
    """The first rows, and whether they are all. With a `why_whole` reason they must be."""
    chunk, is_whole = source.gathered(
        lambda width: max(LARGE_ROWS, MOST_GATHERED_CELLS // width * bool(reason))
    )
    if reason and not is_whole:
        raise InputError(
            f"{reason}. That does not add up over partitions, so the table is gathered in memory, "
            f"and this one is over the limit of {MOST_GATHERED_CELLS:,} cells. Fit without that, "
            "or pass a frame in memory or a single file."
        )
    return chunk, is_whole


def read_source(source: Source, runner: Runner, recipe: Recipe) -> TrainingTable:
    head, is_whole = gathered(source, recipe.why_whole)
    if is_whole or head.y is None:  # which is refused
        return read_table(*head, recipe)
    roles = Roles(**{k: head.frame.own_name(name) for k, name in recipe.roles.given().items()})
    source, recipe = source.changed(partial(rows_that_count, roles)), replace(recipe, roles=roles)
    survey, family, schema = _schema_of(source, recipe, runner, head.frame)
    del head
    if survey.n_rows <= LARGE_ROWS:  # few rows have any weight
        return read_table(*gathered(source, "")[0], recipe)
    table, tally = read_stored(source, survey, runner, _leniently(schema), family)
    tally.rows = {topic: rows for topic, rows in tally.rows.items() if STRAY_TEXT in topic}
    tally.report()
    return _as_seen(table, schema, {name for _, name in tally.rows})


def _schema_of(
    source: Source, recipe: Recipe, runner: Runner, head: Frame
) -> tuple[Survey, Family, Schema]:
    """The first rows say which columns to count. One that they misjudge costs another pass."""
    specs, counted = read_column_specs(head, **recipe.columns), set[Name]()
    missed = {x for x in head.names if specs[x].wants_levels or _may_hold_levels(head, x)}
    while True:
        counted |= missed
        survey = surveyed(source, runner, counted, partial(_trials, recipe.roles, recipe.family))
        with quietly():
            _, schema = _inferred(source, survey, recipe)
        levels = {x.name for x in schema.features if x.kind == "levels" and x.transform is None}
        if not (missed := levels - counted):
            break
    for name in levels:
        if survey.words[name] is None:
            raise InputError(
                f"Column {quote(name)} has over the limit of {MAX_LEVELS:,} levels. "
                "Group its values, or drop it."
            )
    return survey, *_inferred(source, survey, recipe)


def _may_hold_levels(frame: Frame, name: Name) -> bool:
    column = frame.column(name)
    if not isinstance(column, Text):
        return column.dtype.kind == "b"
    with suppress(InputError):  # sorted dates may show too few days to tell them from months
        is_quantity = find_quantity(name, column, frame.notation) is not None
        return len(column.distinct[0]) < _MANY_VALUES or not is_quantity
    return False


def _trials(roles: Roles, family: Family | None, chunk: Chunk) -> np.ndarray | None:
    """How many observations each row stands for. A bad target is refused here, in its piece."""
    frame = chunk.frame
    with quietly(), Tally().chunk(frame.index):
        if family is None:
            read_labels(chunk.y, frame.n_rows)
        else:
            read_for_family(family, *chunk, replace(roles, counts=None))
        trials = None if family is None else family.trials(exposure_in(frame, roles))
        if roles.counts is None:
            return trials
        return read_counts(frame, roles.counts) * (1 if trials is None else trials)


def _inferred(source: Source, survey: Survey, recipe: Recipe) -> tuple[Family, Schema]:
    """Warnings that count rows are left to the pass that sees them all."""

    def stand_in(read: Callable[..., list[Found]], name: Name, spec: ColumnSpec) -> list[Feature]:
        frame, trials = survey.stand_in(name)
        with Tally(partial(RowName.of, source.names)).chunk(frame.index):
            return [feature for feature, _ in read(frame, spec=replace(spec, trials=trials))]

    _, family = recipe.read_target(*survey.sample, recipe.roles)
    arguments = schema_arguments(survey.sample.frame, recipe, family)
    return family, infer_schema(survey.sample.frame, stand_in=stand_in, **arguments)[0]


def _leniently(schema: Schema) -> Schema:
    """Any quantity may yet have gaps, stray words and far values."""
    features = (
        x
        if x.origin.kind in ("levels", "empty")
        else replace(_with_stray_text(x), has_missing=True, fences=None, unheld=())
        for x in schema.features
    )
    return replace(schema, features=tuple(features))


def _with_stray_text(feature: Feature) -> Feature:
    marks = tuple(dict.fromkeys([*(feature.marks or ()), STRAY_WORDS]))
    return replace(feature, has_stray_text=True, marks=marks)


def _as_seen(table: TrainingTable, schema: Schema, with_text: set[Name]) -> TrainingTable:
    """With what only all the rows can show of each feature."""
    values, features = table.sample.values, list(schema.features)
    for j, has_missing in enumerate(np.isnan(values).any(axis=0).tolist()):
        feature = replace(features[j], has_missing=has_missing)
        features[j] = _with_stray_text(feature) if feature.column in with_text else feature
        if feature.kind == "levels" and (feature.transform or feature.rare_share):
            features[j], column = _with_levels_seen(features[j], values[:, j])
            values = with_column(values, j, column)
    sample = replace(table.sample, features=tuple(features), values=values)
    values.partitions.keys = hashes = row_hashes(sample)  # type: ignore[attr-defined]
    for j, feature in enumerate(features):
        if feature.kind not in ("levels", "empty") and feature.period is None:
            span, fences = find_range(sketch(feature.kind, values[:, j], feature.special))
            features[j] = replace(feature, span=span, fences=fences)
    schema = replace(schema, features=tuple(features))
    sample = replace(sample, features=schema.features)
    return replace(table, schema=schema, sample=sample, hashes=hashes)


def _with_levels_seen(feature: Feature, column: np.ndarray) -> tuple[Feature, np.ndarray]:
    """A level too rare to name or to pool is fitted with the commonest."""
    codes = np.nan_to_num(column, nan=UNSEEN).astype(np.intp) - UNSEEN
    counts = np.bincount(codes, minlength=len(feature.levels) + 1)[1:]
    if feature.transform is None:
        return feature, np.where(column == UNSEEN, counts.argmax(), column)
    unheld = tuple(x for x, count in zip(feature.levels, counts, strict=True) if not count)
    return replace(feature, unheld=unheld), column
