"""What every family provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Literal

import numpy as np

Hessian = Callable[[np.ndarray], np.ndarray]


class Family(ABC):
    """Scores are on the link scale and are (rows, n_scores). Targets are (rows,)."""

    link: ClassVar[Literal["identity", "log", "logit", "softmax"]]

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def n_scores(self) -> int:
        return 1

    @property
    def has_classes(self) -> bool:
        return self.link in ("logit", "softmax")

    def check_target(self, target: np.ndarray) -> None:  # noqa: B027
        """Raise an InputError if a finite target is outside the family's range."""

    @abstractmethod
    def mean(self, score: np.ndarray) -> np.ndarray:
        """The inverse link."""

    @abstractmethod
    def loss(self, target: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Half the unit deviance of each row."""

    @abstractmethod
    def gradient(self, target: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The loss's derivative in the score."""

    @abstractmethod
    def curvature(self, score: np.ndarray) -> np.ndarray:
        """The loss's expected second derivative, one number a row."""

    def hessian(self, score: np.ndarray, weight: np.ndarray) -> Hessian:
        """A function that multiplies a change in the scores by the weighted curvature."""
        curvature = (weight * self.curvature(score))[:, None]
        return lambda change: curvature * change

    @abstractmethod
    def intercept(self, target: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """The (n_scores,) constant that fits best beside a (rows,) offset."""

    def balance(self, target: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The (n_scores,) constant that makes a score's weighted predicted total the actual one."""
        return self.intercept(target, weight, score[:, 0])
