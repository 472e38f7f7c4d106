"""A random model, with rows to score."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

import glassformer as gf
from glassformer.common.errors import InputError
from tests.export.differential.columns import N_ROWS, draw_column, pick
from tests.export.table_cases import NAMES, expected, roughened

N_NEW_ROWS = 24
_NAMES = [*NAMES.values(), "x", "Größe", "value_1", "select", "a`b", "a.b", "value", "年齢"]
_REGRESSORS = ["gaussian", "poisson", "gamma", "tweedie", "huber", "negative_binomial"]


@dataclass(frozen=True)
class Batch:
    """Some rows and `predict`'s outputs. The first row may have an awkward cell in some column."""

    rows: pd.DataFrame
    expected: pd.DataFrame
    awkward_column: str | None = None


@dataclass(frozen=True)
class Drawn:
    """`wanted` holds the export's arguments. The first batch has no awkward cell."""

    seed: int
    model: object
    wanted: dict
    batches: list[Batch]


def awkward_batches(model, wanted, rows, cells):
    """The rows with each (column, cell) in turn, where `predict` can read that."""
    for name, cell in cells:
        changed = rows.assign(**{name: pd.Series([cell, *rows[name][1:]], dtype=object)})
        with suppress(InputError):
            yield Batch(changed, expected(model, changed, **wanted), name)


def draw_model(seed):
    rng = np.random.default_rng(seed)
    names = [str(name) for name in rng.choice(_NAMES, rng.integers(1, 5), replace=False)]
    columns = {name: draw_column(rng) for name in names}
    X = pd.DataFrame({name: columns[name].fitted for name in names})
    rows = pd.DataFrame({name: _shuffled(rng, columns[name].usual) for name in names})
    X["plain"], rows["plain"] = rng.integers(0, 5, N_ROWS), rng.uniform(-1, 6, N_NEW_ROWS)
    estimator, y, wanted = _draw_estimator(rng)
    estimator.set_params(**_column_arguments(columns))
    estimator.set_params(shape=pick(rng, ["linear", "steps"]), bands=False, random_state=0)
    paired = [name for name in names if columns[name].fitted.notna().any()]
    estimator.set_params(pairs=[(paired[0], "plain")] if paired and rng.random() < 0.4 else 0)
    for role in ("exposure", "offset"):
        if (name := estimator.get_params().get(role)) is not None:
            X[name], rows[name] = rng.uniform(0.1, 2, N_ROWS), rng.uniform(0, 2, N_NEW_ROWS)
    cells = [(name, cell) for name in names for cell in columns[name].awkward]
    model = roughened(estimator.fit(X, y))
    awkward = awkward_batches(model, wanted, rows, [pick(rng, cells)] if cells else [])
    return Drawn(seed, model, wanted, [Batch(rows, expected(model, rows, **wanted)), *awkward])


def _shuffled(rng, cells):
    order = np.resize(rng.permutation(len(cells)), N_NEW_ROWS)
    return cells.iloc[order].reset_index(drop=True)


def _column_arguments(columns):
    by_name = defaultdict(dict)
    for name, column in columns.items():
        for argument, value in column.arguments.items():
            by_name[argument][name] = value
    return {key: list(x) if key == "categorical" else x for key, x in by_name.items()}


def _draw_estimator(rng):
    """With its target, and the arguments for its exports."""
    kind = pick(rng, [*_REGRESSORS, "quantile", "binary", "multiclass", "ordinal", "survival"])
    counts, offset = rng.poisson(2, N_ROWS) + (kind == "gamma"), pick(rng, [None, "shift"])
    if kind == "survival":
        y = pd.DataFrame({"time": counts + 1, "event": rng.random(N_ROWS) < 0.7})
        return gf.GAMformerSurvival(offset=offset), y, {"times": [0.5, 2, 3.5]}
    if kind in ("binary", "multiclass", "ordinal"):
        labels = pick(rng, [["no", "it's", "No"], [0, 1, 7]])[: 2 + (kind != "binary")]
        arguments = {"ordinal": labels} if kind == "ordinal" else {}
        return gf.GAMformerClassifier(**arguments), np.resize(labels, N_ROWS), {}
    family = gf.Quantile(0.8) if kind == "quantile" else kind
    has_exposure = kind in ("poisson", "tweedie", "negative_binomial") and rng.random() < 0.5
    has_intervals = kind != "quantile" and rng.random() < 0.2
    estimator = gf.GAMformerRegressor(
        family=family,
        offset=offset,
        exposure="years" if has_exposure else None,
        intervals=has_intervals,
    )
    return estimator, counts, {"level": 0.6} if has_intervals else {}
