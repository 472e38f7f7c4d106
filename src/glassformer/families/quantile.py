"""Quantiles of the target, by the pinball loss."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import scipy

from glassformer.common.arguments import check_number
from glassformer.common.messages import number
from glassformer.common.pickles import public
from glassformer.data.grid.sample import Target
from glassformer.families import measures
from glassformer.families.base import Family, Measure, ScoredRows
from glassformer.families.objective import effective_weights
from glassformer.families.regression import Amounts
from glassformer.families.robust import typical_size, weighted_quantile

# The bandwidth, in noises, is this over the cube root of the rows.
_ROUNDING = 2.0
_LEAST_NOISE = 0.1  # of the usual


@public
@dataclass(frozen=True)
class Quantile:
    """A regressor's `family` for predicting a quantile of the target, and not its mean.

    Effects are in the target's own units.

    Parameters
    ----------
    q : float, default=0.5
        The share of outcomes that should lie at or below the prediction: above 0 and under 1.

    Examples
    --------
    >>> high = gf.GAMformerRegressor(family=gf.Quantile(0.9), pairs=0).fit(X, y)
    >>> float(np.mean(y <= high.predict(X)).round(1))
    0.9
    """

    q: float = 0.5

    def __post_init__(self) -> None:
        check_number("quantile", self.q, zero=False, below=1)


@dataclass(frozen=True)
class Pinball(Amounts):
    """The family that a `Quantile` stands for. A fit sees its loss with the corner rounded."""

    q: float = 0.5
    bandwidth: float = field(default=1.0, repr=False)
    """How far the rounding reaches. Like the next two, it follows the noise in a pilot fit."""
    density: float = field(default=1.0, repr=False)
    """Of the residuals at zero, which is the rounded loss's mean second derivative."""
    mean_nearness: float = field(default=1.0, repr=False)

    has_fitted_parameters = True

    def __post_init__(self) -> None:
        Quantile(self.q)

    @property
    def name(self) -> str:
        return "quantile"

    @property
    def facts(self) -> dict[str, Any]:
        return {"Quantile": self.q}

    @property
    def measures(self) -> tuple[Measure, ...]:
        aim = f"{self.q:g} is best"
        return (
            measures.DEVIANCE,
            replace(measures.LOG_LOSS, name="pinball", title="Pinball loss"),
            measures.mean_of("share_below", "Share at or below", aim, _is_below, measures.SHARE),
        )

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        residual = y - score[:, 0]
        return residual * (self.q - (residual < 0))

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return (y[:, None] <= score) - self.q

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Larger where residuals crowd near zero, as the true one is, but nowhere near nothing."""
        return self.density * _nearness(y - score[:, 0], self.bandwidth) / self.mean_nearness

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return np.array([weighted_quantile(y - offset, weight, self.q)])

    def adapted(self, target: Target, score: np.ndarray) -> Self:
        residual, weight = target.value - score[:, 0], effective_weights(target.weight)
        bandwidth = _ROUNDING * self._noise_nearby(residual, weight) / weight.sum() ** (1 / 3)
        rarer = scipy.special.expit(-np.abs(residual) / bandwidth)
        return replace(
            self,
            bandwidth=float(bandwidth),
            density=float(max(weight @ (rarer * (1 - rarer)), 0.25) / weight.sum() / bandwidth),
            mean_nearness=float(np.average(_nearness(residual, bandwidth), weights=weight)),
        )

    def spread(self, residual: np.ndarray, weight: np.ndarray) -> float:
        return typical_size(residual - weighted_quantile(residual, weight), weight)

    def in_units(self, unit: float) -> Family:
        return _Rounded(self.q, self.bandwidth / unit, self.density * unit, self.mean_nearness)

    def outcome(
        self, y: np.ndarray, score: np.ndarray, column: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        return (y <= score[:, 0]).astype(float), np.full(len(y), self.q)

    def score_words(self, target: str) -> str:
        return f"{self.q:g} quantile of {target}"

    def outcome_words(self, target: str) -> str:
        return "share at or below the prediction"

    def prediction_words(self, score: np.ndarray, is_rate: bool) -> str:
        return f"{self.q:g} quantile{' of the rate' * is_rate}: {number(score[0])}"

    def _noise_nearby(self, residual: np.ndarray, weight: np.ndarray) -> float:
        """The deviation of normal noise that would crowd this quantile as the residuals do.

        Rounding moves the quantile of rows whose own noise is narrower, such as a run of zeros.
        """
        usual = self.spread(residual, weight) or 1.0
        shares = self.q + np.array([-0.5, 0.5]) * min(self.q, 1 - self.q)
        low, high = (weighted_quantile(residual, weight, share) for share in shares)
        return float(
            np.clip((high - low) / np.ptp(scipy.special.ndtri(shares)), _LEAST_NOISE * usual, usual)
        )


@dataclass(frozen=True)
class _Rounded(Pinball):
    """The pinball loss of a target with a little logistic noise added, on average.

    It is divided by the density, so that its mean curvature is one, as for squared error.
    """

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        far = (y - score[:, 0]) / self.bandwidth
        least = scipy.special.entr(self.q) + scipy.special.entr(1 - self.q)
        return (self.q * far + np.logaddexp(0, -far) - least) * self.bandwidth / self.density

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return (scipy.special.expit((score - y[:, None]) / self.bandwidth) - self.q) / self.density

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return super().curvature(y, score) / self.density


def _nearness(residual: np.ndarray, bandwidth: float) -> np.ndarray:
    """One at zero, and falling as 1 / |residual|, so that Newton's steps stay bounded."""
    half = np.abs(residual) / (2 * bandwidth) + 1e-9
    return np.tanh(half) / half


def _is_below(rows: ScoredRows) -> np.ndarray:
    return rows.outcome()[0]
