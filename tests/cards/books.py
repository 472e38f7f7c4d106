"""A book of policies or loans with every kind of column, a known truth, and cards from it."""

import warnings
from functools import cache

import numpy as np
import pandas as pd

from glassformer.common.errors import InputWarning
from tests.tables import quick

GRADES = ["prime", "near prime", "fair", "poor", "very poor"]
AWKWARD = [
    *("=1+1", "+A1", "-B2", "@x", "'=1", "007", "7", "1.50", "1/2", "MAR1", "TRUE", "#N/A!"),
    *("a, b", "c & d", 'say "hi"', "(unseen)", "< 5", "a*", "x'); DROP TABLE data; --"),
    *("Zürich", "Città", "Łódź", "北京"),
]


def book(n_rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows),
            "load": rng.uniform(0, 1.2, n_rows).round(3),
            "months": np.where(rng.random(n_rows) < 0.2, -7, rng.integers(0, 60, n_rows)),
            "region": rng.choice(["north", "south", "east", "west"], n_rows),
            "grade": pd.Categorical(rng.choice(GRADES, n_rows), GRADES, ordered=True),
            "since": pd.Timestamp("2015") + pd.to_timedelta(rng.integers(0, 2900, n_rows), "D"),
            "noise": rng.normal(size=n_rows),
            "years": rng.uniform(0.2, 1, n_rows),
        }
    )
    X.loc[::10, "load"] = np.nan
    return X


def true_score(X):
    """In steps at round edges, but for `load`. North and south are alike, as are east and west."""
    young, coast = X["age"] < 30, X["region"].isin(["east", "west"])
    return (
        0.8 * young
        + 0.6 * coast
        + 0.9 * (young - 0.2) * (coast - 0.5)
        + X["load"].fillna(1.5)
        + np.select([X["months"] == -7, X["months"] < 20], [-0.6, 0.5], 0.0)
        + X["grade"].cat.codes.map({0: 0, 1: 0, 2: 0.5, 3: 0.5, 4: 1.0})
        + 0.5 * (X["since"] >= "2020")
        - 2.0
    ).to_numpy()


def claims(X, seed=1):
    counts = np.random.default_rng(seed).poisson(np.exp(true_score(X)) * X["years"])
    return pd.Series(counts, name="claims")


def outcomes(X, seed=1):
    risk = 2 * true_score(X) + np.random.default_rng(seed).logistic(size=len(X))
    return pd.Series(np.where(risk > 0.5, "bad", "good"), name="outcome")


def rows(kind, n_rows=3000, seed=0):
    """`kind` is "tariff" or "points"."""
    X = book(n_rows, seed)
    if kind == "tariff":
        return X, claims(X, seed + 1)
    return X.drop(columns="years"), outcomes(X, seed + 1)


@cache
def fitted(kind):
    family, own = ("poisson", {"exposure": "years"}) if kind == "tariff" else ("binary", {})
    arguments = {"special": {"months": [-7]}, "pairs": [("age", "region")], "bands": False}
    return quick("gamformer", family, **arguments, **own).fit(*rows(kind))


@cache
def simple(kind):
    return fitted(kind).simplify(*rows(kind))


@cache
def card(kind):
    return simple(kind).rating_table() if kind == "tariff" else simple(kind).scorecard("good")


@cache
def awkward():
    """A rating table with a band for each awkward level, under a name that is a formula."""
    rng, words = np.random.default_rng(0), np.resize(AWKWARD, 400)
    X = pd.DataFrame({"=name": words, "size": rng.normal(size=400)})
    y = rng.gamma(50, 1 + np.resize(np.arange(len(AWKWARD)), 400))
    model = quick("gamformer", "gamma", shape="steps", pairs=0, bands=False).fit(X, y)
    return model.rating_table(), X


def edge_rows(kind):
    """Every edge and the values beside it, the special code, gaps, and each level and a new one."""
    model, X = simple(kind), rows(kind, 24, seed=5)[0].astype({"grade": object})
    values = {name: list(model.effect(name).index.get_level_values(0).dropna()) for name in EDGED}
    steps = {"age": 1, "load": 1e-6, "months": 1, "since": pd.Timedelta(1, "s")}
    for name, edges in values.items():
        values[name] = [*edges, *(edge - steps[name] for edge in edges), None]
    values["region"] = ["north", "south", "east", "west", "abroad", None]
    values["grade"] = [*GRADES, "unrated", None]
    n_rows = max(map(len, values.values()))
    changed = {name: [each[k % len(each)] for k in range(n_rows)] for name, each in values.items()}
    return X.iloc[np.arange(n_rows) % len(X)].reset_index(drop=True).assign(**changed)


EDGED = ("age", "load", "months", "since")


def quietly(call, *arguments):
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return call(*arguments)


def figures(card, term):
    """One term's values by band."""
    table = card.table
    return table[table["term"] == term].set_index("band")["value"]
