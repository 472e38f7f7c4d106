"""Concordance by repeated cross-validation. python -m benchmarks.survival.studies FILE

Results are appended to FILE, a fold at a time, and a rerun skips what is done.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer
from sksurv.ensemble import RandomSurvivalForest
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import glassformer as gf
from benchmarks.common import show
from benchmarks.datasets import DEFAULT_FOLDER

STUDIES = ("veteran", "lung", "pbc", "gbsg", "colon", "rotterdam", "nafld")
_FEWEST_VALUES_FOR_A_SPLINE, _MOST_ROWS_A_TREE = 10, 2000


def load_study(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = pd.read_parquet(DEFAULT_FOLDER.parent / "survival" / f"{name}.parquet")
    if "inst" in table:  # a code
        table["inst"] = table["inst"].map("site {:.0f}".format, na_action="ignore")
    return table.drop(columns=["time", "event"]), table[["time", "event"]]


def _encoded(X: pd.DataFrame, new: pd.DataFrame, splines: bool) -> list[np.ndarray]:
    """Levels one-hot, and missing numbers at the median."""
    numbers = X.select_dtypes("number")
    curved = numbers.columns[(numbers.nunique() >= _FEWEST_VALUES_FOR_A_SPLINE) & splines]
    spline = SplineTransformer(3, knots="quantile", include_bias=False)
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), spline), curved),
        (SimpleImputer(strategy="median"), numbers.columns),
        remainder=OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False),
    )
    return [encoder.fit_transform(X), encoder.transform(new)]


def cox(X: pd.DataFrame, y: pd.DataFrame, new: pd.DataFrame, splines: bool, ridge: float) -> Any:
    """`ridge` is the prior precision of a standardised column's coefficient."""
    train, test = (pd.DataFrame(x).add_prefix("x") for x in _encoded(X, new, splines))
    rows = train.loc[:, train.std() > 0].join(y.reset_index(drop=True))
    model = CoxPHFitter(penalizer=ridge / len(X)).fit(rows, "time", "event")
    return model.predict_log_partial_hazard(test)


def forest(X: pd.DataFrame, y: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    train, test = _encoded(X, new, splines=False)
    most = min(len(X), _MOST_ROWS_A_TREE)
    model = RandomSurvivalForest(
        min_samples_leaf=10, max_samples=most, low_memory=True, random_state=0
    )
    return model.fit(train, Surv.from_arrays(y["event"] > 0, y["time"])).predict(test)


def ours(X: pd.DataFrame, y: pd.DataFrame, new: pd.DataFrame, kind: type) -> np.ndarray:
    return kind(bands=False, random_state=0, n_jobs=1).fit(X, y).predict(new)


MODELS: dict[str, Callable[..., Any]] = {
    "GAMformer": partial(ours, kind=gf.GAMformerSurvival),
    "NAMformer": partial(ours, kind=gf.NAMformerSurvival),
    "linear Cox": partial(cox, splines=False, ridge=10),
    "spline Cox": partial(cox, splines=True, ridge=50),
    "forest": forest,
}


def run(study: str, model: str, n_folds: int, done: set[tuple]) -> Iterator[dict[str, Any]]:
    """The first `n_folds` of repeated five-fold cross-validation."""
    X, y = load_study(study)
    splits = RepeatedStratifiedKFold(random_state=0).split(X, y["event"])
    for fold, (train, test) in zip(range(n_folds), splits, strict=False):
        if (study, model, fold) not in done:
            started, held = time.process_time(), y.iloc[test]
            score = MODELS[model](X.iloc[train], y.iloc[train], X.iloc[test])
            seconds = time.process_time() - started
            found = concordance_index_censored(held["event"] > 0, held["time"], score)[0]
            yield {"study": study, "model": model, "fold": fold, "c": found, "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--folds", type=int, default=10, help="five to a repeat")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    given = parser.parse_args()
    given.results.touch()
    rows = [json.loads(line) for line in given.results.read_text().splitlines()]
    done = {(row["study"], row["model"], row["fold"]) for row in rows}
    for study, model in product(given.studies, given.models):
        for row in run(study, model, given.folds, done):
            with given.results.open("a") as file:
                file.write(json.dumps(row) + "\n")
            rows.append(row)
    table = pd.DataFrame(rows).query("fold < @given.folds")
    for title, column in ("Concordance", "c"), ("CPU seconds a fit", "seconds"):
        means = table.pivot_table(column, "study", "model", sort=False)
        show(title, pd.concat([means, means.mean(skipna=False).to_frame("mean").T]))


if __name__ == "__main__":
    main()
