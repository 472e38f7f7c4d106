"""Numbers written as text: either decimal mark, thousands, currency, per cent and limits."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.common.errors import InputError
from glassformer.common.messages import quote, warn
from glassformer.data.frames.columns import Notation, Text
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
_DECIMAL_POINT = r"-?(?:\d+\.(?:\d\d?|\d{4,})|(?:0|\d{4,})\.\d+)"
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


def parse_numbers(text: Text, notation: Notation, name: object) -> Parsed:
    values = text.numbers
    if values is None and text.context is None:
        values = plain_numbers(text.cells, notation.decimal)
    if values is not None:
        has_comma = notation.decimal == "," and _holds(text.cells, ",")
        return Parsed.in_full(values, (DECIMAL_COMMA,) * has_comma)
    words, codes = text.distinct
    missing = is_missing_quantity(words, notation.na)
    by_point, by_comma = both_readings(words, notation.limits)
    by_point[missing] = by_comma[missing] = np.nan
    values, mark = _choose_reading(words, by_point, by_comma, notation, name)
    is_read = ~np.isnan(values)
    read = narrowed(words.filter(is_read))
    shown = {
        DECIMAL_COMMA: mark == "," and bool((values != by_point)[is_read].any()),
        SYMBOLS: cast_or_none(read, pa.float64()) is None,
        LIMITS: notation.limits and bool(are_limits(read).any()),
    }
    marks = tuple(mark for mark, is_shown in shown.items() if is_shown)
    written_as = PERCENT if _holds(read, "%") else None
    return Parsed(values, ~is_read & ~missing, written_as, marks=marks).take(codes)


def are_limits(words: pa.Array) -> np.ndarray:
    return as_mask(pc.match_substring_regex(narrowed(words), _LIMIT))


def number_traits(words: pa.Array, missing_numbers: list[float], limits: bool) -> list[np.ndarray]:
    """All that a word can tell about how to read the other numbers in its column."""
    by_point, by_comma = readings = both_readings(words, limits)
    traits = [by_point == by_comma, matches(words, ".*[%％]")]
    for values in readings:
        traits += [np.isnan(values), np.isin(values, (0, 1)), np.isin(values, missing_numbers)]
    return traits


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


def marks_shown(by_point: np.ndarray, by_comma: np.ndarray) -> set[str]:
    """The decimal marks that some word cannot be read without."""
    no_point, no_comma = np.isnan(by_point), np.isnan(by_comma)
    needs = {".": no_comma & ~no_point, ",": no_point & ~no_comma}
    return {mark for mark, needed in needs.items() if needed.any()}


def leaves_no_doubt(cells: pa.Array) -> bool:
    """Whether these plain numbers have no point, or an early one that cannot mark thousands."""
    return bool(matches(cells[:256], _DECIMAL_POINT).any()) or not _holds(cells, ".")


def plain_numbers(cells: pa.Array, decimal: str | None) -> np.ndarray | None:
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


def _choose_reading(
    words: pa.Array, by_point: np.ndarray, by_comma: np.ndarray, notation: Notation, name: object
) -> tuple[np.ndarray, str | None]:
    """The values, and the decimal mark that a word such as 1,234 is read with.

    That follows the rest of its column, and failing that its file or the fit.
    """
    shown, mark = marks_shown(by_point, by_comma), notation.decimal
    ambiguous = ~np.isnan(by_point) & ~np.isnan(by_comma) & (by_point != by_comma)
    is_open = notation.decimal_from == "default" or not ambiguous.any()
    if len(shown) == 1 or (shown and is_open):
        mark = "," if np.isnan(by_point).sum() > np.isnan(by_comma).sum() else "."
    if len(shown) != 1 and ambiguous.any():
        at = int(ambiguous.argmax())
        doubt = f"Column {quote(name)} is ambiguous: {quote(words[at].as_py())}"
        if mark is None:
            raise InputError(
                f"{doubt} could be {by_point[at]:g} or {by_comma[at]:g}. "
                "Give the decimal mark with --decimal . or --decimal ,"
            )
        if notation.decimal_from == "fit":
            warn(f"{doubt} was read as at fit, as {by_comma[at]:g}.")
        elif shown:
            value = (by_comma if mark == "," else by_point)[at]
            warn(f"{doubt} was read as {value:g}. The column mixes decimal points and commas.")
    first, second = (by_comma, by_point) if mark == "," else (by_point, by_comma)
    return np.where(np.isnan(first), second, first), mark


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
