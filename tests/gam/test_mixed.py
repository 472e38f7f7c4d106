"""Fixed and random effects against closed forms and known truths."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

import glassformer as gf
from benchmarks.designs import confounded, grouped
from tests.tables import BOTH_METHODS, quick


def test_a_balanced_trial_of_eight_groups_is_a_t_test_of_their_means():
    rng = np.random.default_rng(0)
    X, score = grouped([3] * 8, 2.0, rng)
    X, y = X[["group", "arm"]], pd.Series(rng.normal(score))
    model = gf.GAMformerRegressor(fixed=["arm"], random=["group"]).fit(X, y)
    means, within = y.groupby(X["group"]).mean(), y.groupby(X["group"]).var().mean()
    test, [row] = stats.ttest_ind(means[1::2], means[::2]), model.coefficients().to_dict("records")
    assert_allclose([row["lower"], row["upper"]], test.confidence_interval(), rtol=0.01)
    assert_allclose([row["p_value"], model.summary()["p_value"]["arm"]], test.pvalue, rtol=0.02)
    between = (means[1::2].var() + means[::2].var()) / 2 - within / 3
    assert_allclose(model.variance_components_, [between, within], rtol=0.005)


def test_groups_that_do_not_differ_have_no_variance():
    y = np.tile([1.0, 2, 4, 8], 10)
    X = pd.DataFrame({"group": np.arange(40) // 4})
    model = gf.GAMformerRegressor(random=["group"]).fit(X, y)
    assert_allclose(model.variance_components_, [0, y.var(ddof=1)], atol=1e-5)
    assert model.summary()["p_value"]["group"] == 1


def test_an_arm_with_no_events_is_found_and_has_a_finite_upper_limit():
    X, y = pd.DataFrame({"arm": ["a", "b"] * 100}), np.arange(200) % 10 == 0
    model = gf.GAMformerClassifier(fixed=["arm"]).fit(X, y)
    assert model.summary()["p_value"]["arm"] < 1e-3
    assert model.effect("arm", reference="a", at=["b"])["upper"].iloc[0] < 0


def test_a_small_noisy_arm_is_judged_by_its_own_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"arm": ["a"] * 900 + ["b"] * 100})
    y = rng.normal(0, np.where(X["arm"] == "b", 4, 1))
    [error] = gf.GAMformerRegressor(fixed=["arm"]).fit(X, y).coefficients()["std_error"]
    assert_allclose(error, np.hypot(stats.sem(y[:900]), stats.sem(y[900:])), rtol=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("is_curved", [False, True])
def test_shrunk_confounders_leave_a_true_zero_alone(method, is_curved):
    """Least squares on the true shapes is unbiased, and shares the noise of each draw."""
    gaps = []
    for rng in map(np.random.default_rng, range(4)):
        X, score = confounded(1000, is_curved, rng)
        y = rng.normal(score)
        model = quick(method, fixed=["arm"], pairs=0).fit(X, y)
        [(estimate, error)] = model.coefficients()[["estimate", "std_error"]].to_numpy()
        shapes = X.iloc[:, :15].map(lambda x: np.sin(2 * x) + x**2 / 2 if is_curved else x)
        design = np.column_stack([X["arm"] == "b", np.ones(len(X)), shapes])
        gaps.append((estimate - np.linalg.lstsq(design, y)[0][0]) / error)
    assert abs(np.mean(gaps)) < 0.25


@pytest.mark.slow
def test_binary_triples_keep_their_effect_and_their_variance():
    """At the levels' modes alone the slope would be near 0.8, and the variance under 1."""
    rng = np.random.default_rng(0)
    X, score = grouped([3] * 3000, 1.5, rng)
    y = rng.random(len(X)) < expit(score + X["x"])
    model = gf.GAMformerClassifier(fixed=["x"], random=["group"]).fit(X[["group", "x"]], y)
    assert_allclose(model.coefficients()["estimate"], 1, atol=0.08)
    assert_allclose(model.variance_components_, 2.25, rtol=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize(
    "family",
    [
        "poisson",
        "gamma",
        "tweedie",
        "negative_binomial",
        "huber",
        "quantile",
        "multiclass",
        "ordinal",
    ],
)
def test_every_family_finds_the_groups_beside_a_curve(method, family):
    rng = np.random.default_rng(0)
    X, effects = grouped([15] * 60, 0.6, rng)
    score = effects + 0.5 * X["x"] + np.cos(X["climate"])
    grades = np.digitize(score + rng.logistic(size=len(X)), [0, 1.2])
    y = {
        "gamma": rng.gamma(3, np.exp(score)),
        "huber": rng.normal(score),
        "quantile": rng.normal(score),
        "multiclass": grades,
        "ordinal": grades,
    }.get(family, rng.poisson(np.exp(score)))
    model = quick(method, family, fixed=["arm", "x"], random=["group"]).fit(X, y)
    chances = model.summary()["p_value"]
    assert chances["group"] < 0.01 < chances["arm"]
    if family != "multiclass":
        assert_allclose(model.variance_components_["group"], 0.36, rtol=0.5)
        slope = model.coefficients().iloc[-1]
        assert abs(slope["estimate"] - 0.5) < 3 * slope["std_error"]


def test_a_number_that_is_measured_on_few_groups_does_not_hide_their_arm():
    """A curve could join up its eight values so as to tell the arms apart."""
    rng = np.random.default_rng(0)
    X, score = grouped([30] * 8, 0.5, rng)
    y = rng.normal(score + 3 * (X["arm"] == "b"))
    model = gf.GAMformerRegressor(fixed=["arm"], random=["group"], pairs=0).fit(X, y)
    assert model.coefficients()["std_error"].iloc[0] < 0.6
    assert model.summary()["p_value"]["arm"] < 0.01


def test_three_groups_beside_a_curve():
    rng = np.random.default_rng(0)
    X, score = grouped([100] * 3, 2.0, rng)
    model = gf.GAMformerRegressor(random=["group"], pairs=0)
    model.fit(X[["group", "x"]], rng.normal(score + np.sin(3 * X["x"]), 0.3))
    assert_allclose(model.variance_components_, [np.unique(score).var(ddof=1), 0.09], rtol=0.3)
