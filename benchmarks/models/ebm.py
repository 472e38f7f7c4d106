"""InterpretML's EBM at its defaults, which include pairs."""

from typing import Any

from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._frames import split_exposure


def fit(data: Dataset, seed: int, **settings: Any) -> Predict:
    settings |= {"random_state": seed, "n_jobs": 1}
    if data.has_classes:
        model = ExplainableBoostingClassifier(**settings).fit(data.X_train, data.y_train)
        return model.predict_proba
    if data.exposure is None:
        return ExplainableBoostingRegressor(**settings).fit(data.X_train, data.y_train).predict
    X, exposure = split_exposure(data, data.X_train)
    model = ExplainableBoostingRegressor(objective="poisson_deviance", **settings)
    model.fit(X, data.y_train / exposure, sample_weight=exposure)
    return lambda new: model.predict(new[X.columns]) * new[data.exposure].to_numpy()
