"""The round values at which a bin may start."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import floor, log10

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.sketch import is_ordinary, sketch
from glassformer.data.schema.feature import Feature
from glassformer.partitions.arrays import summed

_MOST_GAPS = 256
_MOST_DIGITS = 15
_TIME_UNITS = (86_400, 3600, 60, 1)
_CALENDAR = (("Y", 10), ("Y", 1), ("M", 6), ("M", 3), ("M", 1), ("D", 1), ("h", 1), ("m", 1))

Rounding = Callable[[float], Iterator[float]]
"""A value rounded down in several ways, the coarsest first."""


def round_edges(
    feature: Feature, column: np.ndarray, weight: np.ndarray, digits: int
) -> np.ndarray:
    """The start of the range, and then the roundest value in each narrow slice of the column."""
    figures = sketch(feature.kind, column, feature.special)
    if not len(values := figures.distinct):
        return np.zeros(1)
    shares = _weight_at(values, column, weight, feature.special).cumsum()
    shares /= shares[-1]
    low, high = values[shares.searchsorted([0.05, 0.95])].tolist()
    middle, spread = abs(low / 2 + high / 2), high - low or float(values[-1]) - float(values[0])
    if len(values) > _MOST_GAPS:
        at = shares.searchsorted(np.linspace(0, 1, _MOST_GAPS + 1)).clip(max=len(values) - 1)
        values = values[np.unique(at)]
    rounding = _rounding(feature, middle, spread, digits)
    edges = [
        next((x for x in rounding(above) if below < x <= above and x not in feature.special), None)
        for below, above in zip(values[:-1].tolist(), values[1:].tolist(), strict=True)
    ]
    return np.array([figures.span()[0], *(edge for edge in edges if edge is not None)])


def fixed_edges(feature: Feature, axis: Axis, knots: np.ndarray, column: np.ndarray) -> np.ndarray:
    """The user's knots as the starts of bins. A curve's end may have no rows beyond it."""
    if axis.steps:
        return axis.knots
    figures = sketch(feature.kind, column, axis.special)
    if not len(values := figures.distinct):
        return axis.knots[:1]
    start = replace(figures, special=()).span()[0]
    return np.append(start, knots[(knots > values[0]) & (knots <= values[-1])])


@summed
def _weight_at(
    values: np.ndarray, column: np.ndarray, weight: np.ndarray, special: tuple[float, ...]
) -> np.ndarray:
    """A row counts at the first of these sorted values that is not below its own."""
    rows = is_ordinary(column, special)
    return np.bincount(values.searchsorted(column[rows]), weight[rows], len(values))


def _rounding(feature: Feature, middle: float, spread: float, digits: int) -> Rounding:
    if feature.kind == "date":
        return _calendar_rounding(spread / 10 ** (digits - 1))
    unit = 1
    if feature.kind == "duration":
        unit = next((each for each in _TIME_UNITS if spread >= 2 * each), 1)
    # Years or latitudes would all round to one value, so they get the digits that they need.
    while digits < _MOST_DIGITS and 0 < spread < 3 * unit * _last_place(middle / unit, digits):
        digits += 1
    if unit == 1:
        return lambda value: _rounded_down(value, digits)
    finer = _TIME_UNITS[_TIME_UNITS.index(unit) + 1]  # 2.7 days is no round time
    return lambda value: (
        float(round(x * unit) // finer * finer) for x in _rounded_down(value / unit, digits)
    )


def _last_place(value: float, digits: int) -> float:
    return 10.0 ** (floor(log10(value)) - digits + 1) if value else 0.0


def _rounded_down(value: float, digits: int) -> Iterator[float]:
    yield 0.0
    # By its decimal text, since 0.29 / 0.01 falls short of 29.
    mantissa, exponent = f"{value:.{_MOST_DIGITS - 1}e}".split("e")
    whole, place = int(mantissa.replace(".", "")), int(exponent) - _MOST_DIGITS + 1
    for kept in range(1, digits + 1):
        for step in (5 * 10 ** (_MOST_DIGITS - kept), 10 ** (_MOST_DIGITS - kept)):
            yield float(f"{whole // step * step}e{place}")


def _calendar_rounding(longest_step: float) -> Rounding:
    """To the start of a year, a month and so on, down to the first that is short enough."""

    def rounded_down(seconds: float) -> Iterator[float]:
        moment = np.datetime64(floor(seconds), "s")
        for unit, count in _CALENDAR:
            start = moment.astype(f"M8[{unit}]").astype(np.int64) // count * count
            ends = np.array([start, start + count]).astype(f"M8[{unit}]").astype("M8[s]")
            begin, end = ends.astype(np.int64).tolist()
            yield float(begin)
            if end - begin <= longest_step:
                return
        yield float(floor(seconds))

    return rounded_down
