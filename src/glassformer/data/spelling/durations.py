"""Durations and times of day written as text, in seconds."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.data.frames.columns import Notation, Text
from glassformer.data.spelling.missing import is_missing_quantity
from glassformer.data.spelling.parsed import Parsed, as_mask
from glassformer.data.spelling.wide import narrowed

DAY = 86_400

_DURATION = (
    r"(?i)^(?:(?P<days>-?\d{1,9}) days?,? ?\+?)?"
    r"(?:(?P<minus>-)?(?P<hours>\d{1,9}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?[ \x{202f}]?(?P<half>[ap]m)?)?$"
)


def parse_durations(text: Text, notation: Notation) -> Parsed:
    words, codes = text.distinct
    missing = is_missing_quantity(words, notation.na)
    values = np.where(missing, np.nan, seconds_in(narrowed(words)))
    return Parsed(values, np.isnan(values) & ~missing).take(codes)


def seconds_in(words: pa.Array) -> np.ndarray:
    """Read ``2 days 03:00:00``, ``27:00`` or ``3:00 PM``. Empty text is 0, and other text NaN."""
    parts = pc.extract_regex(words, _DURATION)
    days, hours, minutes, seconds = (
        _number(parts.field(unit)) for unit in ("days", "hours", "minutes", "seconds")
    )
    half = pc.ascii_lower(parts.field("half"))
    morning, afternoon = as_mask(pc.equal(half, "am")), as_mask(pc.equal(half, "pm"))
    valid = as_mask(parts.is_valid()) & ~((morning | afternoon) & (hours > 12))
    hours = np.where(morning | afternoon, hours % 12 + 12 * afternoon, hours)
    sign = np.where(as_mask(pc.equal(parts.field("minus"), "-")), -1, 1)
    return np.where(valid, days * DAY + sign * (hours * 3600 + minutes * 60 + seconds), np.nan)


def _number(digits: pa.Array) -> np.ndarray:
    filled = pc.utf8_lpad(pc.replace_substring(digits.fill_null(""), ",", "."), 1, "0")
    return filled.cast(pa.float64()).to_numpy()
