"""Families for amounts and counts."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.special import logsumexp, xlogy

from glassformer.common.errors import InputError
from glassformer.families.base import Family

LARGEST_LOG_MEAN = 300
_LOG_OF_NOTHING = -30.0


@dataclass(frozen=True)
class Gaussian(Family):
    link = "identity"

    @property
    def name(self) -> str:
        return "gaussian"

    def mean(self, score: np.ndarray) -> np.ndarray:
        return score

    def loss(self, target: np.ndarray, score: np.ndarray) -> np.ndarray:
        return ((score - target[:, None]) ** 2).sum(axis=1) / 2

    def gradient(self, target: np.ndarray, score: np.ndarray) -> np.ndarray:
        return score - target[:, None]

    def curvature(self, score: np.ndarray) -> np.ndarray:
        return np.ones(len(score))

    def intercept(self, target: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return np.array([(target - offset) @ (weight / weight.sum())])


@dataclass(frozen=True)
class Tweedie(Family):
    """The family with a log link and a variance proportional to mean ** power.

    Parameters
    ----------
    power : float, default=1.5
        From 1 (Poisson) to 2 (Gamma). In between it suits amounts that are often exactly zero.
    """

    power: float = 1.5
    link = "log"

    def __post_init__(self) -> None:
        if not isinstance(self.power, Real) or not 1 <= self.power <= 2:
            raise InputError(f"The Tweedie power must be from 1 to 2, not {self.power!r}.")

    @property
    def name(self) -> str:
        return {1.0: "poisson", 2.0: "gamma"}.get(self.power, "tweedie")

    def check_target(self, target: np.ndarray) -> None:
        outside = target <= 0 if self.power == 2 else target < 0
        if outside.any():
            needs = "positive, not zero or negative" if self.power == 2 else "not negative"
            raise InputError(
                f"The {self.name} family needs a target that is {needs}, but it is "
                f"{target[outside][0]:g} in one row ({outside.sum():,} out of range in all)."
            )

    def mean(self, score: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(score, LARGEST_LOG_MEAN))

    def loss(self, target: np.ndarray, score: np.ndarray) -> np.ndarray:
        log_mean = score[:, 0].clip(-LARGEST_LOG_MEAN, LARGEST_LOG_MEAN)
        if self.power == 1:
            return xlogy(target, target) - target * (log_mean + 1) + np.exp(log_mean)
        if self.power == 2:
            return log_mean - np.log(target) + target * np.exp(-log_mean) - 1
        low, high = 1 - self.power, 2 - self.power
        return (
            target**high / (low * high)
            - target * np.exp(low * log_mean) / low
            + np.exp(high * log_mean) / high
        )

    def gradient(self, target: np.ndarray, score: np.ndarray) -> np.ndarray:
        mean = np.exp(score.clip(-LARGEST_LOG_MEAN, LARGEST_LOG_MEAN))
        return (mean - target[:, None]) * mean ** (1 - self.power)

    def curvature(self, score: np.ndarray) -> np.ndarray:
        return np.exp((2 - self.power) * score[:, 0].clip(-LARGEST_LOG_MEAN, LARGEST_LOG_MEAN))

    def intercept(self, target: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        if not target.any():
            return np.array([_LOG_OF_NOTHING - offset.max()])
        observed = logsumexp((1 - self.power) * offset, b=weight * target)
        expected = logsumexp((2 - self.power) * offset, b=weight)
        return np.array([observed - expected])

    def balance(self, target: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        # Only Poisson's best intercept balances the totals.
        return Tweedie(1.0).intercept(target, weight, score[:, 0])


def regression_family(family: object) -> Family:
    """The family that an estimator's `family` argument stands for."""
    if isinstance(family, Tweedie):
        return family
    named = {
        "gaussian": Gaussian(),
        "poisson": Tweedie(1.0),
        "gamma": Tweedie(2.0),
        "tweedie": Tweedie(),
    }
    if not isinstance(family, str) or family not in named:
        raise InputError(
            f"`family` must be one of {', '.join(named)} or Tweedie(power), not {family!r}."
        )
    return named[family]
