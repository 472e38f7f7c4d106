"""Quantiles of the target, by the pinball loss.

A fit rounds the loss's corner and weights each row by its density at the quantile, both to suit the
row's own noise, as qgam does (Fasiolo et al. 2021).
"""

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
from glassformer.families.robust import Noise, Robust, typical_size, values_of, weighted_quantile

# The bandwidth, in noises, is this over the cube root of the rows.
_ROUNDING = 2.0
_LEAST_NOISE = 0.1  # of the usual
# A fit starts from a constant, and must get there in a few Newton steps. So a row's bandwidth is at
# least this share of the way that its prediction has to go.
_LEAST_BANDWIDTH = 0.03
# Weights in proportion to the density are efficient if the model is right. Where it is not, they
# would trade the noisy rows' pinball loss for the quiet ones', so they are held within this factor.
_MOST_WEIGHT = 2.0
_FAR = 30.0  # bandwidths, beyond which the rounding is lost in floating point


@public
@dataclass(frozen=True)
class Quantile:
    """A regressor's `family` for predicting a quantile of the target, and not its mean.

    Effects are in the target's own units, or multiply with `link="log"`.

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
class Pinball(Robust):
    """The family that a `Quantile` stands for. A fit sees its loss with the corner rounded."""

    q: float = 0.5
    bandwidth: float = field(default=1.0, repr=False)
    """How far the rounding reaches. Like the next two, it follows the noise in a pilot fit, and
    serves rows that have no parameters of their own."""
    density: float = field(default=1.0, repr=False)
    """Of the residuals at zero, which is the rounded loss's mean second derivative."""
    mean_nearness: float = field(default=1.0, repr=False)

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
        residual = values_of(y) - score[:, 0]
        return residual * (self.q - (residual < 0))

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return (values_of(y)[:, None] <= score) - self.q

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Larger where residuals crowd near zero, as the true one is, but nowhere near nothing."""
        return (
            self.density
            * _nearness((values_of(y) - score[:, 0]) / self.bandwidth)
            / self.mean_nearness
        )

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return np.array([weighted_quantile(values_of(y) - offset, weight, self.q)])

    def adapted(self, target: Target, score: np.ndarray) -> Self:
        residual = self.residual(target.value, score)
        weight = effective_weights(target.weight)
        bandwidth = self._bandwidth(residual, weight, weight)
        rarer = scipy.special.expit(-np.abs(residual) / bandwidth)
        return replace(
            self,
            bandwidth=float(bandwidth),
            density=float(max(weight @ (rarer * (1 - rarer)), 0.25) / weight.sum() / bandwidth),
            mean_nearness=float(np.average(_nearness(residual / bandwidth), weights=weight)),
        )

    def spread(self, residual: np.ndarray, weight: np.ndarray) -> float:
        return typical_size(residual - weighted_quantile(residual, weight), weight)

    def localised(self, noise: Noise, widening: float) -> np.ndarray:
        """Each row's shift, bandwidth, slope and peak, which `_Rounded` explains."""
        pool, own, share = noise.pool
        pool, own = (each - weighted_quantile(each, share, self.q) for each in (pool, own))
        for_noise = self._bandwidth(pool, share, noise.weight) * noise.scale
        signal = noise.signal.clip(min=weighted_quantile(noise.signal, noise.weight))
        bandwidth = widening * np.maximum(for_noise, _LEAST_BANDWIDTH * signal)
        shift, log_density, log_nearness = noise.by_row(
            bandwidth, lambda width: self._rounding(pool / width, own / width, share)
        )
        # A row with the mean noise has a mean curvature of one, as for squared error.
        sparsity = bandwidth / np.exp(log_density)
        mean = np.average(sparsity, weights=noise.weight)
        weight = (mean / sparsity).clip(noise.stake / _MOST_WEIGHT, noise.stake * _MOST_WEIGHT)
        peak = weight * mean / sparsity / np.exp(log_nearness)
        return np.column_stack([shift * bandwidth, bandwidth, mean * weight, peak])

    def standardised(
        self, y: np.ndarray, score: np.ndarray, unit: float
    ) -> tuple[Family, np.ndarray, np.ndarray]:
        if y.ndim == 1:
            shared = 0.0, self.bandwidth, 1 / self.density, 1 / self.mean_nearness
            y = np.column_stack([y, *(np.full_like(y, each) for each in shared)])
        value, shift, bandwidth, slope, peak = y.T
        lengths = np.column_stack([value - shift - score[:, 0], bandwidth, slope]) / unit
        return _Rounded(self.q), np.column_stack([lengths, peak]), np.zeros_like(score)

    def outcome(
        self, y: np.ndarray, score: np.ndarray, column: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        return (y <= self.predict(score)[:, 0]).astype(float), np.full_like(y, self.q, float)

    def score_words(self, target: str) -> str:
        return f"{self.q:g} quantile of {target}"

    def outcome_words(self, target: str) -> str:
        return "share at or below the prediction"

    def prediction_words(self, score: np.ndarray, is_rate: bool) -> str:
        prediction = number(self.predict(score[None])[0, 0])
        return f"{self.q:g} quantile{' of the rate' * is_rate}: {prediction}"

    def _rounding(self, pool: np.ndarray, own: np.ndarray, share: np.ndarray) -> list[float]:
        """For residuals counted in bandwidths: how far rounding moves their quantile, and the logs
        of their density and their mean nearness there. A fit sees the nearness of its `own`."""

        def excess(shift: float) -> float:
            return share @ scipy.special.expit(shift - pool) - self.q

        # Where the pool has a gap at its quantile, any shift within the gap would do.
        is_bracketed = excess(-_FAR) < 0 < excess(_FAR)
        shift = scipy.optimize.brentq(excess, -_FAR, _FAR) if is_bracketed else 0.0
        rarer = scipy.special.expit(-np.abs(pool - shift))
        density = max(share @ (rarer * (1 - rarer)), share @ share / 4)  # one row's, at least
        return [shift, np.log(density), np.log(share @ _nearness(own - shift))]

    def _bandwidth(self, residual: np.ndarray, share: np.ndarray, weight: np.ndarray) -> float:
        n_rows = effective_weights(weight).sum()
        return _ROUNDING * self._noise_nearby(residual, share) / n_rows ** (1 / 3)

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

    Its `y` has four columns: the value less its shift, the bandwidth, the slope that multiplies
    the loss, and the peak of the curvature. The shift is what the added noise does to the row's
    quantile. It grows with the row's own noise, so left in it would look like an effect.
    """

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        far = _in_bandwidths(y, score)
        least = scipy.special.entr(self.q) + scipy.special.entr(1 - self.q)
        return (self.q * far + np.logaddexp(0, -far) - least) * y[:, 1] * y[:, 2]

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return ((scipy.special.expit(-_in_bandwidths(y, score)) - self.q) * y[:, 2])[:, None]

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return _nearness(_in_bandwidths(y, score)) * y[:, 3]


def _in_bandwidths(y: np.ndarray, score: np.ndarray) -> np.ndarray:
    return (y[:, 0] - score[:, 0]) / y[:, 1]


def _nearness(far: np.ndarray) -> np.ndarray:
    """One at zero, and falling as 1 / |far|, so that Newton's steps stay bounded."""
    half = np.abs(far) / 2 + 1e-9
    return np.tanh(half) / half


def _is_below(rows: ScoredRows) -> np.ndarray:
    return rows.outcome()[0]
