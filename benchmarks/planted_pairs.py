"""Are planted pairs found, and idle ones left out? python -m benchmarks.planted_pairs"""

import argparse

import numpy as np
import pandas as pd

import glassformer as gf
from benchmarks.common import show

N_ROWS, N_TEST_ROWS, N_FEATURES = 1500, 5000, 10
PLANTED = {"x0 & x1", "x2 & x3"}


def draw(seed: int, with_pairs: bool) -> tuple[pd.DataFrame, np.ndarray]:
    """Correlated features. One pair is a product; the other is a threshold on a wave."""
    rng, n_rows = np.random.default_rng(seed), N_ROWS + N_TEST_ROWS
    x = 0.85 * rng.normal(size=(N_FEATURES, n_rows)) + 0.5 * rng.normal(size=n_rows)
    y = np.sin(2 * x[0]) + 0.5 * x[2] + np.abs(x[4]) + (x[5] > 0.5) + rng.normal(size=n_rows)
    if with_pairs:
        y += 0.5 * x[0] * x[1] + 1.2 * (x[2] > 0) * np.sin(1.5 * x[3])
    return pd.DataFrame(x.T).add_prefix("x"), y


def fit(method: str, X: pd.DataFrame, y: np.ndarray, pairs: str | int) -> tuple[list[str], float]:
    """The pairs by importance, and the test MSE."""
    model = getattr(gf, f"{method}Regressor")(pairs=pairs, bands=False, n_jobs=1, random_state=0)
    model.fit(X[:N_ROWS], y[:N_ROWS])
    found = [term for term in model.summary().index if " & " in term]
    return found, float(np.mean((model.predict(X[N_ROWS:]) - y[N_ROWS:]) ** 2))


def trial(method: str, seed: int) -> dict[str, float]:
    found, _ = fit(method, *draw(seed, with_pairs=True), "auto")
    result = {"both lead": set(found[:2]) == PLANTED, "pairs kept": len(found)}
    idle, loss = fit(method, *draw(seed, with_pairs=False), "auto")
    cost = loss / fit(method, *draw(seed, with_pairs=False), 0)[1] - 1
    return result | {"pairs kept on additive data": len(idle), "their cost in loss": cost}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=["GAMformer", "NAMformer"])
    for method in parser.parse_args().methods:
        trials = pd.DataFrame([trial(method, seed) for seed in range(10)]).astype(float)
        show(f"{method}, 10 seeds", trials.agg(["mean", "max"]))


if __name__ == "__main__":
    main()
