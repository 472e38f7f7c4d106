"""NAMformer's Table 1, and the bound of its section 2.1: are the true effects recovered?"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import show
from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._networks import (
    ADAMW,
    FULL_WIDTH,
    NAM,
    PLAIN_INPUTS,
    FittedNetwork,
    HiNAM,
    fit_network,
)
from benchmarks.papers._models import EBM_NOTE, fit_quickly
from benchmarks.papers._published import SHAPE_R2
from benchmarks.papers._running import LEAN, beside, command, measure_all
from benchmarks.simulation import r2_of_terms, simulate, true_effects
from glassformer import NAMformerRegressor, Training, Transformer
from glassformer.methods.namformer.network import Network

_BINS = {"standard": 150, "thermometer": 150, "ple": 25}
_BASELINES = {"nam": NAM, "hi_nam": HiNAM}
MODELS = (
    *("linear", "pygam", "ebm_main", "gamformer", *_BASELINES),
    *(f"{identify}/{encoding}" for identify in ("dropout", "projection") for encoding in _BINS),
)
_TEST_ROWS = 7_500


def measure(model: str, effects: int, rows: int, epochs: int, paper: bool) -> dict[str, float]:
    (X, y), (X_test, y_test) = simulate(rows, effects, 0), simulate(_TEST_ROWS, effects, 1)
    data, bound = Dataset("simulation", False, X, X_test, y, y_test), {}
    identify, _, encoding = model.partition("/")
    network, training = _settings(encoding, epochs, paper)
    if identify == "projection":
        settings = {"network": network, "training": training, "n_bags": 1, "random_state": 0}
        fitted = NAMformerRegressor(**settings, **LEAN).fit(X, y)
        predict, terms = fitted.predict, fitted.explain(X_test)
    elif identify in ("dropout", *_BASELINES):
        fitted = fit_network(data, 0, _BASELINES.get(model, Network), network, training)
        predict, terms = fitted.predict, fitted.shape_heads(X_test)
        bound = _dropout_bound(fitted, data, training.feature_dropout)
    else:
        predict = fit_quickly(model, data, 0)
        terms = _additive_terms(predict, X_test)
    r2 = r2_of_terms(terms - terms.mean(), X_test)
    rmse = np.sqrt(np.mean((y_test - predict(X_test)) ** 2))
    return {"mean_r2": np.mean(r2), "least_r2": min(r2), "test_rmse": rmse} | bound


def _settings(encoding: str, epochs: int, paper: bool) -> tuple[Transformer, Training]:
    training = Training.paper() if paper else Training() if encoding else ADAMW
    if not encoding:
        network = PLAIN_INPUTS
    elif paper:
        network = replace(Transformer.paper(), encoding=encoding, tree_bins=_BINS[encoding])
    else:
        network = replace(FULL_WIDTH, encoding=encoding)
    return network, replace(training, max_epochs=epochs)


def _additive_terms(predict: Predict, X: pd.DataFrame) -> pd.DataFrame:
    """An additive model's terms, up to a constant: move one feature, and hold the others still."""
    still = X.iloc[[0] * len(X)].set_axis(X.index)
    return pd.DataFrame({x: predict(still.assign(**{x: X[x]})) for x in true_effects(X)})


def _dropout_bound(fitted: FittedNetwork, data: Dataset, p: float) -> dict[str, float]:
    """The worst feature's squared error against E[y | x], and the paper's two bounds on it.

    Equation 7 is the risk of that shape head alone. Equation 8 is (2 - P(that head alone)) R,
    where R, the risk under dropout, has a closed form for squared error.
    """
    heads, score, y = fitted.shape_heads(data.X_test), fitted.predict(data.X_test), data.y_test
    parts = heads.assign(context=score - fitted.bias - heads.sum(axis="columns"))
    risk = np.mean((y - score) ** 2) + p / (1 - p) * (parts**2).mean().sum()
    truth = true_effects(data.X_test) + y.mean()
    errors = ((fitted.bias + heads[truth.columns] - truth) ** 2).mean()
    return {
        "error": errors.max(),
        "equation_7": np.mean((fitted.bias + heads[errors.idxmax()] - y) ** 2),
        "equation_8": risk * (2 - (1 - p) * p ** heads.shape[1]),
    }


def main(
    folder: Path,
    *,
    rows: int = 3_000,
    effects: tuple[int, ...] = (4, 9),
    epochs: int = 30,
    models: tuple[str, ...] = MODELS,
    paper: bool = False,
) -> None:
    """The paper has 17,500 training rows and 3 to 9 effects. --paper takes its network too."""
    grid = {"model": models, "effects": effects, "rows": [rows], "epochs": [epochs]}
    results = measure_all(folder / "shape_recovery.json", measure, **grid, paper=[paper])
    r2 = results.pivot(index="model", columns="effects", values="mean_r2").loc[list(models)]
    setting = f"{rows:,} rows, one network, up to {epochs} epochs. {EBM_NOTE}"
    show(f"NAMformer's Table 1: mean R² of the effects. {setting}", beside(r2, SHAPE_R2))
    results = results.set_index(["effects", "model"])
    show("The worst effect's R², and test RMSE (noise 0.1)", results[["least_r2", "test_rmse"]])
    if "error" in results:
        bounds = results[["error", "equation_7", "equation_8"]].dropna()
        show("Section 2.1: the worst shape head's squared error, and its bounds", bounds)


if __name__ == "__main__":
    command(main)
