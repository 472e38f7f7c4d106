"""A family's loss on given rows, in units that are the same for every data set."""

from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family, Hessian

_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Objective:
    """The loss as a function of a standard score, which is zero at the intercept-only fit.

    The model's score is `intercept + scale * standard score`. `scale` is zero where the
    intercept leaves nothing to explain. Weights sum to the effective number of rows, so
    rescaling them changes nothing.
    """

    family: Family
    intercept: np.ndarray
    scale: float
    target: np.ndarray
    weight: np.ndarray
    base: np.ndarray

    @classmethod
    def of(cls, family: Family, sample: Sample) -> "Objective":
        intercept = family.intercept(
            sample.target, effective_weights(sample.weight), sample.base[:, 0]
        )
        return cls._standardise(family, sample, intercept, _scale(family, sample, intercept))

    def on(self, sample: Sample) -> "Objective":
        """The same loss, in the same units, on other rows."""
        return self._standardise(self.family, sample, self.intercept, self.scale)

    @classmethod
    def _standardise(
        cls, family: Family, sample: Sample, intercept: np.ndarray, scale: float
    ) -> "Objective":
        target, base = sample.target, sample.base + intercept
        if family.link == "identity":
            target, base = (target - base[:, 0]) / (scale or 1.0), np.zeros_like(base)
        elif family.link == "log":
            level = base.mean()
            target, base = target * np.exp(-level), base - level
        return cls(family, intercept, scale, target, effective_weights(sample.weight), base)

    def take(self, rows: np.ndarray | slice) -> "Objective":
        return replace(
            self, target=self.target[rows], weight=self.weight[rows], base=self.base[rows]
        )

    def only(self, rows: np.ndarray) -> "Objective":
        """All rows stay, but the others have no weight."""
        weight = np.zeros(len(self.weight))
        weight[rows] = self.weight[rows]
        return replace(self, weight=weight)

    def shifted(self, score: np.ndarray | float) -> "Objective":
        """The loss of what is added to this score."""
        return replace(self, base=self.base + score)

    def mean_loss(self, score: np.ndarray | float) -> float:
        return self.loss(score) / self.weight.sum()

    def loss(self, score: np.ndarray | float) -> float:
        return float(self.weight @ self.family.loss(self.target, self.base + score))

    def gradient(self, score: np.ndarray | float) -> np.ndarray:
        return self.weight[:, None] * self.family.gradient(self.target, self.base + score)

    def residual(self) -> np.ndarray:
        """(rows, scores): the loss's descent at the intercept-only fit, weights aside."""
        return -self.gradient(0.0) / self.weight[:, None]

    def curvature(self, score: np.ndarray | float) -> np.ndarray:
        return self.weight * self.family.curvature(self.base + score)

    def hessian(self, score: np.ndarray) -> Hessian:
        return self.family.hessian(self.base + score, self.weight)

    def dispersion(self, score: np.ndarray | float, freedom_used: float) -> float:
        """The noise's variance, relative to what the family assumes."""
        return 1.0 if self.family.has_classes else self._observed_dispersion(score, freedom_used)

    def _observed_dispersion(self, score: np.ndarray | float, freedom_used: float) -> float:
        n_rows, n_free_scores = np.count_nonzero(self.weight), max(self.base.shape[1] - 1, 1)
        squares = (self.gradient(score) ** 2).sum(axis=1) / n_free_scores
        noise = self._total_noise(squares, self.curvature(score))
        return float(np.clip(noise / max(n_rows - freedom_used, n_rows / 4), 1e-6, 1e6))

    def design_effects(self, rows: BinnedRows, score: np.ndarray | float = 0.0) -> np.ndarray:
        """How many rows are worth one independent row, for each feature."""
        return np.ones(len(rows.axes))

    def _total_noise(self, squares: np.ndarray, curvature: np.ndarray) -> float:
        """Pearson's statistic, from each row's squared gradient."""
        return (squares / (curvature + 1e-300)).sum()


def effective_weights(weight: np.ndarray) -> np.ndarray:
    """Weights rescaled to sum to Kish's effective sample size."""
    weight = weight / weight.max()
    return weight * (weight.sum() / (weight @ weight))


def _scale(family: Family, sample: Sample, intercept: np.ndarray) -> float:
    if family.has_classes:
        return 1.0
    residual = sample.target - family.mean(sample.base + intercept)[:, 0]
    largest = np.abs(residual).max()
    if not sample.target.any() and family.link == "log":
        return 0.0
    if largest <= _ROUNDING * np.abs(sample.target).max():
        return 0.0
    if family.link == "log":
        return 1.0
    return float(largest * np.sqrt(np.average((residual / largest) ** 2, weights=sample.weight)))


def deviation(score: np.ndarray, weight: np.ndarray) -> float:
    """The weighted standard deviation, without overflow."""
    centred = score - np.average(score, axis=0, weights=weight)
    largest = np.abs(centred).max() or 1.0
    return float(largest * np.sqrt(np.average(((centred / largest) ** 2).mean(1), weights=weight)))
