"""Families for classes. Their targets are class codes."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, softmax

from glassformer.families.base import Family, Hessian

_RAREST_SHARE = 1e-12
_BALANCING_ROUNDS = 200


@dataclass(frozen=True)
class Binary(Family):
    """One score: the log-odds of the second class."""

    link = "logit"

    @property
    def name(self) -> str:
        return "binary"

    def mean(self, score: np.ndarray) -> np.ndarray:
        return expit(np.hstack([-score, score]))

    def loss(self, target: np.ndarray, score: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, score[:, 0] * (1 - 2 * target))

    def gradient(self, target: np.ndarray, score: np.ndarray) -> np.ndarray:
        return expit(score) - target[:, None]

    def curvature(self, score: np.ndarray) -> np.ndarray:
        rarer = expit(-np.abs(score[:, 0]))
        return rarer * (1 - rarer)

    def intercept(self, target: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        weight = weight / weight.sum()
        share = np.clip(weight @ target, _RAREST_SHARE, 1 - _RAREST_SHARE)
        if not offset.any():
            return np.array([logit(share)])
        low, high = logit(share) - offset.max() - 1, logit(share) - offset.min() + 1
        return np.array([brentq(lambda b: weight @ expit(offset + b) - share, low, high)])


@dataclass(frozen=True)
class Multiclass(Family):
    """A score a class, summing to zero."""

    n_classes: int
    link = "softmax"

    @property
    def name(self) -> str:
        return "multiclass"

    @property
    def n_scores(self) -> int:
        return self.n_classes

    def mean(self, score: np.ndarray) -> np.ndarray:
        return softmax(score, axis=1)

    def loss(self, target: np.ndarray, score: np.ndarray) -> np.ndarray:
        shifted = score - score.max(axis=1, keepdims=True)
        return np.log(np.exp(shifted).sum(axis=1)) - shifted[np.arange(len(score)), target]

    def gradient(self, target: np.ndarray, score: np.ndarray) -> np.ndarray:
        gradient = self.mean(score)
        gradient[np.arange(len(score)), target] -= 1
        return gradient

    def curvature(self, score: np.ndarray) -> np.ndarray:
        """The mean over the n_classes - 1 directions in which scores can move."""
        probability = self.mean(score)
        return (probability * (1 - probability)).sum(axis=1) / (self.n_classes - 1)

    def hessian(self, score: np.ndarray, weight: np.ndarray) -> Hessian:
        probability = self.mean(score)
        weighted = weight[:, None] * probability
        return lambda change: (
            weighted * (change - np.einsum("rk,rk->r", probability, change)[:, None])
        )

    def intercept(self, target: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        shares = np.bincount(target, weight / weight.sum(), self.n_classes)
        logs = np.log(np.maximum(shares, _RAREST_SHARE))
        return logs - logs.mean()

    def balance(self, target: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        return scale_to_shares(
            np.bincount(target, weight / weight.sum(), self.n_classes), score, weight
        )


def scale_to_shares(shares: np.ndarray, score: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The constants that bring the classes' mean probabilities to these shares."""
    wanted, shift = np.log(np.maximum(shares, _RAREST_SHARE)), np.zeros(len(shares))
    for _ in range(_BALANCING_ROUNDS):
        found = np.average(softmax(score + shift, axis=1), axis=0, weights=weight)
        change = wanted - np.log(np.maximum(found, _RAREST_SHARE))
        shift += change - change.mean()
        if np.abs(change).max() < 1e-11:
            break
    return shift


def classification_family(n_classes: int) -> Family:
    return Binary() if n_classes == 2 else Multiclass(n_classes)
