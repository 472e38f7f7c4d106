"""An additive model as JSON and arrays, and back."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from glassformer.additive.model import AdditiveModel, Estimate, Remainder
from glassformer.additive.profiles import Profile
from glassformer.additive.terms import Main, Tables
from glassformer.data.axes import Axis
from glassformer.data.schema import Feature, Schema
from glassformer.families.base import Family
from glassformer.families.classification import classification_family
from glassformer.families.regression import Gaussian, Tweedie
from glassformer.storage.archive import Arrays, Json, nest, unnest


def model_state(model: AdditiveModel) -> tuple[Json, Arrays]:
    """All but the remainder, which only its method can rebuild."""
    estimate = model.estimate
    content = {
        "schema": model.schema.to_json(),
        "family": model.family.name,
        "power": model.family.power if isinstance(model.family, Tweedie) else None,
        "classes": None if model.classes is None else _classes_json(model.classes),
        "target_name": model.target_name,
        "validation_scores": [
            [name, None if np.isnan(x) else x] for name, x in model.validation_scores.items()
        ],
        "remainder_share": estimate.remainder_share,
    }
    arrays = nest("tables", tables_state(estimate.tables))
    for j, profile in enumerate(estimate.profiles):
        arrays |= {f"profiles/{j}/{name}": np.asarray(x) for name, x in asdict(profile).items()}
    return content, arrays


def restore_model(
    content: Json, arrays: Arrays, schema: Schema, remainder: Remainder | None
) -> AdditiveModel:
    classes = None if content["classes"] is None else _restore_classes(content["classes"])
    family = _restore_family(classes, content["power"])
    if family.name != content["family"]:
        raise ValueError("its family does not match its classes or its power")
    tables = restore_tables(unnest("tables", arrays), schema.features)
    require_shape(tables.intercept, (family.n_scores,))
    profiles = tuple(_restore_profile(arrays, j, main) for j, main in enumerate(tables.mains))
    estimate = Estimate(tables, profiles, remainder, float(content["remainder_share"]))
    scores = {str(k): np.nan if x is None else float(x) for k, x in content["validation_scores"]}
    if not isinstance(content["target_name"], str | int | None):
        raise TypeError("the target's name is not text")
    return AdditiveModel(schema, family, estimate, classes, content["target_name"], scores)


def tables_state(tables: Tables) -> Arrays:
    arrays = axes_state([main.axis for main in tables.mains]) | {"intercept": tables.intercept}
    return arrays | {f"values/{j}": main.values for j, main in enumerate(tables.mains)}


def restore_tables(arrays: Arrays, features: Sequence[Feature]) -> Tables:
    intercept = require_shape(arrays["intercept"], (arrays["intercept"].size,)).astype(float)
    mains = tuple(
        Main(axis, require_shape(arrays[f"values/{j}"], (axis.size, len(intercept))))
        for j, axis in enumerate(restore_axes(arrays, features))
    )
    return Tables(intercept, mains)


def axes_state(axes: Sequence[Axis]) -> Arrays:
    """Levels and special codes are the schema's, so they are not stored again."""
    knots = {f"knots/{j}": axis.knots for j, axis in enumerate(axes)}
    return knots | {"steps": np.array([axis.steps for axis in axes])}


def restore_axes(arrays: Arrays, features: Sequence[Feature]) -> tuple[Axis, ...]:
    axes = []
    for j, (feature, steps) in enumerate(zip(features, arrays["steps"], strict=True)):
        knots = require_shape(arrays[f"knots/{j}"], (arrays[f"knots/{j}"].size,))
        has_levels = feature.kind in ("levels", "empty")
        if has_levels != (len(knots) == 0) or (knots[1:] <= knots[:-1]).any():
            raise ValueError(f"the knots of {feature.name!r} do not suit it")
        axes.append(Axis(knots, len(feature.levels), feature.special, bool(steps)))
    return tuple(axes)


def require_shape(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if array.shape != shape or array.dtype not in (np.float64, np.int64):
        raise ValueError(f"an array is {array.dtype} {array.shape}, not 64-bit {shape}")
    return array


def _restore_profile(arrays: Arrays, feature: int, main: Main) -> Profile:
    by_entry = (main.axis.size,)
    shapes = {"rows": by_entry, "share": by_entry, "marginal": main.values.shape, "importance": ()}
    rows, share, marginal, importance = (
        require_shape(arrays[f"profiles/{feature}/{name}"], shape) for name, shape in shapes.items()
    )
    return Profile(rows, share, marginal, float(importance))


def _classes_json(classes: np.ndarray) -> Json:
    return {"labels": classes.tolist(), "dtype": classes.dtype.str}


def _restore_classes(saved: Json) -> np.ndarray:
    labels, dtype = saved["labels"], np.dtype(saved["dtype"])
    is_plain = dtype.kind in "biufUO" and all(isinstance(x, str | int | float) for x in labels)
    if not is_plain or len(set(labels)) != len(labels) or len(labels) < 2:
        raise ValueError("its classes are not distinct labels")
    return np.array(labels, dtype=str if dtype.kind == "U" else dtype)


def _restore_family(classes: np.ndarray | None, power: Any) -> Family:
    if classes is not None:
        return classification_family(len(classes))
    return Gaussian() if power is None else Tweedie(power)
