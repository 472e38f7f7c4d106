"""How often the band of a survival curve holds the true curve.

python -m benchmarks.survival.curve_bands [DRAWS]
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import glassformer as gf

TIMES = [2, 5, 10]
DESIGNS: dict[str, dict[str, Any]] = {
    "300 rows, lines": {"n_rows": 300},
    "300 rows, fixed": {"n_rows": 300, "fixed": ["age", "arm"]},
    "300 rows, 4 strata": {"n_rows": 300, "n_strata": 4},
    "300 rows, 20 strata": {"n_rows": 300, "n_strata": 20},
    "2,000 rows, 4 strata, a curve": {"n_rows": 2000, "n_strata": 4, "bend": 0.5},
}


def coverage(
    seed: int, n_rows: int, n_strata: int = 1, bend: float = 0.0, **arguments: Any
) -> Iterator[float]:
    rng, centre = np.random.default_rng(seed), np.arange(n_rows) % n_strata
    X = pd.DataFrame({"age": rng.normal(60, 10, n_rows), "arm": rng.choice(["a", "b"], n_rows)})
    score = 0.04 * (X["age"] - 60) + bend * np.sin(X["age"] / 6) + 0.7 * (X["arm"] == "b")
    ratio = np.exp(score.to_numpy() + rng.normal(0, 0.5, n_strata)[centre])
    shape = rng.uniform(0.7, 2, n_strata)[centre]
    event = 10 * (rng.exponential(size=n_rows) / ratio) ** (1 / shape)
    end = rng.uniform(0, 40, n_rows)
    X["centre"], y = centre, (np.minimum(event, end), event <= end)
    model = gf.GAMformerSurvival(strata="centre", pairs=0, **arguments).fit(X, y)
    found = model.predict_survival(X, TIMES, bands=True)
    for time in TIMES:
        truth, band = np.exp(-ratio * (time / 10) ** shape), found[time]
        yield ((band["lower"] <= truth) & (truth <= band["upper"]))[band["lower"].notna()].mean()


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 80)
    for name, design in DESIGNS.items():
        shares = np.nanmean([[*coverage(seed, **design)] for seed in seeds], axis=0)
        print(f"{name}: {shares.round(3)} at the times {TIMES}")
