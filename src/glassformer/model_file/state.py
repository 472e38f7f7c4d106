"""An additive model as JSON and arrays, and back."""

from dataclasses import asdict
from typing import Any

import numpy as np

from glassformer.data.schema.schema import Schema
from glassformer.families.base import Family
from glassformer.families.classification import classification_family
from glassformer.families.regression import Gaussian, Tweedie
from glassformer.model.model import AdditiveModel, Distillation, Edit, Estimate, Remainder
from glassformer.model.profiles import Profile
from glassformer.model.tables import Main, Tables, Term
from glassformer.model.uncertainty import Band, Uncertainty
from glassformer.model_file.tables import require_shape, restore_tables, tables_state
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
        "validation_scores": [[k, _or_null(x)] for k, x in model.validation_scores.items()],
        "linear_scores": [[k, _or_null(x)] for k, x in model.linear_scores.items()],
        "remainder_share": estimate.remainder_share,
        "tests": [[_or_null(each.p_value), each.note] for each in estimate.uncertainties],
        "monotone": list(model.monotone.items()),
        "edits": [[edit.position, edit.action, edit.intercept_change] for edit in model.edits],
        "distillation": None if model.distillation is None else _finite(model.distillation),
    }
    arrays = nest("tables", tables_state(estimate.tables))
    if model.linear is not None:
        arrays |= nest("linear", tables_state(model.linear))
    for j, profile in enumerate(estimate.profiles):
        kept = {name: np.asarray(x) for name, x in vars(profile).items() if x is not None}
        arrays |= nest(f"profiles/{j}", kept)
    for j, uncertainty in enumerate(estimate.uncertainties):
        arrays |= nest(f"bands/{j}", vars(uncertainty.band) if uncertainty.band else {})
    for k, edit in enumerate(model.edits):
        arrays |= nest(f"edits/{k}", {"before": edit.before, "after": edit.after})
    return content, arrays


def restore_model(
    content: Json, arrays: Arrays, schema: Schema, remainder: Remainder | None
) -> AdditiveModel:
    classes = None if content["classes"] is None else _restore_classes(content["classes"])
    family = _restore_family(classes, content["power"])
    if family.name != content["family"]:
        raise ValueError("its family does not match its classes or its power")
    if not isinstance(content["target_name"], str | int | None):
        raise TypeError("the target's name is not text")
    tables = restore_tables(unnest("tables", arrays), schema.features, family.n_scores)
    linear, distilled = unnest("linear", arrays), content["distillation"]
    return AdditiveModel(
        schema,
        family,
        _restore_estimate(content, arrays, tables, remainder),
        classes,
        content["target_name"],
        validation_scores={str(k): _or_nan(x) for k, x in content["validation_scores"]},
        linear_scores={str(k): _or_nan(x) for k, x in content["linear_scores"]},
        linear=restore_tables(linear, schema.features, family.n_scores) if linear else None,
        monotone={range(len(tables.mains)).index(j): int(way) for j, way in content["monotone"]},
        edits=tuple(_restore_edit(arrays, *edit, tables) for edit in enumerate(content["edits"])),
        distillation=None if distilled is None else Distillation(**distilled),
    )


def _restore_estimate(
    content: Json, arrays: Arrays, tables: Tables, remainder: Remainder | None
) -> Estimate:
    terms, tests = list(enumerate(tables.terms)), content["tests"]
    profiles = tuple(_restore_profile(arrays, j, term) for j, term in terms)
    uncertainties = tuple(
        Uncertainty(_restore_band(arrays, j, term), _or_nan(p_value), str(note))
        for (j, term), (p_value, note) in zip(terms, tests, strict=bool(tests))
    )
    return Estimate(tables, profiles, remainder, float(content["remainder_share"]), uncertainties)


def _restore_profile(arrays: Arrays, position: int, term: Term) -> Profile:
    def part(name: str, shape: tuple[int, ...]) -> np.ndarray:
        return require_shape(arrays[f"profiles/{position}/{name}"], shape)

    grid = term.values.shape[:-1]
    marginal = part("marginal", term.values.shape) if isinstance(term, Main) else None
    exposure = part("exposure", grid) if f"profiles/{position}/exposure" in arrays else None
    importance = float(part("importance", ()))
    return Profile(part("rows", grid), part("share", grid), marginal, importance, exposure)


def _restore_band(arrays: Arrays, position: int, term: Term) -> Band | None:
    if f"bands/{position}/reference" not in arrays:
        return None
    size, n_scores = flat = (term.values[..., 0].size, term.values.shape[-1])
    spread = (n_scores, size, size) if isinstance(term, Main) else flat
    return Band(
        require_shape(arrays[f"bands/{position}/reference"], flat),
        require_shape(arrays[f"bands/{position}/spread"], spread),
        float(require_shape(arrays[f"bands/{position}/unit"], ())),
    )


def _restore_edit(arrays: Arrays, number: int, saved: list[Any], tables: Tables) -> Edit:
    position, action, intercept_change = saved
    shape = tables.terms[position].values.shape
    before, after = (
        require_shape(arrays[f"edits/{number}/{x}"], shape) for x in ("before", "after")
    )
    return Edit(position, str(action), before, after, float(intercept_change))


def _finite(distillation: Distillation) -> Json:
    """A huge target's deviance can overflow, and JSON has no infinity."""
    return {name: None if x == np.inf else x for name, x in asdict(distillation).items()}


def _or_null(number: float) -> float | None:
    return None if np.isnan(number) else number


def _or_nan(number: float | None) -> float:
    return np.nan if number is None else float(number)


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
