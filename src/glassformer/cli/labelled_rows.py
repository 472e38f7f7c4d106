"""A whole file as X, y and weights, for a model or a card that is fitted already."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glassformer.cli.file_flags import FileFlags
from glassformer.cli.new_rows import read_new_rows
from glassformer.cli.survival_target import event_of, rows_with_times
from glassformer.cli.target_column import rows_with_target, weights_of
from glassformer.common.errors import InputError
from glassformer.data.frames.frame import Frame


def read_labelled_rows(
    fitted: Any, path: Path, target: str | None, weight: str | None, file_flags: FileFlags
) -> tuple[Frame, pd.Series | pd.DataFrame, np.ndarray | None]:
    name = fitted.target_name_ if target is None else target
    if name is None:
        raise InputError("The model's target had no name. Give its column with --target.")
    frame, event = read_new_rows(fitted, path, file_flags), event_of(fitted, None)
    frame, y = (
        rows_with_target(frame, name, hasattr(fitted, "classes_"))
        if event is None
        else rows_with_times(frame, name, event)
    )
    weights = weights_of(frame, weight)
    if not fitted.schema_.named:  # the rest are matched by position
        frame = frame.without([name] if weight is None else [name, weight])
    return frame, y, weights
