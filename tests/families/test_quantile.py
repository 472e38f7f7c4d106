import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.base import clone
from sklearn.metrics import mean_pinball_loss

import glassformer as gf
from tests.tables import mixed_table, quick


@pytest.mark.parametrize(
    ("method", "q"), [("gamformer", 0.1), pytest.param("namformer", 0.9, marks=pytest.mark.slow)]
)
def test_a_feature_that_only_widens_the_noise_moves_the_quantile(method, q):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 1, (2000, 3)), columns=["level", "spread", "idle"])
    noise = 0.2 + X["spread"]
    y = 2 * X["level"] + noise * rng.normal(size=len(X))
    model = quick(method, gf.Quantile(q), epochs=20, pairs=0).fit(X, y)
    assert np.abs(model.predict(X) - 2 * X["level"] - noise * norm.ppf(q)).mean() < 0.08
    assert np.mean(y <= model.predict(X)) == pytest.approx(q, abs=0.002)
    p_values = model.summary()["p_value"]
    assert p_values["spread"] < 1e-6 and p_values["idle"] > 1e-3


@pytest.fixture(scope="module")
def fitted():
    X, y = mixed_table()
    return quick("gamformer", gf.Quantile(0.8), pairs=0).fit(X, y), X, y


def test_the_pinball_loss_is_scikit_learns(fitted):
    model, X, y = fitted
    weight = np.linspace(1, 3, len(y))
    wanted = mean_pinball_loss(y, model.predict(X), alpha=0.8, sample_weight=weight)
    assert model.evaluate(X, y, weight)["pinball"].item() == pytest.approx(wanted)


def test_it_is_saved_pickled_and_cloned(fitted, tmp_path):
    model, X, _ = fitted
    model.save(tmp_path / "m.glass")
    for copy in (gf.load(tmp_path / "m.glass"), pickle.loads(pickle.dumps(model))):
        assert copy.family == gf.Quantile(0.8)
        assert_allclose(copy.predict(X), model.predict(X))
    assert clone(model).set_params(family__q=0.3).family == gf.Quantile(0.3)


def test_the_targets_units_change_nothing(fitted):
    model, X, y = fitted
    scaled = clone(model).fit(X, 1e6 * y + 3e7).predict(X)
    assert_allclose((scaled - 3e7) / 1e6, model.predict(X), atol=1e-3)


@pytest.mark.parametrize("q", [0.1, 0.9])
def test_a_target_that_is_mostly_zero(q):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kind": np.repeat(["never", "often"], 400)})
    y = (X["kind"] == "often") * (rng.random(800) < 0.5) * rng.uniform(0, 100, 800)
    found = quick("gamformer", gf.Quantile(q)).fit(X, y).predict(X)
    best = y.groupby(X["kind"]).transform("quantile", q)
    assert found[0] == pytest.approx(0, abs=0.5)
    assert mean_pinball_loss(y, found, alpha=q) < 1.05 * mean_pinball_loss(y, best, alpha=q)


def test_a_low_quantile_holds_where_the_noise_is_narrow():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(0, 4, 3000)})
    y = np.exp(X["x"] + rng.normal(size=3000))
    is_below = y <= quick("gamformer", gf.Quantile(0.1), bands=False).fit(X, y).predict(X)
    assert is_below.groupby(X["x"] // 1).mean().between(0.07, 0.13).all()


@pytest.mark.parametrize("q", [0, 1, 90, -0.1, np.nan, "0.9", None, True, [0.1, 0.9]])
def test_a_quantile_outside_zero_to_one_is_refused(q):
    with pytest.raises(gf.InputError, match=r"quantile.*1"):
        gf.Quantile(q)
