"""What a bin, a term and a pair's cell must take off the deviance to earn their rows.

Prices are in units of noise, so 4 is about what a test at 5% would ask. The model has shrunk its
noise already, and much of a small table's signal lies in pieces that would each fail such a test.
So a piece may also earn its place by its share of the signal.
"""

from dataclasses import dataclass

import numpy as np
import scipy

_SURE_BIN, _SURE_TERM = 4.0, 8.0
_LEAST = 0.15
_BIN_IN_TERM = 0.015
_BIN_IN_SIGNAL, _TERM_IN_SIGNAL, _HIGHEST_IN_SIGNAL = 0.0002, 0.004, 0.003
_CLEAR_DIFFERENCE = 0.5  # in standard units: a relativity of 1.65


@dataclass(frozen=True)
class Prices:
    signal: float
    """What the model takes off the deviance."""
    of_row: float
    """The least that any row costs."""

    @classmethod
    def of(cls, signal: float) -> "Prices":
        return cls(signal, max(_LEAST, _BIN_IN_SIGNAL * signal))

    def of_bin(self, term_signal: float) -> float:
        return max(self.of_row, min(_SURE_BIN, _BIN_IN_TERM * term_signal))

    def of_term(self, n_bins: int) -> float:
        return max(self.of_row * n_bins, min(_SURE_TERM, _TERM_IN_SIGNAL * self.signal))

    @property
    def of_cell(self) -> float:
        """A two-way table is harder to read than a main."""
        return max(2 * self.of_row, min(_SURE_BIN, _TERM_IN_SIGNAL * self.signal) / 2)

    @property
    def highest(self) -> float:
        """A row that is worth more stays, however long the card."""
        return _HIGHEST_IN_SIGNAL * self.signal


def is_more_than_chance(signal: float) -> bool:
    """For terms that a marginal likelihood has shrunk.

    Where many weak directions make up a term, its likelihood ratio is about half of its signal.
    """
    return signal > 2 * _SURE_TERM


def price_of_thin_bin(usual_curvature: float) -> float:
    """On top of a bin's price. It must be worth a bin of the usual size that clearly differs."""
    return max(_SURE_BIN, _CLEAR_DIFFERENCE**2 * usual_curvature)


def price_of_lone_level(n_levels: int) -> float:
    """Bonferroni's test at 1%, for the level that stands out most."""
    return float(scipy.special.chdtri(1, 0.01 / n_levels))


def levels_differ(descent: np.ndarray, curvature: np.ndarray) -> bool:
    """By a random intercept's likelihood ratio. `descent` is (levels, scores), at no effect."""
    variances = np.logspace(-3, 3, 49) / (curvature.mean() + 1e-300)
    return bool(evidence(descent, curvature, variances).max() > _SURE_TERM)


def evidence(descent: np.ndarray, curvature: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Twice the log likelihood ratio of each variance among the bins' effects, against none."""
    ratios = variances[:, None, None] * curvature
    gains = variances[:, None, None] * descent**2 / (1 + ratios)
    return (gains - np.log1p(ratios)).sum(axis=(1, 2))
