"""Which of a file's columns hold a fitted model's target, and reading it chunk by chunk."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassformer.cli.judging_flags import TargetFlags
from glassformer.cli.survival_target import event_column, event_of, times_and_events
from glassformer.cli.target_column import target_values
from glassformer.common.errors import InputError
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name

TargetReader = Callable[[Frame], tuple[Any, np.ndarray]]
"""The targets that a chunk has, and which of its rows have one."""


@dataclass(frozen=True)
class TargetColumns:
    target: Name | None
    event: Name | None
    """COLUMN or COLUMN=VALUE"""
    weight: Name | None

    @classmethod
    def of(
        cls, fitted: Any, flags: TargetFlags, frame: Frame, *, optional: bool
    ) -> "TargetColumns":
        target = fitted.target_name_ if flags.target is None else flags.target
        is_asked_for = not optional or flags.target is not None or flags.event is not None
        if not is_asked_for and (target is None or target not in frame.lookup):
            return cls(None, None, flags.sample_weight)
        if target is None:
            raise InputError("The model's target had no name. Give its column with --target.")
        return cls(frame.own_name(target), event_of(fitted, flags.event), flags.sample_weight)

    def names_in(self, frame: Frame) -> list[Name]:
        event = None if self.event is None else event_column(frame, self.event)
        return [name for name in (self.target, event, self.weight) if name is not None]

    def numbers(self, fitted: Any) -> list[Name]:
        """Those that are read as numbers."""
        target = None if hasattr(fitted, "classes_") else self.target
        names = target, self.weight, fitted.schema_.roles.entry
        return [name for name in names if name is not None]

    def aligned(self, frame: Frame, fitted: Any) -> Frame:
        """For a model fitted on an array, the other columns are its features, in order."""
        if fitted.schema_.named:
            return frame
        own = fitted._aligned(frame.without(self.names_in(frame)))
        rest = frame.without([name for name in own.names if name in frame.names])
        return replace(own, names=own.names + rest.names, columns=own.columns + rest.columns)

    def reader(self, fitted: Any, chunks: Chunks) -> TargetReader:
        target, event = self.target, self.event
        if target is None:
            return lambda frame: (np.empty(0), np.zeros(frame.n_rows, bool))
        if event is None:
            classes = list(getattr(fitted, "classes_", ()))
            return lambda frame: target_values(frame, target, bool(classes), classes)
        # What marks an event depends on the whole column, and survival's measures hold every row.
        whole = chunks.gather([target, event_column(chunks.first, event)])
        y = times_and_events(whole, target, event).set_axis(whole.index)

        def read(frame: Frame) -> tuple[Any, np.ndarray]:
            own = y.loc[frame.index]
            present = own.notna().all(axis=1).to_numpy()
            return own[present], present

        return read
