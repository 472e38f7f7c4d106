"""A file's times and events, for the commands that fit or judge a survival model."""

from typing import Any

import numpy as np
import pandas as pd

from glassformer.cli.console import caution
from glassformer.cli.target_column import find_classes
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quote
from glassformer.data.frames.columns import as_text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.schema.survival import read_events, read_times
from glassformer.data.spelling.levels import UNSEEN, LevelIndex, in_one_case


def event_of(fitted: Any, given: str | None) -> Name | None:
    """What --event says or, without it, said at fit. None for a model of another kind."""
    if not hasattr(fitted, "predict_survival"):
        if given is not None:
            raise InputError("--event is for a survival model, and this is not one.")
        return None
    event = fitted._fitted.family.event_name if given is None else given
    if event is None:
        raise InputError("The model's event had no name. Give its column with --event.")
    return event


def event_column(frame: Frame, event: Name) -> Name:
    """The column in COLUMN or COLUMN=VALUE."""
    is_whole = event in frame.lookup or "=" not in str(event)
    return frame.own_name(event if is_whole else str(event).rpartition("=")[0].strip())


def rows_with_times(frame: Frame, target: Name, event: Name) -> tuple[Frame, pd.DataFrame]:
    """The rows that have a time and an event, and those two columns."""
    y = times_and_events(frame, target, event)
    present = y.notna().all(axis=1).to_numpy()
    if not present.any():
        name, column = y.columns[0], event_column(frame, event)
        raise InputError(f"{quote(name)} or {quote(column)} is missing in every row.")
    if not present.all():
        caution(f"Dropped {counted(int((~present).sum()), 'row')} with no time or no event.")
    return frame.take(present), y[present].reset_index(drop=True)


def times_and_events(frame: Frame, target: Name, event: Name) -> pd.DataFrame:
    """Of every row, with NaN where one is missing."""
    name, column = frame.own_name(target), event_column(frame, event)
    if name == column:
        raise InputError(f"Column {quote(name)} is given to both --event and --target.")
    if event in frame.lookup:
        happened, label = read_events(frame, column), column
    else:
        values = str(event).rpartition("=")[2]
        happened, label = _is_among(frame, column, values), f"{column}={values}"
    return pd.DataFrame({name: read_times(frame, name), label: happened})


def _is_among(frame: Frame, column: Name, values: str) -> np.ndarray:
    """1 where the column holds one of the values, and NaN where it is missing."""
    levels, codes = in_one_case(*find_classes(as_text(frame.column(column)), frame.notation))
    index = LevelIndex(levels, range(len(levels)))
    words = [values.strip()]
    if index.code(words[0]) == UNSEEN:
        words = [word.strip() for word in values.split(",")]
    if absent := [word for word in words if index.code(word) == UNSEEN]:
        raise InputError(
            f"The event {quote(column)} is never {quote(absent[0])}. It holds {listing(levels)}."
        )
    return np.where(codes < 0, np.nan, np.isin(codes, [index.code(word) for word in words]))
