"""Tables-only models, each with new rows that reach every kind of entry."""

import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from glassformer.common.errors import InputWarning
from tests.tables import quick

N_ROWS = 300
WORDS = [
    *("=1+1", "+A1", "@x", "O'Brien", 'say "hi"', "back\\slash", "a*", "a?", "~a", "ab", "AB"),
    *("two  gaps", "line\nbreak", "100%s", "x'); DROP TABLE data; --", "<r>&</r>", "007", "7"),
    *("Zürich", "Na", "😀", "{=A1}", "long" * 80, "long" * 80 + "er"),
]
NAMES = {
    "age": "=cmd|' /C calc'!A0",
    "debt": 'a "b"; --',
    "region": "it's [a/b]: c*?\\",
    "since": "entry_1",
    "tenure": "source",
    "owner": "Score",
    "doors": "history",
    "size": "SORT(a very long name that no sheet can hold, one)",
    "code": "SORT(a very long name that no sheet can hold, two)",
    "answer": "own_columns",
    "blank": "<r>%s</r>",
    "years": "exposure",
    "base": "mean",
}


def policies(n_rows=N_ROWS, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.uniform(18, 80, n_rows),
            "debt": np.where(rng.random(n_rows) < 0.2, rng.choice([-7, -8], n_rows), 0.0),
            "region": rng.choice(["north", "south", "east"], n_rows),
            "since": pd.Timestamp("1965") + pd.to_timedelta(rng.integers(0, 9000, n_rows), "D"),
            "tenure": pd.to_timedelta(rng.integers(0, 10**6, n_rows), "s"),
            "owner": rng.random(n_rows) < 0.5,
            "doors": rng.integers(2, 6, n_rows),
            "size": rng.choice([1, 1.5, 2, 10], n_rows),
            "code": [f"c{k}" for k in np.minimum(rng.geometric(0.02, n_rows), 150)],
            "answer": rng.choice(["yes", "no"], n_rows),
            "blank": np.nan,
            "years": rng.uniform(0.1, 1, n_rows),
            "base": rng.normal(0, 0.2, n_rows),
        }
    )
    X["debt"] = X["debt"].where(X["debt"] < 0, rng.normal(0, 20, n_rows).round(1))
    for name in ("age", "debt", "region", "since", "tenure", "size"):
        X[name] = X[name].mask(rng.random(n_rows) < 0.08)
    return X


def roughened(model):
    """Every entry gets a value of its own, so that reading a wrong one shows."""
    rng, fitted = np.random.default_rng(0), model._fitted
    tables = fitted.tables
    for position, term in enumerate(tables.by_term):
        noise = rng.normal(0, 0.2, term.values.shape)
        tables = tables.with_values(position, term.values + noise)
    return model._with(replace(fitted, tables=tables))


def small(X, family="gaussian", y=None, **arguments):
    y = np.random.default_rng(0).normal(size=len(X)) if y is None else y
    return roughened(quick("gamformer", family, pairs=0, bands=False, **arguments).fit(X, y))


def fit(X, family, labels=None, names=None, **arguments):
    rng, named = np.random.default_rng(1), (names or {}).get
    y = rng.poisson(np.exp(X["age"].fillna(50) / 60)) + (family == "gamma")
    if labels is not None:
        y = np.array(labels)[y % len(labels)]
    pairs = [("age", "debt"), ("region", "age"), ("since", "doors"), ("code", "owner")]
    arguments = {
        "categorical": [named(x, x) for x in ("size", "code")],
        "special": {named("debt", "debt"): [-7, -8]},
        "pairs": [(named(a, a), named(b, b)) for a, b in pairs],
        "bands": False,
    } | arguments
    return quick("gamformer", family, **arguments).fit(X.rename(columns=names or {}), y)


def new_rows(model, X, names=None):
    """Fresh rows, training rows, and rows on and beyond the knots, with new levels among them."""
    rows = pd.concat([policies(40, seed=5), X.head(40)], ignore_index=True)
    for name in ("age", "debt", "since", "tenure", "doors"):
        index = model.effect((names or {}).get(name, name)).index
        knots = index.get_level_values(0).dropna().unique().sort_values()
        chosen = knots[np.linspace(0, len(knots) - 1, 12).astype(int)]
        beyond = [knots[0] - (knots[-1] - knots[0]), knots[-1] + (knots[-1] - knots[0])]
        rows.loc[:13, name] = pd.Series([*beyond, *chosen]).astype(rows[name].dtype)
    rows.loc[14:15, "debt"] = [-7, -8]
    rows.loc[16:21, "region"] = ["west", " north ", "N/A", "", "-", None]
    rows.loc[16:17, "size"] = [3, 1.5]
    rows.loc[18, ["age", "debt", "since", "tenure", "size", "code"]] = None
    rows.loc[19, "blank"] = 3
    rows.loc[20, "years"] = 0
    rows.loc[22:23, "code"] = ["(other)", (model.schema_.features[8].pooled or ["c1"])[0]]
    return rows


def _plain(family, labels=None, **arguments):
    X = policies()
    model = fit(X, family, labels, **arguments)
    return roughened(model), new_rows(model, X)


def _edited():
    X = policies()
    model = fit(X, "poisson", exposure="years", pairs=[("age", "region")], bands=True)
    rows = new_rows(model, X)
    for term in ("region", "age & region"):
        values = model.effect(term)["effect"]
        model = model.edit(term, values + np.arange(len(values)) / len(values), X=X)
    return model.monotonize("debt", +1), rows


def _hostile():
    X = policies().assign(region=np.resize(WORDS, N_ROWS))
    model = fit(X, "multiclass", ["=SUM(A1)", "it's", 'a "b"'], NAMES)
    rows = new_rows(model, X, NAMES)
    typed = [*WORDS, "a", "a*b", "*", "long" * 80 + "est", "Nat"]
    rows.loc[: len(typed) - 1, "region"] = typed
    return roughened(model), rows.rename(columns=NAMES)


_CASES = {
    "gaussian": lambda: _plain("gaussian", offset="base"),
    "poisson": lambda: _plain("poisson", exposure="years", offset="base"),
    "steps": lambda: _plain("binary", [False, True], shape="steps", knots={"age": [25.1, 30]}),
    "binary": lambda: _plain("binary", ["bad", "good"], offset="base"),
    "multiclass": lambda: _plain("multiclass", [-1, 5, 10]),
    "edited": _edited,
    "hostile": _hostile,
}
CASES = tuple(_CASES)


@cache
def case(name):
    """A model, and rows to score. Copy the rows before changing them."""
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return _CASES[name]()


def expected(model, rows, times=None, level=None):
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        outputs = {"prediction": model.predict(rows)}
        if hasattr(model, "classes_"):
            shares = dict(zip(model.classes_, model.predict_proba(rows).T, strict=True))
            labels = model.ordinal if isinstance(model.ordinal, list) else shares
            outputs |= {f"probability_{label}": shares[label] for label in labels}
        if times is not None:
            curves = model.predict_survival(rows, times)
            outputs |= {f"survival_{time}": curves[time].to_numpy() for time in times}
        if level is not None:
            outputs |= {k: x.to_numpy() for k, x in model.predict_interval(rows, level).items()}
    return pd.DataFrame(outputs)


def assert_agrees(found, model, rows, **wanted):
    for name, values in expected(model, rows, **wanted).items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(found[name].astype(float), values, rtol=1e-9, atol=1e-290)
        else:
            assert found[name].tolist() == values.tolist()
