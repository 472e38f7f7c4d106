"""The tables that best stand in for a score: penalised weighted least squares."""

import numpy as np

from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.sample import Target
from glassformer.data.grid.splits import Split
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective, deviation, effective_weights
from glassformer.families.regression import Gaussian
from glassformer.model.tables import Tables
from glassformer.smoothing.backfit import backfit
from glassformer.smoothing.basis import Basis
from glassformer.smoothing.mains import MainsFit, learn_mains
from glassformer.smoothing.pairs.grid import PairGrid
from glassformer.smoothing.pairs.search import choose_pairs
from glassformer.smoothing.solver import Smoother
from glassformer.smoothing.structure import PairsWanted

_LOOSENINGS = (0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
_PAIRS_A_FEATURE, _MOST_PAIRS = 4, 40
_ROUNDS = 3  # pairs that share features settle slowly


def project(
    score: np.ndarray,
    rows: BinnedRows,
    target: Target,
    split: Split,
    pairs: PairsWanted = 0,
    least_gain: float = 0.0,
) -> tuple[Tables, float]:
    """The tables for a (rows, scores) score, and the share of its variance that they leave.

    Each term's smoothness is learnt on the split's training rows. The mains' overall penalty and
    the number of pairs are chosen, and the share is measured, on its held-out rows. Then all rows
    are used. Under "auto" a pair must explain the share `least_gain` of the variance.
    """
    whole = _least_squares(score, target)
    train, held_out = whole.only(split.train), whole.only(split.held_out)
    mains = _choose_penalty(learn_mains(Basis(rows, whole.weight), train), train, held_out)

    grid = PairGrid(rows, whole.weight)
    counts = range(min(_PAIRS_A_FEATURE * len(rows.axes), _MOST_PAIRS) + 1)
    price = least_gain * whole.mean_loss(0.0) * held_out.weight.sum()
    chosen, trial = choose_pairs(grid, pairs, counts, train, held_out, mains.score, price)
    share = min(held_out.mean_loss(trial) / whole.mean_loss(0.0), 1.0) if whole.scale else 0.0

    return backfit(mains.refit(whole), chosen, grid, whole, rounds=_ROUNDS).tables(), share


def unexplained_share(score: np.ndarray, stand_in: np.ndarray, weight: np.ndarray) -> float:
    """The share of the score's variance that is in its difference from a stand-in."""
    whole = deviation(score, weight)
    return min((deviation(score - stand_in, weight) / whole) ** 2, 1.0) if whole > 0 else 0.0


def _least_squares(score: np.ndarray, target: Target) -> Objective:
    """Of the target it takes only the weights and the groups."""
    weight = effective_weights(target.weight)
    mean, spread = np.average(score, axis=0, weights=weight), deviation(score, weight)
    spread *= spread > 1e-13 * np.abs(mean).max()
    base = (mean - score) / spread if spread else np.zeros(score.shape)
    parts = Gaussian(), mean, spread, np.zeros(len(score)), weight, base
    return Objective(*parts) if target.groups is None else EmpiricalObjective(*parts, target.groups)


def _choose_penalty(fit: MainsFit, train: Objective, held_out: Objective) -> MainsFit:
    learnt, candidates = fit.smoother, []
    for loosening in _LOOSENINGS:
        fit = fit.refit(train, Smoother(learnt.basis, [v * loosening for v in learnt.variances]))
        candidates.append(fit)
    return min(candidates, key=lambda candidate: held_out.loss(candidate.score))
