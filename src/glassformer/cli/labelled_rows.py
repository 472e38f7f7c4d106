"""A whole file as X, y and weights, for a model or a card that is fitted already."""

from pathlib import Path
from typing import Any

import pandas as pd

from glassformer.cli.file_flags import FileFlags
from glassformer.cli.judging_flags import TargetFlags
from glassformer.cli.new_rows import read_new_rows
from glassformer.cli.survival_target import event_of, rows_with_times
from glassformer.cli.target_column import rows_with_target, weights_of
from glassformer.cli.weight_column import with_fitted_weights
from glassformer.common.errors import InputError
from glassformer.data.frames.frame import Frame


def read_labelled_rows(
    fitted: Any, path: Path, flags: TargetFlags, file_flags: FileFlags, *, is_refit: bool = False
) -> tuple[Frame, pd.Series | pd.DataFrame, pd.Series | None]:
    name = fitted.target_name_ if flags.target is None else flags.target
    if name is None:
        raise InputError("The model's target had no name. Give its column with --target.")
    frame, event = read_new_rows(fitted, path, file_flags), event_of(fitted, None)
    frame, y = (
        rows_with_target(frame, name, hasattr(fitted, "classes_"))
        if event is None
        else rows_with_times(frame, name, event)
    )
    weight = with_fitted_weights(flags, [fitted], frame, is_refit=is_refit).sample_weight
    weights = None if weight is None else pd.Series(weights_of(frame, weight), y.index, name=weight)
    if not fitted.schema_.named:  # the rest are matched by position
        frame = frame.without([name] if weight is None else [name, weight])
    return frame, y, weights
