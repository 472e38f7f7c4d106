"""The rows that a report is given."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassformer.data.frames.frame import Frame
from glassformer.data.grid.sample import Sample
from glassformer.model.model import AdditiveModel


@dataclass(frozen=True, eq=False)
class GivenRows:
    index: pd.Index
    values: np.ndarray
    offset: np.ndarray
    score: np.ndarray
    sample: Sample | None
    """The same rows with their target, if it is known."""

    @classmethod
    def of(
        cls,
        model: AdditiveModel,
        frame: Frame,
        values: np.ndarray,
        offset: np.ndarray,
        sample: Sample | None = None,
    ) -> "GivenRows":
        return cls(frame.index, values, offset, model.score(values, offset), sample)
