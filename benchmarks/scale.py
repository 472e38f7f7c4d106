"""Fits on many rows and many features: python -m benchmarks.scale CASE [CASE ...]

Each case runs in a process of its own, so that the peak memory is its alone.
"""

import argparse
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

import glassformer as gf
from benchmarks.common import MAINS_ONLY, estimator_for, show
from benchmarks.datasets import load_dataset
from glassformer.fitting import pipeline
from glassformer.methods.namformer import identify, training

NOISE, N_TEST_ROWS = 0.5, 20_000
_SHAPES = (lambda x: np.sin(2 * x), np.abs, np.tanh, lambda x: 1.0 * (x > 0.5), np.cos)


def simulate(n_rows: int, n_features: int, with_pair: bool, seed: int) -> tuple[pd.DataFrame, Any]:
    """Fifteen features have a curve, and two of them may also have a product."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_features, n_rows))
    y = sum(_SHAPES[j % 5](x[j]) / (1 + j // 5) for j in range(15)) + with_pair * x[0] * x[1] / 2
    return pd.DataFrame(x.T, copy=False).add_prefix("x"), y + rng.normal(0, NOISE, n_rows)


class Stopwatch:
    """Adds up the time spent in a function, while it stands in for it."""

    def __init__(self, owner: Any, name: str) -> None:
        self.seconds, self.calls, function = 0.0, 0, getattr(owner, name)

        def timed(*arguments: Any, **named: Any) -> Any:
            started = time.perf_counter()
            result = function(*arguments, **named)
            self.seconds, self.calls = self.seconds + time.perf_counter() - started, self.calls + 1
            return result

        mock.patch.object(owner, name, timed).start()


def measure(model: Any, n_rows: int, n_features: int) -> dict[str, float]:
    with_pair = model.pairs != 0
    X, y = simulate(n_rows, n_features, with_pair, 0)
    X_test, y_test = simulate(N_TEST_ROWS, n_features, with_pair, 1)
    gf.GAMformerRegressor().fit(X.iloc[:99, :3], y[:99])  # Imports are not the fit's time.
    epochs, bands = Stopwatch(training._Trainer, "run_epoch"), Stopwatch(pipeline, "assess")
    started = time.perf_counter()
    model.set_params(n_jobs=1, random_state=0).fit(X, y)
    return {
        "seconds": time.perf_counter() - started,
        "for bands": bands.seconds,
        "an epoch": epochs.seconds / epochs.calls if epochs.calls else np.nan,
        "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "test MSE": np.mean((model.predict(X_test) - y_test) ** 2),
        "linear": np.mean((Ridge().fit(X, y).predict(X_test) - y_test) ** 2),
        "noise": NOISE**2,
    }


def pairs_and_bands_on_adult() -> dict[str, float]:
    """The projection is counted whole, though the mains alone would need some of it."""
    data = load_dataset("adult")
    parts = Stopwatch(identify, "project"), Stopwatch(pipeline, "assess")
    started = time.perf_counter()
    estimator_for(data, "NAMformer", n_jobs=1).fit(data.X_train, data.y_train)
    seconds, added = time.perf_counter() - started, sum(part.seconds for part in parts)
    return {
        "seconds": seconds,
        "for bands": parts[1].seconds,
        "share added": added / (seconds - added),
    }


_TWO_EPOCHS = {"n_bags": 1, "training": gf.Training(max_epochs=2)}
CASES: dict[str, Callable[[], dict[str, float]]] = {
    "mains-100k": partial(measure, gf.GAMformerRegressor(**MAINS_ONLY), 100_000, 20),
    "mains-1m": partial(measure, gf.GAMformerRegressor(**MAINS_ONLY), 1_000_000, 20),
    "mains-bands-1m": partial(measure, gf.GAMformerRegressor(pairs=0), 1_000_000, 20),
    "epochs-100k": partial(measure, gf.NAMformerRegressor(**_TWO_EPOCHS), 100_000, 20),
    "epochs-1m": partial(measure, gf.NAMformerRegressor(**_TWO_EPOCHS), 1_000_000, 20),
    "wide-100": partial(measure, gf.NAMformerRegressor(), 5000, 100),
    "wide-500": partial(measure, gf.NAMformerRegressor(), 5000, 500),
    "adult": pairs_and_bands_on_adult,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    for name in parser.parse_args().cases:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            show(name, pd.DataFrame([pool.submit(CASES[name]).result()]))


if __name__ == "__main__":
    main()
