"""Small tables and quick estimators for the tests."""

import numpy as np
import pandas as pd
import pytest

import glassformer as gf

FAMILIES = ("gaussian", "poisson", "gamma", "tweedie", "binary", "multiclass")
METHODS = ("namformer", "gamformer")
BOTH_METHODS = (pytest.param("namformer", marks=pytest.mark.slow), "gamformer")
"""For a test whose NAMformer takes seconds."""


def quick(method, family="gaussian", epochs=3, **arguments):
    """An estimator for a family that fits in a moment."""
    has_classes = family in ("binary", "multiclass", "ordinal")
    if family == "ordinal":
        arguments = {"ordinal": True} | arguments
    if not has_classes:
        arguments["family"] = family
    if method == "namformer":
        arguments = {"n_bags": 1, "training": gf.Training(max_epochs=epochs)} | arguments
        kind = gf.NAMformerClassifier if has_classes else gf.NAMformerRegressor
    else:
        kind = gf.GAMformerClassifier if has_classes else gf.GAMformerRegressor
    return kind(**{"random_state": 0} | arguments)


def mixed_table(n_rows=200, family="gaussian", seed=0):
    """A curve, a line with gaps, three levels and a column of noise, and a target from them."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "curve": rng.uniform(-2, 2, n_rows),
            "line": rng.normal(size=n_rows),
            "colour": rng.choice(["red", "green", "blue"], n_rows),
            "noise": rng.normal(size=n_rows),
        }
    )
    X.loc[::9, "line"] = np.nan
    return X, draw_target(rng, true_score(X), family)


def true_score(X):
    levels = X["colour"].map({"red": 0.5, "green": 0.0, "blue": -0.5})
    return (np.sin(1.5 * X["curve"]) + (0.5 * X["line"]).fillna(1.0) + levels).to_numpy()


def draw_target(rng, score, family):
    noisy = 2 * score + rng.logistic(size=len(score))
    return {
        "gaussian": score + rng.normal(0, 0.3, len(score)),
        "poisson": rng.poisson(np.exp(score)).astype(float),
        "gamma": rng.gamma(5, np.exp(score) / 5),
        "tweedie": rng.gamma(rng.poisson(np.exp(score / 2)), np.exp(score / 2)),
        "binary": np.where(noisy > np.median(noisy), "yes", "no"),
        "multiclass": np.array(["low", "mid", "top"])[noisy.argsort().argsort() * 3 // len(score)],
    }[family]


def link_score(model, X):
    """The score, worked back from what the model predicts."""
    if hasattr(model, "classes_"):
        logs = np.log(model.predict_proba(X))
        return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs - logs.mean(1, keepdims=True)
    return model.predict(X) if model.family == "gaussian" else np.log(model.predict(X))
