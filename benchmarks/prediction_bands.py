"""Bands of predictions beside mgcv's, on known means: python -m benchmarks.prediction_bands

Coverage is the share of new rows whose true value lies inside, over all the draws. A width is the
mean on the link scale, over that of mgcv's REML fit. It needs Rscript with mgcv.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

import glassformer as gf
from benchmarks.common import show

IN_MGCV = ("gaussian", "binary", "binomial", "poisson", "negative_binomial", "gamma", "tweedie")
FAMILIES = (*IN_MGCV, "huber", "quantile", "multiclass", "ordinal", "survival")
_CUTS, _N_NEW = np.array([-1.0, 0.3, 1.2]), 300


def draw_rows(n_rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """A wave, a decay, a line that is related to it, a feature of no effect, and a factor."""
    X = pd.DataFrame(rng.uniform(size=(n_rows, 4)), columns=["wave", "decay", "line", "idle"])
    X["line"] = (X["line"] + X["decay"]) / 2
    level = rng.integers(4, size=n_rows)
    score = (
        0.5 * np.sin(6 * X["wave"]) + np.exp(-4 * X["decay"]) + 0.6 * X["line"] + level / 5 - 0.8
    )
    return X.assign(level=np.array(list("abcd"))[level]), score.to_numpy()


def true_values(family: str, score: np.ndarray) -> np.ndarray:
    """(rows, bands), on the scale of `predict_band` for one trial."""
    column = score[:, None]
    if family == "multiclass":
        return softmax(column * [0, 1, -0.5], axis=1)
    if family == "ordinal":
        return -np.diff(expit(column - [-np.inf, *_CUTS, np.inf]), axis=1)
    if family in ("binary", "binomial"):
        return expit(column)
    return np.exp(column) if family in IN_MGCV[3:] else column


def draw_target(family: str, score: np.ndarray, rng: np.random.Generator) -> Any:
    mean, n_rows = np.exp(score), len(score)
    if family in ("multiclass", "ordinal"):
        return (true_values(family, score).cumsum(axis=1) < rng.random((n_rows, 1))).sum(axis=1)
    if family == "survival":
        event, end = rng.exponential(1 / mean), rng.exponential(2, n_rows)
        return pd.DataFrame({"time": np.minimum(event, end), "event": event < end})
    draws = {
        "binary": lambda: rng.binomial(1, expit(score)),
        "binomial": lambda: rng.binomial(5, expit(score)),
        "poisson": lambda: rng.poisson(mean),
        "negative_binomial": lambda: rng.poisson(mean * rng.gamma(2, 0.5, n_rows)),
        "gamma": lambda: mean * rng.gamma(2, 0.5, n_rows),
        "tweedie": lambda: rng.gamma(rng.poisson(2 * mean**0.5), mean**0.5 / 2),
        "huber": lambda: score + rng.standard_t(3, n_rows),
    }
    return draws.get(family, lambda: score + rng.normal(size=n_rows))()


def our_band(family: str, method: str, X: pd.DataFrame, y: Any, new: pd.DataFrame) -> np.ndarray:
    """(rows, bands, 2)"""
    task, arguments, trials = "Regressor", {"family": family}, 1
    if family in ("binary", "multiclass", "ordinal"):
        task, arguments = "Classifier", {"ordinal": family == "ordinal"}
    elif family == "survival":
        task, arguments = "Survival", {}
    elif family == "binomial":
        arguments["exposure"], trials = "trials", 5
        X, new = X.assign(trials=trials), new.assign(trials=trials)
    model = getattr(gf, method + task)(random_state=0, n_jobs=1, **arguments).fit(X, y)
    return model.predict_band(new).to_numpy().reshape(len(new), -1, 2) / trials


def mgcv_width(family: str, X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame) -> float:
    with tempfile.TemporaryDirectory() as name:
        X.assign(y=y).to_csv(Path(name, "rows.csv"), index=False)
        new.to_csv(Path(name, "new.csv"), index=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), name, family]
        return float(subprocess.run(command, check=True, capture_output=True).stdout)


def measure(
    family: str, method: str, n_rows: int, seed: int, beside_mgcv: bool
) -> dict[str, float]:
    rng = np.random.default_rng([seed, n_rows, FAMILIES.index(family)])
    (X, score), (new, new_score) = draw_rows(n_rows, rng), draw_rows(_N_NEW, rng)
    y = draw_target(family, score, rng)
    band = our_band(family, method, X, y, new)
    truth = true_values(family, new_score - score.mean() * (family == "survival"))
    found = {"coverage": np.mean((band[..., 0] <= truth) & (truth <= band[..., 1]))}
    if beside_mgcv and family in IN_MGCV:
        link = {"gaussian": np.array, "binary": logit, "binomial": logit}.get(family, np.log)
        found["width"] = np.diff(link(band)).mean() / mgcv_width(family, X, y, new)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="GAMformer", choices=["GAMformer", "NAMformer"])
    parser.add_argument("--families", nargs="+", default=FAMILIES, choices=FAMILIES)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--mgcv-draws", type=int, default=4, help="how many of them mgcv fits too")
    asked, found = parser.parse_args(), {}
    for family in asked.families:
        draws = pd.DataFrame(
            measure(family, asked.method, asked.rows, seed, seed < asked.mgcv_draws)
            for seed in range(asked.draws)
        )
        found[family] = {**draws.mean(), "error of coverage": draws["coverage"].sem()}
    show(f"{asked.method}, {asked.rows:,} rows", pd.DataFrame(found).T)


if __name__ == "__main__":
    main()
