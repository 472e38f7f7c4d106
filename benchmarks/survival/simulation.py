"""Bands, tests and speed on known effects. python -m benchmarks.survival.simulation bands|speed

The bands' features and effects are those of benchmarks.coverage.
"""

import argparse
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import glassformer as gf
from benchmarks.common import show
from benchmarks.coverage import EFFECTS, Finding, draw, judge, summarise
from benchmarks.scale import simulate

DESIGNS = ("plain", "ties and late entry", "weights")


def follow_up(rng: np.random.Generator, score: np.ndarray) -> pd.DataFrame:
    event = 10 * rng.exponential(np.exp(score.mean() - score)) ** (1 / 1.5)
    end = rng.uniform(0, 25, len(score))
    return pd.DataFrame({"time": np.minimum(event, end), "event": event <= end})


def findings(method: str, design: str, seed: int) -> Iterator[dict[str, Any]]:
    X, rng = draw("gaussian", seed)[0], np.random.default_rng([seed, 200 + DESIGNS.index(design)])
    y = follow_up(rng, sum(effect(X[name].to_numpy()) for name, effect in EFFECTS.items()))
    model, weight = getattr(gf, f"{method}Survival")(random_state=0, n_jobs=1), np.ones(len(X))
    if design == "ties and late entry":
        y["time"], X["entry"] = np.ceil(2 * y["time"]) / 2, rng.integers(0, 4, len(X))
        weight, model.entry = 1.0 * (X["entry"] < y["time"]), "entry"
    elif design == "weights":  # a third of the censored rows stand for all of them
        weight = np.where(y["event"], 1.0, 3.0 * (rng.random(len(X)) < 1 / 3))
    X, y, weight = X[weight > 0], y[weight > 0], np.asarray(weight[weight > 0])
    tests = model.fit(X, y, weight).summary()
    everyone = X.iloc[np.arange(len(X)).repeat(weight.astype(int))]
    for name in EFFECTS:
        effect, test = model.effect(name), tests.loc[name]
        band = effect[["lower", "upper"]].to_numpy().T
        finding = Finding(effect.index.to_numpy(), *band, test["p_value"])
        yield judge(name, finding, everyone) | {"design": design, "odd": test["proportional_p"]}


def bands(method: str, n_draws: int) -> pd.DataFrame:
    rows = (row for d in DESIGNS for seed in range(n_draws) for row in findings(method, d, seed))
    by_design = pd.DataFrame(rows).groupby("design", sort=False)
    alarms = by_design["odd"].apply(lambda p: (p < 0.05).mean())
    return by_design.apply(summarise).assign(**{"of proportionality": alarms})


def speed(n_rows: int, n_features: int) -> pd.Series:
    """CPU seconds for default fits to the same rows. Hardly any two times are tied."""
    X, score = simulate(n_rows, max(n_features, 15), False, 0)
    X, y = X.iloc[:, :n_features], follow_up(np.random.default_rng(1), score / 2)
    gf.GAMformerSurvival().fit(X[:99], y[:99])  # Imports are not the fit's time.
    seconds = {}
    for kind, target in (gf.GAMformerClassifier, y["event"]), (gf.GAMformerSurvival, y):
        started = time.process_time()
        kind(n_jobs=1, random_state=0).fit(X, target)
        seconds[kind.__name__] = time.process_time() - started
    return pd.Series(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["bands", "speed"])
    parser.add_argument("--draws", type=int, default=40, help="for each design")
    parser.add_argument("--method", choices=["GAMformer", "NAMformer"], default="GAMformer")
    parser.add_argument("--rows", type=int, default=1_000_000, help="for speed")
    parser.add_argument("--features", type=int, default=5, help="for speed")
    given = parser.parse_args()
    if given.part == "bands":
        show("By design", bands(given.method, given.draws))
    else:
        show("CPU seconds", speed(given.rows, given.features))


if __name__ == "__main__":
    main()
