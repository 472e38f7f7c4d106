"""How much a shape may follow the rows where they thin out.

One or two rows cannot tell a step of their own from their own noise, which is seldom normal. So a
curve goes on there as its trend does.
"""

import numpy as np

_ENOUGH_ROWS = 10.0  # a shape that rests on so many is left to the evidence
_HALF_FITTED = 3.0  # one on so many, the fewest that can outvote an outlier, is fitted half way


def can_break(shapes: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """Which of the (entries, shapes) rest on enough rows to be fitted in full, as a break is."""
    return _supporting_rows(shapes, mass) >= _HALF_FITTED + 1


def most_variances(shapes: np.ndarray, mass: np.ndarray, information: np.ndarray) -> np.ndarray:
    """The largest prior variance of each shape, given the rows' (entries, entries) information."""
    n_rows, most = _supporting_rows(shapes, mass), np.full(shapes.shape[1], np.inf)
    thin = np.flatnonzero(n_rows < _ENOUGH_ROWS)
    seen = (shapes[:, thin] * (information @ shapes[:, thin])).sum(axis=0).clip(min=1e-12)
    most[thin] = (n_rows[thin] / _HALF_FITTED) ** 3 / (1 - n_rows[thin] / _ENOUGH_ROWS) / seen
    return most


def _supporting_rows(shapes: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """How many rows each shape rests on, by its kurtosis.

    In a tiny table every shape rests on few, so a hundredth of the rows counts as one at least.
    """
    total = mass.sum() + 1e-300
    squares = (shapes - mass @ shapes / total) ** 2
    return (mass @ squares) ** 2 / (mass @ squares**2 + 1e-300) * max(1, 100 / total)
