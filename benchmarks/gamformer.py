"""GAMformer against main-effects EBM: python -m benchmarks.gamformer [accuracy] [speed]"""

import sys
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import MAINS_ONLY, estimator_for, fit_and_score, show
from benchmarks.datasets import load_dataset, names_in, peer_scores

LARGE_SETS = ["telco_churn", "support2", "adult"]
TIMED_SETS = [
    *("blood_transfusion", "breast_w", "cmc", "credit_approval", "credit_g"),
    *("diabetes", "ilpd", "kc2", "pc1", "qsar_biodeg"),
]
# So that sets whose classes can be separated do not decide the mean.
LOSS_FLOOR = 0.1
FORMS: dict[str, dict[str, Any]] = {"default": {}, "mains": MAINS_ONLY}


def overall(scores: pd.DataFrame) -> dict[str, float]:
    floored = scores["loss"].clip(lower=LOSS_FLOOR)
    return {"mean_auc": scores["auc"].mean(), "geometric_mean_loss": np.exp(np.log(floored).mean())}


def accuracy() -> None:
    small = names_in("small")
    models = {
        form: pd.DataFrame({name: _fit(name, **arguments) for name in small + LARGE_SETS}).T
        for form, arguments in FORMS.items()
    }
    models |= {peer: peer_scores(peer) for peer in ("ebm_main", "linear", "xgboost")}
    show(
        "AUC",
        pd.DataFrame({model: s["auc"] for model, s in models.items()}).loc[small + LARGE_SETS],
    )
    summary = {model: overall(scores.loc[small]) for model, scores in models.items()}
    show(f"The {len(small)} small sets", pd.DataFrame(summary).T)


def speed() -> None:
    from interpret.glassbox import ExplainableBoostingClassifier

    _fit(TIMED_SETS[0])  # The first fit also imports torch and reads the weights.
    times = pd.DataFrame(index=TIMED_SETS, columns=[*FORMS, "ebm"], dtype=float)
    for name in TIMED_SETS:
        ebm = ExplainableBoostingClassifier(interactions=0, n_jobs=1)
        ours = [_fit(name, **arguments)["seconds"] for arguments in FORMS.values()]
        times.loc[name] = *ours, fit_and_score(ebm, load_dataset(name))["seconds"]
    for form in FORMS:
        times[f"ebm over {form}"] = times["ebm"] / times[form]
    times.loc["median"] = times.median()
    show("Seconds a fit, on one thread", times)


def _fit(name: str, **arguments: Any) -> dict[str, float]:
    data = load_dataset(name)
    return fit_and_score(estimator_for(data, "GAMformer", **arguments), data)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": accuracy, "speed": speed}[part]()
