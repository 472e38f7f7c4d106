"""Families for amounts and counts."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import scipy

from glassformer.common.errors import InputError
from glassformer.common.pickles import public
from glassformer.data.grid.sample import Target
from glassformer.families import measures
from glassformer.families.base import Family, Measure
from glassformer.families.links import IDENTITY, LARGEST_LOG_MEAN, LOG, Link
from glassformer.partitions.arrays import by_block

LOG_OF_NOTHING = -30.0
_ROUNDING = 1e-13


class Amounts(Family):
    """What families of any amount share. Effects are in the target's units, unless `Logged`."""

    @property
    def link(self) -> Link:
        return IDENTITY

    @property
    def measures(self) -> tuple[Measure, ...]:
        return measures.FOR_AMOUNTS

    def unit(self, target: Target, score: np.ndarray) -> float:
        residual = target.value - score[:, 0]
        return 0.0 if _is_rounding(residual, target.value) else self.spread(residual, target.weight)

    def residual(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """On the scale on which a fit measures the noise."""
        return y - self.predict(score)[:, 0]

    def spread(self, residual: np.ndarray, weight: np.ndarray) -> float:
        """The size of a typical residual."""
        largest = np.abs(residual).max()
        return float(largest * np.sqrt(np.average((residual / largest) ** 2, weights=weight)))

    def in_units(self, unit: float) -> Family:
        """The same family for a target that is divided by `unit`."""
        return self

    def standardised(
        self, y: np.ndarray, score: np.ndarray, unit: float
    ) -> tuple[Family, np.ndarray, np.ndarray]:
        return self.in_units(unit), (y - score[:, 0]) / unit, np.zeros_like(score)

    def imitator(self, teacher: np.ndarray) -> tuple[Family, np.ndarray]:
        return Gaussian(), teacher[:, 0]


class LogAmounts(Family):
    """What families with a log link share. Effects multiply the mean."""

    follows_outliers = True
    card = "rating table"

    @property
    def link(self) -> Link:
        return LOG

    @property
    def measures(self) -> tuple[Measure, ...]:
        return measures.FOR_AMOUNTS

    @property
    def valid_range(self) -> tuple[float, float]:
        return 0.0, np.inf

    def check_target(self, y: np.ndarray, name: str = "it") -> None:
        self._refuse(y, y < 0, "not negative", name)

    def events(self, y: np.ndarray) -> tuple[int, str]:
        return int(np.count_nonzero(y)), "have a target above zero"

    def balance(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        # Only Poisson's best intercept balances the totals.
        return Tweedie(1.0).intercept(y, weight, score[:, 0])

    def unit(self, target: Target, score: np.ndarray) -> float:
        residual = target.value - self.predict(score)[:, 0]
        return float(target.value.any() and not _is_rounding(residual, target.value))

    def score_words(self, target: str) -> str:
        return f"log of {target}"

    def _refuse(self, y: np.ndarray, outside: np.ndarray, needs: str, name: str) -> None:
        if outside.any():
            raise InputError(
                f"The {self.name} family needs a target that is {needs}, but {name} is "
                f"{y[outside][0]:g} in one row ({outside.sum():,} out of range in all)."
            )


@dataclass(frozen=True)
class Gaussian(Amounts):
    is_quadratic = True
    follows_outliers = True

    @property
    def name(self) -> str:
        return "gaussian"

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return ((score - y[:, None]) ** 2).sum(axis=1) / 2

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return score - y[:, None]

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return np.ones(len(score))

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return np.array([(y - offset) @ (weight / weight.sum())])


@public
@dataclass(frozen=True)
class Tweedie(LogAmounts):
    """The family with a log link and a variance proportional to mean ** power.

    Parameters
    ----------
    power : float, default=1.5
        From 1 (Poisson) to 2 (Gamma). In between it suits amounts that are often exactly zero.

    Examples
    --------
    >>> premium = gf.GAMformerRegressor(family=gf.Tweedie(1.3), pairs=0).fit(X, claims * y)
    >>> bool((premium.predict(X) > 0).all())
    True
    """

    power: float = 1.5

    def __post_init__(self) -> None:
        if not isinstance(self.power, Real) or not 1 <= self.power <= 2:
            raise InputError(f"The Tweedie power must be from 1 to 2, not {self.power!r}.")

    @property
    def name(self) -> str:
        return {1.0: "poisson", 2.0: "gamma"}.get(self.power, "tweedie")

    @property
    def facts(self) -> dict[str, Any]:
        return {"Tweedie power": self.power} if 1 < self.power < 2 else {}

    def check_target(self, y: np.ndarray, name: str = "it") -> None:
        if self.power == 2:
            self._refuse(y, y <= 0, "positive, not zero or negative", name)
        super().check_target(y, name)

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        log_mean = score[:, 0].clip(-LARGEST_LOG_MEAN, LARGEST_LOG_MEAN)
        if self.power == 1:
            return scipy.special.xlogy(y, y) - y * (log_mean + 1) + np.exp(log_mean)
        if self.power == 2:
            return log_mean - np.log(y) + y * np.exp(-log_mean) - 1
        low, high = 1 - self.power, 2 - self.power
        return (
            y**high / (low * high)
            - y * np.exp(low * log_mean) / low
            + np.exp(high * log_mean) / high
        )

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        mean = np.exp(score.clip(-LARGEST_LOG_MEAN, LARGEST_LOG_MEAN))
        return (mean - y[:, None]) * mean ** (1 - self.power)

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return np.exp((2 - self.power) * score[:, 0].clip(-LARGEST_LOG_MEAN, LARGEST_LOG_MEAN))

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        if not y.any():
            return np.array([LOG_OF_NOTHING - offset.max()])
        observed = _log_total((1 - self.power) * offset, weight * y)
        expected = _log_total((2 - self.power) * offset, weight)
        return np.array([observed - expected])

    def standardised(
        self, y: np.ndarray, score: np.ndarray, unit: float
    ) -> tuple[Family, np.ndarray, np.ndarray]:
        level = score.mean()
        return self, y * np.exp(-level), score - level


def _log_total(logs: np.ndarray, weight: np.ndarray) -> float:
    """Of the weighted exponentials, which may be too large for a float."""
    parts = by_block(lambda logs, weight: scipy.special.logsumexp(logs, b=weight), logs, weight)
    return np.logaddexp.reduce(parts)


def _is_rounding(residual: np.ndarray, y: np.ndarray) -> bool:
    return bool(np.abs(residual).max() <= _ROUNDING * np.abs(y).max())
