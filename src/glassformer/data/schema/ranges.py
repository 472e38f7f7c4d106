"""The range that a feature had at fit, and new values that lie far beyond it."""

from dataclasses import dataclass, field

import numpy as np

from glassformer.data.privacy.round_figures import RoundFigures

WIDTHS_EXTRAPOLATED = 100
"""How far a trend goes on, in widths of its range: past any forecast, and short of overflow."""

_TAIL_SHARE, _FEWEST_IN_TAIL = 0.01, 10
_TAILS_TO_FENCE = 2
_WIDTHS_TO_OUTLIER, _WIDTHS_PAST_A_BOUND = 1000, 10
_WIDTHS_TO_STRAY, _MOST_STRAYS = 100, 4
_NEAR_A_STRAY = 0.1  # of its distance from the fence
_MANY_SHARE, _TIMES_CHANCE = 0.02, 10
_ROUNDING = 2.0**-23  # an end that has been through float32 is still that end
_LARGEST = float(np.finfo(float).max)

Span = tuple[float, float]


@dataclass(frozen=True)
class Fences:
    """How far past the fitted range rows like the training rows may stray.

    That is little for a date or a grade, and much for a long tail.

    Attributes:
        wild: Beyond these, one value alone is an outlier. Files and pickles hold this name.
        strays: About where a few values lay far from all the rest at fit. They are no news.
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
            reach = width * (_WIDTHS_PAST_A_BOUND if end == start else _WIDTHS_TO_OUTLIER)
            near.append(min(max(fence, -_LARGEST), _LARGEST))
            far.append(min(max(fence + way * reach, -_LARGEST), _LARGEST))
        return cls(near[0], near[1], (far[0], far[1]))

    def count_beyond(self, values: np.ndarray, special: tuple[float, ...]) -> tuple[int, bool]:
        """How many values lie beyond, and whether one of them is an extreme outlier."""
        beyond = values[(values < self.below) | (values > self.above)]
        beyond = beyond[~np.isin(beyond, special)]
        for stray in self.strays:
            distance = abs(stray / 2 - min(max(stray, self.below), self.above) / 2)
            beyond = beyond[np.abs(beyond / 2 - stray / 2) > _NEAR_A_STRAY * distance]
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


def find_range(figures: RoundFigures) -> tuple[Span | None, Fences | None]:
    """The span of a column's values, and its fences if there are enough to show a tail."""
    if not (count := int(figures.counts.sum())):
        return None, None
    if (tail := max(_FEWEST_IN_TAIL, int(_TAIL_SHARE * count))) >= count:
        low, high = figures.span().tolist()
        return (low, high), None
    lowest, highest = (figures.tail(way, tail + 1).tolist() for way in (1, -1))
    inner = lowest[-1], highest[-1]
    n_low, n_high = (_count_strays(side, inner[1] - inner[0]) for side in (lowest, highest))
    span = lowest[n_low], highest[n_high]
    exact = Fences.of(span, inner)
    marks = np.array([*span, exact.below, exact.above, *exact.wild])
    rounded = figures.outward(marks, np.array([-1, 1] * 3))
    # Fences are sums of the values that set them, so exact ones would give those away.
    are_shared = figures.are_shared(np.array([*span, *inner])).all()
    low, high, below, above, *wild = (marks if are_shared else rounded).tolist()
    strays = figures.outward(
        np.array(lowest[:n_low] + highest[:n_high]), np.repeat([-1, 1], [n_low, n_high])
    )
    near = min(below, low), max(above, high)
    return (low, high), Fences(*near, (wild[0], wild[1]), tuple(strays.tolist()), count)


def _count_strays(tail: list[float], width: float) -> int:
    """How many of its first values a vast gap parts from the rest, as 9999 from grades."""
    gaps = (abs(tail[k - 1] - tail[k]) for k in range(1, _MOST_STRAYS + 1))
    counts = (k for k, gap in enumerate(gaps, start=1) if gap > _WIDTHS_TO_STRAY * width > 0)
    return max(counts, default=0)
