"""XGBoost: up to 3,000 trees at rate 0.05, on 0.8 of rows and columns, stopped early."""

import numpy as np
import pandas as pd
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._frames import hold_out, split_exposure, text_columns


def fit(data: Dataset, seed: int) -> Predict:
    X, exposure = split_exposure(data, data.X_train)
    levels = {name: pd.CategoricalDtype(X[name].dropna().unique()) for name in text_columns(X)}
    X, y = X.astype(levels), data.y_train if data.has_classes else data.y_train / exposure
    model = (XGBClassifier if data.has_classes else XGBRegressor)(
        n_estimators=3000,
        learning_rate=0.05,
        subsample=0.8,
        colsample_bytree=0.8,
        early_stopping_rounds=50,
        enable_categorical=True,
        random_state=seed,
        n_jobs=1,
        **({} if data.exposure is None else {"objective": "count:poisson"}),
    )
    train, held_out = hold_out(data, seed)
    model.fit(
        X.iloc[train],
        y[train],
        sample_weight=exposure[train],
        eval_set=[(X.iloc[held_out], y[held_out])],
        sample_weight_eval_set=[exposure[held_out]],
        verbose=False,
    )

    def predict(new: pd.DataFrame) -> np.ndarray:
        features, exposure = split_exposure(data, new)
        features = features.astype(levels)
        return (
            model.predict_proba(features)
            if data.has_classes
            else model.predict(features) * exposure
        )

    return predict
