"""A fitted model as a file's content and arrays, and back."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, cast

import numpy as np

from glassformer.common.messages import quote
from glassformer.families.base import Family
from glassformer.families.registry import FAMILY_TYPES, saved_type
from glassformer.model.histograms import Histogram, ScoreCounts
from glassformer.model.model import AdditiveModel, Description, Distillation, Edit
from glassformer.model.profiles import Profile
from glassformer.model.tables import Table, Tables
from glassformer.model.uncertainty import (
    Uncertainty,
    band_arrays,
    band_from_arrays,
)
from glassformer.model_file.content import Content, SavedFamily, Scores
from glassformer.model_file.intervals import intervals_state, restore_intervals
from glassformer.model_file.old_history import old_history
from glassformer.model_file.posterior import posterior_state, restore_posterior
from glassformer.model_file.schema import restore_schema, schema_json, with_ranges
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
        validation_scores=_scores(model.validation_scores),
        linear_scores=_scores(model.linear_scores),
        remainder=remainder,
        remainder_share=model.remainder_share,
        tests=tuple((_or_null(each.p_value), each.note) for each in model.uncertainties),
        monotone=tuple((j, 1 if way > 0 else -1) for j, way in model.monotone.items()),
        edits=tuple((edit.position, edit.action, edit.intercept_change) for edit in model.edits),
        distillation=model.distillation and _finite(model.distillation),
        proportional_p=tuple(_or_null(each.proportional_p) for each in model.uncertainties),
        edf=tuple(_or_null(each.edf) for each in model.uncertainties),
        notes=model.notes,
        base_scores=_scores(model.base_scores),
        base_score=model.base_score,
        n_validation_rows=model.n_validation_rows,
        is_weighted=model.is_weighted,
        weight_name=model.weight_name,
        remainder_worth=model.remainder_worth and _finite(model.remainder_worth),
        variances=tuple((j, float(x) if x < np.inf else None) for j, x in model.variances.items()),
        why_no_posterior=model.why_no_posterior,
        cap=model.cap,
        history=model.history,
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
        with_ranges(schema, [main.axis for main in tables.mains]),
        family,
        tables,
        tuple(_restore_profile(unnest(f"profiles/{j}", arrays), table) for j, table in terms),
        _restore_uncertainties(content, arrays, tables),
        remainder,
        content.remainder_share,
        content.target_name,
        validation_scores=_restore_scores(content.validation_scores),
        linear_scores=_restore_scores(content.linear_scores),
        linear=restore_tables(linear, schema.features, family.n_scores) if linear else None,
        monotone={range(len(tables.mains)).index(j): way for j, way in content.monotone},
        edits=tuple(_restore_edit(arrays, *edit, tables) for edit in enumerate(content.edits)),
        distillation=content.distillation,
        intervals=restore_intervals(unnest("intervals", arrays), schema.features, family),
        notes=content.notes,
        base_scores=_restore_scores(content.base_scores),
        base_score=content.base_score,
        n_validation_rows=content.n_validation_rows,
        is_weighted=content.is_weighted,
        weight_name=content.weight_name,
        remainder_worth=content.remainder_worth,
        variances={
            range(-1, len(tables.mains)).index(j) - 1: _or_nan(x) for j, x in content.variances
        },
        score_counts=ScoreCounts.from_arrays(unnest("score_counts", arrays)),
        posterior=restore_posterior(unnest("posterior", arrays), tables, family),
        why_no_posterior=content.why_no_posterior,
        cap=content.cap,
    )
    history = content.history or tuple(old_history(model, content.description))
    return replace(model, history=history), content.description


def _arrays(model: AdditiveModel) -> Arrays:
    arrays = nest("tables", tables_state(model.tables))
    if model.linear is not None:
        arrays |= nest("linear", tables_state(model.linear))
    for j, term in enumerate(model.terms):
        profile = {name: x for name, x in vars(term.profile).items() if x is not None}
        arrays |= nest(f"profiles/{j}", profile)
        if term.uncertainty.band is not None:
            arrays |= nest(f"bands/{j}", band_arrays(term.uncertainty.band))
    arrays |= nest("intervals", intervals_state(model.intervals))
    arrays |= nest("posterior", posterior_state(model.posterior))
    if model.score_counts is not None:
        arrays |= nest("score_counts", model.score_counts.arrays())
    for k, edit in enumerate(model.edits):
        arrays |= nest(f"edits/{k}", {"before": edit.before, "after": edit.after})
    return arrays


def _restore_family(saved: SavedFamily) -> Family:
    if saved.name not in FAMILY_TYPES:
        raise UnknownPart(f"the family {quote(saved.name)}")
    family = typed(saved.parameters, saved_type(saved.name, saved.link))
    if family.name != saved.name:
        raise ValueError("its family does not match that family's parameters")
    if family.link.name != saved.link:
        raise UnknownPart(f"the link {quote(saved.link)} for the {family.name} family")
    return family


def _restore_profile(arrays: Arrays, table: Table) -> Profile:
    grid = table.values.shape[:-1]
    shapes = {"rows": grid, "share": grid} | {
        x: grid for x in ("exposure", "actual") if x in arrays
    }
    parts: Json = {name: require_shape(arrays[name], shape) for name, shape in shapes.items()}
    marginal = require_shape(arrays["marginal"], table.values.shape) if len(grid) == 1 else None
    if "to_typical" in arrays:
        parts |= {x: require_shape(arrays[x], (*grid, 2)) for x in ("to_typical", "typical_shares")}
    if "edges" in arrays:
        histogram = Histogram.checked(arrays["edges"], arrays["between"])
        parts |= {"edges": histogram.edges, "between": histogram.shares}
    importance = float(require_shape(arrays["importance"], ()))
    return Profile(marginal=marginal, importance=importance, **parts)


def _restore_uncertainties(
    content: Content, arrays: Arrays, tables: Tables
) -> tuple[Uncertainty, ...]:
    found, unknown = [], (None,) * len(content.tests)
    later = content.proportional_p or unknown, content.edf or unknown
    parts = zip(tables.by_term, content.tests, *later, strict=bool(content.tests))
    for j, (table, (p_value, note), proportional_p, edf) in enumerate(parts):
        saved = unnest(f"bands/{j}", arrays)
        band = band_from_arrays(saved, table.flat.shape) if saved else None
        found.append(
            Uncertainty(band, _or_nan(p_value), note, _or_nan(proportional_p), _or_nan(edf))
        )
    return tuple(found)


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


def _scores(scores: Mapping[str, float]) -> Scores:
    return tuple((name, _or_null(x)) for name, x in scores.items())


def _restore_scores(scores: Scores) -> dict[str, float]:
    return {name: _or_nan(x) for name, x in scores}


def _or_null(number: float) -> float | None:
    return None if np.isnan(number) else number


def _or_nan(number: float | None) -> float:
    return np.nan if number is None else number
