"""A schema as JSON data, checked on the way back."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from glassformer.data.frames.limits import MAX_COLUMNS
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.calendar import PARTS
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.ranges import range_of_knots
from glassformer.data.schema.schema import Schema
from glassformer.data.spelling.centuries import century_around
from glassformer.storage.archive import Json, typed


def schema_json(schema: Schema) -> Json:
    # Pairs, since a JSON object would turn an integer name into text.
    return asdict(schema) | {"left_out": list(schema.left_out.items())}


def restore_schema(data: Json) -> Schema:
    schema = typed(data | {"left_out": dict(data["left_out"])}, Schema)
    names = [feature.name for feature in schema.features]
    read = {*schema.feature_columns, *schema.roles.given().values()}
    _require(0 < len(set(names)) == len(names) <= MAX_COLUMNS, "features")
    _require(read <= set(schema.columns), "columns")
    _require(schema.decimal in (None, ".", ","), "decimal mark")
    for feature in schema.features:
        levels = feature.levels + feature.pooled
        _require(bool(feature.levels) == bool(levels) == (feature.kind == "levels"), "levels")
        _require(len(set(levels)) == len(levels), "levels")
        _require(feature.kind == "number" or not feature.special, "special codes")
        _require(feature.period is None or feature.period > 0, "period")
        _require((feature.source is None) == (feature.transform is None), "calendar")
        _require(not feature.transform or feature.levels == PARTS[feature.transform], "calendar")
        _require(feature.span is not None or feature.fences is None, "range")
    return schema


def with_ranges(schema: Schema, axes: Sequence[Axis]) -> Schema:
    """Earlier formats recorded no range, but the knots of a line run from one end to the other."""

    def filled(feature: Feature, axis: Axis) -> Feature:
        is_line = len(axis.knots) > 1 and not axis.steps and feature.period is None
        if feature.span is not None or not is_line:
            return feature
        span, fences = range_of_knots(axis.knots)
        return replace(feature, span=span, fences=fences)

    return replace(schema, features=_with_centuries(tuple(map(filled, schema.features, axes))))


def _with_centuries(features: tuple[Feature, ...]) -> tuple[Feature, ...]:
    """Earlier formats recorded a century only if it was given. Otherwise the range gives it."""
    found = {
        feature.name: century_around(np.array(feature.span))
        for feature in features
        if feature.kind == "date" and feature.century is None and feature.span is not None
    }
    return tuple(replace(x, century=found[x.column]) if x.column in found else x for x in features)


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"its schema has invalid {what}")
