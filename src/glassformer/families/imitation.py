"""A family's loss against another model's predictions, in place of real targets."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import rel_entr

from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.classification import scale_to_shares
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective, effective_weights


@dataclass(frozen=True, eq=False)
class _SoftLabels(EmpiricalObjective):
    """The target is a (rows, classes) array of probabilities."""

    def loss(self, score: np.ndarray | float) -> float:
        probability = self.family.mean(self.base + score).clip(min=1e-300)
        return float(self.weight @ rel_entr(self.target, probability).sum(axis=1))

    def gradient(self, score: np.ndarray | float) -> np.ndarray:
        excess = self.family.mean(self.base + score) - self.target
        return self.weight[:, None] * excess[:, -self.family.n_scores :]

    def dispersion(self, score: np.ndarray | float, freedom_used: float) -> float:
        return self._observed_dispersion(score, freedom_used)


def imitation(family: Family, sample: Sample, teacher: np.ndarray) -> Objective:
    """The loss against a (rows, scores) score that includes the offset."""
    prediction = family.mean(teacher)
    if not family.has_classes:
        return EmpiricalObjective(
            **vars(Objective.of(family, replace(sample, target=prediction[:, 0])))
        )
    intercept, weight = np.zeros(family.n_scores), effective_weights(sample.weight)
    return _SoftLabels(family, intercept, 1.0, prediction, weight, sample.base + intercept)


def match_totals(
    family: Family, teacher: np.ndarray, score: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """The (scores,) constant that gives a score the teacher's weighted predicted totals."""
    prediction = family.mean(teacher)
    if family.n_scores == 1:
        return family.balance(prediction[:, -1], weight, score)
    return scale_to_shares(np.average(prediction, axis=0, weights=weight), score, weight)
