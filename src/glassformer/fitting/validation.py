"""Measures on the rows that a fit held out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import AMPLE_ROWS, Sample, Target, at_most
from glassformer.data.grid.splits import Split, held_out_rows
from glassformer.families.base import Family, ScoredRows
from glassformer.families.objective import Objective
from glassformer.gam.mains import linear_prior, start_mains
from glassformer.gam.tables import as_tables
from glassformer.gam.terms.smooth import Smooth
from glassformer.methods.draft import Fold
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Tables


def validated(model: AdditiveModel, sample: Sample, folds: Sequence[Fold]) -> AdditiveModel:
    """With its measures on the folds' held-out rows, beside a linear model's and a constant's."""
    if not folds:
        return model
    held_out = held_out_rows(folds)
    family, rows = model.family, sample.take(held_out)
    target, own, linear = rows.target, [], []
    for split, score in folds:
        is_kept = split is _ample_split(sample, folds)
        tables = model.linear if is_kept and model.linear else _linear_on(sample, split, family)
        at = held_out.searchsorted(split.held_out)
        own.append((at, score[split.held_out]))
        linear.append((at, tables.score(rows.values[at])))
    return replace(
        model,
        validation_scores=measure_held_out(family, target, own),
        linear_scores=measure_held_out(family, target, linear),
        base_scores=without_features(family, target).measure(),
        n_validation_rows=len(held_out),
    )


def linear_model(sample: Sample, family: Family, folds: Sequence[Fold]) -> Tables:
    """The one that a model keeps. With many rows it is a fold's, and so is fitted only once."""
    split = _ample_split(sample, folds)
    return fit_linear(sample, family) if split is None else _linear_on(sample, split, family)


def _ample_split(sample: Sample, folds: Sequence[Fold]) -> Split | None:
    """The first, if it trains on as many rows as a linear model reads, and not just early ones."""
    is_ample = folds and sample.time is None and len(folds[0].split.train) >= AMPLE_ROWS
    return folds[0].split if is_ample else None


def _linear_on(sample: Sample, split: Split, family: Family) -> Tables:
    rows = split.train[at_most(AMPLE_ROWS, len(split.train))]
    return fit_linear(sample.take(rows), family)


def fit_linear(sample: Sample, family: Family) -> Tables:
    """A ridge GLM on standardised numbers and on levels. Its lines end where the rows do."""
    sample = sample.take(at_most(AMPLE_ROWS, len(sample)))
    rows = bin_rows(sample.values, quantile_axes(sample.features, sample.values, 2))
    gam = start_mains(rows, Objective.of(family, sample))
    return as_tables(
        gam.solved([linear_prior(x, 1.0) if isinstance(x, Smooth) else x for x in gam.terms])
    )


def best_constant(family: Family, target: Target) -> np.ndarray:
    return family.intercept(family.observed(target), target.weight, target.offset)


def without_features(family: Family, target: Target) -> ScoredRows:
    """The rows as the constant that suits them best scores them."""
    score = best_constant(family, target) + target.offset[:, None]
    return ScoredRows(family.finished(target, score), target, score)


def measure_held_out(
    family: Family, target: Target, held_out: Sequence[tuple[np.ndarray, np.ndarray]]
) -> dict[str, float]:
    """Measures from several fits' held-out rows and their scores, offset aside.

    A row that several fits held out gets the mean of their scores. Measures of ranking are taken
    within each fit and averaged, since the fits' intercepts differ.
    """
    total, count = np.zeros((len(target), family.n_scores)), np.zeros((len(target), 1))
    for rows, score in held_out:
        total[rows] += score
        count[rows] += 1
    rows = np.flatnonzero(count)

    def measure_on(rows: np.ndarray, score: np.ndarray) -> dict[str, float]:
        return ScoredRows(family, target.take(rows), score + target.offset[rows, None]).measure()

    measures = measure_on(rows, total[rows] / count[rows])
    if len(held_out) == 1:
        return measures
    by_fit = [measure_on(*part) for part in held_out]
    for name in (measure.name for measure in family.measures if measure.ranks):
        defined = [each[name] for each in by_fit if not np.isnan(each[name])]
        measures[name] = float(np.mean(defined)) if defined else np.nan
    return measures
