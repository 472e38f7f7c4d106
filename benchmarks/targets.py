"""Bands and tests for quantiles, counts and ordered classes. python -m benchmarks.targets

The features and effects are those of benchmarks.coverage.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import glassformer as gf
from benchmarks.common import show
from benchmarks.coverage import EFFECTS, Finding, draw, judge, summarise

QUANTILES = {"median": 0.5, "quantile 0.9": 0.9}
STRENGTHS = {"ordinal": 1.0, "ordinal, strong": 4.0}
TARGETS = (*QUANTILES, "negative binomial", *STRENGTHS)


def fit(method: str, target: str, X: pd.DataFrame, rng: np.random.Generator) -> Any:
    score = sum(effect(X[name].to_numpy()) for name, effect in EFFECTS.items())
    settings: dict[str, Any] = {"random_state": 0, "n_jobs": 1}
    if target in STRENGTHS:
        hidden = STRENGTHS[target] * score + rng.logistic(size=len(X))
        y = np.digitize(hidden, np.quantile(hidden, [0.2, 0.6, 0.9]))
        return getattr(gf, f"{method}Classifier")(ordinal=True, **settings).fit(X, y)
    if target in QUANTILES:
        # The noise grows with a feature that leaves this quantile alone.
        noise = rng.standard_t(6, len(X)) - stats.t.ppf(QUANTILES[target], 6)
        y = score + 0.8 * np.exp(0.4 * X["null_normal"]) * noise
        settings["family"] = gf.Quantile(QUANTILES[target])
    else:
        X = X.assign(years=rng.uniform(0.1, 3, len(X)))
        y = rng.poisson(X["years"] * np.exp(score - 0.5) * rng.gamma(2, 0.5, len(X)))
        settings |= {"family": "negative_binomial", "exposure": "years"}
    return getattr(gf, f"{method}Regressor")(**settings).fit(X, y)


def findings(method: str, target: str, seed: int) -> Iterator[dict[str, Any]]:
    X = draw("gaussian", seed)[0]
    model = fit(method, target, X, np.random.default_rng([seed, 100 + TARGETS.index(target)]))
    p_values = model.summary()["p_value"]
    for name in X:
        effect = model.effect(name)
        band = effect[["lower", "upper"]].to_numpy().T / STRENGTHS.get(target, 1.0)
        finding = Finding(effect.index.to_numpy(), *band, p_values[name])
        yield {"target": target} | judge(name, finding, X)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=50, help="for each target")
    parser.add_argument("--method", choices=["GAMformer", "NAMformer"], default="GAMformer")
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    arguments = parser.parse_args()
    draws = product(arguments.targets, range(arguments.draws))
    table = pd.DataFrame(row for each in draws for row in findings(arguments.method, *each))
    show("By target", table.groupby("target", sort=False).apply(summarise))
    by_feature = table.assign(rejects=table["p_value"] < 0.05).groupby(["target", "feature"])
    show("Coverage", (by_feature["covered"].sum() / by_feature["points"].sum()).unstack())
    show("Share with p < 0.05", by_feature["rejects"].mean().unstack())


if __name__ == "__main__":
    main()
