"""One calendar day written as text, in SQL. Which layouts there are is asked of `predict`."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from itertools import product

import numpy as np

from glassformer.common.errors import InputError
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.data.spelling.centuries import CENTURIES
from glassformer.data.spelling.days import FIRST_SHORT_YEAR, MONTHS, possible_days
from glassformer.data.spelling.durations import DAY
from glassformer.export.calendar import DAYS_FROM_MARCH_OF_YEAR_0
from glassformer.export.spellings import read_cells
from glassformer.export.sql.dialect import DIGITS, case
from glassformer.export.sql.text import TextSteps

_MONTH_NUMBERS = {
    name[:length].lower(): f"{number:02}"
    for number, name in enumerate(MONTHS, start=1)
    for length in (3, 4, None)
}
_NAMED = "m"
"""Stands for a month's name in a shape."""
_DOUBTFUL = "?"
"""Ends a layout whose fields could also be in another order."""


def read_day(steps: TextSteps, feature: Feature, day: str, shape: str) -> tuple[str, str]:
    """The days since 1970 or NULL, and a condition that there is surely no such day."""
    sql = steps.sql
    name = steps.add("name", sql.trimmed(day, DIGITS + "-/., "))
    own_shape = f"replace(lower(substr({shape}, 1, length({day}))), {name}, '{_NAMED}')"
    layouts = _layouts(feature.written_as, feature.century, CENTURIES in (feature.marks or ()))
    layout = steps.add("layout", sql.look_up(layouts, own_shape))
    month_digits = case([(f"{name} = ''", "''")], sql.look_up(_MONTH_NUMBERS, name))
    digits = steps.add("digits", f"replace({day}, {name}, {month_digits})")
    widths = {x: f"length({layout}) - length({sql.replaced(layout, {x: ''})})" for x in "ymd"}
    written, month, of_month = (
        steps.add(x, steps.number(f"substr({digits}, {sql.position(layout, x)}, {widths[x]})"))
        for x in "ymd"
    )
    of_month = case([(sql.like(layout, "%d%"), of_month)], "1e0")
    first = feature.century or FIRST_SHORT_YEAR
    in_century = case([(f"{written} < {first % 100}", "100")], "0")
    in_full = f"{written} + {first - first % 100} + {in_century}"
    is_in_full = sql.like(layout, "%yyyy%")
    year = steps.add("year", case([(is_in_full, written)], in_full))
    months = steps.add("months", f"{year} * 12 + {month} - 3")
    days = f"{_first_day(steps, months)} + {of_month} - 1"
    is_real = (
        f"{year} > 0 AND {month} BETWEEN 1 AND 12 AND {of_month} > 0 "
        f"AND {days} < {_first_day(steps, f'({months} + 1)')}"
    )
    found = steps.add("days", days, is_real)
    # With the month and the day the other way round, `predict` might read it.
    is_sure = (
        f"NOT {sql.like(layout, '%' + _DOUBTFUL)} OR {written} + {month} = 0 "
        f"OR {is_in_full} AND ({month} <= 12 OR {of_month} > 12)"
    )
    is_sure = steps.add("is_sure", f"{digits} IS NOT NULL AND ({is_sure})")
    return found, f"({found} IS NULL AND {is_sure})"


def _first_day(steps: TextSteps, months: str) -> str:
    """Since 1970, of the month that is this many after March of the year 0."""

    def whole(number: str, divisor: int) -> str:
        return steps.sql.rounded("floor", f"{number} / {divisor}")

    years = whole(months, 12)
    leap_days = f"{whole(months, 48)} - {whole(months, 1200)} + {whole(months, 4800)}"
    in_year = whole(f"(153 * ({months} - 12 * {years}) + 2)", 5)
    return f"(365 * {years} + {leap_days} + {in_year} - {DAYS_FROM_MARCH_OF_YEAR_0})"


@cache
def _layouts(written_as: str | None, century: int | None, needs_full_year: bool) -> dict[str, str]:
    """From a day's shape to its layout, as from 99/9/9999 to dd/m/yyyy.

    A layout is kept if `predict` reads a day that is so written, and that suits either order.
    """
    first = century or FIRST_SHORT_YEAR
    probe = date(first + (11 - first) % 100, 3, 2)
    feature = Feature("", "date", has_stray_text=True, written_as=written_as, century=century)
    words = {x: _written(x, probe) for x in _candidates() if "yyyy" in x or not needs_full_year}
    doubtful = [x for x, word in words.items() if len(set(possible_days(word).values())) > 1]
    values = _read(
        feature, {x: word for x, word in words.items() if written_as or x not in doubtful}
    )
    return {
        re.sub("[ymd]", "9", layout).replace("N", _NAMED): (
            layout.replace("N", "mm") + _DOUBTFUL * (layout in doubtful)
        )
        for layout, seconds in values.items()
        if seconds / DAY == (probe.replace(day=2 if "d" in layout else 1) - date(1970, 1, 1)).days
    }


def _read(feature: Feature, words: dict[str, str]) -> dict[str, float]:
    """Each word's seconds, less any that `predict` refuses."""
    try:
        cells = np.array([*words.values()], dtype=object)
        return dict(zip(words, read_cells(Schema(()), feature, cells), strict=True))
    except InputError:
        if len(words) == 1:
            return {}
        halves = (dict([*words.items()][start::2]) for start in (0, 1))
        return {layout: x for half in halves for layout, x in _read(feature, half).items()}


def _candidates() -> Iterator[str]:
    """N is a month's name."""
    for day, month, year in product(("d", "dd"), ("m", "mm", "N"), ("yy", "yyyy")):
        orders = ((day, month, year), (month, day, year), (year, month, day), (month, year))
        for fields, gap in product([*orders, (year, month)], ("-", "/", ".", " ")):
            yield gap.join(fields)
        yield from (f"{day}N{year}", f"N {day}, {year}", f"{day}. {month}. {year}")
    yield from ("yyyymmdd", "Nyy", "Nyyyy")


def _written(layout: str, day: date) -> str:
    fields = {"y": day.year, "m": day.month, "d": day.day}
    digits = re.sub(r"y+|m+|d+", lambda x: f"{fields[x[0][0]]:04}"[-len(x[0]) :], layout)
    return digits.replace("N", MONTHS[day.month - 1][:3])
