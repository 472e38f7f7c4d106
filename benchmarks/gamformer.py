"""GAMformer against main-effects EBM: python -m benchmarks.gamformer [accuracy] [speed]"""

import sys

import numpy as np
import pandas as pd

from benchmarks.common import estimator_for, fit_and_score, show
from benchmarks.datasets import load_dataset, names_in, peer_scores

LARGE_SETS = ["telco_churn", "support2", "adult"]
TIMED_SETS = [
    *("blood_transfusion", "breast_w", "cmc", "credit_approval", "credit_g"),
    *("diabetes", "ilpd", "kc2", "pc1", "qsar_biodeg"),
]
# So that sets whose classes can be separated do not decide the mean.
LOSS_FLOOR = 0.1


def overall(scores: pd.DataFrame) -> dict[str, float]:
    floored = scores["loss"].clip(lower=LOSS_FLOOR)
    return {"mean_auc": scores["auc"].mean(), "geometric_mean_loss": np.exp(np.log(floored).mean())}


def accuracy() -> None:
    small = names_in("small")
    ours = pd.DataFrame({name: _fit(name) for name in small + LARGE_SETS}).T
    show("By data set", ours.join(peer_scores("ebm_main").add_prefix("ebm_")))
    models = {"gamformer": ours} | {p: peer_scores(p) for p in ("ebm_main", "linear", "xgboost")}
    summary = {model: overall(scores.loc[small]) for model, scores in models.items()}
    show(f"The {len(small)} small sets", pd.DataFrame(summary).T)


def speed() -> None:
    from interpret.glassbox import ExplainableBoostingClassifier

    _fit(TIMED_SETS[0])  # The first fit also imports torch and reads the weights.
    times = pd.DataFrame(index=TIMED_SETS, columns=["gamformer", "ebm"], dtype=float)
    for name in TIMED_SETS:
        ebm = ExplainableBoostingClassifier(interactions=0, n_jobs=1)
        times.loc[name] = _fit(name)["seconds"], fit_and_score(ebm, load_dataset(name))["seconds"]
    times["ratio"] = times["ebm"] / times["gamformer"]
    times.loc["median"] = times.median()
    show("Seconds a fit, on one thread", times)


def _fit(name: str) -> dict[str, float]:
    data = load_dataset(name)
    return fit_and_score(estimator_for(data, "GAMformer"), data)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": accuracy, "speed": speed}[part]()
