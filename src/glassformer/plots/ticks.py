"""Tick positions and labels for a ruler."""

from datetime import datetime
from itertools import pairwise
from math import ceil

import numpy as np
from matplotlib.axis import Axis as Side
from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.ticker import FuncFormatter, Locator, MaxNLocator, NullLocator

from glassformer.plots import style
from glassformer.plots.rulers import Ruler

# In inches, at the size of a tick's label.
_LETTER, _LINE = 0.07, 0.16
_WRAP_AT, _N_NAMED_IN_A_CROWD = 28, 9
_ROUND_RATIOS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3))
# The longest period that every tick begins, how a tick is named, and what stands beneath it.
_DATE_FORMS = (
    ("Y", "%Y", ""),
    ("M", "%b", "%Y"),
    ("D", "%d %b", "%Y"),
    ("m", "%H:%M", "%Y-%m-%d"),
    ("s", "%H:%M:%S", "%Y-%m-%d"),
    ("us", "%S.%f", "%H:%M"),
)


def scale_ticks(ruler: Ruler, most: int = 6) -> tuple[np.ndarray, list[str]]:
    """Only where there is data, which leaves room for the points beside it."""
    low, high, feature = ruler.x[0], ruler.x[-1], ruler.feature
    if feature.kind == "date":
        return _date_ticks(low, high, most)
    if ruler.period:
        ticks, high = np.linspace(0, ruler.period, 5), ruler.end
    elif ruler.steps and np.diff(ruler.x).min() > (high - low) / (1.5 * most):
        ticks = ruler.x
    else:
        is_whole = np.array_equal(ruler.x, ruler.x.round())
        locator = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], integer=is_whole, min_n_ticks=3)
        ticks = np.asarray(locator.tick_values(low, high))
    ticks = ticks[(ticks >= low) & (ticks <= high)]
    return ticks, _number_names(ticks)


def _number_names(ticks: np.ndarray) -> list[str]:
    """Large round numbers are counted in thousands or millions, so that they do not touch."""
    if 1e5 <= np.abs(ticks).max(initial=0) < 1e12 and not (ticks % 1000).any():
        unit, mark = (1e6, "M") if np.abs(ticks).max() >= 1e6 else (1e3, "k")
        return [f"{x / unit:,.10g}{mark}" if x else "0" for x in ticks]
    return [f"{x:z{',' if abs(x) >= 1e4 else ''}.10g}" for x in ticks]


def _date_ticks(low: float, high: float, most: int) -> tuple[np.ndarray, list[str]]:
    locator = AutoDateLocator(minticks=3)
    ticks = np.array([x for x in locator.tick_values(*num2date([low, high])) if low <= x <= high])
    ticks = ticks[:: ceil(len(ticks) / (most + 1)) or 1]
    return ticks, _date_names([x.replace(tzinfo=None) for x in num2date(ticks)])


def _date_names(dates: list[datetime]) -> list[str]:
    """The year, or the day of a time, is given at the first tick and wherever it changes."""
    times = np.array(dates, "M8[us]")
    _, own, wider = next(x for x in _DATE_FORMS if (times.astype(f"M8[{x[0]}]") == times).all())
    beneath = ["", *(date.strftime(wider) for date in dates)]
    return [
        date.strftime(own) + f"\n{now}" * (now != before)
        for date, (before, now) in zip(dates, pairwise(beneath), strict=True)
    ]


def point_ticks(ruler: Ruler, most: int) -> tuple[np.ndarray, list[str]]:
    """Every point's name, or an even choice of them if there are too many."""
    if ruler.is_crowded:
        most = min(most, _N_NAMED_IN_A_CROWD)
    named = np.unique(np.linspace(0, len(ruler.points) - 1, max(most, 2)).round().astype(int))
    named = np.arange(len(ruler.points)) if len(ruler.points) <= most else named
    return ruler.places[named], [ruler.names[point] for point in ruler.points[named]]


def mark(side: Side, ruler: Ruler, inches: float) -> None:
    """Put ticks on a side of about that length. No name is cut."""
    is_across = side.axis_name == "x"  # type: ignore[attr-defined]
    if ruler.is_scale:
        side.set_ticks(*scale_ticks(ruler, 5 if inches < 4 else 6))
        names = ruler.point_names
        turn = 90 * (is_across and len(names) > 1 and max(map(len, names)) > 4)
        side.set_ticks(ruler.places, names, minor=True, rotation=turn, fontsize=8)
        return
    places, names = point_ticks(ruler, int(inches / (0.8 * _LINE)))
    width, turn = _fit(names, inches, is_across)
    slant = {"rotation": turn, "ha": "right", "rotation_mode": "anchor"} if turn else {}
    side.set_ticks(places, [style.wrapped(name, width) for name in names], minor=False, **slant)


def depth(ruler: Ruler, inches: float, *, is_across: bool = True) -> float:
    """About how many inches the names take, away from a side of that length."""
    if ruler.is_scale:
        return _LINE
    names = point_ticks(ruler, int(inches / (0.8 * _LINE)))[1]
    width, turn = _fit(names, inches, is_across)
    longest = max(map(len, names))
    if is_across and not turn:
        return _LINE * ceil(longest / width)
    return 0.85 * _LETTER * min(longest, width)


def _fit(names: list[str], inches: float, is_across: bool) -> tuple[int, int]:
    """The letters on a line, and the slant: none where every word fits under its level."""
    room, longest = inches / len(names), max(map(len, names))
    letters = int(room / _LETTER) - 1
    words = (word for name in names for word in name.split())
    if is_across and longest <= 4 * letters and all(len(word) <= letters for word in words):
        return max(letters, 1), 0
    turn = (45 if room > 0.25 else 65) * is_across
    n_lines = max(int(room * (0.75 if is_across else 1) / _LINE), 1)
    return max(_WRAP_AT, longest if n_lines == 1 else ceil(1.2 * longest / n_lines)), turn


def ratio_ticks(low: float, high: float) -> np.ndarray:
    """Round ratios between two, for a logarithmic axis."""
    if high < 3 * low:
        ticks = np.asarray(MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(low, high))
        return ticks[(ticks >= low) & (ticks <= high)]
    powers = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for factors in _ROUND_RATIOS:
        ticks = np.outer(10**powers, factors).ravel()
        if len(ticks := ticks[(ticks >= low) & (ticks <= high)]) <= 7:
            return ticks
    return 10 ** powers[powers % ceil(len(powers) / 7) == 0]


class _RatioLocator(Locator):
    def __call__(self) -> list[float]:
        return ratio_ticks(*sorted(self.axis.get_view_interval())).tolist()  # type: ignore[union-attr]


def mark_ratios(side: Side) -> None:
    """On a logarithmic side: 0.5, 1 and 2, not powers of ten."""
    side.set_major_locator(_RatioLocator())
    side.set_minor_locator(NullLocator())
    side.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
