"""Reading a column as numbers, dates or durations, however it is held."""

from dataclasses import replace
from typing import Literal

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import Column, Notation, Text, as_text
from glassformer.data.frames.tally import row_number
from glassformer.data.spelling.dates import parse_dates, to_seconds
from glassformer.data.spelling.durations import parse_durations
from glassformer.data.spelling.float32 import twins
from glassformer.data.spelling.numbers import parse_numbers, plain_number
from glassformer.data.spelling.parsed import Parsed

Quantity = Literal["number", "date", "duration"]

_TRUTH_VALUES = {"false": 0.0, "true": 1.0, "no": 0.0, "yes": 1.0}


def held_quantity(values: np.ndarray) -> Quantity:
    kinds: dict[str, Quantity] = {"M": "date", "m": "duration"}
    return kinds.get(values.dtype.kind, "number")


def parse_quantity(
    column: Column, kind: Quantity, notation: Notation, name: object, written_as: str | None = None
) -> Parsed:
    """Dates become seconds since 1970, and durations seconds."""
    if not isinstance(column, Text) and held_quantity(column) == kind:
        parsed = Parsed.in_full(
            np.asarray(column, float) if kind == "number" else to_seconds(column)
        )
    elif kind == "number":
        parsed = parse_numbers(as_text(column), notation, name)
    elif kind == "date":
        parsed = parse_dates(as_text(column), notation, name, written_as)
    else:
        parsed = parse_durations(as_text(column), notation)
    if kind != "number" or not notation.na:
        return parsed

    def unmarked(values: np.ndarray) -> np.ndarray:
        codes = missing_numbers(notation)
        return np.where(np.isin(values, [*codes, *twins(codes)]), np.nan, values)

    distinct = None if parsed.distinct is None else unmarked(parsed.distinct)
    return replace(parsed, values=unmarked(parsed.values), distinct=distinct)


def with_truth_values(parsed: Parsed, column: Column) -> Parsed:
    """Where numbers are expected, true is 1 and false is 0."""
    numbers = parsed.values if parsed.distinct is None else parsed.distinct
    if not parsed.unread.any() or not np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():
        return parsed
    words, codes = as_text(column).distinct
    truth = np.array([_TRUTH_VALUES.get(w.lower(), np.nan) for w in words.to_pylist()])[codes]
    values = np.where(parsed.unread, truth, parsed.values)
    return replace(parsed, values=values, unread=parsed.unread & np.isnan(truth))


def missing_numbers(notation: Notation) -> list[float]:
    """The markers that are numbers, so that -200 also covers -200,0."""
    numbers = (plain_number(word.strip()) for word in notation.na)
    return [float(number) for number in numbers if number is not None]


def first_unread(parsed: Parsed, column: Column) -> str:
    row = int(parsed.unread.argmax())
    cell = as_text(column[np.array([row])]).cells[0].as_py()
    return f"{quote(cell)} in row {row_number(row):,}"


def check_all_read(parsed: Parsed, column: Column, kind: Quantity, name: object) -> None:
    if parsed.unread.any():
        remedy = "--date-format, or --na" if kind == "date" else "--na"
        raise InputError(
            f"Column {quote(name)} should hold {kind}s, but has {first_unread(parsed, column)}. "
            f"Correct it, or use {remedy} if it means missing."
        )
