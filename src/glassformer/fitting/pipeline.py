"""The one way that a model is fitted: rows → method → tables → inference → model.

Estimators call `fit_model`. Validation folds, tuning and `to_additive` call its stages.
"""

from dataclasses import replace

import numpy as np

from glassformer.common.progress import Progress, stay_quiet
from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.data.grid.sample import LARGE_ROWS, Sample
from glassformer.data.grid.splits import Split, inner_splits, split_by_content, splits_by_rank
from glassformer.families.base import Family
from glassformer.fitting.curve_errors import with_curve_errors
from glassformer.fitting.distil import held_out_cost, imitate, without_remainder
from glassformer.fitting.intervals.conformal import fit_intervals, holds_out_enough
from glassformer.fitting.new_levels import for_new_levels
from glassformer.fitting.posterior import with_posterior
from glassformer.fitting.problem import Problem, Recipe, TrainingTable, pose_problem
from glassformer.fitting.rare_levels import without_rare_levels
from glassformer.fitting.trends import with_reach, with_trends
from glassformer.fitting.validation import best_constant, linear_model, validated
from glassformer.gam.inference.assess import assess
from glassformer.gam.inference.joint import Assessed, joint_posterior
from glassformer.gam.inference.validity import NotValid
from glassformer.gam.mains import fit_tables
from glassformer.gam.tables import as_score
from glassformer.methods.draft import Draft, Fold, Method
from glassformer.model.edits import match_totals
from glassformer.model.histograms import ScoreCounts
from glassformer.model.history import with_note
from glassformer.model.intervals import Intervals
from glassformer.model.model import AdditiveModel, Distillation
from glassformer.model.posterior import JointPosterior
from glassformer.model.profiles import profile_terms
from glassformer.model.uncertainty import Uncertainty
from glassformer.partitions.arrays import kept

_FOLDS_FOR_INTERVALS = 5


def fit_model(
    table: TrainingTable, recipe: Recipe, method: Method, progress: Progress
) -> AdditiveModel:
    problem = pose_problem(table if recipe.why_whole else table.in_hash_order(), recipe)
    del table
    draft, cost = draft_terms(problem, method, progress), None
    history = with_note(problem.history[0], draft.note)
    if draft.remainder is not None:
        progress(1.0, "measuring what the remainder is worth")
        parts = problem.family, problem.sample, problem.structure.monotone
        fold, cost = held_out_cost(draft.folds[0], draft.tables, *parts, draft.fold_tables)
        if not recipe.keeps_remainder:
            draft = drop_remainder(draft, problem, fold)
    if recipe.validation_folds is not None:
        folds = cross_validate(problem, method, recipe.validation_folds, recipe.rng, progress)
        draft = replace(draft, folds=folds)
    elif not draft.folds and _is_worth_validating(problem, draft):
        draft = replace(draft, folds=hold_out_a_fifth(problem, method, draft))
    progress(1.0, "working out the bands")
    rows = draft.gam.rows if draft.gam else None
    uncertainties, posterior = infer(problem, draft, recipe.bands)
    draft = replace(draft, gam=None)
    excess = balance(problem.family, problem.actual, draft.score)  # over any cap, and of outliers
    whole = draft.shifted(excess)
    model = validated(assemble(problem, whole, uncertainties, rows), problem.actual, whole.folds)
    if recipe.intervals:
        intervals = calibrate(problem, draft, excess, method, recipe.rng, progress)
        model = replace(model, intervals=intervals)
    model = replace(
        model,
        target_name=problem.target_name,
        distillation=cost if model.remainder is None else None,
        remainder_worth=None if model.remainder is None else cost,
        is_weighted=problem.is_weighted,
        weight_name=problem.weight_name,
        cap=recipe.cap,
        history=(history,),
    )
    model = with_posterior(model, posterior, problem.sample, excess)
    model = with_curve_errors(model, problem.actual, whole.score)
    return without_rare_levels(model, problem.actual)  # last, since its rows then score otherwise


def draft_terms(problem: Problem, method: Method, progress: Progress = stay_quiet) -> Draft:
    """The method's terms, with the totals in balance."""
    draft = method.draft(problem.sample, problem.family, problem.structure, progress)
    draft = with_trends(draft, problem.sample, problem.family, problem.structure)
    return draft.shifted(balance(problem.family, problem.sample, draft.score))


def infer(
    problem: Problem, draft: Draft, bands: bool | str
) -> tuple[tuple[Uncertainty, ...], JointPosterior | str]:
    """Each term's band and test, and the joint posterior or the reason that there is none.

    They rest on the target alone: networks have seen the rows, and hide noise.
    """
    family, sample, structure = problem.family, problem.sample, problem.structure
    gam = draft.gam or fit_tables(draft.tables, sample, family, structure)
    assessed, are_named = Assessed(), bool(structure.named_pairs)
    found = assess(gam, draft.tables, family, sample, bands, are_named, assessed.keep)
    if all(each.band is None for each in found):
        return found, found[0].note + " Leave `bands` at its default." * (not bands)
    try:
        return found, joint_posterior(assessed, draft.tables)
    except NotValid as reason:
        return found, str(reason)


def _is_worth_validating(problem: Problem, draft: Draft) -> bool:
    """Where the rows chose the terms, or where it costs next to nothing."""
    is_large = len(problem.sample) > LARGE_ROWS and not problem.sample.are_rows_tied
    return problem.structure.pairs == "auto" or draft.gam is None or is_large


def hold_out_a_fifth(problem: Problem, method: Method, draft: Draft) -> list[Fold]:
    """One more draft, if there are rows to spare. It needs no seed.

    With very many rows, the fit's own priors serve, and only its tables are solved for again.
    """
    sample, gam = problem.sample, draft.gam
    if (split := _a_fifth(problem, draft)) is None:
        return []
    if gam and sample.time is None and gam.priors_owe_little_to_any_fifth:
        score = as_score(gam, gam.if_fitted_to(split.train).score)
        train = replace(sample, values=sample.values[:, :1]).take(split.train)
        return [Fold(split, score + balance(problem.family, train, score[split.train]))]
    return [Fold(split, draft_terms(problem.on(split.train), method).tables.score(sample.values))]


def _a_fifth(problem: Problem, draft: Draft) -> Split | None:
    sample, axes = problem.sample, [main.axis for main in draft.tables.mains]
    if splits := splits_by_rank(sample, 1, 0.2):
        return splits[0]
    rows = draft.gam.rows if draft.gam else bin_rows(sample.values, axes)
    return split_by_content(sample, rows, problem.family.strata)


def cross_validate(
    problem: Problem,
    method: Method,
    n_folds: int,
    rng: np.random.Generator,
    progress: Progress,
    with_remainder: bool = False,
) -> list[Fold]:
    """One more draft a fold. With `time` there is one fold: the latest."""
    sample, folds = problem.sample, []
    n_splits = n_folds if sample.time is None else 1
    splits = splits_by_rank(sample, n_splits, 1 / n_folds)
    splits = splits or inner_splits(sample, n_splits, 1 / n_folds, rng, problem.family.strata)
    for k, split in enumerate(splits, start=1):
        progress(k / (n_splits + 1), f"validation fold {k} of {n_splits}")
        draft = draft_terms(problem.on(split.train), method)
        score = draft.score_of if with_remainder else draft.tables.score
        folds.append(Fold(split, score(sample.values)))
    return folds


def calibrate(
    problem: Problem,
    draft: Draft,
    shift: np.ndarray,
    method: Method,
    rng: np.random.Generator,
    progress: Progress,
) -> Intervals:
    """Prediction intervals, for the draft so shifted, from its own held-out rows if enough."""
    folds, is_whole = draft.folds, draft.remainder is not None
    # A method's own fold has no trends, and so would miss the latest rows as the model will not.
    lacks_trends = bool(problem.structure.extrapolated) and problem.sample.time is not None
    if lacks_trends or not holds_out_enough(folds, problem.sample, method.enough_held_out):
        folds = cross_validate(problem, method, _FOLDS_FOR_INTERVALS, rng, progress, is_whole)
    whole = replace(draft, folds=folds).shifted(shift)
    intervals = fit_intervals(problem.family, problem.actual, draft.tables, whole.folds)
    return for_new_levels(intervals, problem, whole)


def assemble(
    problem: Problem,
    draft: Draft,
    uncertainties: tuple[Uncertainty, ...],
    rows: BinnedRows | None = None,
) -> AdditiveModel:
    """The model, with all that must be learnt from the rows before they are let go."""
    sample, target, score = problem.actual, problem.as_given, draft.score
    family = problem.family.finished(target, sample.base + score)
    remainder = None if draft.remainder is None else score - draft.tables.score(sample.values)
    return AdditiveModel(
        with_reach(problem.schema, draft.tables),
        family,
        draft.tables,
        profile_terms(draft.tables, family, sample, score, rows),
        uncertainties,
        draft.remainder,
        draft.remainder_share,
        base_score=tuple(best_constant(family, target).tolist()),
        linear=linear_model(sample, problem.family, draft.folds),
        monotone=problem.structure.monotone,
        score_counts=ScoreCounts.of(draft.tables, score, target, remainder),
        variances=draft.variances,
    )


def drop_remainder(draft: Draft, problem: Problem, fold: Fold) -> Draft:
    """End a fit with tables only. The fold is that of such tables."""
    family, sample, fixed = problem.family, problem.sample, problem.structure.monotone
    tables = imitate(draft.tables, family, sample, draft.score, fixed)
    score = kept(tables.score(sample.values))
    shift = balance(family, sample, score)
    tables, score = tables.shifted(shift), score + shift
    return Draft(tables, score, [fold], gam=draft.gam, variances=draft.variances)


def to_tables(model: AdditiveModel, sample: Sample, *, has_targets: bool) -> AdditiveModel:
    """A fitted model without its remainder, in balance on these rows."""
    family, whole = model.family, model.scored(sample)
    tables_only = model if model.remainder is None else without_remainder(model, sample, whole)
    score = tables_only.score(sample.values)
    if has_targets:
        shift = balance(family, sample, score)
        finished = family.finished(sample.target, score + shift + sample.base)
        tables_only = replace(tables_only, family=finished)
    else:
        shift = match_totals(family, whole.score, score + sample.base, sample.target.weight)
    balanced = tables_only.shifted(shift)
    if model.remainder is None:
        has_moved = not np.allclose(score + shift, score, rtol=0, atol=1e-6 * score.std())
        return replace(balanced, intervals=None) if has_moved else tables_only
    counts = ScoreCounts.of(balanced.tables, score + shift, sample.target)
    cost = model.remainder_worth or Distillation(len(sample))
    return replace(balanced, distillation=cost, remainder_worth=None, score_counts=counts)


def balance(family: Family, sample: Sample, score: np.ndarray) -> np.ndarray:
    """What to add to a score so that the predicted total is the actual one."""
    return family.balance(sample.target.value, sample.target.weight, score + sample.base)
