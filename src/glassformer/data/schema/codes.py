"""Whole numbers that name something, such as postcodes, and measure nothing."""

import re

import numpy as np
import pyarrow.compute as pc

from glassformer.data.frames.columns import Text
from glassformer.data.frames.names import Name
from glassformer.data.spelling.levels import has_leading_zero

_CODE_NAME = re.compile(r"(?i:zip|postal|post_?code|(^|[\W_])(plz|id)$|code$)|[a-z](ID|Id)$")
_LEAST_OF_LENGTH = np.array([0, 0, *10.0 ** np.arange(1, 16), np.inf])


def holds_padded_codes(text: Text, values: np.ndarray) -> bool:
    """Whole numbers with leading zeros, such as 02134, are codes."""
    if _has_fractions(values) or _are_bare_digits(text, values):
        return False
    words = text.distinct[0]
    padded = words.filter(pc.match_substring_regex(words, "^[0０]"))
    return any(map(has_leading_zero, padded.to_pylist()))


def looks_like_codes(name: Name, values: np.ndarray) -> bool:
    """Whole numbers named as codes, or of five digits or more, all as long and often repeated."""
    if _has_fractions(values):
        return False
    numbers = values[np.isfinite(values)]
    if not len(numbers) or numbers.min() < 0:
        return False
    distinct = np.unique(numbers)
    if _CODE_NAME.search(str(name)):
        return len(distinct) > 2
    digits = {len(f"{number:.0f}") for number in distinct[[0, -1]]}
    are_round = not (distinct % 10).any()
    is_repeated = 2 < len(distinct) <= len(numbers) / 5
    return digits in ({5}, {6}) and is_repeated and not are_round


def _are_bare_digits(text: Text, values: np.ndarray) -> bool:
    """Whether no cell is longer than its number's digits. It spares finding the distinct cells."""
    lengths = pc.binary_length(text.cells).fill_null(0).to_numpy()
    return not (values < _LEAST_OF_LENGTH.take(lengths, mode="clip")).any()


def _has_fractions(values: np.ndarray) -> bool:
    return any((np.floor(part) < part).any() for part in (values[:64], values))
