"""`simplify` from end to end: choose the bins, refit them, and make the new model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.schema import Schema
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.robust import Robust
from glassformer.fitting.cap import capped
from glassformer.fitting.outliers import winsorised
from glassformer.fitting.pilot import piloted
from glassformer.fitting.pipeline import balance
from glassformer.fitting.simplify.areas import Areas
from glassformer.fitting.simplify.bins import CardSpec, Choice
from glassformer.fitting.simplify.certainty import assess_steps
from glassformer.fitting.simplify.held import held_mains, with_held_in_steps
from glassformer.fitting.simplify.page import choose_terms
from glassformer.fitting.simplify.steps import Refit
from glassformer.fitting.simplify.teacher import Teacher
from glassformer.fitting.simplify.territories import TOO_WEAK, with_territories
from glassformer.fitting.trends import refuse_trends
from glassformer.model.histograms import ScoreCounts
from glassformer.model.model import AdditiveModel, Distillation, Edit
from glassformer.model.profiles import profile_terms
from glassformer.model.tables import Main, Tables
from glassformer.model.uncertainty import EDITED
from glassformer.partitions.arrays import kept as stored


def simplify_model(
    model: AdditiveModel,
    actual: Sample,
    spec: CardSpec,
    row_names: Any,
    areas: Sequence[Areas] = (),
) -> AdditiveModel:
    refuse_trends(model, "Steps and cards")
    _refuse_edited_pairs(model)
    model = with_held_in_steps(model, actual, spec.max_bands)
    sample = winsorised(capped(actual, model.cap), model.family, row_names)
    if isinstance(model.family, Robust):  # a model does not keep each row's own noise
        _, sample = piloted(model.family, sample)
    teacher = Teacher.of(model, sample, EmpiricalObjective.of(model.family, sample))
    # The networks may have seen these rows, and would then be flattered by them.
    whole = model.scored(actual) if model.remainder is None else None
    fitted = [term.uncertainty for term in model.terms]
    zoned = with_territories(model, actual.values, spec, teacher, areas)
    model, values = zoned.model, zoned.values
    sample = replace(sample, features=model.schema.features, values=values)
    choice = Choice(zoned, teacher, spec)
    refit = Refit(choice, *choose_terms(choice))
    tables, tests = refit.tables(), assess_steps(refit, model.family, sample)
    tests = [EDITED if j in choice.edited else test for j, test in enumerate(tests)]
    mains = list(tables.mains)
    for j in held_mains(model):
        mains[j], tests[j] = model.tables.mains[j], fitted[j]
    tables, kept = replace(tables, mains=tuple(mains)), _features_kept(choice, refit)
    schema = _schema_of(model.schema, kept, values[:, kept])
    sample = replace(actual, features=schema.features, values=values[:, kept])
    simple = AdditiveModel(
        schema,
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
        cap=model.cap,
        variances={kept.index(j): x for j, x in model.variances.items() if j in kept},
    )
    simple = simple.shifted(balance(model.family, sample, simple.score(sample.values)))
    simple = profiled_on(simple, sample)
    old = new = None
    if whole is not None:
        old, new = whole.deviance, replace(whole, score=simple.scored(sample).score).deviance
    cost = Distillation(len(sample), old, new, simplified=True)
    return replace(simple, distillation=cost)


def profiled_on(model: AdditiveModel, sample: Sample) -> AdditiveModel:
    """With these rows for its training rows, and the same tables."""
    target, tables, score = sample.target, model.tables, stored(model.score(sample.values))
    family = model.family.finished(target, sample.base + score)
    profiles = profile_terms(tables, family, sample, score)
    counts = ScoreCounts.of(tables, score, target)
    return replace(model, family=family, profiles=profiles, score_counts=counts)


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
    needed -= choice.idle
    mains = ((j, main) for j, main in enumerate(refit.mains) if j not in choice.left_out)
    return [j for j, main in mains if not choice.spec.drop or main.n_bins > 1 or j in needed] or [0]


def _schema_of(schema: Schema, kept: list[int], values: np.ndarray) -> Schema:
    features = tuple(
        replace(schema.features[j], has_missing=schema.features[j].has_missing or bool(has_gaps))
        for j, has_gaps in zip(kept, np.isnan(values).any(axis=0), strict=True)
    )
    read = {feature.column for feature in features}
    dropped = {each.column: TOO_WEAK for each in schema.features if each.column not in read}
    left_out = {
        name: why for name, why in {**dropped, **schema.left_out}.items() if name not in read
    }
    return replace(schema, features=features, left_out=left_out)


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
