"""Rounding knots and ranges, so that a model holds no single row's value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS

_DAY = 86_400.0
_WEEK, _MONTH = 7 * _DAY, 30.436875 * _DAY
_MONDAY = 4 * _DAY  # 5 January 1970
_CLOCK_STEPS = np.array([1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 12 * 3600, _DAY])
_DATE_STEPS = np.array([*_CLOCK_STEPS, _WEEK, *(_MONTH * n for n in (1, 3, 6, 12, 60, 120))])
_MOST_SECONDS = 9e12
# The finest step is this share of the column's spread, or of a value's own size if that is less.
_INNER, _OUTER = 1 / 500, 1 / 20
_OF_OWN_SIZE = {_INNER: 1 / 200, _OUTER: 1 / 5}


@dataclass(frozen=True, eq=False)
class RoundFigures:
    """A value that several rows share stands for itself. Any other is rounded.

    Attributes:
        distinct: The column's ordinary values, sorted. `counts` has the rows of each.
        special: Codes, on which no figure may fall.
        seen: The rows of each that were counted, where some `counts` are estimates.
    """

    kind: str
    distinct: np.ndarray
    counts: np.ndarray
    special: tuple[float, ...] = ()
    seen: np.ndarray | None = None

    @classmethod
    def of(cls, kind: str, column: np.ndarray, special: tuple[float, ...] = ()) -> "RoundFigures":
        numbers = np.sort(column[~np.isin(column, special)] if special else column)
        numbers = numbers[numbers.searchsorted(-np.inf, "right") : numbers.searchsorted(np.inf)]
        is_edge = np.ones(len(numbers) + 1, dtype=bool)
        np.not_equal(numbers[1:], numbers[:-1], out=is_edge[1:-1])
        if is_edge.all():
            return cls(kind, numbers, np.broadcast_to(1, len(numbers)), special)
        edges = np.flatnonzero(is_edge)
        return cls(kind, numbers[edges[:-1]], edges[1:] - edges[:-1], special)

    def are_shared(self, values: np.ndarray) -> np.ndarray:
        at = self.distinct.searchsorted(values).clip(max=len(self.distinct) - 1)
        counts = self.counts if self.seen is None else self.seen
        return (self.distinct[at] == values) & (counts[at] >= SEVERAL_ROWS)

    def outward(self, values: np.ndarray, way: np.ndarray | int) -> np.ndarray:
        """Ends of a range, rounded down where `way` is -1 and up where it is +1."""
        rounded = self._rounded(values, self._finest(values, _OUTER), way)
        return np.where(self.are_shared(values), values, rounded)

    def tail(self, way: int, n_rows: int) -> np.ndarray:
        """The values of so many rows: from the lowest up if `way` is 1, or the highest down."""
        distinct, counts = self.distinct[::way][:n_rows], self.counts[::way][:n_rows]
        return distinct[counts.cumsum().searchsorted(np.arange(n_rows), "right")]

    def span(self) -> np.ndarray:
        return self.outward(self.distinct[[0, -1]], np.array([-1, 1]))

    def along(self, values: np.ndarray) -> np.ndarray:
        """For sorted values: the ends go outward, and the rest keep about their places."""
        ends = self.outward(values[[0, -1]], np.array([-1, 1]))
        if len(values) < 3:
            return np.unique(ends)
        inner, room = values[1:-1], np.diff(values / 2)
        steps = np.maximum(np.minimum(room[:-1], room[1:]), self._finest(inner, _INNER))
        inner = np.where(self.are_shared(inner), inner, self._rounded(inner, steps, 0))
        return np.union1d(ends, inner.clip(*ends))

    def between(self, below: np.ndarray, above: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two figures in each gap between neighbouring values or, if it is narrow, around it."""
        middle = below / 2 + above / 2
        steps = np.maximum(above / 2 - below / 2, self._finest(middle, _INNER))
        low, high = self._rounded(below, steps, 1), self._rounded(above, steps, -1)
        is_narrow = low >= high
        high = np.where(is_narrow, self._rounded(middle, steps, 1), high)
        low = np.where(is_narrow, self._rounded(np.nextafter(high, -np.inf), steps, -1), low)
        low = np.where(self.are_shared(below), below, low)
        return low, np.where(self.are_shared(above), above, high)

    @cached_property
    def _middle_and_half_spread(self) -> tuple[float, float]:
        """Halves, because the gap between two finite numbers can overflow."""
        quarter = len(self.distinct) // 4
        low, high = float(self.distinct[quarter]) / 2, float(self.distinct[-1 - quarter]) / 2
        alone = 20 * 12 * _MONTH if self.kind == "date" else abs(low)
        return low + high, min(2 * (high - low), 1e308) or alone

    def _finest(self, values: np.ndarray, share: float) -> np.ndarray:
        """It is coarser far from the middle, where a value stands out more."""
        middle, half_spread = self._middle_and_half_spread
        steps = 2 * share * np.maximum(half_spread, np.abs(values / 2 - middle / 2))
        if self.kind == "date":
            return steps
        return np.minimum(steps, _OF_OWN_SIZE[share] * np.abs(values))

    def _rounded(self, values: np.ndarray, steps: np.ndarray, way: np.ndarray | int) -> np.ndarray:
        """To the coarsest round step within `steps`: down, to the nearest or up, by `way`."""
        with np.errstate(all="ignore"):
            rounded = _to_steps(self.kind, values, steps, way)
            for _ in self.special:
                onward = np.where(np.asarray(way) < 0, -1, 1)
                past = _to_steps(self.kind, np.nextafter(rounded, onward * np.inf), steps, onward)
                rounded = np.where(np.isin(rounded, self.special), past, rounded)
            # A step can be too fine for a float, and a figure too large.
            is_sound = np.isfinite(rounded) & (way * (rounded - values) >= 0)
        return np.where(is_sound, rounded + 0.0, values)


def _to_steps(
    kind: str, values: np.ndarray, steps: np.ndarray, way: np.ndarray | int
) -> np.ndarray:
    decimal = _to_decimals(values, steps, way)
    if kind == "number":
        return decimal
    ladder = _DATE_STEPS if kind == "date" else _CLOCK_STEPS
    step = ladder[(ladder.searchsorted(steps, "right") - 1).clip(min=0)]
    start = np.where(step == _WEEK, _MONDAY, 0.0)
    down = (values - start) // step * step + start
    if kind == "date":
        months = _to_months(values, (step / _MONTH).round().clip(min=1).astype(int), way)
        timed = np.where(step < _MONTH, _chosen(values, down, down + step, way), months)
    else:
        days = _DAY * _to_decimals(values / _DAY, steps / _DAY, way)
        timed = np.where(step < _DAY, _chosen(values, down, down + step, way), days)
    return np.where((steps < 1) | (np.abs(values) > _MOST_SECONDS), decimal, timed)


def _to_decimals(values: np.ndarray, steps: np.ndarray, way: np.ndarray | int) -> np.ndarray:
    """Multiples of 1, 2 or 5 times a power of ten, each the float that its text gives."""
    power = np.floor(np.log10(steps) + 1e-9)
    times, over = 10.0 ** power.clip(min=0), 10.0 ** (-power).clip(min=0)
    leading = steps * over / times + 1e-6
    digit = np.where(leading >= 5, 5, np.where(leading >= 2, 2, 1))

    def figure(count: np.ndarray) -> np.ndarray:
        return count * digit * times / over

    count = np.round(values / times * over / digit)
    count -= figure(count) > values
    return _chosen(values, figure(count), figure(count + 1), way)


def _to_months(seconds: np.ndarray, length: np.ndarray, way: np.ndarray | int) -> np.ndarray:
    moments = np.floor(seconds.clip(-_MOST_SECONDS, _MOST_SECONDS)).astype("M8[s]")
    first = moments.astype("M8[M]").astype(int) // length * length
    down, up = (x.astype("M8[M]").astype("M8[s]").astype(float) for x in (first, first + length))
    return _chosen(seconds, down, up, way)


def _chosen(
    values: np.ndarray, down: np.ndarray, up: np.ndarray, way: np.ndarray | int
) -> np.ndarray:
    goes_up = np.where(np.asarray(way) == 0, values - down > up - values, np.asarray(way) > 0)
    return np.where(goes_up & (down < values), up, down)
