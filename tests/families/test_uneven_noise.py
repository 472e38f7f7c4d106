"""Quantiles and Huber's loss where rows differ in their noise, or have none."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import mean_pinball_loss

import glassformer as gf
from tests.tables import quick

BOTH = ["gamformer", pytest.param("namformer", marks=pytest.mark.slow)]


@pytest.mark.parametrize("method", BOTH)
@pytest.mark.parametrize(("q", "noise"), [(0.9, 0), (0.1, 0), (0.9, 0.05)])
def test_a_line_with_little_or_no_noise_is_the_line(method, q, noise):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"km": rng.uniform(1, 40, 400), "idle": rng.normal(size=400)})
    y = 3 + 2 * X["km"] + noise * rng.normal(size=400)
    found = quick(method, gf.Quantile(q), pairs=0).fit(X, y).predict(X)
    assert np.abs(found - 3 - 2 * X["km"] - noise * norm.ppf(q)).max() < 0.1


@pytest.mark.parametrize("method", BOTH)
def test_the_one_plan_that_mostly_has_a_cost_gets_its_median(method):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        plan = rng.integers(3, size=3000)
        X = pd.DataFrame({"plan": np.array(list("abc"))[plan], "age": rng.uniform(20, 70, 3000)})
        y = (rng.random(3000) < np.array([0.01, 0.05, 0.6])[plan]) * rng.lognormal(6, 1, 3000)
        found = quick(method, gf.Quantile(0.5), pairs=0, bands=False).fit(X, y).predict(X)
        assert found[plan == 2] == pytest.approx(np.median(y[plan == 2]), rel=0.1)
        assert found[plan < 2] == pytest.approx(0, abs=1)


def quiet_and_noisy(seed):
    noisy = np.arange(1500) >= 1200
    y = 30 * noisy + np.where(noisy, 100, 5) * np.random.default_rng(seed).normal(size=1500)
    return pd.DataFrame({"kind": np.where(noisy, "noisy", "quiet")}), y


@pytest.mark.parametrize("method", BOTH)
@pytest.mark.parametrize("family", [gf.Quantile(0.5), "huber"], ids=["median", "huber"])
def test_a_noisy_level_has_a_band_as_wide_as_its_own_noise_asks(method, family):
    """Beside so much noise Huber's threshold is small, and its estimate is about a median."""
    models = [quick(method, family).fit(*quiet_and_noisy(seed)) for seed in range(3)]
    bands = pd.DataFrame([model.effect("kind").loc["noisy"] for model in models])
    error = 0.8 * np.sqrt(np.pi / 2) * 100 / np.sqrt(300)  # of a median, in a centred effect
    assert (bands["upper"] - bands["lower"]).mean() == pytest.approx(2 * 1.96 * error, rel=0.2)


@pytest.mark.slow
def test_a_feature_that_changes_the_spread_and_not_the_quantile_is_seldom_flagged():
    p_values, slopes = [], []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(500, 2)), columns=["real", "spread"])
        y = X["real"] + np.exp(0.6 * X["spread"]) * (rng.normal(size=500) - norm.ppf(0.9))
        model = quick("gamformer", gf.Quantile(0.9), pairs=0).fit(X, y)
        p_values.append(model.summary()["p_value"]["spread"])
        slopes.append(np.polyfit(X["spread"], model.explain(X)["spread"], 1)[0])
    assert np.sum(np.less(p_values, 0.05)) <= 3
    assert abs(np.mean(slopes)) < 0.025


def test_a_run_of_zeros_does_not_flatten_what_the_other_rows_show():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.uniform(0, 1, 1500), "plan": rng.choice(list("abcde"), 1500)})
    y = (X["plan"] != "a") * (100 + 100 * X["age"] + 20 * rng.normal(size=1500))
    found = quick("gamformer", gf.Quantile(0.5), pairs=0, bands=False).fit(X, y).predict(X)
    plain = (X["plan"] != "a") * 150 + 100 * (X["age"] - 0.5)
    assert mean_pinball_loss(y, found) < 1.05 * mean_pinball_loss(y, plain)
