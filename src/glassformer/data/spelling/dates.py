"""Dates and times written as text, in seconds since 1970 (UTC where a zone is given)."""

import re
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import Notation, Text
from glassformer.data.spelling.centuries import SHORT_YEARS
from glassformer.data.spelling.days import ORDERS, in_century, possible_days
from glassformer.data.spelling.durations import DAY, seconds_in
from glassformer.data.spelling.missing import is_missing_quantity, without_markers
from glassformer.data.spelling.parsed import Parsed, cast_or_none, matches
from glassformer.data.spelling.serial_days import serial_seconds
from glassformer.data.spelling.wide import narrow, narrowed

_DAY_AND_TIME = (
    r"(?is)^(?P<day>.*?)(?:(?:T|,? +)"
    r"(?P<time>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:[ \x{202f}]?[ap]m)?)"
    r" ?(?P<utc>Z|UTC|GMT)?(?P<zone>[+-]\d\d(?::?\d\d)?)?)?$"
)
_COMPACT_TIME = r"^(\d{8})T(\d\d)(\d\d)(\d\d)"
_HOUR_ALONE = r"^(\d{4}-\d\d-\d\d[T ]\d\d)$"
_COLON_BEFORE_TIME = r"^(\d\d?/?[A-Za-z]{3}/?\d\d(?:\d\d)?):"  # SAS, and web servers' logs
_FULL_YEAR = r"(?s).*\d{4}.*"
_FIRST_DAY = np.datetime64("0001-01-01")
_FIRST = {"dmy": "day", "mdy": "month"}
_MIXED = "mixes dates that have the day first with dates that have the month first, such as {}"
_NO_DATES = " If these are not dates, name the column as categorical."


@dataclass(frozen=True)
class DateHabit:
    """How a column's dates were written at fit.

    Attributes:
        written_as: Their format or their order, if they needed one.
        spans_centuries: Whether they leave the century of a year of two digits open.
    """

    written_as: str | None = None
    spans_centuries: bool = False


def could_be_date(word: str) -> bool:
    """A quick test that passes every date, and little else."""
    word = re.sub(_COLON_BEFORE_TIME, r"\1 ", narrow(word[:80]))
    return bool(possible_days(re.split(r"(?:T|,? +)(?=\d\d?:|\d{6})", word)[0]))


def to_seconds(moments: np.ndarray) -> np.ndarray:
    """datetime64 or timedelta64 as seconds, the same whichever unit held them."""
    is_date = moments.dtype.kind == "M"
    whole = moments.astype("M8[s]" if is_date else "m8[s]")
    seconds = whole.astype(np.int64).astype(np.float64)
    if np.datetime_data(moments.dtype)[0] in ("ms", "us", "ns"):
        seconds += (moments - whole) / np.timedelta64(1, "s")
    return np.where(np.isnat(moments), np.nan, seconds)


def check_date_format(date_format: str) -> None:
    if "%y" not in date_format.lower():
        raise InputError(
            f"The date format {quote(date_format)} has no year. "
            "Write it as for strptime, such as %d/%m/%Y or %m/%d/%y."
        )
    _in_format(pa.array(["1"]), date_format)


def parse_dates(
    text: Text, notation: Notation, name: object, habit: DateHabit | None = None
) -> Parsed:
    """With the ``habit`` of a fit each cell is read alone. Without it the column decides."""
    written_as = notation.date_format or (habit.written_as if habit else None)
    if "%" not in (written_as or ""):
        moments = cast_or_none(without_markers(text.cells, notation.na), pa.timestamp("us"))
        if moments is not None and not (moments < _FIRST_DAY).any():  # the quick way, for ISO 8601
            return Parsed.in_full(to_seconds(moments))
    distinct, codes = text.distinct
    missing = is_missing_quantity(distinct, notation.na)
    words = distinct.filter(~missing)
    readings = _readings(words, notation.century)
    if written_as is None and habit is None:
        written_as = _column_order(words, readings, name)
    read = _read(words, readings, written_as, notation, name, is_new=habit is not None)
    is_short = _have_short_years(words, written_as) & ~np.isnan(read)
    if habit is None and notation.century is None:
        _check_not_ahead(words, read, is_short, name)
    elif habit is not None and habit.spans_centuries:
        _refuse_short_year(words, is_short, name, "its dates at fit span more than a century")
    values = np.full(len(distinct), np.nan)
    values[~missing] = read
    marks = (SHORT_YEARS,) * bool(is_short.any())
    return Parsed(values, np.isnan(values) & ~missing, written_as, marks=marks).take(codes)


def written_offsets(text: Text) -> np.ndarray:
    """The seconds by which each cell's clock is ahead of UTC. NaN where it gives no zone."""
    if cast_or_none(text.cells, pa.timestamp("us")) is not None:
        return np.full(len(text), np.nan)
    words, codes = text.distinct
    parts = _day_and_time(words)
    has_zone = matches(parts.field("utc"), ".+") | matches(parts.field("zone"), ".+")
    return np.where(has_zone, _zone_seconds(parts.field("zone")), np.nan)[codes]


def is_in_format(word: str, date_format: str) -> bool:
    return not np.isnan(_in_format(pa.array([word]), date_format)[0])


def _column_order(words: pa.Array, readings: dict[str, np.ndarray], name: object) -> str | None:
    """The order that makes sense of most words. None if no one order stands out."""
    unread = {order: np.isnan(values).sum() for order, values in readings.items()}
    best = [order for order in readings if unread[order] == min(unread.values())]
    if len(best) == 1:
        return best[0]
    _check_fit(words, readings[best[0]], readings, name, _MIXED)
    return None


def _read(
    words: pa.Array,
    readings: dict[str, np.ndarray],
    written_as: str | None,
    notation: Notation,
    name: object,
    is_new: bool,
) -> np.ndarray:
    """Each word in the format, or else in its order, or else in the one way that it can be read."""
    values, order = np.full(len(words), np.nan), None
    if written_as is not None:
        values = readings[order := _order_of(written_as)]
        if "%" in written_as:
            in_format = _in_format(words, written_as, notation.century)
            values = np.where(np.isnan(in_format), values, in_format)
    if order in ("dmy", "mdy"):
        conflict = f"had the {_FIRST[order]} first at fit, but has {{}}" if is_new else _MIXED
        if notation.date_format is not None:
            conflict = "has the date {}, which does not fit --date-format"
        _check_fit(words, values, readings, name, conflict)
        return values
    each = np.array([*readings.values()])
    earliest, latest = np.fmin.reduce(each), np.fmax.reduce(each)
    if (is_open := np.isnan(values) & (earliest < latest)).any():
        raise InputError(
            f"Column {quote(name)} is ambiguous: {_first(words, is_open)} could have the day or "
            "the month first. Say which with --date-format, such as %d/%m/%Y or %m/%d/%Y (in "
            "Python, use pandas.to_datetime)." + _NO_DATES * (not is_new)
        )
    return np.where(np.isnan(values), earliest, values)


def _check_fit(
    words: pa.Array,
    values: np.ndarray,
    readings: dict[str, np.ndarray],
    name: object,
    conflict: str,
) -> None:
    """Refuse a word that went unread, but is a date with its day and month the other way round."""
    is_swapped = np.isnan(values) & ~(np.isnan(readings["dmy"]) & np.isnan(readings["mdy"]))
    if is_swapped.any():
        raise InputError(
            f"Column {quote(name)} {conflict.format(_first(words, is_swapped))}. Write its dates "
            "one way, and give that with --date-format (in Python, use pandas.to_datetime)."
            + _NO_DATES
            * (conflict == _MIXED)
        )


def _have_short_years(words: pa.Array, written_as: str | None) -> np.ndarray:
    is_short = ~matches(_day_and_time(words).field("day"), _FULL_YEAR)
    if written_as is not None and "%y" in written_as:  # which may be all digits, as %d%m%y is
        is_short |= ~np.isnan(_in_format(words, written_as))
    return is_short


def _check_not_ahead(
    words: pa.Array, values: np.ndarray, is_short: np.ndarray, name: object
) -> None:
    """A year of two digits that lands in the future may well be a birth in the last century."""
    if np.isnan(values).sum() <= len(values) / 2:  # or else these are words, such as MAR45
        is_ahead = is_short & (values > time.time() + DAY)  # somewhere it is tomorrow already
        _refuse_short_year(words, is_ahead, name, "it would be read as in the future")


def _refuse_short_year(words: pa.Array, which: np.ndarray, name: object, cause: str) -> None:
    if which.any():
        raise InputError(
            f"Column {quote(name)} has {_first(words, which)}, with a year of two digits, and "
            f"{cause}. Write years in full, or fit with `century` (--century), the earliest year "
            "that two digits can mean, such as 1925."
        )


def _first(words: pa.Array, which: np.ndarray) -> str:
    return quote(words[int(which.argmax())].as_py())


def _readings(words: pa.Array, century: int | None) -> dict[str, np.ndarray]:
    """The words' values under each order of day, month and year."""
    parts = _day_and_time(words)
    clock = seconds_in(parts.field("time"))
    clock = np.where(clock <= DAY, clock, np.nan) - _zone_seconds(parts.field("zone"))
    encoded = parts.field("day").dictionary_encode()
    days = [possible_days(word, century) for word in encoded.dictionary.to_pylist()]
    codes, serial = encoded.indices.to_numpy(), serial_seconds(words)
    written = {o: np.array([day.get(o, np.nan) for day in days])[codes] + clock for o in ORDERS}
    return {order: np.where(np.isnan(x), serial, x) for order, x in written.items()}


def _day_and_time(words: pa.Array) -> pa.StructArray:
    words = pc.replace_substring_regex(narrowed(words), _COMPACT_TIME, r"\1T\2:\3:\4")
    words = pc.replace_substring_regex(words, _HOUR_ALONE, r"\1:00")
    words = pc.replace_substring_regex(words, _COLON_BEFORE_TIME, r"\1 ")
    return pc.extract_regex(words, _DAY_AND_TIME)


def _zone_seconds(zones: pa.Array) -> np.ndarray:
    zones = pc.replace_substring_regex(zones, r"^([+-]\d\d)$", r"\1:00")
    return seconds_in(pc.replace_substring_regex(zones, r"^(?:\+|(-))(\d\d):?", r"\1\2:"))


def _in_format(words: pa.Array, date_format: str, century: int | None = None) -> np.ndarray:
    try:
        moments = pd.to_datetime(words.to_pylist(), format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"The date format {quote(date_format)} is not valid: {error}") from error
    instants = moments.tz_convert(None).to_numpy()
    if century is None or "%y" not in date_format:
        return to_seconds(instants)
    months = instants.astype("M8[M]")
    years = months.astype(np.int64) // 12 + 1970
    moved = months + np.where(np.isnat(months), 0, 12 * (in_century(years, century) - years))
    return to_seconds(moved) + to_seconds(instants - months)


def _order_of(written_as: str) -> str:
    if written_as in ORDERS:
        return written_as
    first = re.search("%([dmbByY])", written_as)
    return {"d": "dmy", "y": "ymd", "Y": "ymd"}.get(first[1] if first else "y", "mdy")
