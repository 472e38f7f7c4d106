"""Time a tables-only model: `predict` against an EBM with as many terms.

    python benchmarks/scoring.py [--rows 100000] [--repeats 10]

Everything runs on one thread. It fails if `predict` is not 2 times as fast as the EBM's.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import glassformer as gf

N_NUMBERS, N_WORDS, N_PAIRS, N_TRAINING_ROWS = 90, 10, 30, 3000
LEAST_SPEED_UP = 2
PAIRS = [(f"number{j}", f"number{N_NUMBERS - N_PAIRS + j}") for j in range(N_PAIRS)]


class Seconds(NamedTuple):
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.2f} s of CPU)"


def draw_table(n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Numbers, a tenth of their columns with gaps, and then columns of eight words."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(n_rows, N_NUMBERS))
    products = (numbers[:, :N_PAIRS] * numbers[:, -N_PAIRS:]).sum(axis=1)
    target = np.sin(numbers).sum(axis=1) + products + random.normal(size=n_rows)
    numbers[:, ::10][random.random(numbers[:, ::10].shape) < 0.1] = np.nan
    words = random.choice([f"level {k}" for k in range(8)], (n_rows, N_WORDS))
    parts = [pd.DataFrame(numbers).add_prefix("number"), pd.DataFrame(words).add_prefix("word")]
    return pd.concat(parts, axis=1), target


def fit_ours() -> Any:
    model = gf.GAMformerRegressor(pairs=PAIRS, bands=False, n_jobs=1, random_state=0)
    return model.fit(*draw_table(N_TRAINING_ROWS, seed=0))


def fit_ebm() -> Any:
    from interpret.glassbox import ExplainableBoostingRegressor

    # An EBM's time to predict depends on its terms and bins, and not on how long it was boosted.
    brief = {"max_rounds": 5, "smoothing_rounds": 0, "interaction_smoothing_rounds": 0}
    ebm = ExplainableBoostingRegressor(interactions=PAIRS, outer_bags=1, n_jobs=1, **brief)
    warnings.filterwarnings("ignore", "Missing values detected")
    return ebm.fit(*draw_table(N_TRAINING_ROWS, seed=0))


def timed(work: Callable[[], Any]) -> tuple[Seconds, Any]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return Seconds(time.perf_counter() - wall, time.process_time() - cpu), result


def time_predict(models: Sequence[Any], X: pd.DataFrame, repeats: int) -> list[Seconds]:
    """The best time of each. They take turns, so that a busy spell slows them alike."""
    rounds = [[timed(partial(model.predict, X))[0] for model in models] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=10)
    options = parser.parse_args()

    ours, ebm = fit_ours(), fit_ebm()
    X, _ = draw_table(options.rows, seed=1)
    print(
        f"{options.rows:,} rows; {len(ours.summary())} terms, and {len(ebm.term_names_)} in the EBM"
    )
    own, peer = time_predict([ours, ebm], X, options.repeats)
    print(f"predict  {own}\nEBM      {peer}")
    print(f"speed-up {peer.wall / own.wall:.2f} ({peer.cpu / own.cpu:.2f} in CPU time)")
    return 0 if peer.wall >= LEAST_SPEED_UP * own.wall else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
