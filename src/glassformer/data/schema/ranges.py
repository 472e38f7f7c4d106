"""The range that a feature had at fit, and new values that lie far beyond it."""

from dataclasses import dataclass

import numpy as np

_TAIL_SHARE, _FEWEST_IN_TAIL = 0.01, 10
_TAILS_TO_FENCE = 2
_WIDTHS_TO_HUGE = 1000
_ROUNDING = 2.0**-23  # an end that has been through float32 is still that end

MANY = 0.02
"""The share of rows beyond the fences that is worth a warning."""


@dataclass(frozen=True)
class Fences:
    """How far past the fitted range rows like the training rows may stray.

    That is little for a date or a grade, and much for a long tail.
    """

    below: float
    above: float

    @classmethod
    def of(cls, low: float, inner_low: float, inner_high: float, high: float) -> "Fences":
        """From the ends of the range, and the values where its two tails begin."""
        largest = float(np.finfo(float).max)
        below = low - _TAILS_TO_FENCE * (inner_low - low) - _ROUNDING * abs(low)
        above = high + _TAILS_TO_FENCE * (high - inner_high) + _ROUNDING * abs(high)
        return cls(max(below, -largest), min(above, largest))

    def count_beyond(self, values: np.ndarray, special: tuple[float, ...]) -> tuple[int, bool]:
        """How many values lie beyond, and whether one is so far out that it alone is a fault."""
        beyond = values[(values < self.below) | (values > self.above)]
        beyond = beyond[~np.isin(beyond, special)]
        if not len(beyond):
            return 0, False
        reach = _WIDTHS_TO_HUGE * (self.above - self.below or 1.0)
        is_huge = (beyond < self.below - reach) | (beyond > self.above + reach) | np.isinf(beyond)
        return len(beyond), bool(is_huge.any())


def range_of_knots(knots: np.ndarray) -> tuple[tuple[float, float], Fences]:
    """For a model that recorded no range. Its knots are quantiles, so the outer ones are tails."""
    low, inner_low, inner_high, high = knots.take(
        [0, 1, len(knots) - 2, len(knots) - 1], mode="clip"
    ).tolist()
    return (low, high), Fences.of(low, inner_low, inner_high, high)


def find_range(
    values: np.ndarray, special: tuple[float, ...]
) -> tuple[tuple[float, float] | None, Fences | None]:
    """The span of the ordinary values, and its fences if there are enough to show a tail."""
    is_ordinary = np.isfinite(values)
    numbers = values[is_ordinary & ~np.isin(values, special) if special else is_ordinary]
    if not (count := len(numbers)):
        return None, None
    low, high = float(numbers.min()), float(numbers.max())
    if (tail := max(_FEWEST_IN_TAIL, int(_TAIL_SHARE * count))) >= count:
        return (low, high), None
    inner = []
    for rank in (tail, count - 1 - tail):  # one at a time is several times quicker
        numbers.partition(rank)
        inner.append(float(numbers[rank]))
    return (low, high), Fences.of(low, inner[0], inner[1], high)
