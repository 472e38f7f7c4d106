"""NAMformer at its defaults, with pairs and bands."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from benchmarks.common import estimator_for
from benchmarks.datasets import Dataset
from benchmarks.models import Predict


def fit(data: Dataset, seed: int) -> Predict:
    settings = {} if data.has_classes else {"link": "auto"}
    if data.exposure is not None:
        settings = {"family": "poisson", "exposure": data.exposure}
    model = estimator_for(data, "NAMformer", n_jobs=1, **settings).set_params(random_state=seed)
    return _predictor(model.fit(data.X_train, data.y_train), data)


def variants(predict: Any, data: Dataset) -> dict[str, Predict]:
    model = predict.__self__
    return {
        "namformer_no_remainder": partial(_without_remainder, model, data),
        "namformer_tables": _predictor(model.to_additive(data.X_train, data.y_train), data),
    }


def _predictor(model: Any, data: Dataset) -> Predict:
    return model.predict_proba if data.has_classes else model.predict


def _without_remainder(model: Any, data: Dataset, X: pd.DataFrame) -> np.ndarray:
    terms = model.explain(X)
    if data.n_classes > 2:
        by_class = [terms[label].drop(columns="remainder").sum(axis=1) for label in model.classes_]
        return softmax(np.column_stack(by_class), axis=1)
    score = terms.drop(columns="remainder").sum(axis=1).to_numpy()
    if data.has_classes:
        return expit(np.column_stack([-score, score]))
    mean = np.exp(score) if model.link_ == "log" else score
    return mean if data.exposure is None else mean * X[data.exposure].to_numpy()
