"""The tables that best stand in for a score: the engine's fit to it, by least squares."""

from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.sample import Target
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective, deviation, effective_weights
from glassformer.families.regression import Gaussian
from glassformer.gam.fit import Gam
from glassformer.gam.mains import ROUGHLY, rough_mains
from glassformer.gam.pairs import with_pairs
from glassformer.gam.structure import PairsWanted
from glassformer.gam.tables import as_tables
from glassformer.model.tables import Tables


@dataclass(frozen=True, eq=False)
class Projection:
    gam: Gam
    score: np.ndarray
    tables: Tables

    @property
    def share(self) -> float:
        """Of the score's variance that the tables leave, by generalised cross-validation."""
        gam, n_rows = self.gam, self.gam.objective.weight.sum()
        if not gam.objective.scale:
            return 0.0
        spare = max(1 - sum(gam.term_edfs()) * gam.design_effects.mean() / n_rows, 0.1)
        return min(gam.point.loss / gam.objective.loss(0.0) / spare**2, 1.0)

    def of_another(self, score: np.ndarray) -> Tables:
        """With mains that follow a like score, under the same priors."""
        mains, scale = self.gam.among(range(len(self.tables.mains))), self.gam.objective.scale
        objective = mains.objective.shifted((self.score - score) / (scale or 1.0))
        moved = mains.at(mains.terms, mains.tables, objective).solved()
        return as_tables(self.gam.updated(range(len(mains.terms)), moved))


def project(
    score: np.ndarray,
    rows: BinnedRows,
    target: Target,
    pairs: PairsWanted = 0,
    least_gain: float = 0.0,
) -> Projection:
    """For a (rows, scores) score. Under "auto" a pair must explain `least_gain` of its variance."""
    objective = _least_squares(score, target)
    gam = with_pairs(rough_mains(rows, objective), pairs, least_gain * objective.loss(0.0))
    if len(gam.terms) > len(rows.axes):  # with the pairs out of the noise, all can be drawn finer
        gam = gam.learnt(ROUGHLY, sweeps=2)
    return Projection(gam, score, as_tables(gam))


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
