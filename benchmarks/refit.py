"""A card's later years on simulated books: the old card, its refit, and a fresh fit.

python -m benchmarks.refit [--rows 30000] [--books 3] [--draws 10] [--fresh 2] [--kind tariff]
"""

import argparse
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, rel_entr

import glassformer as gf

_LEVELS = {"region": 8, "vehicle": 6, "cover": 3, "fuel": 2}
_NUMBERS = ("age", "bonus", "value")
_TEST_ROWS = 20_000
# The deviation of each level's and each slope's change, and what one band's risk is multiplied by
_YEARS = {"same": (0.0, 1), "doubled": (0.0, 2), "drift 0.05": (0.05, 1), "drift 0.15": (0.15, 1)}


def book(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    X = pd.DataFrame({name: rng.integers(n, size=n_rows) for name, n in _LEVELS.items()})
    age, other = rng.uniform(-1, 1, (2, n_rows))
    X = X.map("abcdefgh".__getitem__)
    numbers = {"age": age, "bonus": 0.6 * age + 0.6 * other, "value": rng.uniform(-1, 1, n_rows)}
    return X.assign(**numbers, years=rng.uniform(0.3, 1, n_rows))


def effects(rng: np.random.Generator, size: float) -> dict[str, np.ndarray]:
    sizes = _LEVELS | dict.fromkeys(_NUMBERS, 2)
    return {name: rng.normal(0, size, n) for name, n in sizes.items()}


def true_mean(X: pd.DataFrame, truth: dict[str, np.ndarray], kind: str) -> np.ndarray:
    score = np.full(len(X), -2.0)
    for name in _LEVELS:
        score += truth[name][X[name].map("abcdefgh".index)]
    for name in _NUMBERS:
        score += np.column_stack([X[name], X[name] ** 2]) @ truth[name]
    return np.exp(score) * X["years"].to_numpy() if kind == "tariff" else expit(score)


def draw(rng: np.random.Generator, n_rows: int, truth: Any, kind: str) -> Any:
    mean = true_mean(X := book(rng, n_rows), truth, kind)
    return X, rng.poisson(mean) if kind == "tariff" else rng.binomial(1, mean)


def first_card(X: pd.DataFrame, y: np.ndarray, kind: str) -> gf.Card:
    quick = {"pairs": 0, "bands": False, "random_state": 0}
    if kind == "tariff":
        model = gf.GAMformerRegressor(family="poisson", exposure="years", **quick)
        return model.fit(X, y).simplify(X, y).rating_table()
    return gf.GAMformerClassifier(**quick).fit(X, y).simplify(X, y).scorecard(0)


def predicted(card: gf.Card, X: pd.DataFrame) -> np.ndarray:
    return card.predict_proba(X)[:, 1] if card.base_rate is None else card.score(X)


def excess_deviance(mean: np.ndarray, found: np.ndarray, kind: str) -> float:
    """The expected test deviance of a thousand rows, less that of the truth."""
    rest = found - mean if kind == "tariff" else rel_entr(1 - mean, 1 - found)
    return float(2000 * np.mean(rel_entr(mean, found) + rest))


def second_years(seed: int, given: argparse.Namespace) -> Iterator[dict[str, Any]]:
    rng, kind = np.random.default_rng(seed), given.kind
    first, test = effects(rng, 0.3), book(rng, _TEST_ROWS)
    old = first_card(*draw(rng, given.rows, first, kind), kind)
    # A refit keeps the bands, so what doubles is a whole one: that of the first region.
    regions = old.table.loc[old.table["term"] == "region", "band"].str.split(", ")
    band = [*map("abcdefgh".index, next((x for x in regions if "a" in x), "a"))]
    for year, (drift, factor) in _YEARS.items():
        for k in range(given.draws):
            truth = {name: first[name] + x for name, x in effects(rng, drift).items()}
            truth["region"][band] += np.log(factor)
            X, y = draw(rng, given.new_rows or given.rows, truth, kind)
            cards = {"old": old.rebalance(X, y), "refit": old.refit(X, y)}
            cards |= {"fresh": first_card(X, y, kind)} if k < given.fresh else {}
            found = {name: predicted(card, test) for name, card in cards.items()}
            for name, own in found.items():
                moves = own / found["old"] - 1
                yield {
                    "year": year,
                    "card": name,
                    "excess deviance": excess_deviance(true_mean(test, truth, kind), own, kind),
                    "moved over 10%": np.mean(np.abs(moves) > 0.1),
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=["tariff", "points"], default="tariff")
    for name, default in {
        "rows": 30_000,
        "new-rows": 0,
        "books": 3,
        "draws": 10,
        "fresh": 2,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    with warnings.catch_warnings(action="ignore", category=gf.InputWarning):
        found = pd.DataFrame(x for seed in range(given.books) for x in second_years(seed, given))
    found["times over a tenth"] = found["moved over 10%"] > 0.1
    print(found.groupby(["year", "card"], sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
