"""The rows that a report is given."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassformer.analysis.contest import Contest
from glassformer.data.frames.frame import Frame
from glassformer.data.grid.binning import bin_rows
from glassformer.families.base import ScoredRows
from glassformer.model.intervals import USUAL_LEVEL
from glassformer.model.model import AdditiveModel
from glassformer.model.outputs import output_columns


@dataclass(frozen=True, eq=False)
class GivenRows:
    frame: Frame
    values: np.ndarray
    offset: np.ndarray
    exposure: np.ndarray | None
    score: np.ndarray
    scored: ScoredRows | None = None
    """The same rows with their target, if it is known."""
    notes: tuple[str, ...] = ()
    """The warnings that reading them gave."""
    rivals: Contest | None = None
    """The model, and those that the user sets beside it."""

    @property
    def labels(self) -> pd.Index:
        return pd.RangeIndex(len(self.values)) if self.frame.index is None else self.frame.index

    def are_training_rows(self, model: AdditiveModel) -> bool:
        """Whether every feature has just the counts that it had at fit."""
        return all(
            np.array_equal(bin_rows(column[:, None], [main.axis]).counts(0), profile.rows)
            for main, profile, column in zip(
                model.tables.mains, model.profiles, self.values.T, strict=False
            )
        )

    def intervals(self, model: AdditiveModel) -> tuple[float, np.ndarray] | None:
        """A level, and each row's prediction interval as (2, rows), if the model has them."""
        if model.intervals is None:
            return None
        level = min(USUAL_LEVEL, float(model.intervals.levels[-1]))
        outputs = model.intervals.outputs(level)
        ends = output_columns(model, outputs, self.values, self.offset, self.exposure)
        return level, np.array(list(ends.values()))
