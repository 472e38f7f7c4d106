"""From `fixed`, `random`, `spatial` and `extrapolate` to each feature's part in a study."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote
from glassformer.data.frames.names import Name
from glassformer.data.grid.axes import MOST_DENSE_LEVELS
from glassformer.data.grid.sketch import sketch
from glassformer.data.schema.column_spec import as_list
from glassformer.data.schema.feature import Feature, Role
from glassformer.data.schema.schema import Schema
from glassformer.fitting.coordinates import make_coordinates


def with_design(
    schema: Schema, values: np.ndarray, *, fixed: Any, random: Any, spatial: Any, shape: Any
) -> tuple[Schema, np.ndarray]:
    """The schema with each feature's role, its surface, and whether it is a straight line.

    Longitudes among the values are brought into one turn of the globe.
    """
    features = list(schema.features)
    surfaces = read_surfaces(schema, spatial)
    given: list[tuple[Role, int]] = [("fixed", j) for j in positions(schema, "fixed", fixed)]
    given += [("random", j) for j in positions(schema, "random", random)]
    given += [("spatial", j) for pair in surfaces.values() for j in pair]
    for role, j in given:
        if features[j].role is not None:
            raise two_roles(features[j], f"`{role}`")
        if features[j].kind == "empty":
            raise InputError(f"{quote(features[j].name)} cannot be {role}: it holds no values.")
        if role == "fixed" and len(features[j].levels) > MOST_DENSE_LEVELS:
            raise InputError(
                f"{quote(features[j].name)} cannot be fixed: it has {len(features[j].levels):,} "
                f"levels, over the limit of {MOST_DENSE_LEVELS}. Use `random`."
            )
        features[j] = replace(features[j], role=role)
    for name, pair in surfaces.items():
        values = make_coordinates(name, pair, features, values)
    for j in _lines(schema, features, shape):
        features[j] = _as_line(features[j], values[:, j])
    return replace(schema, features=tuple(features)), values


def positions(schema: Schema, argument: str, names: Any) -> list[int]:
    """Of the features that an argument lists, each once."""
    listed = as_list(names)
    is_named = all(isinstance(x, str | int | np.integer) and x is not True for x in listed)
    if isinstance(names, Mapping) or not is_named:
        raise InputError(f"`{argument}` must be a list of column names, not {names!r}.")
    for name in listed:
        # The `time` is a feature too where it is extrapolated.
        if name in schema.roles.given().values() and all(x.name != name for x in schema.features):
            role = next(role for role, column in schema.roles.given().items() if column == name)
            raise InputError(_in_both(name, f"`{role}`", f"`{argument}`"))
    return list(dict.fromkeys(schema.position(name) for name in listed))


def read_surfaces(schema: Schema, spatial: Any) -> dict[str, tuple[int, int]]:
    """Each surface's latitude and longitude, by its name."""
    form = '`spatial` must name a latitude and a longitude, as in {"place": ("lat", "lon")}'
    if not isinstance(spatial, Mapping | None):
        raise InputError(f"{form}, not {spatial!r}.")
    surfaces = {}
    for name, columns in (spatial or {}).items():
        pair = positions(schema, "spatial", columns)
        if len(pair) != 2 or isinstance(columns, set) or not isinstance(name, str) or not name:
            raise InputError(f"{form}, not {{{name!r}: {columns!r}}}.")
        if name in schema.columns or any(name == feature.name for feature in schema.features):
            raise InputError(f"The surface {quote(name)} has a column's name. Choose another.")
        surfaces[name] = pair[0], pair[1]
    return surfaces


def two_roles(feature: Feature, other: str) -> InputError:
    return InputError(_in_both(feature.name, f"`{feature.role}`", other))


def _in_both(name: Name, first: str, second: str) -> str:
    if first == second:
        return f"Column {quote(name)} is given to {first} twice."
    message = f"Column {quote(name)} is given to both {first} and {second}. Choose one."
    if {first, second} == {"`groups`", "`random`"}:
        message += " A random intercept already allows for rows of one group being alike."
    return message


def _lines(schema: Schema, features: list[Feature], shape: Any) -> list[int]:
    """Fixed numbers, and those with that shape. One shape for all passes over what cannot be."""
    numbers = [j for j, x in enumerate(features) if x.kind not in ("levels", "empty")]
    lines = [j for j in numbers if features[j].role == "fixed"]
    if isinstance(shape, Mapping):
        lines += [schema.position(name) for name, each in shape.items() if str(each) == "line"]
    elif str(shape) == "line":
        lines += [j for j in numbers if features[j].role is None and features[j].period is None]
    return sorted(set(lines))


def _as_line(feature: Feature, column: np.ndarray) -> Feature:
    """Its range takes in every row, since a line holds for a far value too."""
    refusal = f"{quote(feature.name)} cannot be a straight line"
    if feature.role not in (None, "fixed"):
        raise two_roles(feature, "`shape`")
    if feature.kind in ("levels", "empty"):
        raise InputError(f"{refusal}: it holds no numbers.")
    if feature.period is not None:
        raise InputError(
            f"{refusal}: its ends meet. To make each value a level, use `categorical`."
        )
    if n_infinite := int(np.isinf(column).sum()):
        raise InputError(f"{refusal}: it is infinite in {counted(n_infinite, 'row')}.")
    if feature.span is None:
        return replace(feature, is_line=True)
    low, high = sketch(feature.kind, column, feature.special).span().tolist()
    if fences := feature.fences:
        fences = replace(fences, below=min(fences.below, low), above=max(fences.above, high))
    return replace(feature, is_line=True, span=(low, high), fences=fences)
