"""Time one row of 20 features: a tables-only model and cards against an EBM with as many terms.

    python benchmarks/one_row.py [--rows 200] [--repeats 7]

Times are of the CPU, on one thread. It fails unless a dict takes a fifth of the time that the
EBM takes for a frame of one row, and gives the batch's score.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import glassformer as gf

N_NUMBERS, N_WORDS, N_PAIRS, N_TRAINING_ROWS = 16, 4, 10, 2000
LEAST_SPEED_UP = 5
PAIRS = [(f"number{j}", f"number{j + 1}") for j in range(N_PAIRS)]


def draw_table(n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Numbers, a quarter of their columns with gaps, and then columns of eight words."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(n_rows, N_NUMBERS))
    words = random.integers(8, size=(n_rows, N_WORDS))
    products = (numbers[:, :N_PAIRS] * numbers[:, 1 : N_PAIRS + 1]).sum(axis=1)
    score = np.sin(numbers).sum(axis=1) + (words % 2 - 0.5).sum(axis=1) + products / 2
    numbers[:, ::4][random.random(numbers[:, ::4].shape) < 0.1] = np.nan
    levels = pd.DataFrame(words).map("level {}".format).add_prefix("word")
    return pd.DataFrame(numbers).add_prefix("number").join(levels), score


def fit_ebm(X: pd.DataFrame, y: np.ndarray) -> Any:
    from interpret.glassbox import ExplainableBoostingRegressor

    # An EBM's time to predict depends on its terms and bins, and not on how long it was boosted.
    brief = {"max_rounds": 5, "smoothing_rounds": 0, "interaction_smoothing_rounds": 0}
    ebm = ExplainableBoostingRegressor(interactions=PAIRS, outer_bags=1, n_jobs=1, **brief)
    warnings.filterwarnings("ignore", "Missing values detected")
    return ebm.fit(X, y)


def fit_ours(X: pd.DataFrame, score: np.ndarray) -> dict[str, Callable[[Any], np.ndarray]]:
    settings: dict[str, Any] = {"bands": False, "n_jobs": 1, "random_state": 0}
    random = np.random.default_rng(0)
    y, is_good = score + random.normal(size=len(X)), score > random.logistic(size=len(X))
    model = gf.GAMformerRegressor(pairs=PAIRS, **settings).fit(X, y)
    classifier = gf.GAMformerClassifier(pairs=0, **settings).fit(X, is_good)
    card = classifier.simplify(X, is_good, drop=False).scorecard(True)
    return {
        "predict": model.predict,
        "predict_proba": classifier.predict_proba,
        "card.score": card.score,
        "card.predict_proba": card.predict_proba,
    }


def microseconds(call: Callable[[Any], Any], rows: Sequence[Any]) -> float:
    start = time.process_time()
    for row in rows:
        call(row)
    return (time.process_time() - start) / len(rows) * 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()

    training, (X, _) = draw_table(N_TRAINING_ROWS, seed=0), draw_table(options.rows, seed=1)
    ours, ebm = fit_ours(*training), fit_ebm(*training)
    dicts, each = X.to_dict("records"), range(len(X))
    cases = {
        "EBM, frame": (ebm.predict, [X.iloc[[i]] for i in each]),
        "EBM, array": (ebm.predict, list(X.to_numpy()[:, None])),
        **{f"{name}, dict": (call, dicts) for name, call in ours.items()},
        "predict, Series": (ours["predict"], [X.iloc[i] for i in each]),
        "predict, frame": (ours["predict"], [X.iloc[[i]] for i in each[:20]]),
    }
    # They take turns, so that a busy spell slows them alike.
    rounds = [[microseconds(*case) for case in cases.values()] for _ in range(options.repeats)]
    best = dict(zip(cases, np.min(rounds, axis=0), strict=True))
    for name, taken in best.items():
        print(f"{name:26}{taken:8.0f} µs{best['EBM, frame'] / taken:7.1f} times as fast")
    is_same = all(np.array_equal(np.concatenate([*map(f, dicts)]), f(X)) for f in ours.values())
    print(f"The same as the batch, to the last bit: {is_same}")
    slowest = max(best[f"{name}, dict"] for name in ours)
    return 0 if is_same and LEAST_SPEED_UP * slowest <= best["EBM, frame"] else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
