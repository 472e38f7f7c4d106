"""How often a card's checks mark a sound card, and how often they find a fault.

python -m benchmarks.card_checks
"""

import warnings

import numpy as np
import pandas as pd

import glassformer as gf

N_ROWS, N_CARDS, N_SAMPLES = 8000, 5, 10
KINDS = ("poisson", "tweedie", "gamma", "binary", "weighted")


def book(kind: str, rng: np.random.Generator, fault: str = "") -> tuple:
    """X, y and weights over four years, whose level and mix both move. Power goes with youth."""
    year, age = rng.integers(0, 4, N_ROWS), rng.integers(18, 80, N_ROWS)
    power = (150 - age + rng.normal(0, 25, N_ROWS)).round()
    region = np.where(rng.random(N_ROWS) < 0.1 + 0.05 * year, 0, rng.integers(1, 5, N_ROWS))
    X = pd.DataFrame({"age": age, "power": power, "region": np.array([*"abcde"])[region]})
    score = np.exp((18 - age) / 15) + 0.005 * (power - 100) + 0.2 * region + 0.1 * year - 2.3
    score += np.log(2) * (region == 4) * {"": 0, "band": 1, "period": year == 3}[fault]
    weight = None
    if kind in ("binary", "weighted"):
        y = 1 * (score + rng.logistic(size=N_ROWS) > 0)
        if kind == "weighted":  # one good in three is kept
            kept = (y == 1) | (rng.random(N_ROWS) < 1 / 3)
            X, y, year, weight = X[kept], y[kept], year[kept], 3.0 - 2 * y[kept]
    elif kind == "gamma":
        y = np.exp(score + rng.normal(size=N_ROWS))
    else:
        X["years"] = rng.uniform(0.2, 1, N_ROWS)
        y = rng.poisson(np.exp(score) * X["years"] * rng.gamma(2, 0.5, N_ROWS))
        y = y * rng.lognormal(6, 1.2, N_ROWS) if kind == "tweedie" else y
    return X, y, year, weight


def fitted_card(kind: str, X: pd.DataFrame, y: np.ndarray, weight: np.ndarray | None) -> gf.Card:
    if kind in ("binary", "weighted"):
        model = gf.GAMformerClassifier(pairs=0, random_state=0).fit(X, y, weight)
        return model.simplify(X, y, sample_weight=weight).scorecard(0)
    exposure = "years" if "years" in X else None
    model = gf.GAMformerRegressor(family=kind, exposure=exposure, pairs=0, random_state=0)
    return model.fit(X, y).simplify(X, y).rating_table()


def trials(kind: str, rng: np.random.Generator) -> list[dict[str, bool]]:
    X, y, _, weight = book(kind, rng)
    card, found = fitted_card(kind, X, y, weight), []
    for _ in range(N_SAMPLES):
        marked = {}
        for fault, word in (("", "against|unstable"), ("band", "higher"), ("period", "unstable")):
            X, y, year, weight = book(kind, rng, fault)
            table = card.check(X, y, year, weight)
            own = table[table["term"] == "region"] if fault else table
            marked[fault or "sound"] = own["mark"].str.contains(word).any()
        found.append(marked)
    return found


def main() -> None:
    warnings.simplefilter("ignore", gf.InputWarning)
    rng = np.random.default_rng(0)
    shares = {
        kind: pd.DataFrame([x for _ in range(N_CARDS) for x in trials(kind, rng)]).mean()
        for kind in KINDS
    }
    print(pd.DataFrame(shares).T)


if __name__ == "__main__":
    main()
