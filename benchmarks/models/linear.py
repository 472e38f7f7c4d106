"""Ridge, logistic or Poisson regression, on one-hot and standardised columns."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, PoissonRegressor, RidgeCV

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._columns import fit_on_columns, standardised


def glm_for(data: Dataset) -> Any:
    if data.has_classes:
        return LogisticRegression(max_iter=2000)
    if data.exposure is None:
        return RidgeCV(np.logspace(-3, 3, 13))
    # The penalty is on the mean loss: this is a unit normal prior on each coefficient.
    alpha = 1 / data.X_train[data.exposure].sum()
    return PoissonRegressor(alpha=alpha, solver="newton-cholesky")


def fit(data: Dataset, seed: int) -> Predict:
    return fit_on_columns(data, glm_for(data), standardised())
