"""Detecting whole numbers that are identifiers, such as postcodes."""

import re

import numpy as np
import pyarrow.compute as pc

from glassformer.data.frames.columns import Text
from glassformer.data.frames.names import Name
from glassformer.data.spelling.levels import has_leading_zero
from glassformer.data.spelling.parsed import as_mask

_POSTCODE = r"(?i:(^|[\W_])(zip\d?|plz)$|(zip|postal|post)[\W_]?code\d?$)|[a-z]Zip$"
_POSTCODE_NAME = re.compile(_POSTCODE)
_CODE_NAME = re.compile(_POSTCODE + r"|(?i:(^|[\W_])(id|postal)$|code$)|[a-z](ID|Id)$")
_LEAST_OF_LENGTH = np.array([0, 0, *10.0 ** np.arange(1, 16), np.inf])


def holds_padded_codes(text: Text, values: np.ndarray) -> bool:
    """Whole numbers with leading zeros, such as 02134, are codes."""
    if _has_fractions(values) or _are_bare_digits(text, values):
        return False
    words = text.distinct[0]
    padded = words.filter(pc.match_substring_regex(words, "^[0０]"))
    return any(map(has_leading_zero, padded.to_pylist()))


def looks_like_codes(name: Name, values: np.ndarray) -> bool:
    """Whole numbers named as codes, or of five digits or six, all as long and often repeated."""
    is_named = has_code_name(name)
    if _has_fractions(values) or not len(numbers := values[np.isfinite(values)]):
        return False
    low, high = numbers.min(), numbers.max()
    if low < 0 or not (is_named or 1e4 <= low <= high < 1e5 or 1e5 <= low <= high < 1e6):
        return False
    distinct = np.unique(numbers)
    if is_named:
        return len(distinct) > 2
    year, month = np.divmod(distinct, 100)
    are_months = ((abs(year - 2000) <= 100) & (month >= 1) & (month <= 12)).all()  # as 202403 is
    are_round = not (distinct % 10).any()
    return 2 < len(distinct) <= len(numbers) / 2 and not are_round and not are_months


def has_code_name(name: Name) -> bool:
    return _CODE_NAME.search(str(name)) is not None


def has_postcode_name(name: Name) -> bool:
    return _POSTCODE_NAME.search(str(name)) is not None


def is_in_digits_alone(text: Text, values: np.ndarray) -> bool:
    """A sum that is written with a sign or separators is no code."""
    words, rows = text.distinct
    return bool(as_mask(pc.utf8_is_decimal(words))[rows[~np.isnan(values)]].all())


def _are_bare_digits(text: Text, values: np.ndarray) -> bool:
    """Whether no cell is longer than its number's digits. It spares finding the distinct cells."""
    lengths = pc.binary_length(text.cells).fill_null(0).to_numpy()
    return not (values < _LEAST_OF_LENGTH.take(lengths, mode="clip")).any()


def _has_fractions(values: np.ndarray) -> bool:
    return any((np.floor(part) < part).any() for part in (values[:64], values))
