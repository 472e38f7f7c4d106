"""From scores to probabilities, in NumPy: SciPy's take longer to import than a file to score."""

from typing import Any

import numpy as np


def expit(score: Any) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-score))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Each row of (rows, classes) then sums to one."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
