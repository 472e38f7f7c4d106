"""Deciding whether a target calls for classification, regression or survival."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from glassformer.cli.file_flags import column_names
from glassformer.cli.fit_settings import FitSettings
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.frame import Frame
from glassformer.data.grid.counts import read_counts
from glassformer.data.schema.kinds import find_quantity
from glassformer.data.schema.numbered import Numbered

_MOST_NUMBERED_CLASSES = 20
_FEWEST_ROWS_A_CLASS = 5
_THIN_TAIL = 0.25  # of the average count of a value
_FOR_QUANTITIES = ("family", "tweedie_power", "quantile", "exposure", "intervals", "link", "cap")


@dataclass(frozen=True)
class Task:
    kind: Literal["Regressor", "Classifier", "Survival"]
    """The end of the estimator's name."""
    description: str


def settle_task(frame: Frame, target: str, settings: FitSettings) -> Task:
    if settings.event is not None:
        if others := settings.asked_for("task", "ordinal", *_FOR_QUANTITIES):
            raise InputError(f"{others[0]} cannot go with --event, which asks for survival.")
        return Task("Survival", f"survival, with the event {quote(settings.event)}")
    if flags := settings.asked_for("entry", "strata"):
        raise InputError(f"{flags[0]} is for survival, so name the event's column with --event.")
    categorical = [frame.own_name(name) for name in column_names(settings.categorical, frame)]
    is_declared = frame.own_name(target) in categorical
    regression_flags = settings.asked_for(*_FOR_QUANTITIES)
    regression_flags += ["--task regression"] * (settings.task == "regression")
    if settings.is_ordinal or settings.task == "classification" or is_declared:
        if regression_flags:
            flag = regression_flags[0]
            raise InputError(f"{flag} is for a target that is a quantity, not classes.")
        return Task("Classifier", "ordered classes" if settings.is_ordinal else "classification")
    if regression_flags:
        return Task("Regressor", "regression")
    return _task_of(frame, target, settings.counts)


def _task_of(frame: Frame, target: str, counted_by: str | None) -> Task:
    found = find_quantity(target, frame.column(target), frame.notation)
    if found is None:
        return Task("Classifier", "classification")
    kind, parsed = found
    if kind != "number":
        raise InputError(f"The target {quote(target)} holds {kind}s, not numbers or classes.")
    known = parsed.values[is_known := ~np.isnan(parsed.values)]
    if counted_by is not None and len(known):
        known = known.repeat(read_counts(Numbered.of(frame).take(is_known), counted_by))
    values, counts = np.unique(known, return_counts=True)
    if not len(values) or (np.trunc(values) != values).any():
        return Task("Regressor", "regression")
    if _look_like_classes(values, counts):
        other = " (for a quantity, use --task regression)" if set(values) != {0, 1} else ""
        return Task("Classifier", f"classification{other}")
    hints = ["for counts, use --family poisson"] * bool(values[0] == 0)
    hints += ["for classes, use --task classification"] * (len(values) <= _MOST_NUMBERED_CLASSES)
    return Task("Regressor", "regression" + (f" ({'; '.join(hints)})" if hints else ""))


def _look_like_classes(values: np.ndarray, counts: np.ndarray) -> bool:
    """A few whole numbers are classes, unless they thin out at the top as counts and marks do."""
    if len(values) <= 2:
        return len(values) == 2 or values[0] in (0, 1)
    are_few = len(values) <= _MOST_NUMBERED_CLASSES and counts.mean() >= _FEWEST_ROWS_A_CLASS
    return are_few and counts[-1] >= _THIN_TAIL * counts.mean()
