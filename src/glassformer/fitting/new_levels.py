"""Widening prediction intervals for a random term's new levels."""

from dataclasses import replace

import numpy as np

from glassformer.fitting.intervals.noise import Errors
from glassformer.fitting.problem import Problem
from glassformer.methods.draft import Draft
from glassformer.model.intervals import Intervals


def for_new_levels(intervals: Intervals, problem: Problem, draft: Draft) -> Intervals:
    """Held-out rows had their group in the fit, so their errors lack a new group's intercept.

    A new level's noise grows as the errors do when the term is left out. Terms of more levels go
    first, since a new centre's patients are new too.
    """
    if not problem.structure.random:
        return intervals
    sample, mains, spread = problem.actual, draft.tables.mains, intervals.spread
    powers = intervals.rate_power, intervals.exposure_power

    def mean_square(score: np.ndarray, rows: np.ndarray) -> float:
        errors = Errors.of(problem.family, sample, score).take(rows)
        noise = np.exp(errors.log_noise(powers))
        return float(np.average((errors.miss / unit / noise) ** 2, weights=errors.weight))

    unit, score = np.abs(sample.target.value).max() or 1.0, draft.score
    known = float(np.mean([mean_square(each, split.held_out) for split, each in draft.folds]))
    for j in sorted(problem.structure.random, key=lambda j: -mains[j].axis.n_levels):
        score = score - mains[j].at(sample.values[:, j])
        unknown, axis = max(mean_square(score, np.arange(len(sample))), known), mains[j].axis
        new = [axis.unseen] if sample.features[j].has_missing else [axis.unseen, axis.missing]
        values = spread.mains[j].values.copy()
        values[new] = np.log(unknown / known) / 2 if known else 0.0
        spread, known = spread.with_values(j, values), unknown
    return replace(intervals, spread=spread)
