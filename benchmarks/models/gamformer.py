"""GAMformer at its defaults."""

from typing import Any

from benchmarks.common import estimator_for
from benchmarks.datasets import Dataset
from benchmarks.models import Predict


def fit(data: Dataset, seed: int, **settings: Any) -> Predict:
    if data.exposure is not None:
        settings |= {"family": "poisson", "exposure": data.exposure}
    elif not data.has_classes:
        settings = {"link": "auto"} | settings
    model = estimator_for(data, "GAMformer", **settings).set_params(random_state=seed, n_jobs=1)
    model.fit(data.X_train, data.y_train)
    return model.predict_proba if data.has_classes else model.predict
