"""The model that a card imitates, as its rows see it."""

from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.sample import Sample
from glassformer.families.objective import Objective
from glassformer.fitting.pipeline import balance
from glassformer.fitting.simplify.merging import BinSums
from glassformer.model.model import AdditiveModel
from glassformer.partitions.arrays import kept


@dataclass(frozen=True, eq=False)
class Teacher:
    """Scores are in the objective's standard units, and the loss in units of noise."""

    objective: Objective
    score: np.ndarray
    noise: float
    share: np.ndarray
    """Each row's, of the weight."""
    curvature: np.ndarray
    descent: np.ndarray
    """(rows, scores): the loss's slope, downhill."""

    @classmethod
    def of(cls, model: AdditiveModel, sample: Sample, objective: Objective) -> "Teacher":
        score, weight = kept(model.score(sample.values)), sample.target.weight
        score += balance(model.family, sample, score)
        score = (score - objective.intercept) / (objective.scale or 1.0)
        noise = objective.dispersion(score, 0)
        slopes = kept(objective.curvature(score) / noise, -objective.gradient(score) / noise)
        return cls(objective, score, noise, weight / weight.sum(), *slopes)

    @property
    def unit(self) -> float:
        return self.objective.scale or 1.0

    def centred(self, score: np.ndarray) -> np.ndarray:
        return score - np.average(score, axis=0, weights=self.curvature + 1e-300)

    def signal(self, score: np.ndarray) -> float:
        """What this part of the score takes off the deviance."""
        return float(self.curvature @ (self.centred(score) ** 2).sum(axis=1))

    def sums(self, cell: np.ndarray, shape: tuple[int, int], wanted: np.ndarray) -> BinSums:
        return BinSums.of(cell, shape, self.share, self.curvature, wanted)

    def descent_on(self, entry: np.ndarray, size: int) -> np.ndarray:
        return np.column_stack([np.bincount(entry, x, size) for x in self.descent.T])
