"""Where each method wins, for `--method auto`: python -m benchmarks.choice [ROWS ...]"""

import sys

import numpy as np
import pandas as pd

from benchmarks.common import estimator_for, fit_and_score, show
from benchmarks.datasets import load_dataset

SETS = [
    *("abalone", "bike_sharing", "california", "churn", "magic_telescope"),
    *("online_shoppers", "phoneme", "taiwan_credit_default", "telco_churn", "wine_quality"),
]


def loss_ratio(name: str, n_rows: int) -> float:
    data = load_dataset(name).with_rows(n_rows)
    nam, gam = (fit_and_score(estimator_for(data, m), data) for m in ("NAMformer", "GAMformer"))
    return nam["loss"] / gam["loss"]


def main(sizes: list[int]) -> None:
    for n_rows in sizes:
        ratios = pd.Series({name: loss_ratio(name, n_rows) for name in SETS})
        overall = {"geometric mean": np.exp(np.log(ratios).mean()), "median": ratios.median()}
        title = f"NAMformer's test loss over GAMformer's, from {n_rows:,} rows"
        show(title, pd.concat([ratios, pd.Series(overall)]))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [300, 1000, 3000])
