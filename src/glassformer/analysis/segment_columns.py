"""Reading a `by` argument: names of columns, or a value for each row."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.analysis.segments import By
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.frames.names import Name
from glassformer.data.grid.rows import compare_index
from glassformer.data.schema.schema import Schema


def with_segment_columns(frame: Frame, X: Any, by: Any, schema: Schema) -> tuple[Frame, list[By]]:
    """The frame with a column for any values in `by`, and what to segment it by."""
    found = []
    for each in _as_list(by, frame):
        if _is_name(each):
            is_position = not schema.named and not isinstance(each, str)
            found.append(By(f"x{each}" if is_position else each, each))
            continue
        compare_index(X, each, "by")
        name: Any = getattr(each, "name", None)
        name = name if _is_name(name) and name != "" else "segment"
        frame, column = _with_column(frame, each, name)
        found.append(By(column, name))
    return frame, found


def names_columns(by: Any) -> bool:
    """Whether it plainly holds no value for each row."""
    if isinstance(by, list | tuple):
        return all(map(_is_name, by))
    return by is None or _is_name(by)


def _as_list(by: Any, frame: Frame) -> list[Any]:
    """A plain list holds a value for each row only if it is that long, and is not all names."""
    if isinstance(by, pd.DataFrame):
        return [column for _, column in by.items()]
    if not isinstance(by, list | tuple):
        return [] if by is None else [by]
    is_flat = not any(map(pd.api.types.is_list_like, by))
    are_names = all(_is_name(each) and each in frame.lookup for each in by)
    return [by] if is_flat and len(by) == frame.n_rows and not are_names else list(by)


def _is_name(given: Any) -> bool:
    return isinstance(given, str | int | np.integer)


def _with_column(frame: Frame, values: Any, name: Name) -> tuple[Frame, Name]:
    if not pd.api.types.is_list_like(values) or len(getattr(values, "shape", (0,))) != 1:
        raise InputError(f"`by` takes columns' names or a value for each row, not {quote(values)}.")
    if len(values) != frame.n_rows:
        raise InputError(f"X has {counted(frame.n_rows, 'row')}, but `by` has {len(values):,}.")
    table = values.to_frame() if hasattr(values, "to_frame") else pd.DataFrame({name: values})
    while name in frame.lookup:
        name = f"{name} (by)"
    columns = (*frame.columns, as_frame(table).columns[0])
    return replace(frame, names=(*frame.names, name), columns=columns), name
