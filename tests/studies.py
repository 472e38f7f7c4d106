"""Simulated survival studies for the tests."""

import numpy as np
import pandas as pd

import glassformer as gf


def quick_survival(method="gamformer", epochs=3, **arguments):
    if method == "namformer":
        arguments = {"n_bags": 1, "training": gf.Training(max_epochs=epochs)} | arguments
    kind = gf.NAMformerSurvival if method == "namformer" else gf.GAMformerSurvival
    return kind(**{"random_state": 0, "pairs": 0} | arguments)


def follow_up(rng, score, step=None):
    """Weibull times, about a third of them censored. A `step` rounds them up, and so ties them."""
    event = 10 * (rng.exponential(size=len(score)) / np.exp(score)) ** (1 / 1.5)
    end = rng.uniform(0, 30, len(score))
    days = np.minimum(event, end)
    days = days if step is None else np.ceil(days / step) * step
    return pd.DataFrame({"days": days, "died": event <= end})


def true_log_hazard(X):
    return (0.04 * (X["age"] - 60) + 0.7 * (X["arm"] == "placebo")).to_numpy()


def study(n_rows=300, seed=0, step=None):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.uniform(35, 85, n_rows),
            "arm": rng.choice(["drug", "placebo"], n_rows),
            "noise": rng.normal(size=n_rows),
        }
    )
    return X, follow_up(rng, true_log_hazard(X), step)


def entering_late(X, y, seed=0):
    """Half the rows enter late, and are never seen if they leave before."""
    rng = np.random.default_rng([seed, 1])
    entry = rng.integers(0, 8, len(X)) * (rng.random(len(X)) < 0.5)
    seen = entry < y["days"]
    return X.assign(entry=entry)[seen], y[seen]
