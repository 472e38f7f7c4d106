"""Reading a column as numbers, dates or durations, however it is held."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import Column, Notation, Text, as_text
from glassformer.data.frames.tally import row_number
from glassformer.data.spelling.dates import DateHabit, parse_dates, to_seconds
from glassformer.data.spelling.decimal_marks import Habit
from glassformer.data.spelling.durations import parse_durations
from glassformer.data.spelling.float32 import twins
from glassformer.data.spelling.numbers import parse_numbers, plain_number
from glassformer.data.spelling.parsed import Parsed, as_mask
from glassformer.data.spelling.wide import narrowed

Quantity = Literal["number", "date", "duration"]

STRAY_WORDS = "words"
"""A column's mark: its stray text had no digits. Earlier formats took any text as missing."""

_TRUTH_VALUES = {"false": 0.0, "true": 1.0, "no": 0.0, "yes": 1.0}


def held_quantity(values: np.ndarray) -> Quantity:
    kinds: dict[str, Quantity] = {"M": "date", "m": "duration"}
    return kinds.get(values.dtype.kind, "number")


def parse_quantity(
    column: Column,
    kind: Quantity,
    notation: Notation,
    name: object,
    habit: Habit | DateHabit | None = None,
) -> Parsed:
    """Dates become seconds since 1970, and durations seconds.

    With the ``habit`` of a fit, each cell is read alone. Without it the whole column decides.
    """
    if not isinstance(column, Text) and held_quantity(column) == kind:
        parsed = Parsed.in_full(
            np.asarray(column, float) if kind == "number" else to_seconds(column)
        )
    elif kind == "number":
        assert not isinstance(habit, DateHabit)
        parsed = parse_numbers(as_text(column), notation, name, habit)
    elif kind == "date":
        assert not isinstance(habit, Habit)
        parsed = parse_dates(as_text(column), notation, name, habit)
    else:
        parsed = parse_durations(as_text(column), notation)
    if kind != "number" or not notation.na:
        return parsed
    codes = missing_numbers(notation)
    is_marked = np.isin(parsed.values, [*codes, *twins(codes)])
    return replace(parsed, values=np.where(is_marked, np.nan, parsed.values))


def with_truth_values(parsed: Parsed, column: Column, is_flag: bool | None = None) -> Parsed:
    """In a flag, true is 1 and false is 0. Unless told, that is a column with no other number."""
    if not parsed.unread.any():
        return parsed
    if is_flag is None:
        is_flag = bool(np.isin(parsed.values[~np.isnan(parsed.values)], (0, 1)).all())
    if not is_flag:
        return parsed
    words, codes = as_text(column).distinct
    truth = np.array([_TRUTH_VALUES.get(w.lower(), np.nan) for w in words.to_pylist()])[codes]
    values = np.where(parsed.unread, truth, parsed.values)
    return replace(parsed, values=values, unread=parsed.unread & np.isnan(truth))


def missing_numbers(notation: Notation) -> list[float]:
    """The markers that are numbers, so that -200 also covers -200,0."""
    numbers = (plain_number(word.strip()) for word in notation.na)
    return [float(number) for number in numbers if number is not None]


def unread_with_digits(parsed: Parsed, column: Column, kind: Quantity) -> np.ndarray:
    """Such as 9 kg, which says something, and so is not missing. A date of zeros does not."""
    if not parsed.unread.any():
        return parsed.unread
    words, codes = as_text(column).distinct
    digit = r"[^\PN0]" if kind == "date" else r"\pN"
    return parsed.unread & as_mask(pc.match_substring_regex(narrowed(words), digit))[codes]


def first_unread(parsed: Parsed, column: Column) -> str:
    return first_cell(parsed.unread, column)


def first_cell(rows: np.ndarray, column: Column) -> str:
    row = int(rows.argmax())
    cell = as_text(column[np.array([row])]).cells[0].as_py()
    return f"{quote(cell)} in row {row_number(row):,}"


def check_all_read(
    parsed: Parsed, column: Column, kind: Quantity, name: object, advice: str = ""
) -> None:
    if parsed.unread.any():
        remedy = "--date-format, or --na" if kind == "date" else "--na"
        raise InputError(
            f"Column {quote(name)} should hold {kind}s, but has {first_unread(parsed, column)}. "
            f"Correct it, or use {remedy} if it means missing.{advice}"
        )
