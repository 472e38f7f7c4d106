"""A model for each further kind of target and feature, with its rows and its export's arguments."""

import warnings
from functools import cache

import numpy as np
import pandas as pd

import glassformer as gf
from tests.export.table_cases import roughened

_COMMON = {"pairs": 0, "bands": False, "random_state": 0}
_FEATURES = {
    "calendar": {"day": ["weekday", "month", "hour"]},
    "cyclic": {"angle": 360},
    "ordered": {"grade": ["C", "B", "A"]},
}


def _table(n_rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "day": pd.Timestamp("1967") + pd.to_timedelta(rng.integers(0, 50_000, n_rows), "h"),
            "angle": rng.uniform(-400, 800, n_rows),
            "grade": rng.choice(["A", "B", "C"], n_rows),
            "years": rng.uniform(0.2, 1, n_rows),
        }
    )


def _regressor(family, **arguments):
    return gf.GAMformerRegressor(family=family, **_COMMON | arguments)


_ESTIMATORS = {
    "calendar": lambda: _regressor("gaussian", **_FEATURES | {"pairs": [("day.hour", "angle")]}),
    "huber": lambda: _regressor("huber"),
    "quantile": lambda: _regressor(gf.Quantile(0.9)),
    "negative binomial": lambda: _regressor("negative_binomial", exposure="years"),
    "ordinal": lambda: gf.GAMformerClassifier(ordinal=["low", "mid", "high"], **_COMMON),
    "survival": lambda: gf.GAMformerSurvival(**_COMMON),
    "interval": lambda: _regressor("gaussian", intervals=True, **_FEATURES),
    "interval of counts": lambda: _regressor("poisson", intervals=True, exposure="years"),
}
TARGETS = tuple(_ESTIMATORS)


@cache
def target_case(name):
    X, rng = _table(240, seed=0), np.random.default_rng(1)
    y, wanted = rng.poisson(np.where(X["grade"] == "A", 9, 1) * X["years"]), {}
    if name == "ordinal":
        y = np.array(["low", "mid", "high"])[y.clip(0, 2)]
    elif name == "survival":
        y, wanted = pd.DataFrame({"t": y + 1, "died": rng.random(240) < 0.7}), {"times": [1, 2.5]}
    elif name.startswith("interval"):
        wanted = {"level": 0.8}
    rows = _table(12, seed=2)
    rows.loc[:2, "day"] = pd.to_datetime(["2000-02-29 23:59:59", "2100-03-01 00:00:00", None])
    rows.loc[:3, "angle"] = [360, 0, -1e-9, np.nan]
    with warnings.catch_warnings(action="ignore", category=gf.InputWarning):
        return roughened(_ESTIMATORS[name]().fit(X, y)), rows, wanted
