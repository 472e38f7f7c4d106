"""P-values keep their size where there is no effect, and their power where there is a huge one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import glassformer as gf
from tests.tables import BOTH_METHODS, draw_target, mixed_table, quick

pytestmark = pytest.mark.slow


def p_values(family, X, y, method="gamformer"):
    return quick(method, family, pairs=0).fit(X, y).summary()["p_value"]


def uniform_features(n_rows, n_features, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.random((n_rows, n_features))).add_prefix("x"), rng


@pytest.mark.parametrize("seed", range(3))
def test_a_feature_that_decides_one_class_is_significant(seed):
    X, _ = mixed_table(600, seed=seed)
    y = np.where(X["curve"] > 1, 2, np.arange(600) % 2)
    assert p_values("multiclass", X, y)["curve"] < 1e-9


@pytest.mark.parametrize(("family", "edges"), [("binary", [0]), ("ordinal", [-1.5, 0.3, 2])])
def test_the_evidence_grows_as_a_feature_comes_to_decide_the_class(family, edges):
    X, rng = uniform_features(400, 3)
    noise = rng.logistic(size=400)
    targets = (np.digitize(span * (X["x0"] - 0.5) + noise, edges) for span in (2, 4, 8, 16))
    found = np.array([p_values(family, X, y)["x0"] for y in targets])
    assert (found[1:] < found[:-1]).all() and found[-1] < 1e-30


@pytest.mark.parametrize("family", ["poisson", "gamma", "tweedie"])
@pytest.mark.parametrize("spread", ["uniform", "normal"])
def test_a_steep_effect_under_a_log_link_is_significant(family, spread):
    X, rng = uniform_features(500, 3)
    if spread == "normal":
        X["x0"] = rng.normal(size=500)
    for slope in 1, 2, 4:
        y = draw_target(rng, slope * X["x0"].to_numpy(), family)
        assert p_values(family, X, y)["x0"] < (0.01 if slope == 1 else 1e-4)


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize(("family", "wild"), [("poisson", 1e4), ("gamma", 1e6)])
def test_one_wild_target_is_named_and_gives_no_feature_an_effect(method, family, wild):
    X, rng = uniform_features(600, 30)
    y = draw_target(rng, X["x0"].to_numpy(), family)
    y[7] = wild
    with pytest.warns(gf.InputWarning, match="Check row 7,"):
        found = p_values(family, X, y, method)
    assert found["x0"] < 1e-3 and (found.drop("x0") < 0.05).sum() <= 4


@pytest.mark.filterwarnings("error::glassformer.InputWarning")
def test_a_target_too_near_the_rest_to_be_named_gives_no_feature_an_effect():
    X, rng = uniform_features(600, 30)
    y = draw_target(rng, X["x0"].to_numpy(), "poisson")
    y[7] = 15 * y.max()
    assert (p_values("poisson", X, y).drop("x0") < 0.05).sum() <= 4


def test_a_high_quantile_of_few_rows_seldom_raises_an_alarm():
    found = []
    for seed in range(12):
        X, rng = uniform_features(200, 12, seed)
        y = X["x0"] + rng.standard_t(6, 200)
        found += list(p_values(gf.Quantile(0.9), X, y).drop("x0"))
    assert np.mean(np.less(found, 0.05)) <= 0.07


def test_a_quantiles_pilot_finds_the_density_of_the_noise_and_not_of_its_own_residuals():
    X, rng = uniform_features(300, 15)
    model = quick("gamformer", gf.Quantile(0.9), pairs=0, bands=False)
    draws = X["x0"].to_numpy() + rng.normal(size=(8, 300))  # one has a spread of a fifth
    density = np.mean([model.fit(X, y)._fitted.family.density for y in draws])
    assert 0.7 < density / stats.norm.pdf(stats.norm.ppf(0.9)) < 1.4
