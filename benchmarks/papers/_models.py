"""Models as the experiments use them: quicker than at their defaults."""

import warnings
from collections.abc import Callable
from importlib import import_module

import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

from benchmarks.datasets import Dataset, load_dataset
from benchmarks.models import Predict
from benchmarks.papers._running import LEAN

warnings.filterwarnings("ignore", "Missing values detected")  # about EBM's own plots

EBM_NOTE = "EBM has 2 outer bags, not its default 14."
EBM_PAIRS_NOTE = f"{EBM_NOTE} With pairs it has 10 of them."
_QUICKER = {
    "ebm": {"outer_bags": 2, "interactions": 10},
    "ebm_main": {"outer_bags": 2},
    "gamformer": LEAN,
}


def fit_quickly(model: str, data: Dataset, seed: int) -> Predict:
    fit: Callable[..., Predict] = import_module(f"benchmarks.models.{model}").fit
    return fit(data, seed, **_QUICKER.get(model, {}))


def usual_score(data: Dataset, predict: Predict) -> float:
    """The papers' measure: MSE, or AUC for classes."""
    return data.score_predictions(predict(data.X_test))["auc" if data.has_classes else "loss"]


def load_fold(name: str, fold: int, n_folds: int) -> Dataset:
    """One fold of a cross-validation over all the set's rows."""
    data = load_dataset(name)
    X = pd.concat([data.X_train, data.X_test])
    y = pd.concat(map(pd.Series, [data.y_train, data.y_test])).to_numpy()
    folds = (StratifiedKFold if data.has_classes else KFold)(n_folds, shuffle=True, random_state=0)
    train, test = list(folds.split(X, y))[fold]
    return Dataset(name, data.has_classes, X.iloc[train], X.iloc[test], y[train], y[test])
