"""Fixed and random effects: bias under confounding, false alarms with few groups, and speed.

python -m benchmarks.designs [--draws 200] [--method GAMformer] [confounding] [groups] [speed]
"""

import argparse
import subprocess
import tempfile
import time
import warnings
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import glassformer as gf

Rows = tuple[pd.DataFrame, np.ndarray]
"""The features, and the true score."""

LMER = """
suppressMessages(library(lme4))
rows <- read.csv(commandArgs(TRUE)[1])
cat(system.time(lmer(y ~ x + arm + (1 | group), rows))[["elapsed"]])
"""


def fitted(
    method: str,
    family: str,
    X: pd.DataFrame,
    score: np.ndarray,
    rng: np.random.Generator,
    **design: Any,
) -> Any:
    if family == "binary":
        y = rng.random(len(X)) < expit(score)
        return getattr(gf, f"{method}Classifier")(**design).fit(X, y)
    y = rng.poisson(np.exp(score)) if family == "poisson" else rng.normal(score)
    return getattr(gf, f"{method}Regressor")(family=family, **design).fit(X, y)


def confounded(n_rows: int, is_curved: bool, rng: np.random.Generator) -> Rows:
    """Fifteen features raise both the chance of treatment and the outcome. The arm does nothing."""
    X = pd.DataFrame(rng.normal(size=(n_rows, 15))).add_prefix("x")
    risk = (np.sin(2 * X) + X**2 / 2 - 0.5 if is_curved else X).sum(axis=1).to_numpy()
    X["arm"] = np.where(rng.random(n_rows) < expit(0.3 * risk), "b", "a")
    return X, 0.3 * risk


def confounding(method: str, draws: int) -> None:
    for family, n_rows, is_curved in product(["gaussian", "binary"], [500], [False, True]):
        found = []
        for rng in map(np.random.default_rng, range(draws)):
            model = fitted(
                method, family, *confounded(n_rows, is_curved, rng), rng, fixed=["arm"], pairs=0
            )
            row = model.effect("arm", reference="a", at=["b"]).iloc[0]
            found.append(
                [
                    row["effect"],
                    (row["upper"] - row["lower"]) / 3.92,
                    model.summary()["p_value"]["arm"] < 0.05,
                ]
            )
        bias, error, alarms = np.mean(found, axis=0)
        case = f"{family}, {n_rows} rows, curved {is_curved}"
        print(f"{case}: bias {bias / error:.2f} errors, {alarms:.1%} false alarms")


def grouped(sizes: list[int], spread: float, rng: np.random.Generator) -> Rows:
    """The arm and the climate belong to the group, and do nothing."""
    group = np.arange(len(sizes)).repeat(sizes)
    X = pd.DataFrame({"group": group, "arm": np.where(group % 2, "b", "a")})
    X["climate"], X["x"] = rng.normal(size=len(sizes))[group], rng.normal(size=len(X))
    return X, spread * rng.normal(size=len(sizes))[group]


def groups(method: str, draws: int) -> None:
    layouts = {"even": [30] * 8, "uneven": [5, 8, 12, 15, 20, 30, 50, 100]}
    for family, layout, spread in product(["gaussian", "binary", "poisson"], layouts, [0.3, 1.0]):
        found = []
        for rng in map(np.random.default_rng, range(draws)):
            rows = grouped(layouts[layout], spread, rng)
            model = fitted(method, family, *rows, rng, fixed=["arm"], random=["group"], pairs=0)
            found.append(model.summary()["p_value"][["arm", "climate", "x"]] < 0.05)
        print(
            f"{family}, {layout}, deviation {spread}: false alarms", np.mean(found, axis=0).round(3)
        )


def speed(method: str, _draws: int) -> None:
    rng = np.random.default_rng(0)
    X, score = grouped([5] * 20_000, 1.0, rng)
    X, y = X[["group", "arm", "x"]], rng.normal(score + X["x"])
    estimator, seconds = getattr(gf, f"{method}Regressor"), []
    for _ in range(3):
        start = time.perf_counter()
        estimator(fixed=["arm", "x"], random=["group"]).fit(X, y)
        seconds.append(time.perf_counter() - start)
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        X.assign(y=y).to_csv(file.name)
        peer = [float(subprocess.check_output(["Rscript", "-e", LMER, file.name])) for _ in seconds]
    print(f"100,000 rows in 20,000 groups: {min(seconds):.2f} s, and lmer {min(peer):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["confounding", "groups", "speed"])
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--method", default="GAMformer")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in given.parts:
        globals()[part](given.method, given.draws)
