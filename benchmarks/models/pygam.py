"""pyGAM's main effects at its default penalty: a cubic spline a number, a factor for text.

Gaps in numbers take the median. More than two classes are fitted one against the rest.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from pygam import LinearGAM, LogisticGAM, PoissonGAM, f, l, s
from pygam.terms import Term, TermList

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._columns import as_totals, as_words
from benchmarks.models._frames import split_exposure, text_columns

_SPLINES = 25  # as in the NAMformer paper


def fit(data: Dataset, seed: int) -> Predict:
    X, exposure = split_exposure(data, data.X_train)
    X = X.loc[:, X.nunique() > 1]
    encode, y = _encoder(X), data.y_train
    if data.exposure is not None:
        model = PoissonGAM(_terms(X)).fit(encode(X), y, exposure=exposure)
    elif not data.has_classes:
        model = LinearGAM(_terms(X)).fit(encode(X), y)
    else:
        labels = [1] if data.n_classes == 2 else range(data.n_classes)
        models = [LogisticGAM(_terms(X)).fit(encode(X), y == label) for label in labels]
        return lambda new: _probabilities(models, encode(new))
    return as_totals(data, lambda new: model.predict(encode(new)))


def _terms(X: pd.DataFrame) -> TermList:
    def term(j: int, name: str) -> Term:
        if name in text_columns(X):
            return f(j)
        return l(j) if X[name].nunique() == 2 else s(j, n_splines=_SPLINES)

    return TermList(*(term(j, name) for j, name in enumerate(X)))


def _encoder(X: pd.DataFrame) -> Callable[[pd.DataFrame], np.ndarray]:
    """Numbers are held to their training range, and an unseen level is the commonest one."""
    words, numbers = as_words(X[text_columns(X)]), X.drop(columns=text_columns(X))
    levels = {name: words[name].value_counts().index for name in words}

    def encode(new: pd.DataFrame) -> np.ndarray:
        filled = new[numbers.columns].fillna(numbers.median())
        columns = dict(filled.clip(numbers.min(), numbers.max(), axis=1).items())
        for name, column in as_words(new[list(levels)]).items():
            columns[name] = levels[name].get_indexer(column).clip(0)
        return np.column_stack([columns[name] for name in X]).astype(float)

    return encode


def _probabilities(models: list[LogisticGAM], matrix: np.ndarray) -> np.ndarray:
    # Its logistic function overflows to NaN where the class is certain.
    each = np.nan_to_num([model.predict_proba(matrix) for model in models], nan=1.0).T
    each = np.hstack([1 - each, each]) if len(models) == 1 else each + 1e-12
    return each / each.sum(axis=1, keepdims=True)
