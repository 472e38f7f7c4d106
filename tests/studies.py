"""Simulated survival studies for the tests."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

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


def in_strata(n_rows=300, n_strata=4, seed=0, step=None):
    """Each centre has its own speed, shape of baseline and follow-up, and its own ages."""
    rng = np.random.default_rng(seed)
    centre = np.arange(n_rows) % n_strata
    level, shape = rng.normal(size=n_strata)[centre], rng.uniform(0.7, 2, n_strata)[centre]
    X = pd.DataFrame(
        {
            "age": 60 + 8 * level + rng.normal(0, 10, n_rows),
            "arm": rng.choice(["drug", "placebo"], n_rows),
            "centre": [f"c{k}" for k in centre],
        }
    )
    ratio = np.exp(true_log_hazard(X) - level)
    event = 10 * (rng.exponential(size=n_rows) / ratio) ** (1 / shape)
    end = np.minimum(rng.uniform(0, 60, n_rows), 12 + 6 * (centre % 4))
    days = np.minimum(event, end).round(4) + 1e-4
    days = days if step is None else np.ceil(days / step) * step
    y = pd.DataFrame({"days": days, "died": event <= end})
    return X, y, lambda time: np.exp(-ratio * (time / 10) ** shape)


def in_r(table, script, folder):
    """The numbers that the script's last line gives, with the table as `d`."""
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    table.astype(dict.fromkeys(table.select_dtypes(bool), int)).to_csv(
        folder / "rows.csv", index=False
    )
    program = f"library(survival); d <- read.csv(commandArgs(TRUE)); cat(c({{{script}}}))"
    said = subprocess.check_output(["Rscript", "-e", program, folder / "rows.csv"], text=True)
    return np.array(said.split(), float)
