"""The one way that a model is fitted: rows → method → tables → inference → model.

Estimators call `fit_model`. Validation folds, tuning and `to_additive` call its stages.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from glassformer.common.progress import Progress, stay_quiet
from glassformer.data.grid.rows import name_of
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import inner_splits
from glassformer.families.base import Family
from glassformer.fitting.bypass import Bypass, fit_bypass
from glassformer.fitting.distil import held_out_cost, imitate, without_remainder
from glassformer.fitting.problem import Problem, Recipe, read_problem
from glassformer.fitting.validation import validate
from glassformer.inference.assess import assess
from glassformer.methods.draft import Draft, Fold, Method
from glassformer.model.edits import match_totals
from glassformer.model.model import AdditiveModel, Distillation
from glassformer.model.profiles import profile_terms
from glassformer.model.uncertainty import Uncertainty
from glassformer.smoothing.linear import fit_linear


def fit_model(
    X: Any, y: Any, sample_weight: Any, recipe: Recipe, method: Method, progress: Progress
) -> AdditiveModel:
    problem = read_problem(X, y, sample_weight, recipe)
    draft, distillation = draft_terms(problem, method, progress), None
    if draft.remainder is not None and not recipe.keeps_remainder:
        progress(1.0, "dropping the remainder")
        draft, distillation = drop_remainder(draft, problem)
    if recipe.validation_folds is not None:
        folds = cross_validate(problem, method, recipe.validation_folds, recipe.rng, progress)
        draft = replace(draft, folds=folds)
    uncertainties: tuple[Uncertainty, ...] = ()
    if recipe.bands:
        progress(1.0, "working out the bands")
        parts = problem.family, problem.sample, problem.structure
        uncertainties = assess(draft.tables, *parts, insist=recipe.bands != "auto")
    model = assemble(problem, draft, uncertainties)
    return replace(model, target_name=name_of(y), distillation=distillation)


def draft_terms(problem: Problem, method: Method, progress: Progress = stay_quiet) -> Draft:
    """The method's terms beside the mains that bypass it, with the totals in balance."""
    bypass, task = set_task(problem, method)
    if bypass.others:
        inner = method.draft(task.sample, task.family, task.structure, progress)
    else:
        inner = bypass.empty_draft(problem)
    draft = bypass.join(inner, problem)
    return draft.shifted(balance(problem.family, problem.sample, draft.score))


def set_task(problem: Problem, method: Method) -> tuple[Bypass, Problem]:
    """The mains that bypass the method, and what is left for it to do."""
    bypass = fit_bypass(problem, method.most_features)
    return bypass, bypass.leave(problem)


def cross_validate(
    problem: Problem, method: Method, n_folds: int, rng: np.random.Generator, progress: Progress
) -> list[Fold]:
    """One more draft a fold. With `time` there is one fold: the latest."""
    sample, folds = problem.sample, []
    n_splits = n_folds if sample.time is None else 1
    for k, split in enumerate(
        inner_splits(sample, n_splits, 1 / n_folds, rng, problem.family.strata), start=1
    ):
        progress(k / (n_splits + 1), f"validation fold {k} of {n_splits}")
        tables = draft_terms(problem.on(split.train), method).tables
        folds.append(Fold(split, tables.score(sample.values)))
    return folds


def assemble(
    problem: Problem, draft: Draft, uncertainties: tuple[Uncertainty, ...]
) -> AdditiveModel:
    """The model, with all that must be learnt from the rows before they are let go."""
    sample, target = problem.sample, problem.sample.target
    family = problem.family.finished(target, sample.base + draft.score)
    scores, linear_scores = validate(family, sample, draft.folds)
    return AdditiveModel(
        problem.schema,
        family,
        draft.tables,
        profile_terms(draft.tables, sample.values, draft.score, target.weight, target.exposure),
        uncertainties,
        draft.remainder,
        draft.remainder_share,
        validation_scores=scores,
        linear_scores=linear_scores,
        linear=fit_linear(sample, problem.family),
        monotone=problem.structure.monotone,
    )


def drop_remainder(draft: Draft, problem: Problem) -> tuple[Draft, Distillation]:
    """End a fit with tables only, and measure the cost on rows that took no part in it."""
    family, sample, fixed = problem.family, problem.sample, problem.structure.monotone
    tables = imitate(draft.tables, family, sample, draft.score, fixed)
    score = tables.score(sample.values)
    fold, cost = held_out_cost(draft.folds[0], tables, family, sample, fixed)
    shift = balance(family, sample, score)
    return Draft(tables.shifted(shift), score + shift, [fold]), cost


def to_tables(model: AdditiveModel, sample: Sample, *, has_targets: bool) -> AdditiveModel:
    """A fitted model without its remainder, in balance on these rows."""
    family, whole = model.family, model.scored(sample)
    tables_only = model if model.remainder is None else without_remainder(model, sample, whole)
    score = tables_only.score(sample.values)
    if has_targets:
        shift = balance(family, sample, score)
        after = replace(whole, score=score + shift + sample.base)
        cost = Distillation(len(sample), whole.deviance, after.deviance)
    else:
        shift = match_totals(family, whole.score, score + sample.base, sample.target.weight)
        cost = Distillation(len(sample))
    balanced = tables_only.shifted(shift)
    return balanced if model.remainder is None else replace(balanced, distillation=cost)


def balance(family: Family, sample: Sample, score: np.ndarray) -> np.ndarray:
    """What to add to a score so that the predicted total is the actual one."""
    return family.balance(sample.target.value, sample.target.weight, score + sample.base)
