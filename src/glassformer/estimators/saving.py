"""Saving a fitted estimator, and opening it again."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from glassformer import __version__
from glassformer.data.schema.schema import Schema
from glassformer.families.regression import Tweedie
from glassformer.methods.namformer.settings import Training, Transformer
from glassformer.model.model import AdditiveModel, Remainder
from glassformer.model_file.state import model_state, restore_model
from glassformer.storage.archive import Arrays, Format, Json, nest, unnest

if TYPE_CHECKING:
    from glassformer.estimators.base import AdditiveEstimator

MODEL = Format("model", version=2)

_PARAMETER_OBJECTS = {kind.__name__: kind for kind in (Training, Transformer, Tweedie)}


def describe(estimator: "AdditiveEstimator") -> Json:
    """The estimator's kind and parameters as they stand. A subclass counts as its parent."""
    kind = next(kind for kind in _estimators().values() if isinstance(estimator, kind))
    parameters = {field.name: _to_json(getattr(estimator, field.name)) for field in fields(kind)}
    return {"estimator": kind.__name__, "parameters": parameters, "release": __version__}


def save_model(path: str | os.PathLike[str], description: Json, model: AdditiveModel) -> None:
    content, arrays = model_state(model)
    content |= description
    content["remainder"] = None
    if model.estimate.remainder is not None:
        content["remainder"], remainder_arrays = model.estimate.remainder.state()
        arrays |= nest("remainder", remainder_arrays)
    MODEL.write(path, content, arrays)


def load(path: str | os.PathLike[str], device: str = "cpu") -> "AdditiveEstimator":
    """Open a file that `save` wrote, as the fitted estimator that it came from.

    The file holds only arrays and JSON, so opening it runs no code. One that is damaged, foreign
    or from a newer version raises a ValueError that says which.
    """
    with MODEL.reading(path) as (content, arrays):
        content = _migrate(content, arrays)
        parameters = {name: _from_json(value) for name, value in content["parameters"].items()}
        parameters["device"] = device
        estimator = _estimators()[content["estimator"]](**parameters)
        schema = Schema.from_json(content["schema"])
        remainder = _restore_remainder(content["remainder"], arrays, schema, device)
        estimator._model = restore_model(content, arrays, schema, remainder)
        estimator._description = describe(estimator) | {"release": str(content["release"])}
        if content["estimator"].endswith("Classifier") != estimator._model.family.has_classes:
            raise ValueError("its family does not suit its estimator")
    return estimator


def _migrate(content: Json, arrays: Arrays) -> Json:
    """Version 1 had no pairs, bands, constraints or edits, and its networks read every feature."""
    if "tests" in content:
        return content
    parameters = content["parameters"] | {"pairs": 0, "bands": False}
    remainder = content["remainder"]
    if remainder is not None:
        network = remainder["network"] | {"summary": False}
        features = range(len(arrays["tables/steps"]))
        remainder = remainder | {"features": features, "network": network, "float64": True}
    if parameters.get("network") is not None:
        parameters["network"]["value"]["summary"] = False
    added: Json = {name: [] for name in ("tests", "linear_scores", "monotone", "edits")}
    return (
        content | added | {"parameters": parameters, "remainder": remainder, "distillation": None}
    )


def _estimators() -> dict[str, type["AdditiveEstimator"]]:
    from glassformer.estimators.gamformer import GAMformerClassifier, GAMformerRegressor
    from glassformer.estimators.namformer import NAMformerClassifier, NAMformerRegressor

    kinds = (NAMformerRegressor, NAMformerClassifier, GAMformerRegressor, GAMformerClassifier)
    return {kind.__name__: kind for kind in kinds}


def _restore_remainder(
    content: Json | None, arrays: Arrays, schema: Schema, device: str
) -> Remainder | None:
    if content is None:
        return None
    # Only a model with a remainder needs torch.
    from glassformer.common.compute import find_device
    from glassformer.methods.namformer.ensemble import NetworkRemainder

    own_arrays, n_scores = unnest("remainder", arrays), arrays["tables/intercept"].size
    return NetworkRemainder.restore(content, own_arrays, schema, n_scores, find_device(device))


def _to_json(value: Any) -> Any:
    """Objects are tagged with their kind, since JSON has no tuples and only text for keys."""
    if isinstance(value, Training | Transformer | Tweedie):
        inner = {name: _to_json(field) for name, field in asdict(value).items()}
        return {"kind": type(value).__name__, "value": inner}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(value, Mapping):
        return {"kind": "dict", "value": [_to_json(list(item)) for item in value.items()]}
    if isinstance(value, tuple):
        return {"kind": "tuple", "value": _to_json(list(value))}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_to_json(item) for item in value]
    if isinstance(value, np.generic) and value.dtype.kind not in "Mm":
        return value.item()
    return value if isinstance(value, str | int | float | None) else str(value)


def _from_json(value: Any) -> Any:
    if isinstance(value, list):
        return [_from_json(item) for item in value]
    if not isinstance(value, dict):
        return value
    kind, inner = value["kind"], value["value"]
    if kind in _PARAMETER_OBJECTS:
        return _PARAMETER_OBJECTS[kind](**{name: _from_json(x) for name, x in inner.items()})
    return {"dict": dict, "tuple": tuple}[kind](_from_json(inner))
