"""Reading a survival target: times, events and late entries."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quote
from glassformer.data.frames.columns import Text, as_text, cell_text
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.frames.names import Name
from glassformer.data.frames.tally import row_number
from glassformer.data.spelling.levels import find_levels, loose_level, missing_classes
from glassformer.data.spelling.quantities import check_all_read, held_quantity, parse_quantity

TIME, EVENT, ENTRY, STRATUM = range(4)
"""A target's columns. A row is at risk after its entry, up to and including its time.

Only a stratified target has the last, which holds `stratum_keys`.
"""

_SECONDS_IN_A_DAY = 86_400
_TIME_DIGITS = 10
_INITIALS = {"y": 1, "n": 0, "t": 1, "f": 0}
_FORM = 'two columns, the time and the event, as in `table[["days", "died"]]`'


def survival_columns(y: Any, n_rows: int | None = None) -> Frame:
    """The time and then the event, from a frame, an array, or a structured array."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, tuple) and len(y) == 2 and np.ndim(y[0]) == 1 and len(y[0]) != 2:
        y = {"time": np.asarray(y[0]), "event": np.asarray(y[1])}
    try:
        frame = as_frame(y)
    except InputError as error:
        raise InputError(f"A survival target needs {_FORM}.") from error
    if len(frame.names) != 2:
        raise InputError(
            f"A survival target needs {_FORM}, but y has {len(frame.names)}. "
            "For late entry, name a column of X with `entry`."
        )
    if n_rows is not None and frame.n_rows != n_rows:
        raise InputError(f"X has {counted(n_rows, 'row')}, but y has {frame.n_rows:,}.")
    step = -1 if _holds_words_for_events(frame) else 1
    names = frame.names[::step] if frame.named else ("time", "event")
    return replace(frame, names=names, columns=frame.columns[::step])


def read_survival(y: Any, n_rows: int) -> np.ndarray:
    """(rows, 3), with every row at risk from the start."""
    frame = survival_columns(y, n_rows)
    time, event = frame.names
    try:
        happened = read_events(frame, event)
    except InputError as error:
        if _holds_only_events(frame, time):
            raise InputError(
                f"The time comes first, and then the event. Put {quote(event)} before "
                f"{quote(time)}, which holds only 0 and 1."
            ) from error
        raise
    _require_present(happened, event)
    return np.column_stack([_checked_times(frame, time), happened, np.full(n_rows, -np.inf)])


def with_entry(value: np.ndarray, frame: Frame, name: Name | None) -> np.ndarray:
    """The target with the late entries that this column of the frame holds."""
    if name is None:
        return value
    time, entry = value[:, TIME], _checked_times(frame, name)
    if (entry > time).any():
        raise InputError(f"The entry {quote(name)} is after the exit in {_where(entry > time)}.")
    # A row that leaves as it enters does so an instant later, among all who have just entered.
    time = np.where((entry == time) & (entry > 0), np.nextafter(time, np.inf), time)
    return np.column_stack([time, value[:, EVENT], np.where(entry > 0, entry, -np.inf)])


def with_strata(value: np.ndarray, frame: Frame, name: Name | None) -> np.ndarray:
    """The target with the strata that this column of the frame holds."""
    if name is None:
        return value
    levels, codes = read_strata(frame, name)
    return np.column_stack([value, stratum_keys(levels)[codes]])


def is_stratified(value: np.ndarray) -> bool:
    return value.ndim == 2 and value.shape[1] > STRATUM


def read_strata(frame: Frame, name: Name) -> tuple[list[str], np.ndarray]:
    """The levels as text, and each row's place among them."""
    try:
        column = frame.column(name)
    except InputError as error:
        raise InputError(f"The strata {quote(name)} are not among the columns. {error}") from error
    levels, codes = find_levels(as_text(column), frame.notation)
    if (codes < 0).any():
        raise InputError(
            f"The stratum {quote(name)} is missing in {_where(codes < 0)}. Drop those rows, or "
            "give them a level of their own."
        )
    return [cell_text(level) for level in levels], codes


def stratum_keys(levels: Sequence[str]) -> np.ndarray:
    """A hash that a float holds exactly. It is the same in every chunk and for every model."""
    loose = np.array([str(loose_level(level)) for level in levels], dtype=object)
    return (pd.util.hash_array(loose, categorize=False) >> 11).astype(float)


def check_distinct(levels: Sequence[str], name: Name) -> None:
    """New rows are matched loosely, so such levels could not be told apart later."""
    if (is_alike := pd.Index(stratum_keys(levels)).duplicated(keep=False)).any():
        raise InputError(
            f"The strata {quote(name)} have levels that differ only in spelling: "
            f"{listing([levels[k] for k in is_alike.nonzero()[0].tolist()])}. "
            "Spell each stratum one way, or number them."
        )


def tied(times: np.ndarray) -> np.ndarray:
    """Without the last digits, in which a subtraction's rounding would split equal times."""
    return round_to_digits(times, _TIME_DIGITS, np.round)


def round_to_digits(
    times: np.ndarray, digits: int | np.ndarray, rounding: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """To so many significant digits. Whole powers of ten keep a round figure exact."""
    places = digits - 1 - np.floor(np.log10(times.clip(min=1e-250)))
    up, down = 10 ** places.clip(min=0), 10 ** (-places).clip(min=0)
    return rounding(times * up / down) * down / up


def read_times(frame: Frame, name: Name) -> np.ndarray:
    """Numbers as they are, durations in days, and NaN where missing."""
    column = frame.column(name)
    kind = "number" if isinstance(column, Text) else held_quantity(column)
    if kind == "date":
        raise InputError(
            f"Column {quote(name)} holds dates, but must hold the time since each row's start. "
            "Subtract the start date."
        )
    parsed = parse_quantity(column, kind, frame.notation, name)
    check_all_read(parsed, column, kind, name)
    return parsed.values / (_SECONDS_IN_A_DAY if kind == "duration" else 1)


def read_events(frame: Frame, name: Name) -> np.ndarray:
    """1 for the event, 0 for a censored row, and NaN where missing."""
    column = frame.column(name)
    if not isinstance(column, Text) and column.dtype.kind == "f" and np.isin(column, (0, 1)).all():
        return column
    text = as_text(column)
    na = (*frame.notation.na, *missing_classes(text.distinct[0].to_pylist()))
    levels, codes = find_levels(text, replace(frame.notation, na=na))
    loose = [loose_level(str(level)) for level in levels]
    meanings = [_INITIALS.get(str(each), each) for each in loose]
    if not set(meanings) <= {0, 1}:
        raise InputError(
            f"The event {quote(name)} must be true or false, 1 or 0, or yes or no, but it holds "
            f"{listing(levels)}. Say which value is the event, as in "
            f"`table[{quote(name)}] == {quote(levels[-1])}`, or --event {name}={levels[-1]} on the "
            "command line." + " The time comes first, and then the event." * (len(levels) > 10)
        )
    return np.array([*meanings, np.nan], dtype=float)[codes]


def _holds_words_for_events(frame: Frame) -> bool:
    """Whether the first column is true or false, which no time is. scikit-survival puts it so."""
    first = frame.columns[0]
    if not isinstance(first, Text):
        return first.dtype.kind == "b"
    words = {word.strip().lower() for word in first.distinct[0].to_pylist()}
    return bool(words & {"true", "false", "yes", "no"})


def _holds_only_events(frame: Frame, name: Name) -> bool:
    try:
        return bool(np.nanmin(read_events(frame, name), initial=1) == 0)
    except InputError:
        return False


def _checked_times(frame: Frame, name: Name) -> np.ndarray:
    times = read_times(frame, name)
    _require_present(times, name)
    for fault, rows in (("negative", times < 0), ("infinite", np.isinf(times))):
        if rows.any():
            raise InputError(f"The time {quote(name)} is {fault} in {_where(rows)}.")
    return tied(times)


def _require_present(values: np.ndarray, name: Name) -> None:
    if np.isnan(values).any():
        raise InputError(f"Column {quote(name)} is missing (NaN) in {_where(np.isnan(values))}.")


def _where(rows: np.ndarray) -> str:
    return f"{counted(int(rows.sum()), 'row')}, first in row {row_number(int(rows.argmax())):,}"
