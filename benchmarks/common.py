"""Timing and printing that the benchmarks share."""

import time
import warnings
from typing import Any

import pandas as pd

import glassformer as gf
from benchmarks.datasets import Dataset
from glassformer.common.errors import InputWarning

warnings.simplefilter("ignore", InputWarning)

MAINS_ONLY = {"pairs": 0, "bands": False}


def estimator_for(data: Dataset, method: str, **arguments: Any) -> Any:
    task = "Classifier" if data.has_classes else "Regressor"
    return getattr(gf, f"{method}{task}")(**{"random_state": 0, "n_jobs": 1} | arguments)


def fit_and_score(model: Any, data: Dataset) -> dict[str, float]:
    started = time.perf_counter()
    model.fit(data.X_train, data.y_train)
    return {"seconds": time.perf_counter() - started} | data.score(model)


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.4f}'.format)}", flush=True)
