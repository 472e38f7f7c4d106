"""Smooth effects get smooth tables and bands, and true breaks stay sharp."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

from glassformer import GAMformerSurvival, InputError
from tests.tables import BOTH_METHODS, mixed_table, quick

AGES = np.arange(18, 81)


def people(n_rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.choice(AGES, n_rows), "bmi": rng.normal(26, 4, n_rows)})
    return X, rng.normal(size=n_rows)


def rises(model):
    return np.diff(model.effect("age", at=AGES)["effect"].to_numpy())


def widths_from_45(model):
    table = model.effect("age", reference=45, at=AGES)
    return table["upper"] - table["lower"]


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_a_smooth_effect_has_a_smooth_table_and_a_band_that_closes(method):
    X, noise = people()
    model = quick(method, pairs=0).fit(X, np.sin(X["age"] / 12) + noise)
    assert_allclose(rises(model), np.diff(np.sin(AGES / 12)), atol=0.04)
    width = widths_from_45(model)
    assert width[45] == 0 and width[46] < 0.1 and width[44] < 0.1
    assert (np.diff(width.loc[45:50]) > 0).all() and (np.diff(width.loc[40:45]) < 0).all()


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_a_jump_and_a_spike_stay_sharp(method):
    X, noise = people()
    y = (X["age"] > 60) + 1.5 * (X["age"] == 30) + noise / 2
    found = pd.Series(rises(quick(method, pairs=0).fit(X, y)), AGES[1:])
    assert_allclose(found[[30, 31, 61]], [1.5, -1.5, 1], atol=0.25)
    assert found.drop([30, 31, 61]).abs().max() < 0.1


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_a_smooth_shape_allows_no_jump_however_few_the_rows(method):
    X, noise = people(600)
    X = X.join(pd.DataFrame(np.random.default_rng(1).normal(size=(600, 40))).add_prefix("x"))
    model = quick(method, pairs=0, shape={"age": "smooth"}).fit(X, 2 * (X["age"] > 50) + noise)
    assert rises(model).max() < 0.5 and rises(model).sum() > 1.4


@pytest.mark.parametrize("family", ["gaussian", "binary"])
def test_levels_that_an_early_stop_left_short_reach_what_the_rows_show(family):
    X, noise = people(2000)
    X["arm"] = np.tile(["a", "b"], 1000)
    y = 0.8 * (X["arm"] == "b") + noise
    y = y > 0 if family == "binary" else y
    means = y.groupby(X["arm"]).mean()
    plain = np.diff(logit(means) if family == "binary" else means)[0]
    model = quick("namformer", family, epochs=1, pairs=0, bands=False).fit(X, y)
    assert model.effect("arm", reference="a")["effect"]["b"] == pytest.approx(plain, abs=0.08)


def test_a_missing_values_effect_reaches_what_its_rows_show():
    X, y = mixed_table(400)
    model = quick("namformer", epochs=1, pairs=0, bands=False).fit(X, y)
    assert abs((y - model.predict(X))[X["line"].isna()].mean()) < 0.06


def test_each_feature_has_its_own_shape():
    X, noise = people(1000)
    shape = {"age": "steps", "bmi": "smooth"}
    model = quick("gamformer", pairs=0, shape=shape).fit(X, X["age"] / 20 + X["bmi"] / 4 + noise)
    terms = model.explain(pd.DataFrame({"age": [40.0, 40.01], "bmi": [26.0, 26.01]})).diff().iloc[1]
    assert terms["age"] == 0 and terms["bmi"] == pytest.approx(0.0025, rel=0.3)


def test_levels_with_no_order_cannot_be_smooth():
    X, y = people(100)
    with pytest.raises(InputError, match="'city' cannot be smooth"):
        quick("gamformer", shape={"city": "smooth"}).fit(X.assign(city=["a", "b"] * 50), y)


def test_a_hazard_ratios_band_is_smooth_when_a_feature_is_skewed():
    X, _ = people(2000)
    rng = np.random.default_rng(1)
    X["nodes"] = rng.geometric(0.3, len(X)) - 1
    time = rng.exponential(np.exp(-X["age"] / 30 - np.log1p(X["nodes"])))
    y = pd.DataFrame({"time": time.clip(max=0.15), "event": time < 0.15})
    width = widths_from_45(GAMformerSurvival(pairs=0).fit(X, y))
    assert width[46] < 0.06 and (np.diff(width.loc[45:52]) > 0).all()
