"""Default scorecards beside optbinning's, and rating tables beside a banded GLM.

python -m benchmarks.cards [--method NAMformer] [--folds 5] [--min-share 0.02] [DATA_SET ...]
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold

import glassformer as gf
from benchmarks.common import estimator_for, show
from benchmarks.datasets import Dataset, load_dataset
from benchmarks.models import banded_glm
from benchmarks.models._frames import split_exposure, text_columns

_SETS = ("credit_g", "taiwan_credit_default", "adult", "be_mtpl97", "data_car")
_MAX_BANDS = 8


def folds_of(data: Dataset, n_folds: int) -> Iterator[Dataset]:
    """All its rows, each tested once. One split is too noisy to tell two close cards apart."""
    X, y = pd.concat([data.X_train, data.X_test]), np.append(data.y_train, data.y_test)
    splitter = StratifiedKFold if data.has_classes else KFold
    for k, (train, test) in enumerate(splitter(n_folds, shuffle=True, random_state=0).split(X, y)):
        parts = {"X_train": X.iloc[train], "X_test": X.iloc[test]}
        name = f"{data.name}-{k + 1}-of-{n_folds}"
        yield replace(data, name=name, y_train=y[train], y_test=y[test], **parts)


def fitted(data: Dataset, method: str, folder: Path | None) -> Any:
    path = None if folder is None else folder / f"{data.name}-{method}.glass"
    if path is not None and path.exists():
        return gf.load(path)
    counts = {} if data.has_classes else {"family": "poisson", "exposure": data.exposure}
    model = estimator_for(data, method, **counts).fit(data.X_train, data.y_train)
    if path is not None:
        model.save(path)
    return model


def optbinning_card(data: Dataset, max_bins: int) -> tuple[int, float]:
    """Its bands that hold rows, and its test AUC."""
    from optbinning import BinningProcess, Scorecard

    words = text_columns(data.X_train)
    X_train, X_test = (
        X.astype({name: object if name in words else float for name in X})
        for X in (data.X_train, data.X_test)
    )
    binning = BinningProcess(list(X_train), max_n_bins=max_bins, categorical_variables=words)
    card = Scorecard(binning, LogisticRegression(max_iter=2000))
    card.fit(X_train, data.y_train, metric_missing="empirical")
    auc = roc_auc_score(data.y_test, card.predict_proba(X_test)[:, 1])
    return int((card.table("detailed")["Count"] > 0).sum()), float(auc)


def calibration_slope(data: Dataset, predicted: np.ndarray) -> float:
    """Of the test rows' target on the predicted log-odds, or log rate. Below 1 is overconfident."""
    if data.has_classes:
        glm = LogisticRegression(C=np.inf, tol=1e-8).fit(logit(predicted)[:, None], data.y_test)
        return float(glm.coef_[0, 0])
    years = data.X_test[data.exposure].to_numpy(float)
    glm = PoissonRegressor(alpha=0, tol=1e-8)
    return float(glm.fit(np.log(predicted / years)[:, None], data.y_test / years, years).coef_[0])


def scorecard_figures(data: Dataset, model: Any, simple: Any) -> dict[str, float]:
    card = simple.scorecard(toward=1)
    bands = int((card.table["weight"] > 0).sum())
    # The fewest bins a feature that give it as many bands as the card has.
    peers = []
    for max_bins in range(2, _MAX_BANDS + 1):
        peers.append(optbinning_card(data, max_bins))
        if peers[-1][0] >= bands:
            break
    matched = peers[-1]
    whole = matched if max_bins == _MAX_BANDS else optbinning_card(data, _MAX_BANDS)
    return {
        "rows": len(card.table),
        "bands": bands,
        "model AUC": data.score(model)["auc"],
        "card AUC": roc_auc_score(data.y_test, card.score(data.X_test)),
        "optbinning bands": matched[0],
        "optbinning AUC": matched[1],
        "bands at 8 bins": whole[0],
        "AUC at 8 bins": whole[1],
        "model slope": calibration_slope(data, model.predict_proba(data.X_test)[:, 1]),
        "card slope": calibration_slope(data, simple.predict_proba(data.X_test)[:, 1]),
    }


def glm_rows(data: Dataset) -> int:
    X = split_exposure(data, data.X_train)[0]
    words = text_columns(X)
    bands = banded_glm.Bands().fit_transform(X.drop(columns=words))
    return int(X[words].nunique(dropna=False).sum()) + sum(len(np.unique(x)) for x in bands.T)


def tariff_figures(data: Dataset, model: Any, simple: Any) -> dict[str, float]:
    card = simple.rating_table()
    return {
        "rows": len(card.table),
        "GLM rows": glm_rows(data),
        "model deviance": data.score(model)["loss"],
        "card deviance": data.score_predictions(card.score(data.X_test))["loss"],
        "GLM deviance": data.score_predictions(banded_glm.fit(data, 0)(data.X_test))["loss"],
        "premiums / actual": card.score(data.X_train).sum() / data.y_train.sum(),
        "model slope": calibration_slope(data, np.asarray(model.predict(data.X_test))),
        "card slope": calibration_slope(data, np.asarray(card.score(data.X_test))),
    }


def figures_of(data: Dataset, arguments: argparse.Namespace) -> dict[str, float]:
    model, started = fitted(data, arguments.method, arguments.models), time.process_time()
    simple = model.simplify(data.X_train, data.y_train, min_share=arguments.min_share or "auto")
    seconds = {"simplify, CPU seconds": time.process_time() - started}
    figures = scorecard_figures if data.has_classes else tariff_figures
    return figures(data, model, simple) | seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=_SETS)
    parser.add_argument("--method", default="GAMformer", choices=("GAMformer", "NAMformer"))
    parser.add_argument("--folds", type=int, help="Cross-validate, in place of the usual split.")
    parser.add_argument("--min-share", type=float, help="In place of the default.")
    parser.add_argument("--models", type=Path, help="A folder that keeps the fitted models.")
    arguments = parser.parse_args()
    for data in map(load_dataset, arguments.sets):
        splits = folds_of(data, arguments.folds) if arguments.folds else [data]
        table = pd.DataFrame(figures_of(x, arguments) for x in splits).T
        table = table.assign(mean=table.mean(axis=1)) if arguments.folds else table[0]
        show(data.name, table.map("{:.6g}".format))


if __name__ == "__main__":
    main()
