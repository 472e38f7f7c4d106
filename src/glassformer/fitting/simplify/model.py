"""`simplify` from end to end: choose the bins, refit them, and make the new model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.schema import Schema
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.robust import Robust
from glassformer.fitting.outliers import winsorised
from glassformer.fitting.pilot import piloted
from glassformer.fitting.pipeline import balance
from glassformer.fitting.simplify.bins import CardSpec, Choice
from glassformer.fitting.simplify.certainty import assess_steps
from glassformer.fitting.simplify.held import held_mains, with_held_in_steps
from glassformer.fitting.simplify.page import choose_terms
from glassformer.fitting.simplify.steps import Refit
from glassformer.fitting.trends import refuse_trends
from glassformer.model.histograms import ScoreCounts
from glassformer.model.model import AdditiveModel, Distillation, Edit
from glassformer.model.profiles import profile_terms
from glassformer.model.tables import Main, Tables
from glassformer.model.uncertainty import EDITED

_TOO_WEAK = "too weak to keep when the model was simplified"


def simplify_model(
    model: AdditiveModel, actual: Sample, spec: CardSpec, row_names: pd.Index
) -> AdditiveModel:
    _refuse_surfaces(model)
    refuse_trends(model, "Steps and cards")
    _refuse_edited_pairs(model)
    model = with_held_in_steps(model, actual, spec.max_bands)
    held = held_mains(model)
    sample = winsorised(actual, model.family, row_names)
    if isinstance(model.family, Robust):  # a model does not keep each row's own noise
        _, sample = piloted(model.family, sample)
    objective = EmpiricalObjective.of(model.family, sample)
    choice = Choice(model, sample, objective, spec)
    refit = Refit(choice, *choose_terms(choice))
    tables, tests = refit.tables(), assess_steps(refit, model.family, sample)
    tests = [EDITED if j in choice.edited else test for j, test in enumerate(tests)]
    mains = list(tables.mains)
    for j in held:
        mains[j], tests[j] = model.tables.mains[j], model.terms[j].uncertainty
    tables, kept = replace(tables, mains=tuple(mains)), _features_kept(choice, refit)
    whole, sample = model.scored(actual), replace(actual, values=actual.values[:, kept])
    simple = AdditiveModel(
        _schema_of(model.schema, kept, sample.values),
        model.family,
        _among(tables, kept),
        profiles=(),
        uncertainties=(*(tests[j] for j in kept), *tests[len(tables.mains) :]),
        target_name=model.target_name,
        monotone={kept.index(j): way for j, way in model.monotone.items() if j in kept},
        edits=tuple(_on_steps(edit, model, tables, kept) for edit in model.edits),
        notes=model.notes,
        is_weighted=model.is_weighted,
        weight_name=model.weight_name,
        variances={kept.index(j): x for j, x in model.variances.items() if j in kept},
    )
    simple = simple.shifted(balance(model.family, sample, simple.score(sample.values)))
    simple = profiled_on(simple, sample)
    after = replace(whole, score=simple.scored(sample).score)
    # The networks may have seen these rows, and would then be flattered by them.
    old, new = (whole.deviance, after.deviance) if model.remainder is None else (None, None)
    cost = Distillation(len(sample), old, new, simplified=True)
    return replace(simple, distillation=cost)


def profiled_on(model: AdditiveModel, sample: Sample) -> AdditiveModel:
    """With these rows for its training rows, and the same tables."""
    target, tables, score = sample.target, model.tables, model.score(sample.values)
    family = model.family.finished(target, sample.base + score)
    profiles = profile_terms(tables, family, sample, score)
    counts = ScoreCounts.of(tables, score, target)
    return replace(model, family=family, profiles=profiles, score_counts=counts)


def _refuse_surfaces(model: AdditiveModel) -> None:
    if names := [term.name for term in model.terms if term.is_surface]:
        raise InputError(
            f"The map {quote(names[0])} cannot be cut into a few bands. Export the model whole, or "
            "fit it with a column of zones in place of `spatial`."
        )


def _refuse_edited_pairs(model: AdditiveModel) -> None:
    for term in (model.terms[edit.position] for edit in model.edits):
        if term.is_pair:
            raise InputError(
                f"The pair {quote(term.name)} was edited, and a refit would undo that. "
                "Call `simplify` first, and then `edit`."
            )


def _features_kept(choice: Choice, refit: Refit) -> list[int]:
    """A model needs a feature, so the first stays if no other does."""
    needed = {*choice.spec.fixed, *choice.edited, *(j for x in refit.pairs for j in x.features)}
    needed -= {j for j in held_mains(choice.model) if not choice.model.tables.mains[j].values.any()}
    mains, drop = enumerate(refit.mains), choice.spec.drop
    return [j for j, main in mains if not drop or main.n_bins > 1 or j in needed] or [0]


def _schema_of(schema: Schema, kept: list[int], values: np.ndarray) -> Schema:
    features = tuple(
        replace(schema.features[j], has_missing=schema.features[j].has_missing or bool(has_gaps))
        for j, has_gaps in zip(kept, np.isnan(values).any(axis=0), strict=True)
    )
    read = {feature.column for feature in features}
    dropped = {each.column: _TOO_WEAK for each in schema.features if each.column not in read}
    return replace(schema, features=features, left_out={**schema.left_out, **dropped})


def _among(tables: Tables, kept: list[int]) -> Tables:
    pairs = (
        replace(pair, features=(kept.index(pair.features[0]), kept.index(pair.features[1])))
        for pair in tables.pairs
    )
    return Tables(tables.intercept, tuple(tables.mains[j] for j in kept), tuple(pairs))


def _on_steps(edit: Edit, model: AdditiveModel, steps: Tables, kept: list[int]) -> Edit:
    """The record of an edit, read at the start of each step."""
    old, axis = (each.mains[edit.position].axis for each in (model.tables, steps))
    before, after = (Main(old, values).on(axis) for values in (edit.before, edit.after))
    return replace(edit, position=kept.index(edit.position), before=before, after=after)
