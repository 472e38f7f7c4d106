"""Squared error, Huber's loss and the pinball loss with a log link.

Each is still the loss of the prediction, exp(score). So the target may be zero or
negative. The curvature is Gauss and Newton's.
"""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import scipy

from glassformer.common.arguments import check_choice
from glassformer.common.errors import InputError
from glassformer.data.grid.sample import Sample, Target
from glassformer.families.base import Family
from glassformer.families.huber import Huber
from glassformer.families.links import LARGEST_LOG_MEAN, LOG, Link
from glassformer.families.quantile import Pinball
from glassformer.families.regression import LOG_OF_NOTHING, Amounts, Gaussian
from glassformer.families.robust import values_of, weighted_quantile


@dataclass(frozen=True)
class Logged(Amounts):
    """A family of amounts whose effects multiply.

    A `y` of several columns has the plain family's, and then `Target.damping`. Only a fit in
    standard units applies that.
    """

    has_negatives: bool = False

    is_quadratic = False
    card = "rating table"

    @cached_property
    def plain(self) -> Amounts:
        """The same loss with the identity link."""
        parameters = {k: x for k, x in asdict(self).items() if k != "has_negatives"}
        return next(k for k, x in _LOGGED.items() if x is type(self))(**parameters)

    @property
    def link(self) -> Link:
        return LOG

    @property
    def valid_range(self) -> tuple[float, float]:
        return 0.0, np.inf

    def observed(self, target: Target) -> np.ndarray:
        y = self.plain.observed(target)
        if y.ndim == 1 and target.damping is None:
            return y
        return np.column_stack(
            [y, np.ones_like(target.weight) if target.damping is None else target.damping]
        )

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self.plain.loss(_plain(y), self._mean_and_slope(score)[0]) * self._damping(y)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        mean, slope = self._mean_and_slope(score)
        return self.plain.gradient(_plain(y), mean) * slope * np.reshape(self._damping(y), (-1, 1))

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        mean, slope = self._mean_and_slope(score)
        return self.plain.curvature(_plain(y), mean) * slope[:, 0] ** 2 * self._damping(y)

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return self.balance(y, weight * _relative(offset), offset[:, None])

    def balance(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        """As with the identity link, the loss's slopes in the predictions then sum to zero."""
        factor = self.multiple(values_of(y), weight / weight.sum(), _relative(score[:, 0]))
        return np.array([(np.log(factor) if factor > 0 else LOG_OF_NOTHING) - score.max()])

    def multiple(self, y: np.ndarray, share: np.ndarray, shape: np.ndarray) -> float:
        """The multiple of a positive shape that is in balance with y. It may not be positive."""
        return float(share @ y / (share @ shape))

    def suited_to(self, sample: Sample, has_random_terms: bool) -> Self:
        has_negatives = bool((sample.target.value < 0).any())
        return type(self)(**asdict(self) | {"has_negatives": has_negatives})

    def unit(self, target: Target, score: np.ndarray) -> float:
        """The coefficient of variation. Beyond one it tells of noise, and not of larger effects."""
        return min(self.plain.unit(target, self.predict(score)) / _size(score), 1.0)

    def standardised(
        self, y: np.ndarray, score: np.ndarray, unit: float
    ) -> tuple[Family, np.ndarray, np.ndarray]:
        size = _size(score)
        plain, own, _ = self.plain.standardised(_plain(y), np.zeros_like(score), size * unit)
        y = own if y.ndim == 1 else np.column_stack([own, y[:, -1]])
        return _InUnits(inner=cast(Amounts, plain), rate=unit), y, (score - np.log(size)) / unit

    def imitator(self, teacher: np.ndarray) -> tuple[Family, np.ndarray]:
        return LogGaussian(), self.predict(teacher)[:, 0]

    def score_words(self, target: str) -> str:
        return f"log of {self.plain.score_words(target)}"

    def ratio_words(self, target: str) -> str | None:
        return super().ratio_words(self.plain.score_words(target))

    @property
    def title(self) -> str:
        return f"{self.plain.title} with a log link"

    def _mean_and_slope(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = self.predict(score)
        return mean, mean

    def _damping(self, y: np.ndarray) -> np.ndarray | float:
        return 1.0


@dataclass(frozen=True)
class LogGaussian(Logged, Gaussian):
    pass


@dataclass(frozen=True)
class LogHuber(Logged, Huber):
    def multiple(self, y: np.ndarray, share: np.ndarray, shape: np.ndarray) -> float:
        if not self.threshold:
            return weighted_quantile(y / shape, share)

        def excess(log_factor: float) -> float:
            residual = (y - np.exp(log_factor) * shape) / self.threshold
            return float(share @ residual.clip(-1, 1))

        if y.max() <= 0:
            return 0.0
        ends = np.log(y.max()) + LOG_OF_NOTHING, np.log((y / shape).max()) + 1
        return float(np.exp(scipy.optimize.brentq(excess, *ends))) if excess(ends[0]) > 0 else 0.0


@dataclass(frozen=True)
class LogPinball(Logged, Pinball):
    """The quantile of the log is the log of the quantile, so a fit takes residuals in logs, and
    weights each by the pilot's prediction. The loss then has the same slopes, and is convex.

    As it stands an outlier would pull the harder, the nearer its prediction came.
    """

    def residual(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return _logs(y) - score[:, 0]

    def stakes(self, score: np.ndarray, weight: np.ndarray) -> np.ndarray:
        predictions = _relative(score[:, 0])
        return predictions / np.average(predictions, weights=weight)

    def unit(self, target: Target, score: np.ndarray) -> float:
        return self.plain.unit(replace(target, value=_logs(target.value)), score)

    def standardised(
        self, y: np.ndarray, score: np.ndarray, unit: float
    ) -> tuple[Family, np.ndarray, np.ndarray]:
        logs = _logs(y) if y.ndim == 1 else np.column_stack([_logs(y[:, 0]), y[:, 1:-1]])
        return self.plain.standardised(logs, score, unit)

    def multiple(self, y: np.ndarray, share: np.ndarray, shape: np.ndarray) -> float:
        return weighted_quantile(y / shape, share, self.q)


@dataclass(frozen=True, kw_only=True)
class _InUnits(Logged):
    """In standard units the prediction is exp(rate * score) / rate.

    Its slope is about one, so a fit sees the sizes that it would with the identity link, however
    little the target varies beside its mean.
    """

    inner: Amounts
    rate: float

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def plain(self) -> Amounts:
        return self.inner

    @property
    def follows_outliers(self) -> bool:  # type: ignore[override]
        return self.inner.follows_outliers

    @property
    def valid_range(self) -> tuple[float, float]:
        """Outcomes are not counts, so the engine's allowances for rare events do not apply."""
        return -np.inf, np.inf

    def predict(self, score: np.ndarray) -> np.ndarray:
        return self._mean_and_slope(score)[0]

    def balance(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        best = scipy.optimize.minimize_scalar(lambda x: self.total_loss(y, weight, score + x))
        return np.array([best.x])

    def imitator(self, teacher: np.ndarray) -> tuple[Family, np.ndarray]:
        return _InUnits(inner=Gaussian(), rate=self.rate), self.predict(teacher)[:, 0]

    def _mean_and_slope(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slope = np.exp((self.rate * score).clip(-_FARTHEST, _FARTHEST))
        return slope / self.rate, slope

    def _damping(self, y: np.ndarray) -> np.ndarray | float:
        return 1.0 if y.ndim == 1 else y[:, -1]


_FARTHEST = LARGEST_LOG_MEAN / 4  # a squared gradient has the prediction's fourth power
_LOGGED: dict[type[Amounts], type[Logged]] = {
    Gaussian: LogGaussian,
    Huber: LogHuber,
    Pinball: LogPinball,
}


def logged_type(kind: type[Family]) -> type[Logged] | None:
    """The class with the same loss and a log link, if this one has a choice of link."""
    return _LOGGED.get(cast(Any, kind))


def logged(family: Family) -> Logged:
    return _LOGGED[cast(Any, type(family))](**asdict(cast(Any, family)))


def _plain(y: np.ndarray) -> np.ndarray:
    """Without the damping."""
    return y if y.ndim == 1 else y[:, 0] if y.shape[1] == 2 else y[:, :-1]


def _logs(y: np.ndarray) -> np.ndarray:
    """Zero or less lies below any prediction, and to a quantile it does not matter how far."""
    least = np.where(y > 0, y, np.inf).min()
    return np.log(y.clip(min=least if least < np.inf else 1.0)) - (y <= 0)


def _relative(logs: np.ndarray) -> np.ndarray:
    """Amounts as shares of the largest."""
    return np.exp((logs - logs.max()).clip(min=-_FARTHEST))


def _size(score: np.ndarray) -> float:
    """The predictions' root mean square."""
    return float(np.exp(score.max()) * np.sqrt(np.mean(_relative(score) ** 2)))


def wants_log(link: object, family: Family, has_offset: bool) -> bool | None:
    """From the argument `link`. None leaves it to the rows."""
    check_choice("link", link, ("identity", "log", "auto"))
    if link != "identity" and logged_type(type(family)) is None:
        raise InputError(
            f"`link` (--link) is for the gaussian, huber and quantile families. The {family.name} "
            f"family always has the {family.link.name} link, so leave `link` out."
        )
    if link == "auto" and has_offset:
        raise InputError(
            'An `offset` is on the scale of the link, so link="auto" cannot choose one. Pass '
            '"identity" for an offset in the target\'s units, or "log" for one that is a logarithm.'
        )
    return None if link == "auto" else link == "log"
