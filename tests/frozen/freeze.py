"""Freeze what this release writes: `python -m tests.frozen.freeze tests/frozen/N` for format N.

Run it once, as a format is released. The tests then open these files with every later release.
"""

import json
import pickle
import sys
from pathlib import Path

import joblib

import glassformer as gf
from tests.frozen import cases


def saved_models():
    """One for each thing that the newest format can hold and the one before could not."""
    X = cases.frozen_rows()
    y = X.pop("claims")
    return cases.pickled_models() | {
        "gamformer-huber": gf.GAMformerRegressor(family="huber").fit(X, y),
    }


def write_outputs(models, folder):
    outputs = {name: cases.outputs(model) for name, model in models.items()}
    (folder / "expected.json").write_text(json.dumps(outputs, default=lambda x: x.tolist()))


def freeze_model_files(folder):
    models = saved_models()
    for name, model in models.items():
        model.save(folder / f"{name}.glass")
    write_outputs(models, folder)


def freeze_pickles(folder):
    models = cases.pickled_models()
    write_outputs(models, folder)  # first, since scoring fills caches that a pickle may carry
    (folder / "fitted.pickle").write_bytes(pickle.dumps(models))
    joblib.dump(models, folder / "fitted.joblib", compress=9)
    for k, each in enumerate(cases.unfitted_objects()):
        (folder / f"unfitted-{k}.pickle").write_bytes(pickle.dumps(each))


def freeze_studies(folder):
    for name, arguments in cases.tuning_cases().items():
        gf.tune(*arguments, trials=1, study=folder / f"{name}.study")


if __name__ == "__main__":
    root = Path(sys.argv[1])
    for part, freeze in (
        (root, freeze_model_files),
        (root / "pickles", freeze_pickles),
        (root / "studies", freeze_studies),
    ):
        part.mkdir()
        freeze(part)
