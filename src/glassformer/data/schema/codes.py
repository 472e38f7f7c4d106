"""Whole numbers that name something, such as postcodes, and measure nothing."""

import re

import numpy as np
import pyarrow.compute as pc

from glassformer.data.frames.columns import Text
from glassformer.data.frames.names import Name
from glassformer.data.spelling.levels import has_leading_zero
from glassformer.data.spelling.parsed import as_mask

_POSTCODE = r"(?i:(^|[\W_])(zip|plz|cep)(\d|[\W_]|$)|zip[\W_]?c|postal|post[\W_]?code)|[a-z]Zip$"
_POSTCODE_NAME = re.compile(_POSTCODE)
_CODE_NAME = re.compile(_POSTCODE + r"|(?i:(^|[\W_])id$|code$)|[a-z](ID|Id)$")
_POSTCODE_DIGITS = range(4, 9)
_LEAST_OF_LENGTH = np.array([0, 0, *10.0 ** np.arange(1, 16), np.inf])


def holds_padded_codes(text: Text, values: np.ndarray) -> bool:
    """Whole numbers with leading zeros, such as 02134, are codes."""
    if _has_fractions(values) or _are_bare_digits(text, values):
        return False
    words = text.distinct[0]
    padded = words.filter(pc.match_substring_regex(words, "^[0０]"))
    return any(map(has_leading_zero, padded.to_pylist()))


def are_named_codes(name: Name, text: Text, values: np.ndarray, in_file: bool) -> bool:
    """Digits under a name that says so. A file holds all numbers as text, so needs more to show."""
    if not (_POSTCODE_NAME if in_file else _CODE_NAME).search(str(name)):
        return False
    distinct = _distinct_digits(text, values)
    return len(distinct) > 2 and (not in_file or len(f"{distinct[-1]:.0f}") in _POSTCODE_DIGITS)


def look_like_postcodes(text: Text, values: np.ndarray) -> bool:
    """Five digits or six, all as long and often repeated. Round sums and 202403 are not."""
    if not 1e4 <= np.nanmin(values) <= np.nanmax(values) < 1e6:
        return False
    distinct = _distinct_digits(text, values)
    if not 2 < len(distinct) <= np.isfinite(values).sum() / 2:
        return False
    year, month = np.divmod(distinct, 100)
    are_months = ((abs(year - 2000) <= 100) & (month >= 1) & (month <= 12)).all()
    are_as_long = (distinct[0] < 1e5) == (distinct[-1] < 1e5)
    return bool(are_as_long and (distinct % 10).any() and not are_months)


def _distinct_digits(text: Text, values: np.ndarray) -> np.ndarray:
    """The distinct numbers, if each is written in digits alone."""
    if _has_fractions(values):
        return np.empty(0)
    words, rows = text.distinct
    is_number = ~np.isnan(values)
    is_bare = as_mask(pc.utf8_is_decimal(words))[rows[is_number]].all()
    return np.unique(values[is_number & is_bare])


def _are_bare_digits(text: Text, values: np.ndarray) -> bool:
    """Whether no cell is longer than its number's digits. It spares finding the distinct cells."""
    lengths = pc.binary_length(text.cells).fill_null(0).to_numpy()
    return not (values < _LEAST_OF_LENGTH.take(lengths, mode="clip")).any()


def _has_fractions(values: np.ndarray) -> bool:
    return any((np.floor(part) < part).any() for part in (values[:64], values))
