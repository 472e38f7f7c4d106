"""An estimator's parameters as JSON, and back."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any, cast

import numpy as np

from glassformer.families.registry import FAMILY_ARGUMENTS, FAMILY_TYPES
from glassformer.methods.namformer.settings import Training, Transformer

_KINDS: list[type] = [Training, Transformer, *FAMILY_ARGUMENTS, *FAMILY_TYPES.values()]
_OBJECTS = {kind.__name__: kind for kind in _KINDS}


def parameter_json(value: Any) -> Any:
    """Objects are tagged with their kind, since JSON has no tuples and only text for keys."""
    if isinstance(value, tuple(_OBJECTS.values())):
        inner = {name: parameter_json(field) for name, field in asdict(cast(Any, value)).items()}
        return {"kind": type(value).__name__, "value": inner}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(value, Mapping):
        return {"kind": "dict", "value": [parameter_json(list(item)) for item in value.items()]}
    if isinstance(value, tuple):
        return {"kind": "tuple", "value": parameter_json(list(value))}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [parameter_json(item) for item in value]
    if isinstance(value, np.generic) and value.dtype.kind not in "Mm":
        return value.item()
    return value if isinstance(value, str | int | float | None) else str(value)


def restore_parameter(value: Any) -> Any:
    if isinstance(value, list):
        return [restore_parameter(item) for item in value]
    if not isinstance(value, dict):
        return value
    kind, inner = value["kind"], value["value"]
    if kind in _OBJECTS:
        return _OBJECTS[kind](**{name: restore_parameter(x) for name, x in inner.items()})
    return {"dict": dict, "tuple": tuple}[kind](restore_parameter(inner))
