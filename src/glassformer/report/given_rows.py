"""The rows that a report is given."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassformer.analysis.comparison import ComparedModels
from glassformer.analysis.drift_periods import Drift
from glassformer.data.frames.frame import Frame
from glassformer.data.grid.binning import bin_rows
from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS
from glassformer.families.base import ScoredRows
from glassformer.model.intervals import USUAL_LEVEL
from glassformer.model.model import AdditiveModel
from glassformer.model.outputs import output_columns
from glassformer.model.terms import Term


@dataclass(frozen=True, eq=False)
class GivenRows:
    frame: Frame
    values: np.ndarray
    offset: np.ndarray
    exposure: np.ndarray | None
    score: np.ndarray
    scored: ScoredRows | None = None
    """The same rows with their target, if it is known."""
    drift: Drift | None = None
    challengers: ComparedModels | None = None
    """The model, and those that the user sets beside it."""

    @property
    def labels(self) -> pd.Index:
        return pd.RangeIndex(len(self.values)) if self.frame.index is None else self.frame.index

    def are_training_rows(self, model: AdditiveModel) -> bool:
        """Whether every feature has just the counts that it had at fit.

        One or two rows of unnamed levels were counted with another level then.
        """

        def are_as_at_fit(term: Term, column: np.ndarray) -> bool:
            counts = bin_rows(column[:, None], term.table.axes).counts(0)
            moved = counts[-1] if term.features[0].rare_share and counts[-1] < SEVERAL_ROWS else 0
            return bool(np.abs(counts - term.profile.rows).sum() == 2 * moved)

        return all(map(are_as_at_fit, model.terms, self.values.T))

    def intervals(self, model: AdditiveModel) -> tuple[float, np.ndarray] | None:
        """A level, and each row's prediction interval as (2, rows), if the model has them."""
        if model.intervals is None:
            return None
        level = min(USUAL_LEVEL, float(model.intervals.levels[-1]))
        outputs = model.intervals.outputs(level)
        ends = output_columns(model, outputs, self.values, self.offset, self.exposure)
        return level, np.array(list(ends.values()))
