"""The range that a feature had at fit, and new values that lie far beyond it."""

from dataclasses import dataclass, field, replace

import numpy as np

_TAIL_SHARE, _FEWEST_IN_TAIL = 0.01, 10
_TAILS_TO_FENCE = 2
_WIDTHS_TO_WILD, _WIDTHS_PAST_A_BOUND = 1000, 10
_WIDTHS_TO_STRAY, _MOST_STRAYS = 100, 4
_MANY_SHARE, _TIMES_CHANCE = 0.02, 10
_ROUNDING = 2.0**-23  # an end that has been through float32 is still that end
_LARGEST = float(np.finfo(float).max)

Span = tuple[float, float]


@dataclass(frozen=True)
class Fences:
    """How far past the fitted range rows like the training rows may stray.

    That is little for a date or a grade, and much for a long tail.

    Attributes:
        wild: Beyond these, one value alone is a fault.
        strays: The few values that lay far from all the rest at fit. They are no news.
        n_rows: How many rows set them. None if not recorded.
    """

    below: float
    above: float
    wild: Span = (-_LARGEST, _LARGEST)
    strays: tuple[float, ...] = ()
    n_rows: int | None = field(default=None, compare=False)

    @classmethod
    def of(cls, span: Span, inner: Span) -> "Fences":
        """From the ends of the range, and the values where its two tails begin."""
        width = span[1] - span[0] or max(abs(span[0]), 1.0)
        near, far = [], []
        for end, start, way in zip(span, inner, (-1, 1), strict=True):
            fence = end + way * (_TAILS_TO_FENCE * abs(end - start) + _ROUNDING * abs(end))
            reach = width * (_WIDTHS_PAST_A_BOUND if end == start else _WIDTHS_TO_WILD)
            near.append(min(max(fence, -_LARGEST), _LARGEST))
            far.append(min(max(fence + way * reach, -_LARGEST), _LARGEST))
        return cls(near[0], near[1], (far[0], far[1]))

    def count_beyond(self, values: np.ndarray, special: tuple[float, ...]) -> tuple[int, bool]:
        """How many values lie beyond, and whether one of them is wild."""
        beyond = values[(values < self.below) | (values > self.above)]
        if len(beyond):
            beyond = beyond[~np.isin(beyond, special + self.strays)]
        return len(beyond), bool(((beyond < self.wild[0]) | (beyond > self.wild[1])).any())

    def are_many(self, count: int, n_rows: int) -> bool:
        """Whether so many rows beyond the fences are more than a long tail gives by chance.

        By chance, as many rows as the fit had hold about one that is past its end.
        """
        if self.n_rows and count >= _TIMES_CHANCE * max(1, n_rows / self.n_rows):
            return True
        return count >= max(_MANY_SHARE * n_rows, min(3, n_rows / 5))


def range_of_knots(knots: np.ndarray) -> tuple[Span, Fences]:
    """For a model that recorded no range. Its knots are quantiles, so the outer ones are tails."""
    low, inner_low, inner_high, high = knots.take(
        [0, 1, len(knots) - 2, len(knots) - 1], mode="clip"
    ).tolist()
    return (low, high), Fences.of((low, high), (inner_low, inner_high))


def find_range(values: np.ndarray, special: tuple[float, ...]) -> tuple[Span | None, Fences | None]:
    """The span of the ordinary values, and its fences if there are enough to show a tail."""
    is_ordinary = np.isfinite(values)
    numbers = values[is_ordinary & ~np.isin(values, special) if special else is_ordinary]
    if not (count := len(numbers)):
        return None, None
    if (tail := max(_FEWEST_IN_TAIL, int(_TAIL_SHARE * count))) >= count:
        return (float(numbers.min()), float(numbers.max())), None
    numbers.partition(tail)
    lowest = np.sort(numbers[: tail + 1]).tolist()
    numbers.partition(count - 1 - tail)
    highest = np.sort(numbers[-1 - tail :])[::-1].tolist()
    inner = lowest[-1], highest[-1]
    n_low, n_high = (_count_strays(side, inner[1] - inner[0]) for side in (lowest, highest))
    span = lowest[n_low], highest[n_high]
    strays = (*lowest[:n_low], *highest[:n_high])
    return span, replace(Fences.of(span, inner), strays=strays, n_rows=count)


def _count_strays(tail: list[float], width: float) -> int:
    """How many of its first values a vast gap parts from the rest, as 9999 from grades."""
    gaps = (abs(tail[k - 1] - tail[k]) for k in range(1, _MOST_STRAYS + 1))
    counts = (k for k, gap in enumerate(gaps, start=1) if gap > _WIDTHS_TO_STRAY * width > 0)
    return max(counts, default=0)
