"""Whether a search's best trial beats the estimator's own settings by more than noise.

Trials judge single networks on the rows that chose the winner, so its lead there is partly luck.
Here whole models meet rows that they were not fitted to.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from sklearn.base import clone

from glassformer.common.progress import Progress
from glassformer.data.grid.splits import inner_splits
from glassformer.estimators.namformer import _NAMformer
from glassformer.families.objective import Objective
from glassformer.fitting.pipeline import draft_terms
from glassformer.fitting.problem import Problem
from glassformer.tuning.spaces import Settings

_N_FOLDS, _ENOUGH_ROWS = 5, 5000
_FALSE_WINS = 0.05
_LEAST_GAIN = 0.01  # another seed moves the loss as much, however many rows judge it


@dataclass(frozen=True)
class Verdict:
    """Both figures are shares of the held-out loss with the estimator's own settings."""

    gain: float
    needed: float

    @property
    def is_clear(self) -> bool:
        return self.gain > self.needed


def judge(
    estimator: _NAMformer,
    challenger: Settings,
    problem: Problem,
    n_rivals: int,
    seed: int,
    progress: Progress,
) -> Verdict:
    """A paired test, with Bonferroni's allowance for the winner's being the best of `n_rivals`.

    Folds follow one another until the challenger trails, or enough rows have been held out.
    """
    sample, rng = problem.sample, np.random.default_rng([seed, 1])  # not the trials' splits
    objective, z = Objective.of(problem.family, sample), NormalDist().inv_cdf
    entrants = estimator, clone(estimator).set_params(network=challenger[0], training=challenger[1])
    n_folds = _N_FOLDS if sample.time is None else 1
    scores, rows = np.zeros((2, len(sample), problem.family.n_scores)), np.zeros(0, dtype=int)
    splits = inner_splits(sample, n_folds, 1 / _N_FOLDS, rng, problem.family.strata)
    for k, (train, held_out) in enumerate(splits):
        progress(1.0, f"checking the best trial, fold {k + 1}")
        for entrant, score in zip(entrants, scores, strict=True):
            method = entrant._method(np.random.default_rng([seed, 2, k]))
            draft = draft_terms(problem.on(train), method)
            score[held_out] = draft.score_of(sample.values[held_out])
        rows = np.union1d(rows, held_out)
        own, other = (scores[:, rows] - objective.intercept) / (objective.scale or 1.0)
        gain, error = _paired(objective.take(rows), sample.target.take(rows).clusters, own, other)
        verdict = Verdict(gain, max(z(1 - _FALSE_WINS / n_rivals) * error, _LEAST_GAIN))
        if not gain > 0 or len(rows) >= _ENOUGH_ROWS or gain > 2 * verdict.needed:
            break
    return verdict


def _paired(
    objective: Objective, clusters: np.ndarray | None, own: np.ndarray, other: np.ndarray
) -> tuple[float, float]:
    """The share of the first score's loss that the second saves, and its standard error.

    A row's saving is about the loss's slope midway, which serves a Cox model too.
    """
    loss, middle, change = objective.loss(own) or 1.0, (own + other) / 2, other - own
    parts = objective.y, objective.weight, objective.base + middle
    error = objective.family.noise_along(*parts, change)
    if clusters is not None:
        by_row = (objective.gradient(middle) * change).sum(axis=1)
        by_row -= by_row.mean()
        together = np.linalg.norm(np.bincount(clusters, by_row)) / (np.linalg.norm(by_row) or 1.0)
        error *= max(together, 1.0)
    return float((loss - objective.loss(other)) / abs(loss)), float(error / abs(loss))
