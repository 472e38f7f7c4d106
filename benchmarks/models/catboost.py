"""CatBoost at its defaults."""

import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._frames import text_columns


def fit(data: Dataset, seed: int) -> Predict:
    texts = text_columns(data.X_train)

    def filled(X: pd.DataFrame) -> pd.DataFrame:
        return X.astype(dict.fromkeys(texts, object)).fillna(dict.fromkeys(texts, "missing"))

    kind = CatBoostClassifier if data.has_classes else CatBoostRegressor
    model = kind(random_seed=seed, thread_count=1, verbose=False, allow_writing_files=False)
    model.fit(filled(data.X_train), data.y_train, cat_features=texts)
    predict = model.predict_proba if data.has_classes else model.predict
    return lambda X: predict(filled(X))
