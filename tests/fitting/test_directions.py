"""Monotone levels, and the direction that the rows choose."""

import numpy as np
import pandas as pd
import pytest

from glassformer import InputError
from tests.tables import BOTH_METHODS, quick

GRADES = list("GFEDCBA")


def loans(n_rows=1500):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-2, 2, (n_rows, 4)), columns=["up", "down", "turn", "flat"])
    X["grade"], X["owner"] = rng.choice(GRADES, n_rows), rng.random(n_rows) < 0.5
    rank = X["grade"].map(GRADES.index)
    y = np.tanh(2 * X["up"]) - X["down"].clip(lower=0) + X["turn"] ** 2 / 2 + rank / 10
    return X, y - 0.3 * X["owner"] + rng.normal(size=n_rows)


def rises(model, name):
    return np.diff(model.effect(name)["effect"].to_numpy())


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_auto_takes_the_direction_that_the_rows_support_or_none(method):
    X, y = loans()
    monotone = dict.fromkeys(["up", "down", "turn", "flat"], "auto")
    model = quick(method, pairs=0, monotone=monotone).fit(X, y)
    assert model._model.monotone == {0: 1, 1: -1}
    assert rises(model, "up").min() >= 0 >= rises(model, "down").max()
    assert rises(model, "turn").min() < 0 < rises(model, "turn").max()


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_ordered_levels_and_booleans_may_be_monotone(method):
    X, y = loans()
    monotone = {"grade": 1, "owner": 1}
    model = quick(method, pairs=0, ordered={"grade": GRADES}, monotone=monotone).fit(X, y)
    assert model.effect("grade").index.tolist() == GRADES
    assert rises(model, "grade").min() >= 0 and rises(model, "grade").sum() > 0.35
    assert rises(model, "owner")[0] == pytest.approx(0, abs=1e-6)


def test_ordered_levels_borrow_strength_from_their_neighbours():
    rng, levels = np.random.default_rng(0), [f"L{k}" for k in range(25)]
    rank = rng.integers(25, size=500)
    X, y = pd.DataFrame({"band": np.take(levels, rank)}), rank / 12 + rng.normal(size=500)
    errors = [
        (quick("gamformer", ordered=ordered).fit(X, y).predict(X) - rank / 12).std()
        for ordered in ({"band": levels}, None)
    ]
    assert errors[0] < 0.5 * errors[1]


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_knots_that_remove_a_feature_are_refused(method):
    X, y = loans(200)
    with pytest.raises(InputError, match=r"knots of 'up'.*no effect"):
        quick(method, epochs=1, pairs=0, shape="steps", knots={"up": 5}).fit(X, y)
