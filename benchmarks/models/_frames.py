"""Tables in the forms that the peers take."""

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.datasets import Dataset


def split_exposure(data: Dataset, X: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The features, and each row's exposure: one, where the set has none."""
    if data.exposure is None:
        return X, np.ones(len(X))
    return X.drop(columns=data.exposure), X[data.exposure].to_numpy()


def text_columns(X: pd.DataFrame) -> list[str]:
    return list(X.select_dtypes(exclude="number"))


def hold_out(data: Dataset, seed: int) -> list[np.ndarray]:
    """The positions of 85% of the training rows, and of the 15% that stop training."""
    strata = data.y_train if data.has_classes else None
    rows = np.arange(len(data.y_train))
    return train_test_split(rows, test_size=0.15, random_state=seed, stratify=strata)
