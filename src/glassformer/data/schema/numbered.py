"""Row numbers for messages about a table whose rows have been dropped or repeated."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.data.frames.frame import Frame
from glassformer.data.frames.tally import Tally


@dataclass(frozen=True, eq=False, kw_only=True)
class Numbered(Frame):
    """A frame that remembers each row's position in the user's table."""

    positions: np.ndarray

    @classmethod
    def of(cls, frame: Frame) -> "Numbered":
        if isinstance(frame, Numbered):
            return frame
        parts = {field.name: getattr(frame, field.name) for field in fields(frame)}
        return cls(**parts, positions=np.arange(frame.n_rows))

    def take(self, rows: Any) -> Frame:
        return replace(super().take(rows), positions=self.positions[rows])  # type: ignore[call-arg]


@contextmanager
def own_row_numbers(frame: Frame) -> Iterator[None]:
    """Within this, messages about the frame name the user's rows."""
    if not isinstance(frame, Numbered):
        yield
        return
    tally = Tally()
    with tally.chunk(pd.Index(frame.positions, copy=False)):
        yield
    tally.report()
