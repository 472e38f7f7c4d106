"""Links. An inverse is a list of steps, so that NumPy and every export follow one definition."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

LARGEST_LOG_MEAN = 300


@dataclass(frozen=True)
class Exp:
    """Of each column, capped at LARGEST_LOG_MEAN."""

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(columns, LARGEST_LOG_MEAN))


@dataclass(frozen=True)
class Spread:
    """From one column x to several: slope * x + constant."""

    slopes: tuple[float, ...]
    constants: tuple[float, ...]

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        return columns * np.array(self.slopes) + np.array(self.constants)


@dataclass(frozen=True)
class Softmax:
    def __call__(self, columns: np.ndarray) -> np.ndarray:
        # Column by column, since NumPy is slow to reduce along a short axis.
        odds = Exp()(columns - reduce(np.maximum, columns.T)[:, None])
        return odds / reduce(np.add, odds.T)[:, None]


@dataclass(frozen=True)
class Logistic:
    """Of each column: 1 / (1 + exp(-x))."""

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        return 1 / (1 + Exp()(-columns))


@dataclass(frozen=True)
class Differences:
    """From the K - 1 chances of lying above each class but the last, to the K classes' chances."""

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        ones = np.ones((len(columns), 1))
        return np.hstack([ones, columns]) - np.hstack([columns, 0 * ones])


Step = Exp | Spread | Softmax | Logistic | Differences


@dataclass(frozen=True)
class Link:
    """How (rows, scores) scores become (rows, columns) predictions, and the words for that."""

    name: str
    inverse: tuple[Step, ...]
    formula: str
    units: str
    """What an effect means, in a sentence."""
    ratio: str | None
    """What exp(effect) is called, where it has a meaning."""
    token: tuple[int, int, int, int]
    """What a pretrained network is told of it."""

    def invert(self, score: np.ndarray) -> np.ndarray:
        for step in self.inverse:
            score = step(score)
        return score


IDENTITY = Link(
    "identity",
    inverse=(),
    formula="the score",
    units="Effects are in the target's own units.",
    ratio=None,
    token=(1, 0, 0, 0),
)
LOG = Link(
    "log",
    inverse=(Exp(),),
    formula="exp(score)",
    units="Effects are logarithms: 0.1 raises the prediction by about 10%, and 0.7 doubles it.",
    ratio="relativity",
    token=(0, 1, 0, 0),
)
LOGIT = Link(
    "logit",
    inverse=(Spread((-0.5, 0.5), (0.0, 0.0)), Softmax()),
    formula="the second class's probability is 1 / (1 + exp(-score))",
    units="Effects are log-odds: 0.1 raises the odds by about 10%, and 0.7 doubles them.",
    ratio="odds ratio",
    token=(0, 0, 1, 0),
)
LOGIT_OF_SHARE = replace(LOGIT, inverse=(Logistic(),), formula="1 / (1 + exp(-score))")
"""With one column, the chance of a success, where two classes have one each."""
SOFTMAX = Link(
    "softmax",
    inverse=(Softmax(),),
    formula="a class's probability is exp(its score) over the sum of those",
    units="Each class has a score. Raising one by 0.7 doubles its odds against each other class.",
    ratio="odds ratio",
    token=(0, 0, 0, 1),
)
