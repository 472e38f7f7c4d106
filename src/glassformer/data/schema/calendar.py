"""Calendar features of a date: its weekday, its month and its hour."""

from typing import Literal

import numpy as np

from glassformer.data.spelling.days import MONTHS
from glassformer.data.spelling.durations import DAY
from glassformer.data.spelling.levels import Level

Transform = Literal["weekday", "month", "hour"]

PARTS: dict[Transform, tuple[Level, ...]] = {
    "weekday": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    "month": MONTHS,
    "hour": tuple(range(24)),
}

PERIODS: dict[Transform, float] = {"weekday": 7 * DAY, "month": 365.2425 * DAY, "hour": DAY}

_HOUR = 3600
_FIRST_WEEKDAY = 3  # 1 January 1970 was a Thursday
# Two rounds, less one step. With fewer, a part cannot be told from the trend.
_SHORTEST_SPAN = {"weekday": 13 * DAY, "month": 698 * DAY, "hour": 47 * _HOUR}
_FEWEST_BARE_DAYS = 5


def calendar_part(clock: np.ndarray, part: Transform) -> np.ndarray:
    """Each time's position among the part's levels, from seconds on the wall clock."""
    if part == "hour":
        return np.floor(clock / _HOUR) % 24
    days = np.floor(clock / DAY)
    if part == "weekday":
        return (days + _FIRST_WEEKDAY) % 7
    months = np.nan_to_num(days).astype("M8[D]").astype("M8[M]").astype(np.int64)
    return np.where(np.isnan(days), np.nan, months % 12)


def are_bare_days(clock: np.ndarray) -> bool:
    """Whether these are several days that all lack a time, and not one midnight among the hours."""
    known = clock[~np.isnan(clock)]
    return not (known % DAY).any() and len(np.unique(known)) >= _FEWEST_BARE_DAYS


def supported_parts(clock: np.ndarray) -> list[Transform]:
    """The parts that come round twice in these times, which are fine enough to show them."""
    hours = np.unique(np.floor(clock[~np.isnan(clock)] / _HOUR))
    if len(hours) < 2:
        return []
    times, days = hours * _HOUR, np.unique(hours // 24)
    counts = {part: len(np.unique(calendar_part(times, part))) for part in PARTS}
    # The first of each month falls on any weekday, and summer time moves midnight by an hour.
    is_fine = {
        "weekday": bool((np.diff(days) < 7).any()),
        "month": True,
        "hour": len(days) < len(hours) or counts["hour"] > 2,
    }
    span = times[-1] - times[0]
    return [p for p in PARTS if counts[p] > 1 and is_fine[p] and span >= _SHORTEST_SPAN[p]]
