"""NAMformer's defaults on one thread: python -m benchmarks.namformer [DATA SET ...]"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import pandas as pd

from benchmarks.common import estimator_for, fit_and_score, show
from benchmarks.datasets import load_dataset, peer_scores

USUAL_SETS = ("california", "kin8nm", "churn", "adult")


def run(name: str) -> dict[str, float]:
    data = load_dataset(name)
    model = estimator_for(data, "NAMformer")
    result = fit_and_score(model, data)
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return result | {"remainder_share": model.remainder_share_, "peak_mb": peak_megabytes}


def main(names: list[str]) -> None:
    # A fresh process a set, so that its peak memory is its own and its time includes imports.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        results = pd.DataFrame(pool.map(run, names), index=names)
    for peer in ("xgboost", "catboost"):
        results = results.join(peer_scores(peer).add_prefix(f"{peer}_"))
    show("NAMformer and its peers", results)


if __name__ == "__main__":
    main(sys.argv[1:] or list(USUAL_SETS))
