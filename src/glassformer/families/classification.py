"""Families for classes. A target's value is its class's code."""

from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import scipy

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quote, short
from glassformer.data.schema.targets import code_labels
from glassformer.families import measures
from glassformer.families.base import Family, Hessian, Measure
from glassformer.families.links import LOGIT, SOFTMAX, Link
from glassformer.families.outputs import Likeliest, Output, Predicted
from glassformer.partitions.arrays import by_row, kept

_RAREST_SHARE = 1e-12
_BALANCING_ROUNDS = 200


@dataclass(frozen=True)
class Classes(Family):
    """What the families for classes share. A prediction has a probability for each label."""

    labels: tuple[str | int | float | bool, ...] = field(repr=False)
    label_type: str = field(default="O", repr=False)
    """NumPy's name for it, so that labels come back as they were given."""

    has_known_dispersion = True

    def __post_init__(self) -> None:
        if (
            len(set(self.labels)) < max(len(self.labels), 2)
            or self.classes.dtype.kind not in "biufUO"
        ):
            raise ValueError("its classes are not distinct labels")

    @cached_property
    def classes(self) -> np.ndarray:
        dtype = np.dtype(self.label_type)
        return np.array(self.labels, dtype=str if dtype.kind == "U" else dtype)

    def read(self, y: Any, n_rows: int) -> np.ndarray:
        codes = code_labels(y, self.classes)
        if len(codes) != n_rows:
            raise InputError(f"X has {counted(n_rows, 'row')}, but y has {len(codes):,}.")
        return codes

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y

    def events(self, y: np.ndarray) -> tuple[int, str]:
        return len(y) - int(np.bincount(y).max()), "are outside the commonest class"

    def imitator(self, teacher: np.ndarray) -> tuple[Family, np.ndarray]:
        return _SoftLabels(self), self.predict(teacher)

    @property
    def outputs(self) -> tuple[Output, ...]:
        shares = (Predicted(f"probability_{label}", k) for k, label in enumerate(self.classes))
        return Likeliest("prediction", self.classes), *shares

    @property
    def valid_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def facts(self) -> dict[str, Any]:
        return {"Classes": list(self.labels)}

    def value_words(self, y: Any) -> str:
        return short(self.labels[y], 24)

    def _aimed_classes(self, toward: Any, score: np.ndarray) -> np.ndarray:
        """The code of the class so named or, for None, of each row's most probable one."""
        if toward is None:
            return self.predict(score).argmax(axis=1)
        try:
            return np.full(len(score), code_labels([toward], self.classes).item())
        except ValueError as error:
            classes = listing(self.labels, most=12)
            raise InputError(f"`toward` must be one of {classes}, not {quote(toward)}.") from error

    def _probability_words(self, score: np.ndarray, code: int) -> str:
        probability = self.predict(score[None])[0, code]
        return f"Probability of {self._class_words(code)}: {probability:.1%}"

    def _class_words(self, code: int, target: str = "the target") -> str:
        """A bare 1 or True says nothing, so a class goes with its target's name."""
        label = self.value_words(code)
        if target != "the target":
            return f"{target} = {label}"
        is_word = isinstance(self.labels[code], str) and not label.isdigit()
        return label if is_word else f"class {label}"


@dataclass(frozen=True)
class Binary(Classes):
    """One score: the log-odds of the second class."""

    card = "scorecard"

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.labels) != 2:
            raise ValueError("its family does not match its classes")

    @property
    def name(self) -> str:
        return "binary"

    @property
    def link(self) -> Link:
        return LOGIT

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        wrong = score[:, 0] * (1 - 2 * y)
        return np.log1p(_rarer_odds(wrong)) + np.maximum(wrong, 0, out=wrong)  # logaddexp is slower

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return scipy.special.expit(score) - y[:, None]

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return logit_curvature(score[:, 0])

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return np.array([matching_log_odds(y, weight, offset)])

    def outcome(
        self, y: np.ndarray, score: np.ndarray, column: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        return y, scipy.special.expit(score[:, 0])

    @property
    def measures(self) -> tuple[Measure, ...]:
        return measures.FOR_TWO_CLASSES

    def aims(self, toward: Any, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(len(score), int), 2 * self._aimed_classes(toward, score) - 1

    @property
    def title(self) -> str:
        return "Two classes"

    def score_words(self, target: str) -> str:
        return f"log-odds of {self._class_words(1, target)}"

    def ratio_words(self, target: str) -> str:
        return f"odds ratio of {self._class_words(1, target)}"

    def outcome_words(self, target: str) -> str:
        return f"share of {self._class_words(1, target)}"

    def prediction_words(self, score: np.ndarray, is_rate: bool) -> str:
        return self._probability_words(score, 1)


@dataclass(frozen=True)
class Multiclass(Classes):
    """A score a class, summing to zero."""

    @property
    def name(self) -> str:
        return "multiclass"

    @property
    def link(self) -> Link:
        return SOFTMAX

    @property
    def n_scores(self) -> int:
        return len(self.labels)

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        shifted = score - score.max(axis=1, keepdims=True)
        return np.log(np.exp(shifted).sum(axis=1)) - shifted[np.arange(len(score)), y]

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        gradient = self.predict(score)
        gradient[np.arange(len(score)), y] -= 1
        return gradient

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The mean over the n_scores - 1 directions in which scores can move."""
        probability = self.predict(score)
        return (probability * (1 - probability)).sum(axis=1) / (self.n_scores - 1)

    def hessian(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> Hessian:
        probability = kept(self.predict(score))
        weighted = weight[:, None] * probability
        return partial(_times_covariance, probability, weighted)

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(self._shares(y, weight), _RAREST_SHARE))
        return logs - logs.mean()

    def balance(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        return _scale_to_shares(self._shares(y, weight), score, weight)

    def outcome(
        self, y: np.ndarray, score: np.ndarray, column: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        return y == column, self.predict(score)[:, column]

    @property
    def measures(self) -> tuple[Measure, ...]:
        return measures.FOR_CLASSES

    def aims(self, toward: Any, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._aimed_classes(toward, score), np.ones(len(score), int)

    @property
    def title(self) -> str:
        return "Several classes"

    @property
    def score_labels(self) -> list[Any]:
        return list(self.labels)

    def score_words(self, target: str) -> str:
        return "class score"

    def ratio_words(self, target: str) -> str:
        return "odds ratio against the mean class"

    def outcome_words(self, target: str) -> str:
        return "share of the class"

    def prediction_words(self, score: np.ndarray, is_rate: bool) -> str:
        return self._probability_words(score, int(score.argmax()))

    def _shares(self, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
        return np.bincount(y, weight / weight.sum(), self.n_scores)


@dataclass(frozen=True)
class _SoftLabels(Family):
    """The classes' loss, against a (rows, classes) array of probabilities."""

    hard: Classes

    @property
    def name(self) -> str:
        return self.hard.name

    @property
    def link(self) -> Link:
        return self.hard.link

    @property
    def n_scores(self) -> int:
        return self.hard.n_scores

    @property
    def measures(self) -> tuple[Measure, ...]:
        return ()

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return scipy.special.rel_entr(y, self.hard.predict(score).clip(min=1e-300)).sum(axis=1)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        if self.n_scores == 1:
            return scipy.special.expit(score) - y[:, 1:]
        return self.hard.predict(score) - y

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self.hard.curvature(y, score)

    def hessian(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> Hessian:
        return self.hard.hessian(y, weight, score)

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """It only corrects tables that are near the teacher already."""
        return np.zeros(self.n_scores)

    def balance(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        if self.n_scores == 1:
            return self.hard.balance(y[:, 1], weight, score)
        return _scale_to_shares(np.average(y, axis=0, weights=weight), score, weight)


def classification_family(classes: np.ndarray) -> Classes:
    kind = Binary if len(classes) == 2 else Multiclass
    return kind(tuple(classes.tolist()), classes.dtype.str)


@by_row
def _times_covariance(
    probability: np.ndarray, weighted: np.ndarray, change: np.ndarray
) -> np.ndarray:
    return weighted * (change - np.einsum("rk,rk->r", probability, change)[:, None])


def _rarer_odds(log_odds: np.ndarray) -> np.ndarray:
    odds = np.copysign(log_odds, -1.0)
    return np.exp(odds, out=odds)


def logit_curvature(log_odds: np.ndarray) -> np.ndarray:
    odds = _rarer_odds(log_odds)
    odds /= (1 + odds) ** 2
    return odds


def matching_log_odds(happened: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> float:
    """The constant that, beside the offset, makes the mean probability the observed share."""
    weight = weight / weight.sum()
    share = np.clip(weight @ happened, _RAREST_SHARE, 1 - _RAREST_SHARE)
    if not offset.any():
        return float(scipy.special.logit(share))

    @cache
    def excess(constant: float) -> float:
        return weight @ scipy.special.expit(offset + constant) - share

    low, high = scipy.special.logit(share) - np.array([offset.max() + 1, offset.min() - 1])
    # A fit is nearly in balance, so a bracket that ends at zero is soon closed.
    bracket = (min(low, -1), 0.0) if excess(0.0) > 0 else (0.0, max(high, 1))
    return float(scipy.optimize.brentq(excess, *bracket))


def _scale_to_shares(shares: np.ndarray, score: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The constants that bring the classes' mean probabilities to these shares."""
    wanted, shift = np.log(np.maximum(shares, _RAREST_SHARE)), np.zeros(len(shares))
    for _ in range(_BALANCING_ROUNDS):
        found = np.average(by_row(scipy.special.softmax)(score + shift, 1), axis=0, weights=weight)
        change = wanted - np.log(np.maximum(found, _RAREST_SHARE))
        shift += change - change.mean()
        if np.abs(change).max() < 1e-11:
            break
    return shift
