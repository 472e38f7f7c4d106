"""The rows that a report is given."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassformer.data.frames.frame import Frame
from glassformer.data.grid.sample import Target
from glassformer.families.base import ScoredRows
from glassformer.model.model import AdditiveModel


@dataclass(frozen=True, eq=False)
class GivenRows:
    index: pd.Index
    values: np.ndarray
    offset: np.ndarray
    score: np.ndarray
    scored: ScoredRows | None
    """The same rows with their target, if it is known."""

    @classmethod
    def of(
        cls,
        model: AdditiveModel,
        frame: Frame,
        values: np.ndarray,
        offset: np.ndarray,
        target: Target | None = None,
    ) -> "GivenRows":
        score = model.score(values, offset)
        scored = None if target is None else ScoredRows(model.family, target, score)
        return cls(frame.index, values, offset, score, scored)
