"""Do the tests keep their size and their power in every family? python -m benchmarks.false_alarms

Twelve features with a correlation of 0.5: a wave, a skewed one and levels with effects, and three
normal, three skewed and three of levels with none. A p-value rests on a plain refit to the target,
so GAMformer's stands for both methods'.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import ndtr

import glassformer as gf
from benchmarks.common import show

Draw = Callable[[np.random.Generator, np.ndarray, np.ndarray], Any]
"""A target from each row's score and its noise's spread."""

LEVEL = 0.05
STRENGTHS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16)
_T_AT_90 = stats.t.ppf(0.9, 6)


def _counts(rng: np.random.Generator, score: np.ndarray, spread: np.ndarray) -> np.ndarray:
    return rng.poisson(np.exp(score) * rng.gamma(4 / spread, spread / 4))


def _amounts(rng: np.random.Generator, score: np.ndarray, spread: np.ndarray) -> np.ndarray:
    return score + spread * rng.standard_t(6, len(score))


def _ordered(rng: np.random.Generator, score: np.ndarray, _: np.ndarray) -> np.ndarray:
    return np.digitize(score + rng.logistic(size=len(score)), [-1.5, 0.3, 2])


def _classes(rng: np.random.Generator, score: np.ndarray, _: np.ndarray) -> np.ndarray:
    return (np.outer(score, [0, 1, -0.5]) + rng.gumbel(size=(len(score), 3))).argmax(axis=1)


def _times(rng: np.random.Generator, score: np.ndarray, _: np.ndarray) -> np.ndarray:
    event, end = rng.exponential(np.exp(-score)), rng.uniform(0, 3, len(score))
    return np.column_stack([np.minimum(event, end), event <= end])


def _regressor(family: Any) -> Any:
    return gf.GAMformerRegressor(family=family)


FAMILIES: dict[str, tuple[Any, Draw]] = {
    "gaussian": (_regressor("gaussian"), _amounts),
    "huber": (_regressor("huber"), _amounts),
    "quantile 0.9": (
        _regressor(gf.Quantile(0.9)),
        lambda rng, score, spread: _amounts(rng, score, spread) - spread * _T_AT_90,
    ),
    "poisson": (_regressor("poisson"), _counts),
    "negative binomial": (_regressor("negative_binomial"), _counts),
    "gamma": (
        _regressor("gamma"),
        lambda rng, score, spread: np.exp(score) * rng.gamma(2 / spread, spread / 2),
    ),
    "tweedie": (
        _regressor("tweedie"),
        lambda rng, score, _: rng.gamma(rng.poisson(np.exp(score / 2)), np.exp(score / 2)),
    ),
    "binary": (
        gf.GAMformerClassifier(),
        lambda rng, score, _: score + rng.logistic(size=len(score)) > 0.5,
    ),
    "three classes": (gf.GAMformerClassifier(), _classes),
    "ordinal": (gf.GAMformerClassifier(ordinal=True), _ordered),
    "survival": (gf.GAMformerSurvival(), _times),
    "rare class": (
        gf.GAMformerClassifier(),
        lambda rng, score, _: score + rng.logistic(size=len(score)) > 2.5,
    ),
}
WITH_AMOUNTS = [name for name, (model, _) in FAMILIES.items() if hasattr(model, "family")]


def features(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    z = (rng.normal(size=n_rows) + rng.normal(size=(4, 3, n_rows))) / 2**0.5
    columns = {}
    for name, (normal, skewed, level) in zip(("real", "null1", "null2", "null3"), z, strict=True):
        columns[f"{name} normal"], columns[f"{name} skewed"] = normal, np.exp(skewed)
        columns[f"{name} level"] = np.array(list("abcd"))[np.digitize(level, [-0.3, 0.5, 1.3])]
    return pd.DataFrame(columns)


def summary(family: str, X: pd.DataFrame, y: Any) -> pd.DataFrame:
    return FAMILIES[family][0].set_params(pairs=0, n_jobs=1, random_state=0).fit(X, y).summary()


def null_p_values(family: str, n_rows: int, outlier: float, seed: int) -> pd.Series:
    """With `outlier`, one target is so many times the largest of the others."""
    rng = np.random.default_rng([seed, n_rows, list(FAMILIES).index(family)])
    X = features(rng, n_rows)
    score = 0.7 * np.sin(5 * ndtr(X["real normal"])) + 0.8 * np.log1p(X["real skewed"])
    score += 0.45 * (X["real level"] == "b") + 0.9 * (X["real level"] == "d") - 1
    y = FAMILIES[family][1](rng, score.to_numpy(), np.exp(0.4 * X["null1 normal"].to_numpy()))
    if outlier:
        y[0] = outlier * y.max()
    return summary(family, X, y)["p_value"].filter(like="null")


def false_alarms(family: str, n_rows: int, outlier: float, n_draws: int) -> float:
    """Among the features that got a p-value."""
    found = pd.concat([null_p_values(family, n_rows, outlier, seed) for seed in range(n_draws)])
    return (found.dropna() < LEVEL).mean()


def power(family: str, strength: float, n_draws: int) -> float:
    """Of a straight effect that spans `strength`, in 400 rows. No p-value counts as a miss."""
    found = []
    for seed in range(n_draws):
        rng = np.random.default_rng([seed, list(FAMILIES).index(family)])
        X = features(rng, 400).iloc[:, :3]
        score = strength * (ndtr(X["real normal"].to_numpy()) - 0.5)
        y = FAMILIES[family][1](rng, score, np.ones(len(X)))
        found.append(summary(family, X, y)["p_value"]["real normal"])
    return np.mean(np.less(found, LEVEL))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["size", "outlier", "power"])
    parser.add_argument("--draws", type=int, default=40, help="for each cell")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--rows", nargs="+", type=int, default=[200, 1000])
    given = parser.parse_args()
    names, draws = given.families, given.draws
    if given.part == "size":
        title = "False alarms, by rows"
        table = {n: {f: false_alarms(f, n, 0, draws) for f in names} for n in given.rows}
    elif given.part == "outlier":
        title = "False alarms in 500 rows, by the outlier's multiple of the next largest"
        names = [name for name in names if name in WITH_AMOUNTS]
        table = {k: {f: false_alarms(f, 500, k, draws) for f in names} for k in (10, 10_000)}
    else:
        title = "Power, by the effect's span"
        table = {s: {f: power(f, s, draws) for f in names} for s in STRENGTHS}
    show(title, pd.DataFrame(table))


if __name__ == "__main__":
    main()
