"""Dates and times written as text, in seconds since 1970 (UTC where a zone is given)."""

import itertools
import re
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.common.errors import InputError
from glassformer.common.messages import quote, warn
from glassformer.data.frames.columns import Notation, Text
from glassformer.data.spelling.days import ORDERS, in_century, possible_days
from glassformer.data.spelling.durations import DAY, seconds_in
from glassformer.data.spelling.missing import is_missing_quantity
from glassformer.data.spelling.parsed import Parsed, cast_or_none, matches
from glassformer.data.spelling.serial_days import serial_seconds
from glassformer.data.spelling.wide import narrow, narrowed

_DAY_AND_TIME = (
    r"(?is)^(?P<day>.*?)(?:(?:T|,? +)"
    r"(?P<time>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:[ \x{202f}]?[ap]m)?)"
    r" ?(?P<utc>Z|UTC|GMT)?(?P<zone>[+-]\d\d(?::?\d\d)?)?)?$"
)
_COMPACT_TIME = r"^(\d{8})T(\d\d)(\d\d)(\d\d)"
_COLON_BEFORE_TIME = r"^(\d\d?/?[A-Za-z]{3}/?\d\d(?:\d\d)?):"  # SAS, and web servers' logs
_FULL_YEAR = r"(?s).*\d{4}.*"
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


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
    text: Text, notation: Notation, name: object, written_as: str | None = None
) -> Parsed:
    """Read a column of dates. ``written_as`` is the format or the order that it had at fit."""
    moments = plain_dates(text.cells, notation, written_as) if text.context is None else None
    if moments is not None:
        return Parsed.in_full(to_seconds(moments))
    words, codes = text.distinct
    missing = is_missing_quantity(words, notation.na)
    values = np.full(len(words), np.nan)
    values[~missing], written_as = _read(words.filter(~missing), notation, written_as, name)
    return Parsed(values, np.isnan(values) & ~missing, written_as).take(codes)


def plain_dates(cells: pa.Array, notation: Notation, written_as: str | None) -> np.ndarray | None:
    """The quick way, for a column of ISO 8601 dates that has no format of its own."""
    return None if _formats(notation, written_as) else cast_or_none(cells, pa.timestamp("us"))


def date_traits(words: pa.Array, notation: Notation, written_as: str | None) -> list[np.ndarray]:
    """All that a word can tell about how to read the other dates in its column."""
    readings = [*_readings(words, notation.century).values()]
    readings += [_in_format(words, x, notation.century) for x in _formats(notation, written_as)]
    traits = [one == other for one, other in itertools.combinations_with_replacement(readings, 2)]
    return traits + [_short_and_ahead(words, values) for values in readings]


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


def _formats(notation: Notation, written_as: str | None) -> list[str]:
    return [given for given in (notation.date_format, written_as) if given and "%" in given]


def _read(
    words: pa.Array, notation: Notation, written_as: str | None, name: object
) -> tuple[np.ndarray, str | None]:
    century = notation.century
    if notation.date_format is not None:
        written_as = notation.date_format
        values = _read_as_told(words, written_as, century, name)
    else:
        readings = _readings(words, century)
        if written_as is not None and "%" in written_as:
            readings = {written_as: _in_format(words, written_as, century), **readings}
        values, written_as = _choose_reading(words, readings, written_as, name)
    if century is None:
        _report_century(words, values, name)
    return values, written_as


def _read_as_told(
    words: pa.Array, date_format: str, century: int | None, name: object
) -> np.ndarray:
    """Other spellings are read too, as long as they have the format's order."""
    values = _in_format(words, date_format, century)
    if not np.isnan(values).any():
        return values
    readings = _readings(words, century)
    values = np.where(np.isnan(values), readings[_order_of(date_format)], values)
    if (word := _in_another_order(words, values, readings)) is not None:
        raise InputError(
            f"Column {quote(name)} has the date {quote(word)}, "
            f"which does not fit --date-format {quote(date_format)}."
        )
    return values


def _in_another_order(
    words: pa.Array, values: np.ndarray, readings: dict[str, np.ndarray]
) -> str | None:
    """A word that went unread, but is a date with its day and month the other way round."""
    other = np.isnan(values) & ~(np.isnan(readings["dmy"]) & np.isnan(readings["mdy"]))
    return words[int(other.argmax())].as_py() if other.any() else None


def _report_century(words: pa.Array, values: np.ndarray, name: object) -> None:
    """A year of two digits that lands in the future may well be a birth in the last century."""
    if ahead := words.filter(_short_and_ahead(words, values))[:1].to_pylist():
        warn(
            f"Column {quote(name)} has years of two digits, and {quote(ahead[0])} is read as in "
            "the future. If it is not, fit with `century` (--century), the earliest year that two "
            "digits can mean, such as 1925."
        )


def _short_and_ahead(words: pa.Array, values: np.ndarray) -> np.ndarray:
    found = values > time.time() + DAY  # somewhere it is tomorrow already
    days = _day_and_time(words.filter(found)).field("day")
    found[found] = ~matches(days, _FULL_YEAR)
    return found


def _choose_reading(
    words: pa.Array, readings: dict[str, np.ndarray], written_as: str | None, name: object
) -> tuple[np.ndarray, str | None]:
    """The order that makes sense of most words. Only the order at fit may break a tie."""
    unread = {key: np.isnan(values).sum() for key, values in readings.items()}
    best = [key for key in readings if unread[key] == min(unread.values())]
    chosen = next(
        (key for key in best if written_as and key in (written_as, _order_of(written_as))), None
    )
    values = readings[chosen or best[0]]
    differs = np.any([~np.isclose(values, readings[key], 0, 0, True) for key in best], axis=0)
    _check_one_order(words, values, readings, name)
    if not differs.any():
        return values, (best[0] if len(best) == 1 else None)
    doubt = f"Column {quote(name)} is ambiguous: {quote(words[int(differs.argmax())].as_py())}"
    if chosen is None:
        raise InputError(
            f"{doubt} could have the day or the month first. Say which with --date-format, such "
            "as %d/%m/%Y or %m/%d/%Y (in Python, use pandas.to_datetime). "
            "If these are not dates, name the column as categorical."
        )
    warn(f"{doubt} was read as at fit, {_ORDER_NAMES[_order_of(chosen)]}. See --date-format.")
    return values, chosen


def _check_one_order(
    words: pa.Array, values: np.ndarray, readings: dict[str, np.ndarray], name: object
) -> None:
    """If some dates need the day first and others the month, none of them can be trusted."""
    if (word := _in_another_order(words, values, readings)) is not None:
        raise InputError(
            f"Column {quote(name)} mixes dates that have the day first with dates that have the "
            f"month first, such as {quote(word)}. Write them one way. "
            "If these are not dates, name the column as categorical."
        )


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
