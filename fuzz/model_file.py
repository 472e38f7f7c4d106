"""Fuzz `glassformer.load`: python fuzz/model_file.py --minutes 10

Damaged bytes must be refused or change nothing. Changed JSON or arrays under a fresh checksum
must be refused, or give a model that can be used.
"""

import copy
import random
import sys
import tempfile
import warnings
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from runner import mutate_bytes, run

import glassformer
from glassformer.model_file.migrations import MODEL

ODD_VALUES = [None, True, 0, -1, 1, 2, 10**9, 10**30, 0.5, 1e308, "", "x", "%Y%", [], [[]], {}]
ODD_VALUES += ["levels", "date", "gaussian", "binary", "GAMformerRegressor", [1, "a"], {"kind": 1}]
ODD_VALUES += ["ordinal", "quantile", "survival", "weekday"]


class Original(NamedTuple):
    data: bytes
    content: dict[str, Any]
    arrays: dict[str, np.ndarray]
    predictions: np.ndarray
    y: np.ndarray


@cache
def rows() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "size": np.where(rng.random(60) < 0.2, np.nan, rng.integers(-1, 30, 60)),
            "city": rng.choice(["Bern", "Lyon", "Oslo"], 60),
            "day": pd.date_range("2020-01-01", periods=60),
            "years": rng.uniform(0.5, 2, 60),
        }
    )


@cache
def originals() -> list[Original]:
    small = {
        "n_bags": 2,
        "network": glassformer.Transformer(width=8, n_layers=1),
        "training": glassformer.Training(max_epochs=1),
    }
    counts = {"family": "negative_binomial", "exposure": "years", "intervals": True}
    cycles = {"calendar": {"day": ["weekday"]}, "cyclic": {"years": 2}}
    row = np.arange(60)
    models = [
        (glassformer.NAMformerRegressor(family="poisson", exposure="years", **small), row % 5),
        (glassformer.NAMformerClassifier(**small), row % 3),
        (glassformer.GAMformerRegressor(special={"size": [-1]}), row % 7),
        (glassformer.GAMformerClassifier(offset="years"), row % 2),
        (glassformer.GAMformerRegressor(**counts), row % 4 * 3),
        (glassformer.GAMformerRegressor(family=glassformer.Quantile(0.8), **cycles), row % 9),
        (glassformer.GAMformerClassifier(ordinal=True), row % 4),
        (glassformer.GAMformerSurvival(), np.column_stack([1 + row % 11, row % 3 > 0])),
    ]
    return [saved(model.set_params(random_state=0), y) for model, y in models]


def saved(model: Any, y: np.ndarray) -> Original:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.glass")
        model.fit(rows(), y).save(path)
        with MODEL.reading(path) as (content, arrays):
            predictions = glassformer.load(path).predict(rows())
            return Original(path.read_bytes(), content, arrays, predictions, y)


def mutate_json(node: Any, rng: random.Random) -> None:
    """Walk to a random place, and replace, remove or repeat what is there."""
    key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.85:
        mutate_json(node[key], rng)
    elif rng.random() < 0.15:
        del node[key]
    elif isinstance(node, list) and rng.random() < 0.3:
        node.append(copy.deepcopy(node[key]))
    else:
        node[key] = copy.deepcopy(rng.choice(ODD_VALUES))


def mutate_arrays(arrays: dict[str, np.ndarray], rng: random.Random) -> None:
    is_in_network = rng.random() < 0.4
    names = [name for name in arrays if name.startswith("remainder") == is_in_network]
    name = rng.choice(names or list(arrays))
    array = np.atleast_1d(arrays.pop(name))
    changes = [
        array[::-1], array[:-1], array[:0], array[None], array.ravel(), array.T, array * 0,
        np.concatenate([array, array]), array.astype(np.int64), array.astype(bool),
        array.astype(np.float32), -1.0 * array, array + 1000, np.full(array.shape, np.nan),
        np.zeros(()), rng.choice(list(arrays.values())),
    ]  # fmt: skip
    if rng.random() < 0.95:
        arrays[name] = rng.choice(changes)


def use(model: Any, y: np.ndarray) -> None:
    assert len(model.predict(rows())) == len(rows())
    assert np.isfinite(model.explain(rows()).to_numpy()).all()
    model.summary()
    model.evaluate(rows(), y)
    if hasattr(model, "predict_survival"):
        assert model.predict_survival(rows(), [2, 5]).stack().between(0, 1).all()
    if getattr(model, "intervals", False):
        assert np.isfinite(model.predict_interval(rows(), 0.8).to_numpy()).all()
    f"{model!r} {model.remainder_share_:.1%} {model.validation_scores_} {model.target_name_}"
    for feature in model.schema_.features:
        model.effect(feature.name)
        model.effect(feature.name, kind="marginal")


def case(rng: random.Random, folder: Path) -> None:
    original, path = rng.choice(originals()), folder / "model.glass"
    if rng.random() < 0.25:
        path.write_bytes(mutate_bytes(original.data, rng, [b"[" * 5000, b"9" * 30, b"null", b'"']))
        np.testing.assert_array_equal(glassformer.load(path).predict(rows()), original.predictions)
        return
    content, arrays = copy.deepcopy(original.content), dict(original.arrays)
    with warnings.catch_warnings(action="ignore"):
        for _ in range(rng.choice([1, 1, 2])):
            mutate_json(content, rng) if rng.random() < 0.6 else mutate_arrays(arrays, rng)
    MODEL.write(path, content, arrays)
    use(glassformer.load(path), original.y)


if __name__ == "__main__":
    originals()
    sys.exit(run(case))
