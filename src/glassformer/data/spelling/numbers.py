"""Numbers written as text: either decimal mark, thousands, currency and per cent."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import Notation, Text
from glassformer.data.spelling.missing import QUANTITY_MARKERS, is_missing_quantity
from glassformer.data.spelling.parsed import Parsed, as_mask, cast_or_none, matches

PERCENT = "percent"  # how a column with per cent signs is written

SPACES = " \u00a0\u202f\u2009"
CURRENCIES = ("R$", "US$", "A$", "C$", "NZ$", "HK$", *"$€£¥₹₩₽₺₪", "USD", "EUR", "GBP", "CHF")

_CURRENCY = f"(?:{'|'.join(map(re.escape, CURRENCIES))})"
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_ROUGH_NUMBER = re.compile(
    rf"(?:[-+−–(.,'’%){SPACES}\d]|{_CURRENCY}|(?<=\d)[eE])+|[+-]?(?i:inf|infinity)"
)
_USUAL_MARKERS = sorted(
    {form for word in QUANTITY_MARKERS for form in (word, word.upper(), word.title(), " " + word)}
)


def could_be_number(word: str) -> bool:
    """A quick test that passes every number, and little else."""
    return len(word) < 400 and _ROUGH_NUMBER.fullmatch(word) is not None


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
    values = plain_numbers(text.cells, notation.decimal) if text.context is None else None
    if values is not None:
        return Parsed.in_full(values)
    words, codes = text.distinct
    missing = is_missing_quantity(words, notation.na)
    by_point, by_comma = both_readings(words)
    by_point[missing] = by_comma[missing] = np.nan
    values = _choose_reading(words, by_point, by_comma, notation.decimal, name)
    percent = as_mask(pc.ends_with(words, "%")) & ~np.isnan(values)
    return Parsed(values, np.isnan(values) & ~missing, PERCENT if percent.any() else None).take(
        codes
    )


def number_traits(words: pa.Array, missing_numbers: list[float]) -> list[np.ndarray]:
    """All that a word can tell about how to read the other numbers in its column."""
    by_point, by_comma = readings = both_readings(words)
    traits = [by_point == by_comma, as_mask(pc.ends_with(words, "%"))]
    for values in readings:
        traits += [np.isnan(values), np.isin(values, (0, 1)), np.isin(values, missing_numbers)]
    return traits


def both_readings(words: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Each word's value with a decimal point and with a decimal comma; NaN where it has none."""
    words = _without_symbols(words)
    return _read(words, mark=".", group=","), _read(words, mark=",", group=".")


def marks_shown(by_point: np.ndarray, by_comma: np.ndarray) -> set[str]:
    """The decimal marks that some word cannot be read without."""
    no_point, no_comma = np.isnan(by_point), np.isnan(by_comma)
    needs = {".": no_comma & ~no_point, ",": no_point & ~no_comma}
    return {mark for mark, needed in needs.items() if needed.any()}


def plain_numbers(cells: pa.Array, decimal: str | None) -> np.ndarray | None:
    """The quick way, for a column of plain numbers and the usual missing markers."""
    if decimal != "." and pc.any(pc.match_substring(cells, ".")).as_py():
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


def _choose_reading(
    words: pa.Array, by_point: np.ndarray, by_comma: np.ndarray, decimal: str | None, name: object
) -> np.ndarray:
    """A word such as 1,234 follows the rest of its column, and failing that its file."""
    shown = marks_shown(by_point, by_comma)
    mark = shown.pop() if len(shown) == 1 else decimal
    ambiguous = ~np.isnan(by_point) & ~np.isnan(by_comma) & (by_point != by_comma)
    if mark is None and ambiguous.any():
        at = int(ambiguous.argmax())
        raise InputError(
            f"Column {quote(name)} is ambiguous: {quote(words[at].as_py())} could be "
            f"{by_point[at]:g} or {by_comma[at]:g}. "
            "Give the decimal mark with --decimal . or --decimal ,"
        )
    first, second = (by_comma, by_point) if mark == "," else (by_point, by_comma)
    return np.where(np.isnan(first), second, first)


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
