"""Judging a survival model at one time, and its decision curve."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.families.base import ScoredRows
from glassformer.families.survival.family import Survival
from glassformer.families.survival.horizon import Horizon
from glassformer.model.model import AdditiveModel

_PERCENTAGES = np.arange(1, 100) / 100


def judged_at(model: AdditiveModel, time: Any) -> AdditiveModel:
    """With the measures at that time beside its own."""
    if time is None:
        return model
    if not isinstance(family := model.family, Survival):
        raise InputError(f"`time` (--time) is for a survival model, and this is {family.name}.")
    return replace(model, family=replace(family, horizon=family.one_time(time)))


def horizon_of(rows: ScoredRows, time: float) -> Horizon:
    horizon = Horizon.of(rows, cast(Survival, rows.family).baselines, time)
    if not horizon.weight.any():
        raise InputError(f"No row given was followed until {time:g}. Choose an earlier time.")
    return horizon


def decision_curve(horizon: Horizon, thresholds: Any = None) -> pd.DataFrame:
    checked = _PERCENTAGES if thresholds is None else _checked(thresholds)
    model, everyone = horizon.net_benefit(checked)
    columns = {"model": model, "treat_all": everyone, "treat_none": 0.0}
    return pd.DataFrame(columns, pd.Index(checked, name="threshold"))


def _checked(thresholds: Any) -> np.ndarray:
    try:
        checked = np.atleast_1d(np.asarray(thresholds, dtype=float))
    except (TypeError, ValueError):
        checked = np.array([np.nan])
    if checked.ndim != 1 or not len(checked) or not ((checked >= 0) & (checked < 1)).all():
        raise InputError(f"`thresholds` are risks from 0 to under 1, not {quote(thresholds)}.")
    return checked
