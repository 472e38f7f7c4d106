"""A quick model of every family, and fresh rows to judge it on."""

from functools import cache

import numpy as np
import pandas as pd

import glassformer as gf
from tests.tables import draw_target, mixed_table, true_score

QUICK = {"pairs": 0, "bands": False, "random_state": 0}
REGRESSORS = {
    "gaussian": ("gaussian", "gaussian"),
    "huber": ("huber", "gaussian"),
    "quantile": (gf.Quantile(0.8), "gaussian"),
    "poisson": ("poisson", "poisson"),
    "negative_binomial": ("negative_binomial", "poisson"),
    "gamma": ("gamma", "gamma"),
    "tweedie": ("tweedie", "tweedie"),
}
EVERY_FAMILY = (*REGRESSORS, "binary", "multiclass", "ordinal", "survival")
WITH_EXPOSURE = ("poisson", "negative_binomial")


def rows(family, n_rows=400, seed=1):
    """X, y and weights. `years` is an exposure or else no feature, and `shop` is never one."""
    X, rng = mixed_table(n_rows, seed=seed)[0], np.random.default_rng([seed, 1])
    score = true_score(X)
    X = X.assign(years=rng.uniform(0.2, 2, n_rows), shop=rng.choice(["a", "b"], n_rows))
    if family == "survival":
        life, end = rng.exponential(np.exp(-score)), rng.uniform(0.5, 3, n_rows)
        y = pd.DataFrame({"time": np.minimum(life, end), "died": life <= end})
    elif family in WITH_EXPOSURE:
        y = pd.Series(rng.poisson(X["years"] * np.exp(score) * rng.gamma(4, 0.25, n_rows)))
    else:
        kind = "multiclass" if family == "ordinal" else REGRESSORS.get(family, (0, family))[1]
        y = pd.Series(draw_target(rng, score, kind))
    return X, y if family == "survival" else y.rename("y"), rng.integers(1, 4, n_rows)


@cache
def fitted(family, n_rows=600):
    X, y, _ = rows(family, n_rows, seed=0)
    X = X.drop(columns=["shop"] if family in WITH_EXPOSURE else ["shop", "years"])
    if family == "survival":
        return gf.GAMformerSurvival(**QUICK).fit(X, y)
    if family in REGRESSORS:
        exposure = "years" if family in WITH_EXPOSURE else None
        own = {"family": REGRESSORS[family][0], "exposure": exposure}
        return gf.GAMformerRegressor(**own, **QUICK).fit(X, y)
    order = {"ordinal": ["low", "mid", "top"]} if family == "ordinal" else {}
    return gf.GAMformerClassifier(**order, **QUICK).fit(X, y)


def score_of(model, X):
    return model.explain(X).sum(axis=1).to_numpy()
