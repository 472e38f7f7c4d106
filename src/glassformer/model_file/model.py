"""A fitted model as a file's content and arrays, and back."""

from dataclasses import asdict, replace
from typing import Any, cast

import numpy as np

from glassformer.common.messages import quote
from glassformer.families.base import Family
from glassformer.families.registry import FAMILY_TYPES
from glassformer.model.model import AdditiveModel, Description, Distillation, Edit
from glassformer.model.profiles import Profile
from glassformer.model.tables import Main, Table, Tables
from glassformer.model.uncertainty import Band, Uncertainty
from glassformer.model_file.content import Content, SavedFamily
from glassformer.model_file.schema import restore_schema, schema_json
from glassformer.model_file.tables import require_shape, restore_tables, tables_state
from glassformer.storage.archive import Arrays, Json, UnknownPart, nest, typed, unnest


def model_state(model: AdditiveModel, description: Description) -> tuple[Json, Arrays]:
    family, arrays, remainder = model.family, _arrays(model), None
    if model.remainder is not None:
        from glassformer.model_file.remainder import remainder_state

        remainder, own_arrays = remainder_state(model.remainder)
        arrays |= nest("remainder", own_arrays)
    content = Content(
        description=description,
        schema=schema_json(model.schema),
        family=SavedFamily(family.name, family.link.name, asdict(cast(Any, family))),
        target_name=model.target_name,
        validation_scores=tuple((k, _or_null(x)) for k, x in model.validation_scores.items()),
        linear_scores=tuple((k, _or_null(x)) for k, x in model.linear_scores.items()),
        remainder=remainder,
        remainder_share=model.remainder_share,
        tests=tuple((_or_null(each.p_value), each.note) for each in model.uncertainties),
        monotone=tuple((j, 1 if way > 0 else -1) for j, way in model.monotone.items()),
        edits=tuple((edit.position, edit.action, edit.intercept_change) for edit in model.edits),
        distillation=model.distillation and _finite(model.distillation),
        notes=model.notes,
    )
    return asdict(content), arrays


def restore_model(data: Json, arrays: Arrays, device: str) -> tuple[AdditiveModel, Description]:
    content = typed(data, Content)
    schema, family = restore_schema(content.schema), _restore_family(content.family)
    tables = restore_tables(unnest("tables", arrays), schema.features, family.n_scores)
    linear, terms, remainder = unnest("linear", arrays), list(enumerate(tables.by_term)), None
    if content.remainder is not None:
        from glassformer.model_file.remainder import restore_remainder

        own_arrays = unnest("remainder", arrays)
        remainder = restore_remainder(
            content.remainder, own_arrays, schema, family.n_scores, device
        )
    model = AdditiveModel(
        schema,
        family,
        tables,
        tuple(_restore_profile(arrays, j, table) for j, table in terms),
        tuple(
            Uncertainty(_restore_band(arrays, j, table), _or_nan(p_value), note)
            for (j, table), (p_value, note) in zip(terms, content.tests, strict=bool(content.tests))
        ),
        remainder,
        content.remainder_share,
        content.target_name,
        validation_scores={name: _or_nan(x) for name, x in content.validation_scores},
        linear_scores={name: _or_nan(x) for name, x in content.linear_scores},
        linear=restore_tables(linear, schema.features, family.n_scores) if linear else None,
        monotone={range(len(tables.mains)).index(j): way for j, way in content.monotone},
        edits=tuple(_restore_edit(arrays, *edit, tables) for edit in enumerate(content.edits)),
        distillation=content.distillation,
        notes=content.notes,
    )
    return model, content.description


def _arrays(model: AdditiveModel) -> Arrays:
    arrays = nest("tables", tables_state(model.tables))
    if model.linear is not None:
        arrays |= nest("linear", tables_state(model.linear))
    for j, term in enumerate(model.terms):
        for folder, part in (("profiles", term.profile), ("bands", term.uncertainty.band)):
            parts = {} if part is None else vars(part)
            arrays |= nest(f"{folder}/{j}", {k: x for k, x in parts.items() if x is not None})
    for k, edit in enumerate(model.edits):
        arrays |= nest(f"edits/{k}", {"before": edit.before, "after": edit.after})
    return arrays


def _restore_family(saved: SavedFamily) -> Family:
    if saved.name not in FAMILY_TYPES:
        raise UnknownPart(f"the family {quote(saved.name)}")
    family = typed(saved.parameters, FAMILY_TYPES[saved.name])
    if family.name != saved.name:
        raise ValueError("its family does not match that family's parameters")
    if family.link.name != saved.link:
        raise UnknownPart(f"the link {quote(saved.link)} for the {family.name} family")
    return family


def _restore_profile(arrays: Arrays, position: int, table: Table) -> Profile:
    def part(name: str, shape: tuple[int, ...]) -> np.ndarray:
        return require_shape(arrays[f"profiles/{position}/{name}"], shape)

    grid = table.values.shape[:-1]
    marginal = part("marginal", table.values.shape) if isinstance(table, Main) else None
    exposure = part("exposure", grid) if f"profiles/{position}/exposure" in arrays else None
    importance = float(part("importance", ()))
    return Profile(part("rows", grid), part("share", grid), marginal, importance, exposure)


def _restore_band(arrays: Arrays, position: int, table: Table) -> Band | None:
    if f"bands/{position}/centre" not in arrays:
        return None
    size, n_scores = flat = table.flat.shape
    spread = (n_scores, size, size) if isinstance(table, Main) else flat
    return Band(
        require_shape(arrays[f"bands/{position}/centre"], flat),
        require_shape(arrays[f"bands/{position}/spread"], spread),
        float(require_shape(arrays[f"bands/{position}/unit"], ())),
    )


def _restore_edit(
    arrays: Arrays, number: int, saved: tuple[int, str, float], tables: Tables
) -> Edit:
    position, action, intercept_change = saved
    shape = tables.by_term[position].values.shape
    before, after = (
        require_shape(arrays[f"edits/{number}/{x}"], shape) for x in ("before", "after")
    )
    return Edit(position, action, before, after, intercept_change)


def _finite(distillation: Distillation) -> Distillation:
    """A huge target's deviance can overflow, and JSON has no infinity."""
    overflowed: Json = {name: None for name, x in vars(distillation).items() if x == np.inf}
    return replace(distillation, **overflowed)


def _or_null(number: float) -> float | None:
    return None if np.isnan(number) else number


def _or_nan(number: float | None) -> float:
    return np.nan if number is None else number
