"""Which century a year of two digits is in."""

import numpy as np

from glassformer.data.spelling.days import FIRST_SHORT_YEAR

SHORT_YEARS, CENTURIES = "short years", "centuries"
"""A column's marks: that it had years of two digits, and that it leaves theirs open."""

_REAL_YEARS = (1901, 2199)  # beyond these lie placeholders, such as 1900-01-01 and 9999-12-31


def century_around(seconds: np.ndarray) -> int | None:
    """The first of the hundred years around these dates. None if they span more than that.

    It is no later than usual unless they need that, so 70 is 1970 beside recent dates.
    """
    days = np.unique(seconds[np.abs(seconds) < 1e12] // 86_400).astype("M8[D]")
    years = days.astype("M8[Y]").astype(np.int64) + 1970
    real = years[(years >= _REAL_YEARS[0]) & (years <= _REAL_YEARS[1])]
    if len(real) > len(years) / 2:
        years = real
    if not len(years):
        return FIRST_SHORT_YEAR
    first, last = int(years[0]), int(years[-1])
    if last - first >= 100:
        return None
    return max(min((first + last + 1) // 2 - 50, FIRST_SHORT_YEAR), last - 99, 1000)
