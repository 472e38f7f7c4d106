"""Huber's loss: squared error near the prediction and absolute error beyond, for outliers."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import scipy

from glassformer.data.grid.sample import Target
from glassformer.families.base import Family
from glassformer.families.robust import Noise, Robust, typical_size, values_of, weighted_quantile

_DEVIATIONS = 1.345  # as efficient as 95% of the rows would be, if the noise is normal


@dataclass(frozen=True)
class Huber(Robust):
    threshold: float = field(default=0.0, repr=False)
    """The residual at which the loss turns straight. It follows the noise in a pilot fit."""
    steepness: float = field(default=1.0, repr=False)
    """Brings the mean of `curvature` to the loss's true one, on which bands depend."""

    @property
    def name(self) -> str:
        return "huber"

    @property
    def facts(self) -> dict[str, Any]:
        return {"Huber threshold": float(f"{self.threshold:.4g}")}

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        near = self.gradient(y, score)[:, 0]
        return near * (score[:, 0] - values_of(y) - near / 2)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return (score - values_of(y)[:, None]).clip(-self.threshold, self.threshold)

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The true one is zero beyond the threshold, where Newton's steps would have no bound."""
        steepness = self.steepness if y.ndim == 1 else y[:, 1]
        return steepness * _nearness(values_of(y) - score[:, 0], self.threshold)

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        y = values_of(y)
        middle = weighted_quantile(y - offset, weight)
        if not self.threshold:
            return np.array([middle])
        scaled = (y - offset - middle) / self.threshold
        shift = scipy.optimize.brentq(
            lambda shift: weight @ (scaled - shift).clip(-1, 1), -1.01, 1.01
        )
        return np.array([middle + self.threshold * shift])

    def adapted(self, target: Target, score: np.ndarray) -> Self:
        residual, weight = self.residual(target.value, score), target.weight
        threshold = _DEVIATIONS * self.spread(residual, weight)
        return replace(self, threshold=threshold, steepness=_steepness(residual, weight, threshold))

    def localised(self, noise: Noise, widening: float) -> np.ndarray:
        """Each row's own steepness: the noisier it is, the less often it lies near."""
        pool, _, share = noise.pool
        threshold = np.full_like(noise.scale, self.threshold)
        return noise.by_row(threshold, lambda width: [_steepness(pool, share, width)])[0][:, None]

    def spread(self, residual: np.ndarray, weight: np.ndarray) -> float:
        return typical_size(residual, weight)

    def in_units(self, unit: float) -> Family:
        return replace(self, threshold=self.threshold / unit)

    def standardised(
        self, y: np.ndarray, score: np.ndarray, unit: float
    ) -> tuple[Family, np.ndarray, np.ndarray]:
        value = (values_of(y) - score[:, 0]) / unit
        y = value if y.ndim == 1 else np.column_stack([value, y[:, 1]])
        return self.in_units(unit), y, np.zeros_like(score)


def _nearness(residual: np.ndarray, threshold: float) -> np.ndarray:
    return (threshold + 1e-300) / (np.maximum(np.abs(residual), threshold) + 1e-300)


def _steepness(residual: np.ndarray, weight: np.ndarray, threshold: float) -> float:
    sizes = np.abs(residual)
    # The nearest twentieth shows the density at zero where fewer lie within the threshold.
    reach = max(threshold, weighted_quantile(sizes, weight, 0.05))
    near = weight @ (sizes <= reach) * _nearness(np.array(reach), threshold)
    return float(near / (weight @ _nearness(residual, threshold)))
