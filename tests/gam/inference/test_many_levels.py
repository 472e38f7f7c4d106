"""Thousands of levels each keep an effect, shrunk as a random intercept would be."""

import numpy as np
import pandas as pd
import pytest

from tests.tables import quick

METHODS = ["gamformer", pytest.param("namformer", marks=pytest.mark.slow)]


def postcodes(n_levels, each, spread):
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.normal(0, spread, n_levels)).rename("P{}".format)
    X = pd.DataFrame({"postcode": rng.permutation(truth.index.repeat(each))})
    X["age"] = rng.normal(size=len(X))
    return X, truth[X["postcode"]].to_numpy() + X["age"] + rng.normal(size=len(X)), truth


def error(effects, truth):
    return (effects - truth).std()


@pytest.mark.filterwarnings("error::glassformer.InputWarning")
@pytest.mark.parametrize("method", METHODS)
def test_levels_are_as_sharp_as_a_random_intercept_with_the_true_variances(method):
    X, y, truth = postcodes(3000, 30, 0.2)
    model = quick(method, epochs=1, pairs=0).fit(X, y)
    table = model.effect("postcode").loc[truth.index]
    best = (y - X["age"]).groupby(X["postcode"]).mean() * 0.2**2 / (0.2**2 + 1 / 30)
    assert error(table["effect"], truth) < 1.02 * error(best, truth)
    assert 0.93 < (truth - truth.mean()).between(table["lower"], table["upper"]).mean() < 0.98
    assert model.summary()["p_value"]["postcode"] < 1e-9


def test_many_levels_with_no_effect_get_none():
    X, y, _ = postcodes(600, 10, 0.0)
    model = quick("gamformer", pairs=0).fit(X, y)
    assert model.effect("postcode")["effect"].std() < 0.2 * y.std() / 10**0.5
    assert model.summary()["p_value"]["postcode"] > 0.01
