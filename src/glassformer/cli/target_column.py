"""A file's target and weights, for `fit` and `evaluate`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from glassformer.cli.console import caution
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote
from glassformer.data.frames.columns import Column, Notation, Text, as_text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.schema.targets import role_numbers
from glassformer.data.spelling.levels import Level, find_levels, missing_classes
from glassformer.data.spelling.missing import QUANTITY_MARKERS
from glassformer.data.spelling.quantities import check_all_read, parse_quantity, with_truth_values


def rows_with_target(frame: Frame, target: Name, is_classifier: bool) -> tuple[Frame, pd.Series]:
    """The rows that have a target, and that target."""
    name = frame.own_name(target)
    values, present = target_values(frame, name, is_classifier)
    if not present.any():
        raise InputError(f"The target {quote(name)} is missing in every row.")
    if not present.all():
        caution(f"Dropped {counted(int((~present).sum()), 'row')} with no target.")
        frame = frame.take(present)
    column = frame.column(name)
    is_declared = is_classifier and isinstance(column, Text) and column.declared
    return frame, pd.Series(values, name=name, dtype="category" if is_declared else None)


def target_values(
    frame: Frame, name: Name, is_classifier: bool, classes: Sequence[Level] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """The targets that are there, and which rows have one. `classes` are a fitted model's."""
    if not is_classifier:
        return _numbers(frame.column(name), frame.notation, name)
    text = as_text(frame.column(name))
    levels, codes = find_classes(text, frame.notation, classes)
    if levels and isinstance(levels[0], bool):
        levels = _as_spelled(levels, codes, text)
    return np.array(levels, dtype=object)[codes[codes >= 0]], codes >= 0


def find_classes(
    text: Text, notation: Notation, classes: Sequence[Level] = ()
) -> tuple[list[Level], np.ndarray]:
    """`find_levels`, where a mark such as `.` is missing. Any known classes say which marks are."""
    known = {str(label).lower() for label in classes}
    missing = QUANTITY_MARKERS - known if known else missing_classes(text.distinct[0].to_pylist())
    return find_levels(text, replace(notation, na=(*notation.na, *missing)))


def weights_of(frame: Frame, name: Name | None) -> np.ndarray | None:
    return None if name is None else role_numbers(frame, name)


def _numbers(column: Column, notation: Notation, name: Name) -> tuple[np.ndarray, np.ndarray]:
    parsed = with_truth_values(parse_quantity(column, "number", notation, name), column)
    check_all_read(parsed, column, "number", name)
    present = ~np.isnan(parsed.values)
    return parsed.values[present], present


def _as_spelled(booleans: list[Level], codes: np.ndarray, text: Text) -> list[Level]:
    """TRUE in a file comes back as TRUE."""
    first_rows = np.array([(codes == code).argmax() for code in range(len(booleans))])
    words = [word.strip() for word in text[first_rows].cells.to_pylist()]
    return booleans if words == list(map(str, booleans)) else words
