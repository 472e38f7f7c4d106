"""The pricing actuary's GLM: each number in up to ten quantile bands. Poisson, given exposure."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import make_pipeline

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._columns import fit_on_columns, one_hot
from benchmarks.models.linear import glm_for

_BANDS = 10


class Bands(TransformerMixin, BaseEstimator):
    """Each value's band, closed above. Missing is a band too, and tied quantiles merge."""

    def fit(self, X: pd.DataFrame, y: None = None) -> "Bands":
        self.edges_ = X.astype(float).quantile(np.arange(1, _BANDS) / _BANDS, interpolation="lower")
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        bands = [self.edges_[name].unique().searchsorted(X[name]) for name in X]
        return np.where(X.isna(), -1, np.column_stack(bands))


def fit(data: Dataset, seed: int) -> Predict:
    return fit_on_columns(data, glm_for(data), make_pipeline(Bands(), one_hot()))
