"""Classes in order, by proportional odds: P(class > k) = 1 / (1 + exp(threshold_k - score))."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.grid.sample import Target
from glassformer.families import measures
from glassformer.families.base import Family, Measure, ScoredRows
from glassformer.families.classification import Classes, matching_log_odds
from glassformer.families.links import LOGIT, Differences, Link, Logistic, Spread
from glassformer.families.regression import Gaussian

_LEAST_GAP = 1e-6
_STRETCHES = 0.5, 2.0


@dataclass(frozen=True)
class Ordinal(Classes):
    """One score, whatever the number of classes. Its labels run from lowest to highest."""

    thresholds: tuple[float, ...] = field(default=(), repr=False)
    """The score at which a row is as likely to lie above each class as not."""

    has_fitted_parameters = has_own_baseline = True

    def __post_init__(self) -> None:
        super().__post_init__()
        gaps = np.diff(self._bounds)
        if len(gaps) != len(self.labels) or not (gaps > 0).all():
            raise ValueError("its thresholds do not rise from class to class")

    @classmethod
    def of(cls, classes: np.ndarray) -> "Ordinal":
        """With thresholds that a fit has yet to settle."""
        even = np.arange(1, len(classes)) - len(classes) / 2
        return cls(tuple(classes.tolist()), classes.dtype.str, tuple(even.tolist()))

    @property
    def name(self) -> str:
        return "ordinal"

    @cached_property
    def link(self) -> Link:
        above = Spread((1.0,) * len(self.thresholds), tuple(-x for x in self.thresholds))
        return replace(
            LOGIT,
            name="cumulative logit",
            inverse=(above, Logistic(), Differences()),
            formula="the probability of lying above a class is 1 / (1 + exp(threshold - score))",
            units="Effects are log-odds: 0.7 doubles the odds of lying above any given class.",
        )

    @property
    def valid_range(self) -> tuple[float, float]:
        return 0.0, len(self.labels) - 1.0

    @property
    def measures(self) -> tuple[Measure, ...]:
        return *measures.FOR_CLASSES, CLASSES_OFF, *measures.CALIBRATION

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        over_floor, over_ceiling = self._distances(y, score)
        width = np.log(-np.expm1(-np.diff(self._bounds)))[y]
        return np.logaddexp(0, -over_floor) + np.logaddexp(0, over_ceiling) - width

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        over_floor, over_ceiling = self._distances(y, score)
        return (scipy.special.expit(over_ceiling) - scipy.special.expit(-over_floor))[:, None]

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        rarer = scipy.special.expit(-np.abs(self._distances(y, score)))
        return (rarer * (1 - rarer)).sum(axis=0)

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        def slope(constant: float) -> float:
            return weight @ self.gradient(y, offset[:, None] + constant)[:, 0]

        low, high = self.thresholds[0] - offset.max() - 30, self.thresholds[-1] - offset.min() + 30
        if slope(low) >= 0 or slope(high) <= 0:  # every row is in a class at one end
            return np.array([low if slope(low) >= 0 else high])
        return np.array([scipy.optimize.brentq(slope, low, high)])

    def adapted(self, target: Target, score: np.ndarray) -> Self:
        """Thresholds and effects hold each other back, so the effects may stretch meanwhile."""
        offset = target.offset[:, None]

        def stretched(by: float) -> ScoredRows:
            longer = offset + by * (score - offset)
            return ScoredRows(self.finished(target, longer), target, longer)

        best = scipy.optimize.minimize_scalar(
            lambda by: stretched(by).deviance, bounds=_STRETCHES, options={"xatol": 0.01}
        )
        thresholds = np.array(self.finished(target, stretched(best.x).score).thresholds)
        return replace(self, thresholds=tuple((thresholds - thresholds.mean()).tolist()))

    def finished(self, target: Target, score: np.ndarray) -> Self:
        """With the thresholds at which every class's predicted total is its actual one."""
        cuts = np.arange(len(self.thresholds))
        found = [-matching_log_odds(target.value > k, target.weight, score[:, 0]) for k in cuts]
        apart = np.maximum.accumulate(found - _LEAST_GAP * cuts) + _LEAST_GAP * cuts
        return replace(self, thresholds=tuple(apart.tolist()))

    def imitator(self, teacher: np.ndarray) -> tuple[Family, np.ndarray]:
        return Gaussian(), teacher[:, 0]

    def outcome(
        self, y: np.ndarray, score: np.ndarray, column: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """A class counts as its position, from zero."""
        return y, scipy.special.expit(score - np.array(self.thresholds)).sum(axis=1)

    def aims(self, toward: Any, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """No move of the score leads always toward a class in the middle."""
        if toward is None or (toward in ("higher", "lower") and toward not in self.labels):
            return super().aims(toward, score)
        code = int(self._aimed_classes(toward, np.zeros((1, 1)))[0])
        if 0 < code < len(self.thresholds):
            raise InputError(
                f"`toward` must be 'higher', 'lower', {quote(self.labels[0])} or "
                f"{quote(self.labels[-1])}, since {quote(toward)} lies between other classes."
            )
        return super().aims("higher" if code else "lower", score)

    @property
    def title(self) -> str:
        return "Ordered classes"

    @property
    def facts(self) -> dict[str, Any]:
        return super().facts | {"Thresholds": [round(x, 4) for x in self.thresholds]}

    def score_words(self, target: str) -> str:
        return f"log-odds of a higher class of {target}"

    def ratio_words(self, target: str) -> str:
        return f"odds ratio of a higher class of {target}"

    def outcome_words(self, target: str) -> str:
        return f"classes above {self.value_words(0)}"

    def prediction_words(self, score: np.ndarray, is_rate: bool) -> str:
        return self._probability_words(score, int(self.predict(score[None]).argmax()))

    @cached_property
    def _bounds(self) -> np.ndarray:
        return np.array([-np.inf, *self.thresholds, np.inf])

    def _distances(self, y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far each score is over the threshold below its class, and over the one above."""
        return score[:, 0] - self._bounds[y], score[:, 0] - self._bounds[y + 1]


def _classes_off(rows: ScoredRows) -> np.ndarray:
    return np.abs(rows.prediction.argmax(axis=1) - rows.target.value)


CLASSES_OFF = measures.mean_of(
    "classes_off", "Classes off, on average", measures.LOWER, _classes_off, measures.POSITIVE
)
