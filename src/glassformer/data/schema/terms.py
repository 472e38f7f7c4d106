"""The features that one column gives: itself, as the user declared it, and its calendar."""

from dataclasses import replace

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import quote, warn
from glassformer.data.frames.columns import Column, Notation, Text, from_pandas
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.privacy.round_figures import RoundFigures
from glassformer.data.schema.calendar import PARTS, calendar_part, supported_parts
from glassformer.data.schema.column_spec import ANY_DATES, ColumnSpec
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.kinds import infer_feature
from glassformer.data.schema.ranges import find_range
from glassformer.data.spelling.clocks import find_zone, wall_clock
from glassformer.data.spelling.quantities import Quantity, parse_quantity

Found = tuple[Feature, np.ndarray]
"""A feature, and its values in the training rows."""


def column_features(frame: Frame, name: Name, spec: ColumnSpec) -> list[Found]:
    """None at all, if the column is an ID."""
    column = frame.column(name)
    if isinstance(column, Text) and (spec.period or spec.calendar not in (None, ANY_DATES)):
        column = replace(column, declared=False)  # the user's spec outranks a categorical dtype
    notation = replace(frame.notation, century=spec.century, limits=True)
    found = infer_feature(name, column, notation, spec)
    if found is None:
        return []
    feature, values = found
    if feature.kind == "empty":
        return [found]
    feature = _with_period(_with_special(feature, spec), spec)
    if feature.kind != "levels":
        values = feature.settled(values)
        if feature.period is None:
            span, fences = find_range(RoundFigures.of(feature.kind, values, feature.special))
            feature = replace(feature, span=span, fences=fences)
        else:
            feature = replace(feature, has_missing=bool(np.isnan(values).any()))
    return [(feature, values), *_calendar(feature, values, column, spec)]


def calendar_only(frame: Frame, name: Name, spec: ColumnSpec) -> list[Found]:
    if spec.calendar is None:
        return []
    return column_features(frame, name, spec)[1:]


def _with_special(feature: Feature, spec: ColumnSpec) -> Feature:
    if spec.special is None:
        return feature
    if feature.kind != "number":
        raise InputError(
            f"Special codes are for a column of numbers, and {quote(feature.name)} is not one."
        )
    return replace(feature, special=spec.special)


def _with_period(feature: Feature, spec: ColumnSpec) -> Feature:
    if spec.period is None:
        return feature
    if feature.kind not in ("number", "duration"):
        hint = "Use `calendar`." if feature.kind == "date" else "Give it as numbers."
        raise InputError(
            f"{quote(feature.name)} cannot be cyclic: it holds "
            f"{feature.kind.removesuffix('s')}s. {hint}"
        )
    kind: Quantity = "number" if feature.kind == "number" else "duration"
    given = from_pandas(pd.Series([spec.period]))
    period = parse_quantity(given, kind, Notation(), feature.name).values[0]
    if not 0 < period < np.inf or isinstance(spec.period, bool):
        example = "360" if kind == "number" else "'24:00'"
        raise InputError(
            f"The period of {quote(feature.name)} must be a positive {kind}, such as {example}, "
            f"not {spec.period!r}."
        )
    return replace(feature, period=float(period))


def _calendar(dates: Feature, seconds: np.ndarray, column: Column, spec: ColumnSpec) -> list[Found]:
    if spec.calendar is None or (spec.calendar == ANY_DATES and dates.kind != "date"):
        return []
    if dates.kind != "date":
        raise InputError(
            f"{quote(dates.name)} has no calendar: it holds {dates.kind.removesuffix('s')}s, not "
            "dates. For a number or a time of day that comes round again, use `cyclic`."
        )
    zone = find_zone(column)
    clock = wall_clock(seconds, column, zone)
    shared = replace(dates, source=dates.name, ordered=True, zone=zone, span=None, fences=None)
    found = []
    for part in supported_parts(clock) if isinstance(spec.calendar, str) else spec.calendar:
        name, levels, values = f"{dates.name}.{part}", PARTS[part], calendar_part(clock, part)
        if np.nanmin(values) == np.nanmax(values):
            warn(
                f"Every date in {quote(dates.name)} has the same {part}, so {quote(name)} is flat."
            )
        feature = replace(shared, name=name, kind="levels", levels=levels, transform=part)
        held = set(pd.unique(values))
        unheld = tuple(level for code, level in enumerate(levels) if code not in held)
        found.append((replace(feature, period=float(len(levels)), unheld=unheld), values))
    return found
