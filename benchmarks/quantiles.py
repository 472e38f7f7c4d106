"""The pinball loss at 0.1 and 0.9 beside CatBoost's. python -m benchmarks.quantiles FILE

Results are appended to FILE, a fit at a time, and a rerun skips what is done.
"""

import argparse
import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import mean_pinball_loss

import glassformer as gf
from benchmarks.common import estimator_for, show
from benchmarks.datasets import Dataset, load_dataset

SETS = ("auction", "space_ga", "abalone", "wine_quality", "cpu_small", "kin8nm")
MODELS = ("CatBoost", "GAMformer", "NAMformer")


def predict(data: Dataset, model: str, q: float) -> np.ndarray:
    if model != "CatBoost":
        ours = estimator_for(data, model, family=gf.Quantile(q), bands=False)
        return ours.fit(data.X_train, data.y_train).predict(data.X_test)
    from catboost import CatBoostRegressor

    levels = list(data.X_train.select_dtypes(exclude="number"))
    train, test = (
        X.assign(**{name: X[name].map(str).astype(object) for name in levels})
        for X in (data.X_train, data.X_test)
    )
    quiet = {"thread_count": 1, "verbose": False, "allow_writing_files": False}
    peer = CatBoostRegressor(loss_function=f"Quantile:alpha={q}", cat_features=levels, **quiet)
    return peer.fit(train, data.y_train).predict(test)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    arguments = parser.parse_args()
    arguments.results.touch()
    rows = [json.loads(line) for line in arguments.results.read_text().splitlines()]
    done = {(row["set"], row["q"], row["model"]) for row in rows}
    for name, q, model in product(arguments.sets, (0.1, 0.9), arguments.models):
        if (name, q, model) not in done:
            data = load_dataset(name)
            found = predict(data, model, q)
            loss, below = mean_pinball_loss(data.y_test, found, alpha=q), data.y_test <= found
            rows.append({"set": name, "q": q, "model": model, "loss": loss, "below": below.mean()})
            with arguments.results.open("a") as file:
                file.write(json.dumps(rows[-1]) + "\n")
    table = pd.DataFrame(rows).pivot(index=["set", "q"], columns="model")
    show("Share of the test rows at or below the prediction", table["below"])
    show("Pinball loss", table["loss"])
    if "CatBoost" in table["loss"]:
        ratios = table["loss"].div(table["loss"]["CatBoost"], axis=0)
        show("Over CatBoost's", ratios)
        show("Geometric mean", np.exp(np.log(ratios).mean()))


if __name__ == "__main__":
    main()
