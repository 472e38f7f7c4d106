"""Tables that stand in for a whole model, remainder included, under the family's own loss."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.imitation import imitation, match_totals
from glassformer.families.measures import deviance
from glassformer.fitting.pipeline import Fitted, balance
from glassformer.methods.draft import Fold
from glassformer.model.edits import reached, set_values
from glassformer.model.model import AdditiveModel, Distillation, Estimate
from glassformer.model.tables import Main, Tables
from glassformer.smoothing.basis import Basis
from glassformer.smoothing.mains import learn_mains
from glassformer.smoothing.pairs.grid import PairGrid
from glassformer.smoothing.pairs.purify import add_pairs

_SWEEPS = 2


def to_tables(model: AdditiveModel, sample: Sample, *, has_targets: bool) -> AdditiveModel:
    """The model without its remainder. Validation scores go too: they were the whole model's."""
    family, estimate = model.family, model.estimate
    whole = estimate.score(sample.values)
    if estimate.remainder is not None:
        fixed = {*model.monotone, *(edit.position for edit in model.edits)}
        estimate = _without_remainder(estimate, family, sample, whole, fixed)
        model = replace(model, validation_scores={}, linear_scores={})
    score = estimate.tables.score(sample.values)
    if not has_targets:
        shift = match_totals(family, whole + sample.base, score + sample.base, sample.weight)
        record = Distillation(len(sample))
    else:
        shift = balance(family, sample, score)
        before, after = (deviance(family, sample, x + sample.base) for x in (whole, score + shift))
        record = Distillation(len(sample), before, after)
    if model.estimate.remainder is None:
        return replace(model, estimate=estimate.shifted(shift))
    return replace(model, estimate=estimate.shifted(shift), distillation=record)


def drop_remainder(
    fitted: Fitted, family: Family, sample: Sample, fixed: Collection[int]
) -> tuple[Fitted, Distillation]:
    """End a fit with tables only, and measure the cost on rows that took no part in it.

    For that, the first bag teaches empty tables on its own training rows.
    """
    estimate = _without_remainder(fitted.estimate, family, sample, fitted.score, fixed)
    score = estimate.tables.score(sample.values)
    shift = balance(family, sample, score)

    (train, held_out), teacher = trial = fitted.folds[0]
    pupil = estimate.tables
    for position, term in enumerate(pupil.terms):
        pupil = pupil if position in fixed else pupil.with_values(position, 0 * term.values)
    taught = _imitate(pupil, family, sample.take(train), teacher[train], fixed).score(sample.values)
    rows = sample.take(held_out)
    whole, tables = (deviance(family, rows, x[held_out] + rows.base) for x in (teacher, taught))
    record = Distillation(len(held_out), whole, tables, held_out=True)
    return Fitted(estimate.shifted(shift), score + shift, [Fold(trial.split, taught)]), record


def _without_remainder(
    estimate: Estimate, family: Family, sample: Sample, teacher: np.ndarray, fixed: Collection[int]
) -> Estimate:
    """The caller settles the intercept."""
    tables = _imitate(estimate.tables, family, sample, teacher, fixed)
    for position, (old, new) in enumerate(zip(estimate.tables.terms, tables.terms, strict=True)):
        if position not in fixed:
            # These rows may hold levels or gaps that the fit never saw. Those stay as they were.
            known = reached(old, estimate.profiles[position])[..., None]
            estimate = set_values(estimate, position, np.where(known, new.values, old.values))
    return replace(estimate, remainder=None, remainder_share=0.0)


def _imitate(
    tables: Tables, family: Family, sample: Sample, teacher: np.ndarray, fixed: Collection[int]
) -> Tables:
    """Fit smooth corrections to the tables, so that what these rows do not reach is kept."""
    sample = replace(sample, settled=tables.score(sample.values))
    objective = imitation(family, sample, teacher + sample.offset[:, None])
    rows = bin_rows(sample.values, [main.axis for main in tables.mains])
    free = [j for j in range(len(tables.mains)) if j not in fixed]
    if not free:
        return tables
    pairs = [p.features for j, p in enumerate(tables.pairs, len(tables.mains)) if j not in fixed]
    grid = PairGrid.of(tables, rows, objective.weight)
    basis = Basis(rows.select(free), objective.weight)

    fit = learn_mains(basis, objective)
    fits = grid.sweep(pairs, objective, fit.score)
    for _ in range(_SWEEPS if pairs else 0):
        fit = fit.refit(objective.shifted(fits.score))
        fits = grid.sweep(pairs, objective, fit.score, fits)

    corrections, mains = fit.tables(objective), list(tables.mains)
    for j, correction in zip(free, corrections.mains, strict=True):
        mains[j] = Main(correction.axis, mains[j].values + correction.values)
    tables = Tables(tables.intercept + corrections.intercept, tuple(mains), tables.pairs)
    return add_pairs(tables, grid, fits, objective.scale, fixed)
