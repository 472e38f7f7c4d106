"""Huber's loss: squared error near the prediction and absolute error beyond, for wild targets."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import scipy

from glassformer.data.grid.sample import Target
from glassformer.families.base import Family
from glassformer.families.regression import Amounts
from glassformer.families.robust import typical_size, weighted_quantile

_DEVIATIONS = 1.345  # as efficient as 95% of the rows would be, if the noise is normal


@dataclass(frozen=True)
class Huber(Amounts):
    threshold: float = field(default=0.0, repr=False)
    """The residual at which the loss turns straight. It follows the noise in a pilot fit."""
    steepness: float = field(default=1.0, repr=False)
    """Brings the mean of `curvature` to the loss's true one, on which bands depend."""

    has_fitted_parameters = True

    @property
    def name(self) -> str:
        return "huber"

    @property
    def facts(self) -> dict[str, Any]:
        return {"Huber threshold": float(f"{self.threshold:.4g}")}

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        near = self.gradient(y, score)[:, 0]
        return near * (score[:, 0] - y - near / 2)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return (score - y[:, None]).clip(-self.threshold, self.threshold)

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The true one is zero beyond the threshold, where Newton's steps would have no bound."""
        beyond = np.maximum(np.abs(y - score[:, 0]), self.threshold)
        return self.steepness * (self.threshold + 1e-300) / (beyond + 1e-300)

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        middle = weighted_quantile(y - offset, weight)
        if not self.threshold:
            return np.array([middle])
        scaled = (y - offset - middle) / self.threshold
        shift = scipy.optimize.brentq(
            lambda shift: weight @ (scaled - shift).clip(-1, 1), -1.01, 1.01
        )
        return np.array([middle + self.threshold * shift])

    def adapted(self, target: Target, score: np.ndarray) -> Self:
        residual, weight = target.value - score[:, 0], target.weight
        plain = replace(self, threshold=_DEVIATIONS * self.spread(residual, weight), steepness=1.0)
        near = weight @ (np.abs(residual) <= plain.threshold)
        return replace(
            plain, steepness=float(near / (weight @ plain.curvature(target.value, score)))
        )

    def spread(self, residual: np.ndarray, weight: np.ndarray) -> float:
        return typical_size(residual, weight)

    def in_units(self, unit: float) -> Family:
        return replace(self, threshold=self.threshold / unit)
