"""Counts that vary more than Poisson's: variance = mean + dispersion * mean ** 2.

That mean is a row's whole count, so the loss must know the exposure as well as the rate.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import scipy

from glassformer.data.grid.sample import Target
from glassformer.families import measures
from glassformer.families.base import Family, Measure, ScoredRows
from glassformer.families.links import Exp
from glassformer.families.regression import LogAmounts, Tweedie
from glassformer.partitions.arrays import summed

_DISPERSIONS = 1e-6, 1e3


@dataclass(frozen=True)
class NegativeBinomial(LogAmounts):
    """Its `y` has two columns: the rate and the exposure. The loss is per unit of exposure."""

    dispersion: float = field(default=1.0, repr=False)
    steepness: float = field(default=1.0, repr=False)
    """Multiplies the loss, so that in standard units its curvature is about one."""

    has_fitted_parameters = True

    def __post_init__(self) -> None:
        if not self.dispersion > 0:
            raise ValueError("its dispersion is not positive")

    @property
    def name(self) -> str:
        return "negative_binomial"

    @property
    def facts(self) -> dict[str, Any]:
        return {"Dispersion": float(f"{self.dispersion:.4g}")}

    @property
    def measures(self) -> tuple[Measure, ...]:
        # Deviances at two dispersions cannot be compared. Likelihoods can.
        return *super().measures, self._log_loss

    def observed(self, target: Target) -> np.ndarray:
        exposure = np.ones_like(target.weight) if target.exposure is None else target.exposure
        return np.column_stack([target.value, exposure])

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        rate, mean, excess = self._parts(y, score)
        spread = (rate + 1 / excess) * (np.log1p(excess * mean) - np.log1p(excess * rate))
        return self.steepness * (scipy.special.xlogy(rate, rate) - rate * score[:, 0] + spread)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        rate, mean, excess = self._parts(y, score)
        return (self.steepness * (mean - rate) / (1 + excess * mean))[:, None]

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        _, mean, excess = self._parts(y, score)
        return self.steepness * mean / (1 + excess * mean)

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        poisson = Tweedie(1.0).intercept(y[:, 0], weight, offset)
        if not y[:, 0].any():
            return poisson

        def slope(constant: float) -> float:
            return weight @ self.gradient(y, offset[:, None] + constant)[:, 0]

        reach = 1.0
        while slope(poisson[0] - reach) > 0 or slope(poisson[0] + reach) < 0:
            reach *= 2
        return np.array(
            [scipy.optimize.brentq(slope, poisson[0] - reach, poisson[0] + reach, xtol=1e-14)]
        )

    def adapted(self, target: Target, score: np.ndarray) -> Self:
        """With the likeliest dispersion."""

        def loss(log: float) -> float:
            return np.divide(*replace(self, dispersion=np.exp(log))._total_log_loss(target, score))

        best = scipy.optimize.minimize_scalar(loss, bounds=np.log(_DISPERSIONS))
        return replace(self, dispersion=float(np.exp(best.x)))

    def finished(self, target: Target, score: np.ndarray) -> Self:
        return self.adapted(target, score)

    def standardised(
        self, y: np.ndarray, score: np.ndarray, unit: float
    ) -> tuple[Family, np.ndarray, np.ndarray]:
        level = score.mean()
        y = y * np.exp([-level, level])
        steepness = 1 + self.dispersion * float(y[:, 1].mean())
        return replace(self, steepness=steepness), y, score - level

    def imitator(self, teacher: np.ndarray) -> tuple[Family, np.ndarray]:
        """A teacher has no noise, so it needs neither a dispersion nor an exposure."""
        return Tweedie(1.0).imitator(teacher)

    def _parts(self, y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, ...]:
        """The actual rate, the predicted one, and the dispersion as a rate feels it."""
        return y[:, 0], Exp()(score[:, 0]), self.dispersion * y[:, 1]

    @property
    def _log_loss(self) -> Measure:
        return measures.batched(
            "log_loss", "Log loss", measures.LOWER, lambda batches: batches.ratio(self._log_losses)
        )

    @summed
    def _total_log_loss(self, target: Target, score: np.ndarray) -> np.ndarray:
        return self._log_losses(ScoredRows(self, target, score)).sum(axis=1)

    def _log_losses(self, rows: ScoredRows) -> np.ndarray:
        """The weighted losses and their weights, of which an exposure is no part."""
        rate, exposure = self.observed(rows.target).T
        count, size = rate * exposure, 1 / self.dispersion
        log_odds = rows.score[:, 0] + np.log(exposure / size)
        ways = scipy.special.betaln(size, count + 1) + np.log(size + count)
        loss = ways + (size + count) * np.logaddexp(0, log_odds) - count * log_odds
        return np.stack([loss, np.ones(len(rows))]) * rows.target.weight / exposure
