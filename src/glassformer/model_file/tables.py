"""Tables and their axes as arrays, and back."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature
from glassformer.model.tables import Main, Pair, Tables
from glassformer.model.trend import Trend
from glassformer.storage.archive import Arrays, nest, unnest


def tables_state(tables: Tables) -> Arrays:
    arrays = axes_state([main.axis for main in tables.mains]) | {"intercept": tables.intercept}
    arrays |= {f"values/{j}": main.values for j, main in enumerate(tables.mains)}
    for j, main in enumerate(tables.mains):
        arrays |= {} if main.trend is None else nest(f"trends/{j}", vars(main.trend))
    for k, pair in enumerate(tables.pairs):
        knots = {f"knots/{side}": axis.knots for side, axis in enumerate(pair.axes)}
        features = np.array(pair.features, dtype=np.int64)
        arrays |= nest(f"pairs/{k}", knots | {"features": features, "values": pair.values})
    return arrays


def restore_tables(arrays: Arrays, features: Sequence[Feature], n_scores: int) -> Tables:
    intercept = require_shape(arrays["intercept"], (n_scores,)).astype(float)
    axes = restore_axes(arrays, features)
    mains = tuple(
        Main(
            axis,
            require_shape(arrays[f"values/{j}"], (axis.size, n_scores)).astype(float),
            _restore_trend(arrays, f"trends/{j}/", axis),
        )
        for j, axis in enumerate(axes)
    )
    pairs: list[Pair] = []
    while saved := unnest(f"pairs/{len(pairs)}", arrays):
        pairs.append(_restore_pair(saved, axes, n_scores))
    return Tables(intercept, mains, tuple(pairs))


def axes_state(axes: Sequence[Axis]) -> Arrays:
    """Levels and special codes are the schema's, so they are not stored again."""
    knots = {f"knots/{j}": axis.knots for j, axis in enumerate(axes)}
    return knots | {"steps": np.array([axis.steps for axis in axes])}


def restore_axes(arrays: Arrays, features: Sequence[Feature]) -> tuple[Axis, ...]:
    axes = []
    for j, (feature, steps) in enumerate(zip(features, arrays["steps"], strict=True)):
        knots = _restore_knots(arrays[f"knots/{j}"], feature.kind in ("levels", "empty"))
        axes.append(Axis.of(feature, knots, bool(steps)))
    return tuple(axes)


def require_shape(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if array.shape != shape or array.dtype not in (np.float64, np.int64):
        raise ValueError(f"an array is {array.dtype} {array.shape}, not 64-bit {shape}")
    return array


def _restore_trend(arrays: Arrays, prefix: str, axis: Axis) -> Trend | None:
    if f"{prefix}ends" not in arrays:
        return None
    by_entry = 2, axis.size
    shapes = {"ends": (2,), "slopes": by_entry, "gaps": by_entry, "doubt": (2, 2), "errors": (2,)}
    trend = Trend(**{x: require_shape(arrays[prefix + x], shape) for x, shape in shapes.items()})
    if len(axis.knots) < 2 or trend.ends[0] > axis.knots[0] or trend.ends[1] < axis.knots[-1]:
        raise ValueError("a trend does not suit its feature's knots")
    return trend


def _restore_pair(arrays: Arrays, axes: Sequence[Axis], n_scores: int) -> Pair:
    i, j = (range(len(axes)).index(k) for k in require_shape(arrays["features"], (2,)).tolist())
    first, second = (
        replace(axis, knots=_restore_knots(arrays[f"knots/{side}"], not len(axis.knots)))
        for side, axis in enumerate((axes[i], axes[j]))
    )
    values = require_shape(arrays["values"], (first.size, second.size, n_scores))
    return Pair((i, j), (first, second), values.astype(float))


def _restore_knots(knots: np.ndarray, has_levels: bool) -> np.ndarray:
    require_shape(knots, (knots.size,))
    if has_levels != (len(knots) == 0) or (knots[1:] <= knots[:-1]).any():
        raise ValueError("a feature's knots do not suit it")
    return knots
