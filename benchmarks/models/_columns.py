"""Numeric matrices for the peers that take no text and no gaps."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._frames import split_exposure, text_columns


def one_hot() -> Any:
    return OneHotEncoder(handle_unknown="ignore", sparse_output=False)


def standardised() -> Any:
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler())


def as_words(X: pd.DataFrame) -> pd.DataFrame:
    return X.astype(object).fillna("missing").astype(str)


def fit_on_columns(data: Dataset, model: Any, encode_numbers: Any) -> Predict:
    """Fit a scikit-learn model. Given an exposure, it learns a rate, weighted by that exposure."""
    X, exposure = split_exposure(data, data.X_train)
    encode = make_column_transformer(
        (make_pipeline(FunctionTransformer(as_words), one_hot()), text_columns(X)),
        remainder=encode_numbers,
    )
    matrix = encode.fit_transform(X)
    if data.exposure is None:
        model.fit(matrix, data.y_train)
    else:
        model.fit(matrix, data.y_train / exposure, sample_weight=exposure)
    predict = model.predict_proba if data.has_classes else model.predict
    return as_totals(data, lambda new: predict(encode.transform(new)))


def as_totals(data: Dataset, predict: Callable[[pd.DataFrame], np.ndarray]) -> Predict:
    """Turn a prediction of rates from the features into one of totals from the whole table."""
    if data.exposure is None:
        return predict
    return lambda X: predict(X.drop(columns=data.exposure)) * X[data.exposure].to_numpy()
