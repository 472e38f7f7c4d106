"""Weights, exposure, offset, groups and time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.tables import METHODS, mixed_table, quick, true_score

pytestmark = pytest.mark.parametrize("method", METHODS)


def policies(n_rows=1200):
    X, _ = mixed_table(n_rows)
    rng = np.random.default_rng(1)
    years = rng.uniform(0.1, 3, n_rows)
    return X.assign(years=years), rng.poisson(years * np.exp(true_score(X)))


def validated(method, **arguments):
    extra = {"validation_folds": 5} if method == "gamformer" else {"epochs": 25}
    return quick(method, **extra, **arguments)


def test_exposure_scales_the_prediction_and_is_no_feature(method):
    X, claims = policies()
    model = quick(method, "poisson", exposure="years", epochs=12).fit(X, claims)
    assert "years" not in model.explain(X)
    assert_allclose(model.predict(X.assign(years=2 * X["years"])), 2 * model.predict(X))
    assert_allclose(np.exp(model.explain(X).sum(axis=1)) * X["years"], model.predict(X))
    assert np.abs(np.log(model.predict(X) / X["years"]) - true_score(X)).mean() < 0.15
    ratio = model.evaluate(X, claims)["actual_over_expected"].iloc[0]
    assert ratio == pytest.approx(claims.sum() / model.predict(X).sum())
    assert ratio == pytest.approx(1, abs=0.002)


def test_exposure_is_a_rate_with_a_weight(method):
    X, claims = policies(200)
    totals = quick(method, "poisson", exposure="years").fit(X, claims)
    years = X.pop("years")
    rates = quick(method, "poisson").fit(X, claims / years, sample_weight=years)
    assert_allclose(totals.predict(X.assign(years=1.0)), rates.predict(X), rtol=1e-4)


@pytest.mark.parametrize(
    ("years", "claims", "message"),
    [(-1, 0, "'years' is negative"), (0, 1, "'years' is zero"), (np.nan, 0, "'years' is missing")],
)
def test_an_impossible_exposure_is_named(method, years, claims, message):
    X, y = policies(30)
    X.loc[3, "years"], y[3] = years, claims
    with pytest.raises(ValueError, match=message):
        quick(method, "poisson", exposure="years").fit(X, y)


def test_an_offset_is_not_learnt_again(method):
    X, y = mixed_table(600)
    X["known"] = 5 * X["noise"]
    model = quick(method, offset="known", epochs=12).fit(X, y + X["known"])
    assert_allclose(model.explain(X)["offset"], X["known"])
    assert model.summary().loc["noise", "importance"] < 0.08


def test_an_offset_is_refused_for_many_classes(method):
    with pytest.raises(ValueError, match="`offset` needs two classes"):
        quick(method, "multiclass", offset="noise").fit(*mixed_table(30, "multiclass"))


def test_weights_pull_the_fit(method):
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=400)})
    y = np.arange(400) % 2.0
    model = quick(method).fit(X, y, sample_weight=1 + 8 * y)
    assert model.predict(X).mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.slow
def test_repeated_patients_do_not_leak_into_validation(method):
    rng = np.random.default_rng(0)
    patient = np.arange(600) // 15
    X = pd.DataFrame({"patient": patient, "ward": [f"w{p}" for p in patient]})
    y = rng.normal(size=40)[patient] + rng.normal(0, 0.1, 600)
    assert validated(method).fit(X[["ward"]], y).validation_scores_["r2"] > 0.8
    grouped = validated(method, groups="patient").fit(X, y)
    assert grouped.validation_scores_["r2"] < 0.1
    assert len(grouped.predict(X[["ward"]])) == 600


@pytest.mark.slow
def test_later_rows_do_not_leak_into_validation(method):
    day = np.arange(600.0)
    X = pd.DataFrame({"when": pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D"), "day": day})
    y = np.sin(day / 25)
    assert validated(method).fit(X[["day"]], y).validation_scores_["r2"] > 0.8
    assert validated(method, time="when").fit(X, y).validation_scores_["r2"] < 0.1
