"""The tables that best stand in for a score: the engine's fit to it, by least squares."""

from dataclasses import replace

import numpy as np

from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.sample import Target
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective, deviation, effective_weights
from glassformer.families.regression import Gaussian
from glassformer.gam.fit import Gam
from glassformer.gam.likelihood import Prior
from glassformer.gam.mains import ROUGHLY, rough_mains
from glassformer.gam.pairs import with_pairs
from glassformer.gam.structure import PairsWanted
from glassformer.gam.tables import as_score, as_tables
from glassformer.model.tables import Pair, Tables

# A score has less noise than the target, so pairs may follow it further. With more room than this
# they follow the noise that the networks have learnt.
_ROOM_FOR_PAIRS = 2.0


def project(gam: Gam, score: np.ndarray, target: Target) -> tuple[Tables, Gam]:
    """A GAM's tables, moved towards a (rows, scores) score on its rows, and that move's fit."""
    move = rough_mains(gam.rows, _least_squares(score - as_score(gam, gam.score), target))
    if pairs := gam.terms[len(move.terms) :]:
        room = _ROOM_FOR_PAIRS * np.sqrt(gam.point.curvature.sum() / move.point.curvature.sum())
        terms = [replace(x, prior=Prior(room * x.prior.factor)) for x in pairs]
        zeros = [np.zeros((x.placing.size, score.shape[1])) for x in pairs]
        move = move.at([*move.terms, *terms], [*move.tables, *zeros]).solved()
    tables, change = as_tables(gam), as_tables(move)
    for position, step in enumerate(change.by_term):
        tables = tables.with_values(position, tables.by_term[position].values + step.values)
    return tables.shifted(change.intercept), move


def share_left(move: Gam, score: np.ndarray) -> float:
    """Of the score's variance that a projection leaves, by generalised cross-validation."""
    weight, scale = move.objective.weight, move.objective.scale
    if not scale or not (whole := deviation(score, weight)):
        return 0.0
    spare = max(1 - sum(move.term_edfs()) * move.design_effects.mean() / weight.sum(), 0.1)
    left = scale * deviation(move.objective.base + move.score, weight)
    return min((left / whole / spare) ** 2, 1.0)


def pairs_of(
    score: np.ndarray, rows: BinnedRows, target: Target, wanted: PairsWanted
) -> tuple[Pair, ...]:
    """Those that best stand in for a score, where there is no GAM to start from."""
    gam = with_pairs(rough_mains(rows, _least_squares(score, target)), wanted)
    return as_tables(gam.learnt(ROUGHLY, sweeps=2)).pairs


def unexplained_share(score: np.ndarray, stand_in: np.ndarray, weight: np.ndarray) -> float:
    """The share of the score's variance that is in its difference from a stand-in."""
    whole = deviation(score, weight)
    return min((deviation(score - stand_in, weight) / whole) ** 2, 1.0) if whole > 0 else 0.0


def _least_squares(score: np.ndarray, target: Target) -> Objective:
    """Of the target it takes only the weights and the clusters."""
    weight = effective_weights(target.weight)
    mean, spread = np.average(score, axis=0, weights=weight), deviation(score, weight)
    spread *= spread > 1e-13 * np.abs(mean).max()
    base = (mean - score) / spread if spread else np.zeros(score.shape)
    parts = Gaussian(), mean, spread, np.zeros(len(score)), weight, base
    return (
        Objective(*parts)
        if target.clusters is None
        else EmpiricalObjective(*parts, target.clusters)
    )
