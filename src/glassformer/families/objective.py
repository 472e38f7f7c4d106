"""A family's loss on given rows, in units that are the same for every data set."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family, Hessian
from glassformer.partitions.arrays import Partitions, kept, partitions_of, taken

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


@dataclass(frozen=True, eq=False)
class Objective:
    """The loss as a function of a standard score, which is zero at the intercept-only fit.

    The model's score is `intercept + scale * standard score`. `scale` is zero where the
    intercept leaves nothing to explain. Weights sum to the effective number of rows, so
    rescaling them changes nothing.
    """

    family: Family
    """In standard units, as `y` and `base` are."""
    intercept: np.ndarray
    scale: float
    y: np.ndarray
    weight: np.ndarray
    base: np.ndarray
    clusters: np.ndarray | None = None
    """Rows that err together. The plain objective takes every row to be independent."""
    blur: np.ndarray | None = None
    """(rows, 1): the deviation of a normal error in each score, over which the loss is averaged."""

    @classmethod
    def of(cls, family: Family, sample: Sample) -> "Objective":
        target = sample.target
        intercept = family.intercept(
            family.observed(target), effective_weights(target.weight), sample.base[:, 0]
        )
        return cls.at(family, sample, intercept, family.unit(target, sample.base + intercept))

    @classmethod
    def at(cls, family: Family, sample: Sample, intercept: np.ndarray, scale: float) -> "Objective":
        """In the given units, which may be those of other rows."""
        y, base = family.observed(sample.target), sample.base + intercept
        family, y, base = family.standardised(y, base, scale or 1.0)
        return cls(family, intercept, scale, y, effective_weights(sample.target.weight), base)

    @property
    def partitions(self) -> Partitions | None:
        return partitions_of(self.weight)

    def take(self, rows: np.ndarray | slice) -> "Objective":
        clusters, blur = (None if x is None else x[rows] for x in (self.clusters, self.blur))
        y, weight, base = taken([self.y, self.weight, self.base], rows)
        return type(self)(self.family, self.intercept, self.scale, y, weight, base, clusters, blur)

    def shifted(self, score: np.ndarray | float) -> "Objective":
        """The loss of what is added to this score."""
        return replace(self, base=self.base + score)

    def kept(self) -> "Objective":
        """For use in many passes."""
        return replace(self, base=kept(self.base))

    def mean_loss(self, score: np.ndarray | float) -> float:
        return self.loss(score) / self.weight.sum()

    def loss(self, score: np.ndarray | float | None = None) -> float:
        return self._averaged(self.family.total_loss, score)

    def gradient(self, score: np.ndarray | float | None = None) -> np.ndarray:
        return self._averaged(self.family.total_gradient, score)

    def residual(self) -> np.ndarray:
        """(rows, scores): the loss's descent at the intercept-only fit, weights aside."""
        return -self.gradient(0.0) / self.weight[:, None]

    def curvature(self, score: np.ndarray | float | None = None) -> np.ndarray:
        return self._averaged(self.family.total_curvature, score)

    def hessian(self, score: np.ndarray) -> Hessian:
        if self.blur is not None:
            curvature = self.curvature(score)[:, None]
            return lambda change: curvature * change
        return self.family.hessian(self.y, self.weight, self.base + score)

    def dispersion(self, score: np.ndarray | float, edf: float) -> float:
        """The noise's variance, relative to what the family assumes."""
        if self.family.has_known_dispersion:
            return self.family.overdispersion(self.y, self.base + score, edf)[0]
        n_rows, n_free_scores = np.count_nonzero(self.weight), max(self.base.shape[1] - 1, 1)
        squares = (self.gradient(score) ** 2).sum(axis=1) / n_free_scores
        noise = self._total_noise(squares, self.curvature(score))
        return float(np.clip(noise / max(n_rows - edf, n_rows / 4), 1e-6, 1e6))

    def design_effects(self, rows: BinnedRows, score: np.ndarray | float = 0.0) -> np.ndarray:
        """How many rows are worth one independent row, for each feature."""
        return np.ones(len(rows.axes))

    def _averaged(self, total: Callable[..., Any], score: np.ndarray | float | None) -> Any:
        score = self.base if score is None else self.base + score
        if self.blur is None:
            return total(self.y, self.weight, score)
        at_nodes = [total(self.y, self.weight, score + node * self.blur) for node in _NODES]
        return np.tensordot(_NODE_WEIGHTS / _NODE_WEIGHTS.sum(), at_nodes, 1)[()]

    def _total_noise(self, squares: np.ndarray, curvature: np.ndarray) -> float:
        """Pearson's statistic, from each row's squared gradient."""
        return (squares / (curvature + 1e-300)).sum()


def effective_weights(weight: np.ndarray) -> np.ndarray:
    """Weights rescaled to sum to Kish's effective sample size."""
    weight = weight / weight.max()
    return weight * (weight.sum() / (weight @ weight))


def deviation(score: np.ndarray, weight: np.ndarray) -> float:
    """The weighted standard deviation, without overflow."""
    centred = score - np.average(score, axis=0, weights=weight)
    largest = np.abs(centred).max() or 1.0
    return float(largest * np.sqrt(np.average(((centred / largest) ** 2).mean(1), weights=weight)))
