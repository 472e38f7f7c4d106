"""GAMformer's fitting time beside LightGBM's and mgcv's: python -m benchmarks.speed [PART ...]

Run it on a quiet machine with two cores or more. Times are wall-clock seconds.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import log_loss

import glassformer as gf
from benchmarks.common import show

N_TEST_ROWS = 50_000
Rows = tuple[pd.DataFrame, np.ndarray]

_FIRST_FIT = """
import time, numba, numpy as np, glassformer as gf
import glassformer.methods.gamformer.method
X = np.random.default_rng(0).normal(size=(500, 5))
started = time.perf_counter()
gf.GAMformerRegressor().fit(X, X[:, 0] * X[:, 1] + np.sin(7 * X[:, 2]))
print(time.perf_counter() - started)
"""


def simulate(n_rows: int, seed: int = 0) -> Rows:
    """16 correlated numbers, 4 of them skewed, and 4 factors. One pair has an effect."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(16, n_rows))
    x += 0.5 * rng.normal(size=n_rows)
    score = np.sin(x[0]) + 0.5 * x[1] + 0.3 * x[2] ** 2 + 0.5 * (x[3] > 0) + 0.3 * x[4] * x[5]
    score += 0.2 * x[12] - 0.2 * np.abs(x[13]) - 1
    np.exp(x[12:], out=x[12:])
    X = pd.DataFrame(x.T, copy=False).add_prefix("x")
    for j, n_levels in enumerate((3, 5, 12, 40)):
        shares = 1 / np.arange(1, n_levels + 1)
        codes = rng.choice(n_levels, n_rows, p=shares / shares.sum())
        levels = pd.Categorical.from_codes(codes, [f"level {k}" for k in range(n_levels)])
        X[f"f{j}"] = levels if j % 2 else levels.astype(str)
        score += 0.3 * np.sin(codes * (1 + j))
    return X, (rng.random(n_rows) < expit(score)).astype(int)


def gamformer(n_jobs: int = 1, **arguments: Any) -> Any:
    return gf.GAMformerClassifier(n_jobs=n_jobs, **arguments)


def seconds_to_fit(model: Any, rows: Rows, repeats: int = 1) -> float:
    """The least of so many, after a small fit that does the importing and compiling."""
    gamformer(pairs=1).fit(*simulate(1000))
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        model.fit(*rows)
        times.append(time.perf_counter() - started)
    return min(times)


def rivals(n_rows: int) -> None:
    from lightgbm import LGBMClassifier

    train, test = simulate(n_rows), simulate(N_TEST_ROWS, 1)
    models = {
        "LightGBM": LGBMClassifier(n_jobs=1, verbose=-1),
        "mains": gamformer(pairs=0),
        "mains, 2 threads": gamformer(2, pairs=0),
        "default": gamformer(),
        "default, 2 threads": gamformer(2),
    }
    found = {}
    for name, model in models.items():
        own, (X, y) = map(_without_text, (train, test)) if name == "LightGBM" else (train, test)
        seconds = seconds_to_fit(model, own, repeats=2)
        found[name] = {"seconds": seconds, "test log loss": log_loss(y, model.predict_proba(X))}
    table = pd.DataFrame(found).T
    table["over LightGBM"] = table.seconds / table.seconds["LightGBM"]
    one_thread = table.seconds[table.index.str.removesuffix(", 2 threads")]
    table["speed-up"] = one_thread.to_numpy() / table.seconds
    show(f"{n_rows:,} rows of 16 numbers and 4 factors, with bands", table)


def bam(n_rows: int) -> None:
    X, y = simulate(n_rows)
    with tempfile.TemporaryDirectory() as folder:
        X.assign(y=y).to_csv(path := Path(folder, "rows.csv"), index=False)
        script = Path(__file__).with_suffix(".R")
        seconds = _printed(["Rscript", script, path], OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    show("mgcv's bam(discrete=TRUE), mains only", pd.Series({"seconds": seconds}))


def growth(n_rows: int) -> None:
    """From a fifth of the rows to twice them."""
    found = {}
    for name, arguments in {"mains": {"pairs": 0}, "default": {}}.items():
        sizes = n_rows // 5, 2 * n_rows
        (few, low), (many, high) = (_alone(_time_and_memory, n, arguments) for n in sizes)
        found[name] = {
            f"{sizes[0]:,} rows": few,
            f"{sizes[1]:,} rows": many,
            "ratio": many / few,
            "bytes a cell": (high - low) / (20 * (sizes[1] - sizes[0])),
        }
    show("Ten times the rows. Memory counts the caller's frame.", pd.DataFrame(found).T)


def first_fit(_: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", _FIRST_FIT]
        cold, warm = (_printed(command, NUMBA_CACHE_DIR=folder) for _ in range(2))
    times = {"with an empty cache": cold, "with a full one": warm, "compiling": cold - warm}
    show("A process's first fit, of 500 rows with a pair", pd.Series(times))


def wide(n_rows: int) -> None:
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(n_rows // 100, 2000))
    outcome = rng.random(len(columns)) < expit(columns[:, :5].sum(axis=1))
    X, y = simulate(n_rows)
    X["district"] = pd.Categorical(codes := rng.integers(20_000, size=n_rows))
    y |= rng.random(n_rows) < rng.beta(1, 5, 20_000)[codes]
    cases = {
        f"{len(columns):,} rows of 2,000 columns": (pd.DataFrame(columns), outcome),
        f"{n_rows:,} rows with 20,000 levels": (X, y),
    }
    show("Default fits", pd.Series({k: seconds_to_fit(gamformer(), x) for k, x in cases.items()}))


def _without_text(rows: Rows) -> Rows:
    """LightGBM takes categories only."""
    return rows[0].astype({"f0": "category", "f2": "category"}), rows[1]


def _time_and_memory(n_rows: int, arguments: dict[str, Any]) -> tuple[float, int]:
    seconds = seconds_to_fit(gamformer(**arguments), simulate(n_rows))
    return seconds, 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _alone(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a process of its own, so that the peak memory is its alone."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def _printed(command: list[Any], **environment: str) -> float:
    return float(subprocess.check_output(command, env=os.environ | environment, text=True))


# A child's peak memory starts at its parent's, so `growth` goes first.
PARTS = {each.__name__: each for each in (growth, rivals, bam, first_fit, wide)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--rows", type=int, default=500_000)
    given = parser.parse_args()
    for part in sorted(given.parts, key=list(PARTS).index):
        PARTS[part](given.rows)
