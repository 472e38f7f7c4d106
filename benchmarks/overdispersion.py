"""False alarms of the binomial family, on counts that are binomial and that are not.

python -m benchmarks.overdispersion. A row's trials share a beta-distributed chance, and correlate
by `correlation`. Only `signal` has an effect.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

import glassformer as gf


def draw(seed: int, n_rows: int, correlation: float) -> tuple[pd.DataFrame, np.ndarray]:
    """Rows have from 5 to 200 trials."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 2)), columns=["signal", "number"])
    X["arm"] = np.resize(["control", "treated"], n_rows)
    X["trials"] = np.exp(rng.uniform(np.log(5), np.log(200), n_rows)).round().astype(int)
    chance = expit(0.6 * X["signal"] - 1)
    if correlation:
        chance = rng.beta(*(np.array([chance, 1 - chance]) * (1 / correlation - 1)))
    return X, rng.binomial(X["trials"], chance)


def false_alarms(n_runs: int, n_rows: int, correlation: float, is_fixed: bool) -> pd.Series:
    """The share of runs in which each null's test rejects at 5%, and in which a pair is found."""
    found = []
    for seed in range(n_runs):
        fixed = ["arm"] if is_fixed else None
        model = gf.GAMformerRegressor(family="binomial", exposure="trials", fixed=fixed)
        chances = model.fit(*draw(seed, n_rows, correlation)).summary()["p_value"]
        found.append({**(chances[["arm", "number"]] < 0.05), "pair": len(chances) > 3})
    return pd.DataFrame(found).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--rows", type=int, nargs="+", default=[24, 200])
    parser.add_argument("--fixed", action="store_true")
    given = parser.parse_args()
    cases = product(given.rows, (0.0, 0.02, 0.2))
    found = {case: false_alarms(given.runs, *case, given.fixed) for case in cases}
    print(pd.DataFrame(found).T.rename_axis(["rows", "correlation"]).round(3).to_string())


if __name__ == "__main__":
    main()
