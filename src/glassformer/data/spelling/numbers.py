"""Numbers written as text: either decimal mark, thousands, currency, per cent and limits."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.data.frames.columns import Column, Notation, Text
from glassformer.data.spelling.decimal_marks import Habit, Readings, column_mark
from glassformer.data.spelling.missing import QUANTITY_MARKERS, is_missing_quantity
from glassformer.data.spelling.parsed import Parsed, as_mask, cast_or_none, matches
from glassformer.data.spelling.wide import narrow, narrowed

PERCENT = "percent"  # how a column with per cent signs is written
DECIMAL_COMMA, SYMBOLS, LIMITS = "decimal comma", "symbols", "limits"  # a column's marks

BEYOND_LIMIT = 0.001
"""<20 and >20 lie this share of 20 to either side of it, so that each can have its own effect."""
_LIMIT = "^(?:[<>]=?|[≤≥])[ \u00a0]?"

SPACES = " \u00a0\u202f\u2009"
CURRENCIES = ("R$", "US$", "A$", "C$", "NZ$", "HK$", *"$€£¥₹₩₽₺₪", "USD", "EUR", "GBP", "CHF")

_CURRENCY = f"(?:{'|'.join(map(re.escape, CURRENCIES))})"
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_ROUGH_NUMBER = re.compile(
    rf"(?:[<>]=?|[≤≥])?(?:[-+−–(.,'’%){SPACES}\d]|{_CURRENCY}|(?<=\d)[eE])+|[+-]?(?i:inf|infinity)"
)
_DECIMAL = r"-?(?:\d+[.,](?:\d\d?|\d{4,})|(?:0|\d{4,})[.,]\d+)"  # its mark cannot be a thousand
_USUAL_MARKERS = sorted(
    {form for word in QUANTITY_MARKERS for form in (word, word.upper(), word.title(), " " + word)}
)


def could_be_number(word: str) -> bool:
    """A quick test that passes every number, and little else."""
    return len(word) < 400 and _ROUGH_NUMBER.fullmatch(narrow(word)) is not None


def plain_number(word: str) -> int | float | None:
    """The value of a number with no grouping or symbol. Whole numbers are exact."""
    if len(word) > 400 or not _PLAIN_NUMBER.fullmatch(word):
        return None
    if word.lstrip("+-").isdigit():
        return int(word)
    value = float(word.replace(",", "."))
    if not np.isfinite(value):
        return None
    return int(value) if value.is_integer() and abs(value) < 1e18 else value


def parse_numbers(
    text: Text, notation: Notation, name: object, habit: Habit | None = None
) -> Parsed:
    """With the ``habit`` of a fit each cell is read alone. Without it the column decides."""
    mark = notation.decimal if habit is None else habit.usual_mark(notation)
    values = _plain_numbers(text.cells, mark)
    if values is not None and _leave_no_doubt(text.cells, values, mark, notation, habit):
        return Parsed.in_full(values, (DECIMAL_COMMA,) * (mark == "," and _holds(text.cells, ",")))
    words, codes = text.distinct
    missing = is_missing_quantity(words, notation.na)
    by_point, by_comma = both_readings(words, notation.limits)
    by_point[missing] = by_comma[missing] = np.nan
    readings = Readings(words, by_point, by_comma)
    if habit is None:
        values = readings.under(mark := column_mark(readings, notation, name))
    else:
        values = habit.read(readings, notation, name)
    is_read = ~np.isnan(values)
    read = narrowed(words.filter(is_read))
    shown = {
        DECIMAL_COMMA: mark == "," and bool((values != by_point)[is_read].any()),
        SYMBOLS: cast_or_none(read, pa.float64()) is None,
        LIMITS: notation.limits and bool(are_limits(read).any()),
    }
    marks = tuple(mark for mark, is_shown in shown.items() if is_shown)
    parsed = Parsed(values, ~is_read & ~missing, marks=marks)
    if _holds(read, "%"):
        is_percent = is_read & matches(words, ".*[%％].*")
        parsed = replace(parsed, written_as=PERCENT, is_percent=is_percent)
    return parsed.take(codes)


def are_whole(values: np.ndarray, column: Column, marks: tuple[str, ...]) -> bool:
    """Whether these are whole numbers into the hundreds, and none was written as 12.000 is."""
    if any((np.floor(part) < part).any() for part in (values[:64], values)):
        return False
    if isinstance(column, Text):
        mark = "," if DECIMAL_COMMA in marks else "."
        if pc.any(pc.match_substring_regex(column.cells, rf"[{mark}]\d{{3}}")).as_py():
            return False
    return bool((np.abs(values) >= 100).any())


def are_limits(words: pa.Array) -> np.ndarray:
    return as_mask(pc.match_substring_regex(narrowed(words), _LIMIT))


def both_readings(words: pa.Array, limits: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Each word's value with a decimal point and with a decimal comma; NaN where it has none."""
    words, side = narrowed(words), None
    if limits and are_limits(words).any():
        side = matches(words, "[>≥].*").astype(float) - matches(words, "[<≤].*")
        words = pc.replace_substring_regex(words, _LIMIT, "")
    words = _without_symbols(words)
    by_point, by_comma = _read(words, mark=".", group=","), _read(words, mark=",", group=".")
    if side is None:
        return by_point, by_comma
    return _beyond(by_point, side), _beyond(by_comma, side)


def _leave_no_doubt(
    cells: pa.Array, values: np.ndarray, mark: str | None, notation: Notation, habit: Habit | None
) -> bool:
    """Whether the quick reading of these plain numbers is the one that the long way would give."""
    if np.count_nonzero(is_nan := np.isnan(values)) > cells.null_count:  # Arrow takes nan(1) too
        words = pc.utf8_trim_whitespace(pc.unique(cells.filter(is_nan)).drop_null())
        if not is_missing_quantity(words, notation.na).all():
            return False
    if mark is None or not _holds(cells, mark):
        return True
    if habit is not None:
        return mark == notation.decimal and not habit.could_be_grouped(values)
    has_mark = pc.match_substring(cells, mark)
    return bool(matches(cells[:256], _DECIMAL).any() or pc.all(has_mark).as_py())


def _plain_numbers(cells: pa.Array, decimal: str | None) -> np.ndarray | None:
    """The quick way, for a column of plain numbers and the usual missing markers."""
    if decimal != "." and _holds(cells, "."):
        return None
    if decimal == ",":
        cells = pc.replace_substring(cells, ",", ".")
    values = cast_or_none(cells, pa.float64())
    if values is None:
        marked = pc.is_in(cells, value_set=pa.array(_USUAL_MARKERS, cells.type))
        cells = pc.if_else(marked, None, cells)
        values = cast_or_none(cells, pa.float64())
    if values is None:
        values = cast_or_none(pc.ascii_trim_whitespace(cells), pa.float64())
    return values


def _holds(cells: pa.Array, part: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, part)).as_py())


def _beyond(limits: np.ndarray, side: np.ndarray) -> np.ndarray:
    size = np.where(limits == 0, 1.0, np.abs(np.nan_to_num(limits)))
    return limits + side * BEYOND_LIMIT * size


def _without_symbols(words: pa.Array) -> pa.Array:
    """Drop a currency, and write a minus as ``-`` in front."""
    gap = f"[{SPACES}]*"
    for pattern, replacement in (
        ("[−–]", "-"),
        (r"^\((.*)\)$", r"-\1"),
        (f"^([+-]?){gap}{_CURRENCY}{gap}|{gap}{_CURRENCY}$", r"\1"),
        (r"^\((.*)\)$|^([\d.,]+)-$", r"-\1\2"),
        (f"[{SPACES}]+%$", "%"),
    ):
        if pc.any(pc.match_substring_regex(words, pattern)).as_py():
            words = pc.replace_substring_regex(words, pattern, replacement)
    return words


def _read(words: pa.Array, mark: str, group: str) -> np.ndarray:
    separator = f"[{group}'’{SPACES}]"
    thousands = rf"[1-9]\d{{0,2}}(?:{separator}\d{{3}})+"
    if group == ",":
        thousands += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakh and crore
    grouped = rf"(?:{thousands})(?:[{mark}]\d*)?%?"
    plain = rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+|%)?"
    valid = matches(words, f"[+-]?(?:{grouped}|{plain}|(?i:inf|infinity))")
    digits = pc.replace_substring_regex(words.filter(valid), separator, "")
    digits = pc.replace_substring(pc.replace_substring(digits, mark, "."), "%", "e-2")
    values = np.full(len(words), np.nan)
    values[valid] = digits.cast(pa.float64()).to_numpy()
    return values
