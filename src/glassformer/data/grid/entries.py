"""Converting between a feature's values and the entries of its table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.common.messages import quietly
from glassformer.data.frames.columns import Notation, from_pandas
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.feature import Feature


def shown_entries(feature: Feature, axis: Axis) -> tuple[np.ndarray, np.ndarray]:
    """The entries worth showing, and the inner value of each. Missing is last, if fit saw any."""
    missing = [np.nan] if feature.has_missing or feature.kind == "empty" else []
    inner = np.array([*axis.knots, *range(axis.n_levels), *axis.special, *missing], dtype=float)
    return np.arange(len(inner)), inner


def read_values(feature: Feature, values: Sequence[Any]) -> np.ndarray:
    """The inner numbers for values that a user gives as arguments."""
    if not len(values):
        return np.empty(0)
    with quietly():
        column = from_pandas(pd.Series(values))
        own = replace(
            feature, has_stray_text=False, transform=None, fences=None, pools_unseen=False
        )
        inner = own.read(column, Notation())
    is_pool = [bool(feature.pooled) and str(value) == feature.levels[-1] for value in values]
    return np.where(is_pool, len(feature.levels) - 1.0, inner)
