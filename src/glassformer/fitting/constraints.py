"""From the arguments that lay down the form of the tables to a model's structure."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, cast, get_args

import numpy as np

from glassformer.common.arguments import check_choice, check_count
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote, warn
from glassformer.data.frames.names import Name
from glassformer.data.grid.axes import MOST_DENSE_LEVELS, Axis
from glassformer.data.grid.entries import read_values
from glassformer.data.grid.knots import around_the_cycle, quantile_axes, step_axis
from glassformer.data.grid.map_axes import map_axes
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.calendar import PERIODS, Transform
from glassformer.data.schema.feature import Feature, Role
from glassformer.data.schema.schema import Schema
from glassformer.families.base import Family
from glassformer.fitting.design import positions, read_surfaces, two_roles
from glassformer.fitting.directions import UNDECIDED, with_directions
from glassformer.gam.structure import PairsWanted, Shape, Structure
from glassformer.partitions.arrays import side_by_side

MOST_PAIRS, MOST_KNOTS = 500, 256
_SHAPES = (*get_args(Shape), "line")
_KNOTS_ON_A_LINE = 32  # two would hold the line, but its band is curved and its rows are counted


def read_structure(
    schema: Schema,
    sample: Sample,
    family: Family,
    *,
    pairs: Any,
    monotone: Any,
    knots: Any,
    shape: Any,
    extrapolate: Any,
    spatial: Any,
) -> Structure:
    shapes = _read_shapes(schema, shape)
    directions = {
        j: _read_wanted_direction(schema.features[j], family, direction)
        for j, direction in _by_position(schema, "monotone", monotone, '{"age": +1}').items()
    }
    axes = {
        j: _chosen_axis(schema.features[j], sample.values[:, j], values, shapes[j] == "steps")
        for j, values in _by_position(schema, "knots", knots, '{"age": [25, 30]}').items()
    }
    for j, feature in enumerate(schema.features):
        if feature.is_line:
            axes[j] = _line_axis(feature, sample.values[:, j])
        elif shapes[j] == "steps" and j not in axes and feature.kind not in ("levels", "empty"):
            axes[j] = step_axis(feature, sample.values[:, j])
    surfaces = tuple(read_surfaces(schema, spatial).values())
    for pair in surfaces:
        coordinates = [schema.features[j] for j in pair]
        axes.update(zip(pair, map_axes(coordinates, sample.values[:, pair]), strict=True))
    smooth = frozenset(j for j, each in enumerate(shapes) if each == "smooth")
    structure = Structure(
        axes,
        _read_pairs(schema, pairs, directions),
        directions,
        smooth,
        _seasons(schema),
        lines=frozenset(j for j, feature in enumerate(schema.features) if feature.is_line),
        fixed=_with_role(schema, "fixed"),
        random=_with_role(schema, "random"),
        spatial=surfaces,
        extrapolated=_read_extrapolated(schema, extrapolate, shapes),
    )
    return with_directions(structure, sample, family)


def _with_role(schema: Schema, role: Role) -> frozenset[int]:
    return frozenset(j for j, feature in enumerate(schema.features) if feature.role == role)


def _line_axis(feature: Feature, column: np.ndarray) -> Axis:
    """It reaches every row, however far out."""
    [axis] = quantile_axes([feature], side_by_side([column]), _KNOTS_ON_A_LINE)
    return replace(axis, knots=np.union1d(axis.knots, feature.span or ()))


def _read_extrapolated(schema: Schema, extrapolate: Any, shapes: list[str]) -> frozenset[int]:
    found = positions(schema, "extrapolate", extrapolate)
    for j in found:
        feature = schema.features[j]
        if feature.role in ("random", "spatial"):
            raise two_roles(feature, "`extrapolate`")
        _require_order(feature, "be extrapolated")
        if feature.period is not None or shapes[j] == "steps":
            cause = "it is held in steps" if feature.period is None else "its ends meet"
            raise InputError(f"{quote(feature.name)} cannot be extrapolated: {cause}.")
    return frozenset(found)


def _seasons(schema: Schema) -> dict[int, tuple[float, ...]]:
    """The calendar cycles that come round twice, and seldom enough for a date's knots to follow."""
    found: dict[int, tuple[float, ...]] = {}
    for part in (each for each in schema.features if each.transform):
        for j, feature in enumerate(schema.features):
            period = PERIODS[cast(Transform, part.transform)]
            if feature.name == part.source and 1.9 < np.ptp(feature.span or 0) / period < 40:
                found[j] = (*found.get(j, ()), period)
    return found


def names_in_pairs(pairs: Any) -> list[Name]:
    """The columns that the argument names, before it is checked."""
    listed = [] if isinstance(pairs, Iterator) else _as_list(pairs)
    named = [name for pair in listed if not np.isscalar(pair) for name in _as_list(pair)]
    return [cast(Name, name) for name in named if isinstance(name, str | int | np.integer)]


def read_direction(feature: Feature, family: Family, direction: Any) -> int:
    """Check that the feature can be monotone, and in this direction."""
    if feature.role is not None:
        raise two_roles(feature, "`monotone`")
    if family.n_scores > 1:
        raise InputError(
            "A model with more than two classes cannot be monotone: it has a score for each class."
        )
    if not feature.has_order:
        _require_order(feature, "be monotone")
    if feature.period is not None:
        raise InputError(f"{quote(feature.name)} cannot be monotone: its ends meet.")
    if len(feature.levels) > MOST_DENSE_LEVELS:
        raise InputError(
            f"{quote(feature.name)} cannot be monotone: it has over {MOST_DENSE_LEVELS} levels."
        )
    if isinstance(direction, bool) or not np.isscalar(direction) or direction not in (1, -1):
        raise InputError(
            f"The direction of {quote(feature.name)} must be +1 (rising) or -1 (falling), "
            f"not {direction!r}."
        )
    return 1 if direction == 1 else -1


def _read_wanted_direction(feature: Feature, family: Family, direction: Any) -> int:
    is_auto = isinstance(direction, str) and direction == "auto"
    checked = read_direction(feature, family, 1 if is_auto else direction)
    return UNDECIDED if is_auto else checked


def _read_shapes(schema: Schema, shape: Any) -> list[str]:
    if not isinstance(shape, Mapping):
        check_choice("shape", shape, _SHAPES)
        return ["linear" if feature.role else shape for feature in schema.features]
    named = _by_position(schema, "shape", shape, '{"age": "steps"}')
    for j, each in named.items():
        check_choice("shape", each, _SHAPES)
        if schema.features[j].role is not None and each not in ("linear", "line"):
            raise two_roles(schema.features[j], "`shape`")
        if each == "smooth" and not schema.features[j].ordered:
            _require_order(schema.features[j], "be smooth")
    return [named.get(j, "linear") for j in range(len(schema.features))]


def _by_position(schema: Schema, argument: str, given: Any, example: str) -> dict[int, Any]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"`{argument}` must be a dict, such as {example}, not {given!r}.")
    found = {schema.position(name): value for name, value in (given or {}).items()}
    if len(found) < len(given or {}):
        raise InputError(f"`{argument}` names one feature twice.")
    return found


def _require_order(feature: Feature, purpose: str) -> None:
    if feature.kind in ("levels", "empty"):
        holds = "no values" if feature.kind == "empty" else "levels"
        holds += ", which have no order" * (feature.kind == "levels" and not feature.has_order)
        raise InputError(f"{quote(feature.name)} cannot {purpose}: it holds {holds}.")


def _chosen_axis(feature: Feature, column: np.ndarray, given: Any, steps: bool) -> Axis:
    if feature.role is not None:
        raise two_roles(feature, "`knots`")
    if feature.is_line:
        raise InputError(f"{quote(feature.name)} cannot have knots: it is a straight line.")
    _require_order(feature, "have knots")
    name, knots = quote(feature.name), _read_knots(feature, _as_list(given))
    if not 2 - steps <= len(knots) <= MOST_KNOTS:
        hint = "" if steps else ' One cut makes two bands with shape="steps".'
        raise InputError(f"{name} needs {2 - steps} to {MOST_KNOTS} knots, not {len(knots)}.{hint}")
    [span] = quantile_axes([feature], side_by_side([column]), 2)
    if feature.period is not None:
        knots = around_the_cycle(knots, feature.period)[: -1 if steps else None]
    if steps and span.knots[0] < knots[0]:
        # A step starts at its knot, so the one below the first cut needs a knot too.
        knots = np.append(span.knots[0], knots)
    axis = replace(span, knots=knots, steps=steps)
    axis = _without_empty_steps(feature, column, axis) if steps else axis
    _check_it_varies(feature, span, axis, given)
    return axis


def _check_it_varies(feature: Feature, span: Axis, axis: Axis, given: Any) -> None:
    places = np.add(*axis.locate(span.knots[[0, -1]]))
    if len(span.knots) > 1 and places[0] == places[1]:
        lowest, highest = feature.display(span.knots[[0, -1]]).astype(str).tolist()
        raise InputError(
            f"The knots of {quote(feature.name)}, {listing(_as_list(given))}, do not divide its "
            f"values, which run from {lowest} to {highest}, so it could have no effect. "
            "Knots are values of the feature, not a count."
        )


def _read_knots(feature: Feature, given: list[Any]) -> np.ndarray:
    subject = f"The knots of {quote(feature.name)}"
    try:
        knots = np.unique(read_values(feature, given))
    except InputError as error:
        raise InputError(f"{subject} must be {feature.kind}s, not {listing(given)}.") from error
    if not np.isfinite(knots).all() or np.isin(knots, feature.special).any():
        raise InputError(f"{subject} must be finite, and none a special code: {listing(given)}.")
    return knots


def _without_empty_steps(feature: Feature, column: np.ndarray, axis: Axis) -> Axis:
    """Such a step would get its value from the trend of the others, however far away it lies."""
    has_rows = np.isin(np.arange(len(axis.knots)), axis.locate(column)[0])
    if has_rows.all() or not has_rows.any():
        return axis
    if has_rows.sum() == 1:
        return replace(axis, knots=axis.knots[has_rows])
    starts = feature.display(axis.knots[~has_rows]).astype(str).tolist()
    warn(
        f"No training row lies in the bands of {quote(feature.name)} that start at "
        f"{listing(starts)}, so each is joined to its neighbour."
    )
    return replace(axis, knots=axis.knots[has_rows])


def _as_list(given: Any) -> list[Any]:
    return list(given) if np.iterable(given) and not isinstance(given, str) else [given]


def _read_pairs(schema: Schema, pairs: Any, monotone: Mapping[int, int]) -> PairsWanted:
    if isinstance(pairs, str) and pairs == "auto":
        return "auto"
    if isinstance(pairs, Integral):
        check_count("pairs", pairs, 0, MOST_PAIRS)
        return int(pairs)
    if isinstance(pairs, str | Iterator) or not np.iterable(pairs):
        raise InputError(
            f'`pairs` must be "auto", a count, or a list such as [("lat", "lon")], not {pairs!r}.'
        )
    found = {frozenset(pair): pair for pair in (_read_pair(schema, x, monotone) for x in pairs)}
    check_count("pairs", len(found), 0, MOST_PAIRS)
    return tuple(found.values())


def _read_pair(schema: Schema, pair: Any, monotone: Mapping[int, int]) -> tuple[int, int]:
    names: list[Name] = _as_list(pair)
    found = [schema.position(name) for name in names]
    if len(set(found)) != 2 or len(found) != 2:
        raise InputError(
            f'Each of `pairs` must name two features, as in [("lat", "lon")], not {pair!r}.'
        )
    for name, position in zip(names, found, strict=True):
        feature = schema.features[position]
        if feature.role in ("random", "spatial"):
            raise two_roles(feature, "`pairs`")
        if position in monotone:
            raise InputError(
                f"{quote(name)} is monotone, so it cannot join a pair: the pair could undo that."
            )
    return found[0], found[1]
