"""Inferring a column's type from its values."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import Column, Notation, Text, as_text
from glassformer.data.frames.limits import MAX_CELL_LENGTH, MAX_LEVELS
from glassformer.data.frames.names import Name
from glassformer.data.schema.codes import (
    has_code_name,
    has_postcode_name,
    holds_padded_codes,
    is_in_digits_alone,
    looks_like_codes,
)
from glassformer.data.schema.column_spec import ColumnSpec
from glassformer.data.schema.feature import Feature, quantity_feature, warn_of_stray_text
from glassformer.data.schema.levels import arrange_levels
from glassformer.data.spelling.dates import could_be_date, is_in_format
from glassformer.data.spelling.levels import find_levels
from glassformer.data.spelling.missing import QUANTITY_MARKERS
from glassformer.data.spelling.numbers import LIMITS, are_limits, could_be_number
from glassformer.data.spelling.parsed import Parsed, matches
from glassformer.data.spelling.quantities import (
    Quantity,
    first_unread,
    held_quantity,
    parse_quantity,
)

_SAMPLE_SIZE = 32
_FEWEST_VALUES_BESIDE_TEXT = 10
_FEWEST_VALUES_BESIDE_LIMITS = 3
_MOST_STRAY_WORDS = 2
_MOST_STRAY_SHARE = 0.05
_LETTERED_CODE = r"[A-Z].*\d|\d+[A-Za-z]\d+"  # V57 or PC 17599, as diagnoses and tickets have
_ID_SHARE = 0.95  # of an ID's rows hold a value of their own
_ID_FEWEST_ROWS = 10
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|key)($|[\W_]))|[a-z](ID|Id)$"
    r"|(?i:^(index|idx|row|unnamed: \d+|no\.?|nr\.?|#)$)"
    r"|(?i:^(row|record|serial|case|policy|account|customer|patient|order|invoice|member|user)"
    r"[\W_]?(id|no|nr|num|number)\.?$)"
)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DURATION = re.compile(r"-?\d+(:\d\d| days?)")


def infer_feature(
    name: Name, column: Column, notation: Notation, spec: ColumnSpec
) -> tuple[Feature, np.ndarray] | None:
    """The feature and its values, or None if the column is an ID."""
    found = None if spec.wants_levels else find_quantity(name, column, notation)
    if found is None:
        return _infer_levels(name, as_text(column), notation, spec)
    kind, parsed = found
    missing = np.isnan(parsed.values)
    if missing.all():
        return Feature(name, "empty", has_missing=True), parsed.values
    could_be_id = kind == "number" and not spec.fixed and _ID_NAME.search(str(name))
    if could_be_id and _is_numeric_id(parsed.values[~missing]):
        return None
    if isinstance(column, Text) and _holds_codes(name, column, found, notation, spec):
        return _infer_levels(name, column, notation, spec)
    if parsed.unread.any():
        _check_stray_text(name, as_text(column), kind, parsed)
    return quantity_feature(name, kind, parsed, column, notation, spec.special), parsed.values


def _holds_codes(
    name: Name, text: Text, found: tuple[Quantity, Parsed], notation: Notation, spec: ColumnSpec
) -> bool:
    """Whether text that can be read as numbers names things. Where that is open, it is refused."""
    (kind, parsed), in_file = found, notation.decimal_from != "default"
    if kind != "number" or spec.special is not None or spec.period is not None:
        return False
    # A file holds every number as text, so there text is no sign of codes.
    if in_file and not has_postcode_name(name):
        return False
    if not looks_like_codes(name, parsed.values) or not is_in_digits_alone(text, parsed.values):
        return False
    if not has_code_name(name):
        raise InputError(
            f"Column {quote(name)} is text that looks like codes, such as postcodes. To make each "
            f"a level, give categorical=[{quote(name)}]. If it is a quantity, give it as numbers."
        )
    return True


def _check_stray_text(name: Name, text: Text, kind: Quantity, parsed: Parsed) -> None:
    """A little of it is missing. Much of it could as well be levels."""
    share = parsed.unread.sum() / (parsed.unread | ~np.isnan(parsed.values)).sum()
    if len(_stray_words(parsed, text)) > _MOST_STRAY_WORDS and share > _MOST_STRAY_SHARE:
        raise InputError(
            f"Column {quote(name)} is mostly {kind}s, but {share:.0%} of it is other text, such as "
            f"{first_unread(parsed, text)}. Correct that, make it missing (--na), or name the "
            "column as categorical."
        )
    warn_of_stray_text(parsed, text, kind, name)


def find_quantity(name: Name, column: Column, notation: Notation) -> tuple[Quantity, Parsed] | None:
    """The column as numbers, dates or durations, unless it holds levels."""
    if not isinstance(column, Text):
        kind = held_quantity(column)
        is_boolean = column.dtype.kind == "b"
        return None if is_boolean else (kind, parse_quantity(column, kind, notation, name))
    if column.declared:
        return None
    for kind in _likely_quantities(column, notation):
        parsed = parse_quantity(column, kind, notation, name)
        if _is_read_well(parsed, column, kind):
            holds_levels = kind == "number" and (
                holds_padded_codes(column, parsed.values) or _holds_bands(column, parsed)
            )
            return None if holds_levels else (kind, parsed)
    return None


def _likely_quantities(text: Text, notation: Notation) -> Iterator[Quantity]:
    """What a few cells, spread over the column, make worth a full reading."""
    words = _sample(text, notation)
    if notation.date_format and words and all(is_in_format(w, notation.date_format) for w in words):
        yield "date"
    if not words or any(could_be_number(word) and not _ISO_DAY.match(word) for word in words):
        yield "number"
    if any(could_be_date(word) for word in words if not word.isalpha()):
        yield "date"
    if any(map(_DURATION.match, words)):
        yield "duration"


def _sample(text: Text, notation: Notation) -> set[str]:
    markers = QUANTITY_MARKERS.union(word.lower() for word in notation.na)
    cells = text[np.arange(0, len(text), max(1, len(text) // _SAMPLE_SIZE))].cells
    words = {cell.strip() for cell in cells.to_pylist() if cell}
    if all(word.lower() in markers for word in words):
        words = set(text.distinct[0][: _SAMPLE_SIZE + len(markers)].to_pylist())
    return {word for word in words if word.lower() not in markers}


def _is_read_well(parsed: Parsed, text: Text, kind: Quantity) -> bool:
    """Many different values may have some other text among them. 0, 1, 2, 3+ are levels."""
    if not parsed.unread.any():
        return not np.isnan(parsed.values).all() or not _has_words(text)
    read = parsed.values[~np.isnan(parsed.values)]
    if len(pd.unique(read)) < _FEWEST_VALUES_BESIDE_TEXT or parsed.unread.sum() > len(read):
        return False
    n_codes = matches(_stray_words(parsed, text), _LETTERED_CODE).sum()
    return kind != "number" or n_codes <= _MOST_STRAY_WORDS


def _stray_words(parsed: Parsed, text: Text) -> pa.Array:
    words, rows = text.distinct
    return words.take(np.unique(rows[parsed.unread]))


def _has_words(text: Text) -> bool:
    """With no number beside it, "None" is a level."""
    return bool(find_levels(text, Notation())[0])


def _holds_bands(text: Text, parsed: Parsed) -> bool:
    """Limits with hardly a number between them, as in <50 and >=50, name groups."""
    if LIMITS not in parsed.marks:
        return False
    words, codes = text.distinct
    exact = parsed.values[~are_limits(words)[codes] & ~np.isnan(parsed.values)]
    return len(pd.unique(exact)) < _FEWEST_VALUES_BESIDE_LIMITS


def _is_numeric_id(numbers: np.ndarray) -> bool:
    return bool((np.trunc(numbers) == numbers).all()) and _is_id(
        len(pd.unique(numbers)), len(numbers)
    )


def _is_id(n_distinct: int, n_rows: int) -> bool:
    return n_rows >= _ID_FEWEST_ROWS and n_distinct >= _ID_SHARE * n_rows


def _infer_levels(
    name: Name, text: Text, notation: Notation, spec: ColumnSpec
) -> tuple[Feature, np.ndarray] | None:
    keep, n_words = spec.wants_levels or spec.fixed or spec.is_table, len(text.distinct[0])
    if not keep and _is_id(n_words - 1, len(text)):
        return None  # plainly so, without the cost of sorting it
    _check_limits(name, text, spec)
    levels, codes = find_levels(text, notation)
    if not levels:
        return Feature(name, "empty", has_missing=True), np.full(len(text), np.nan)
    if not keep and _is_id(len(levels), int(np.count_nonzero(codes >= 0))):
        return None
    return arrange_levels(name, levels, codes, text, spec)


def _check_limits(name: Name, text: Text, spec: ColumnSpec) -> None:
    words = text.distinct[0]
    if len(words) > MAX_LEVELS and not spec.random:
        raise InputError(
            f"Column {quote(name)} has {len(words):,} levels, over the limit of {MAX_LEVELS:,}. "
            "Group its values, or drop it."
        )
    if words.nbytes > MAX_CELL_LENGTH and pc.max(pc.utf8_length(words)).as_py() > MAX_CELL_LENGTH:
        raise InputError(
            f"Column {quote(name)} has a cell over the limit of {MAX_CELL_LENGTH:,} characters."
        )
