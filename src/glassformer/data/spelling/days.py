"""Parsing a calendar day from text, with every reading of an ambiguous one."""

import calendar
import datetime
import re
from typing import TypeVar

import numpy as np

Year = TypeVar("Year", int, np.ndarray)

ORDERS = ("dmy", "mdy", "ymd")

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

_MONTHS = {
    spelling: number
    for number, month in enumerate(map(str.lower, MONTHS), start=1)
    for spelling in (month, month[:3], month[:4])
}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
FIRST_SHORT_YEAR = 1969  # as in strptime

# A spelling, and the orders that its fields may have. With one order it is never ambiguous.
_SPELLINGS = [
    (re.compile(pattern, re.ASCII), orders)
    for pattern, orders in (
        (r"(\d{4})[-/.] ?(\d\d?|[a-z]{3,9})[-/.] ?(\d\d?)\.?", ("ymd",)),
        (r"([12]\d{3})(\d\d)(\d\d)", ("ymd",)),
        (r"(\d\d?)[-/. ](\d\d?)[-/. ](\d{4})", ("dmy", "mdy")),
        (r"(\d\d?)\. (\d\d?)\. (\d{4})", ("dmy",)),
        (r"(\d\d?)/(\d\d?)/(\d\d)", ("dmy", "mdy")),
        (r"(\d\d)\.(\d\d)\.(\d\d)", ("dmy", "mdy")),
        (r"(\d\d)-(\d\d)-(\d\d)", ORDERS),
        (r"(\d\d?)[-/. ]{0,2}([a-z]{3,9})[-/., ]{0,2}(\d{4}|\d\d)", ("dmy",)),
        (r"([a-z]{3,9})[-/. ]{1,2}(\d\d?)[-/, ]{1,2}(\d{4}|\d\d)", ("mdy",)),
        (r"([a-z]{3,9})[-/., ]{0,2}(\d{4})", ("my",)),
        (r"([a-z]{3,9})(?:[-/]| ?['’])?(\d\d)", ("my",)),  # not "Jul 17", which may be a day
        (r"([12]\d{3})[-/](\d\d)", ("ym",)),
        (r"(\d\d?)/([12]\d{3})", ("my",)),
    )
]


def possible_days(word: str, century: int | None = None) -> dict[str, int]:
    """Seconds since 1970 under each order of day, month and year that makes a real date.

    A spelling that has only one order gives the same day under all of them.
    A year of two digits is one of the hundred from ``century``.
    """
    if len(word) > 40:
        return {}
    word = _ORDINAL.sub("", _WEEKDAY.sub("", word.lower()))
    for spelling, orders in _SPELLINGS:
        if found := spelling.fullmatch(word):
            fields = {order: dict(zip(order, found.groups(), strict=True)) for order in orders}
            days = {order: _day(each, century) for order, each in fields.items()}
            if len(orders) == 1:
                days = dict.fromkeys(ORDERS, days[orders[0]])
            return {order: day for order, day in days.items() if day is not None}
    return {}


def in_century(year: Year, century: int | None) -> Year:
    """The year with the same last two digits among the hundred from ``century``."""
    first = century or FIRST_SHORT_YEAR
    return first + (year - first) % 100


def _day(fields: dict[str, str], century: int | None) -> int | None:
    year = int(fields["y"])
    if len(fields["y"]) == 2:
        year = in_century(year, century)
    month = int(fields["m"]) if fields["m"].isdigit() else _MONTHS.get(fields["m"], 0)
    try:
        return calendar.timegm(datetime.date(year, month, int(fields.get("d", 1))).timetuple())
    except ValueError:
        return None
