"""Dates as a spreadsheet holds them: days since the end of 1899, with the time as a fraction."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.data.spelling.durations import DAY
from glassformer.data.spelling.parsed import matches

SERIAL_DAYS = (2200, 100_000)
"""From 1906 until 2173. A smaller number may be a year, and a larger one a year and a month."""
PLACEHOLDERS = (9999, 99_999)
SERIAL_DAY_OF_1970 = 25_569


def serial_seconds(words: pa.Array) -> np.ndarray:
    """To the nearest second, since a fraction is saved rounded. NaN where a word is no such day."""
    days = np.full(len(words), np.nan)
    is_number = matches(words, r"[1-9]\d{3,4}(?:[.,]\d+)?")
    digits = pc.replace_substring(words.filter(is_number), ",", ".")
    days[is_number] = digits.cast(pa.float64()).to_numpy()
    is_day = (days >= SERIAL_DAYS[0]) & ~np.isin(days, PLACEHOLDERS)
    return np.where(is_day, np.round((days - SERIAL_DAY_OF_1970) * DAY), np.nan)
