"""A model that release 0.1 pickled as objects, as the model file that it would have saved.

This writes format 2, so it never changes with the model: the migrations do the rest.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from glassformer.model_file.migrations import MODEL
from glassformer.storage.archive import Arrays, Json, nest


def old_model_file(model: Any, description: Json) -> bytes:
    """`model` is made of plain objects, which hold the fields of classes that are gone."""
    content, arrays = _content(model) | description | {"remainder": None}, _arrays(model)
    if (remainder := model.estimate.remainder) is not None:
        content["remainder"] = _remainder(remainder)
        arrays |= nest("remainder", _remainder_arrays(remainder))
    # JSON has no NaN or infinity, and the file holds null for them.
    text = json.dumps(content, default=np.generic.item)
    return MODEL.to_bytes(*MODEL.upgraded(2, json.loads(text, parse_constant=_null), arrays))


def _content(model: Any) -> Json:
    estimate, schema, classes = model.estimate, model.schema, model.classes
    power = vars(model.family).get("power")
    if classes is None:
        family = {None: "gaussian", 1: "poisson", 2: "gamma"}.get(power, "tweedie")
    else:
        family = "binary" if len(classes) == 2 else "multiclass"
        classes = {"labels": classes.tolist(), "dtype": classes.dtype.str}
    parts = {
        "features": [_fields(feature) for feature in schema.features],
        "left_out": list(schema.left_out.items()),
        "roles": _fields(schema.roles),
    }
    return {
        "schema": _fields(schema) | parts,
        "family": family,
        "power": power,
        "classes": classes,
        "target_name": model.target_name,
        "validation_scores": list(model.validation_scores.items()),
        "linear_scores": list(model.linear_scores.items()),
        "remainder_share": estimate.remainder_share,
        "tests": [[each.p_value, each.note] for each in estimate.uncertainties],
        "monotone": list(model.monotone.items()),
        "edits": [[edit.position, edit.action, edit.intercept_change] for edit in model.edits],
        "distillation": model.distillation and _fields(model.distillation),
    }


def _arrays(model: Any) -> Arrays:
    arrays = nest("tables", _tables(model.estimate.tables))
    if model.linear is not None:
        arrays |= nest("linear", _tables(model.linear))
    for j, profile in enumerate(model.estimate.profiles):
        arrays |= nest(f"profiles/{j}", {k: x for k, x in vars(profile).items() if x is not None})
    for j, uncertainty in enumerate(model.estimate.uncertainties):
        arrays |= nest(f"bands/{j}", vars(uncertainty.band) if uncertainty.band else {})
    for k, edit in enumerate(model.edits):
        arrays |= nest(f"edits/{k}", {"before": edit.before, "after": edit.after})
    return arrays


def _tables(tables: Any) -> Arrays:
    arrays = _axes([main.axis for main in tables.mains]) | {"intercept": tables.intercept}
    for j, main in enumerate(tables.mains):
        arrays[f"values/{j}"] = main.values
    for k, pair in enumerate(tables.pairs):
        own = {"features": np.array(pair.features, np.int64), "values": pair.values}
        own |= {"knots/0": pair.axes[0].knots, "knots/1": pair.axes[1].knots}
        arrays |= nest(f"pairs/{k}", own)
    return arrays


def _axes(axes: Sequence[Any]) -> Arrays:
    steps = {"steps": np.array([axis.steps for axis in axes])}
    return steps | {f"knots/{j}": axis.knots for j, axis in enumerate(axes)}


def _remainder(remainder: Any) -> Json:
    ensemble = remainder.ensemble
    return {
        "network": _fields(ensemble.settings),
        "n_bags": len(ensemble.bags),
        "scale": ensemble.scale,
        "features": remainder.features,
        "float64": ensemble.bags[0].bias.element_size() == 8,
    }


def _remainder_arrays(remainder: Any) -> Arrays:
    arrays = nest("baseline", _tables(remainder.baseline))
    for k, bag in enumerate(remainder.ensemble.bags):
        weights = {name: x.float().cpu().numpy() for name, x in bag.state_dict().items()}
        arrays |= nest(f"bags/{k}", nest("weights", weights) | _axes(bag.axes))
    return arrays | {"intercept": remainder.ensemble.intercept}


def _fields(record: Any) -> Json:
    """Without what it had cached."""
    return {name: value for name, value in vars(record).items() if not name.startswith("_")}


def _null(_: str) -> None:
    return None
