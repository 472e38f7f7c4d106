"""Freeze what this release writes: `python -m tests.frozen.freeze tests/frozen/N` for format N.

Run it once, as a format is released. The tests then open these files with every later release.
"""

import json
import pickle
import sys
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import torch

import glassformer as gf
from glassformer.methods.gamformer.checkpoint import load_checkpoint, save_checkpoint
from tests.frozen import cases


def saved_models():
    """One for each thing that a format can hold and the one before it could not."""
    X = cases.frozen_rows()
    y, pair = X.pop("claims"), [("curve", "colour")]
    lives = pd.DataFrame({"time": 1 + X["noise"].abs().round(1) + 1 / (1 + y), "event": y > 0})
    counts = gf.GAMformerRegressor(family="poisson", exposure="years", pairs=pair).fit(X, y)
    columns = {
        "ordered": {"colour": ["red", "green", "blue"]},
        "calendar": {"day": ["weekday"]},
        "cyclic": {"noise": 6},
        "shape": {"curve": "smooth"},
    }
    codes = X.assign(colour=[f"P{k}" for k in range(len(X))])
    many = pd.concat([X, *(codes.assign(colour=codes["colour"] + end) for end in "abcde" * 2)])
    return cases.pickled_models() | {
        "gamformer-huber": gf.GAMformerRegressor(family="huber", intervals=True).fit(X, y),
        "gamformer-quantile": gf.GAMformerRegressor(family=gf.Quantile(0.8)).fit(X, y + X["noise"]),
        "gamformer-dispersed": gf.GAMformerRegressor(family="negative_binomial").fit(X, y),
        "gamformer-ordinal": gf.GAMformerClassifier(ordinal=True).fit(X, y.clip(upper=2)),
        "gamformer-columns": gf.GAMformerRegressor(**columns).fit(X, y),
        "gamformer-levels": gf.GAMformerRegressor(pairs=0).fit(many, np.tile(y, 11)),
        "gamformer-counted": gf.GAMformerClassifier(counts="n").fit(X.assign(n=1 + y % 3), y > 1),
        "gamformer-simplified": counts.simplify(X, y, drop=False),
        "gamformer-survival": gf.GAMformerSurvival(entry="years").fit(X, lives),
        "namformer-survival": gf.NAMformerSurvival(**cases.small_network()).fit(X, lives),
    }


def write_outputs(models, folder):
    outputs = {name: cases.outputs(model) for name, model in models.items()}
    (folder / "expected.json").write_text(json.dumps(outputs, default=lambda x: x.tolist()))


def freeze_model_files(folder):
    models = saved_models()
    for name, model in models.items():
        model.save(folder / f"{name}.glass")
    write_outputs(models, folder)
    backbone = load_checkpoint(cases.FROZEN / "1" / "bins.safetensors", torch.device("cpu"))
    save_checkpoint(backbone, folder / "bins.safetensors", {})


def freeze_pickles(folder):
    models = cases.pickled_models()
    write_outputs(models, folder)  # first, since scoring fills caches that a pickle may carry
    (folder / "fitted.pickle").write_bytes(pickle.dumps(models))
    joblib.dump(models, folder / "fitted.joblib", compress=9)
    for k, each in enumerate(cases.unfitted_objects()):
        (folder / f"unfitted-{k}.pickle").write_bytes(pickle.dumps(each))
    freeze_objects(folder)


def freeze_objects(folder):
    objects = cases.pickled_objects()
    (folder / "objects.pickle").write_bytes(pickle.dumps(objects))  # before any measure is cached
    rows = cases.frozen_rows()[: cases.N_SCORED]
    outputs = {name: card.score(rows).tolist() for name, card in objects["cards"].items()}
    outputs |= {name: each.measures.to_dict() for name, each in objects["comparisons"].items()}
    (folder / "objects.json").write_text(json.dumps(outputs))


def freeze_studies(folder, made=cases.tuning_cases):
    for name, arguments in made().items():
        gf.tune(*arguments, trials=1, study=folder / f"{name}.study")


if __name__ == "__main__":
    root = Path(sys.argv[1])
    for part, freeze in (
        (root, freeze_model_files),
        (root / "pickles", freeze_pickles),
        (root / "studies", freeze_studies),
        (root / "further_studies", partial(freeze_studies, made=cases.further_tuning_cases)),
    ):
        part.mkdir()
        freeze(part)
