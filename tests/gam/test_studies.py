"""Ordinary studies, each beside a known truth or a plain model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.signal import lfilter
from scipy.special import expit

import glassformer as gf
from tests.tables import BOTH_METHODS, quick

SHARED = Path(__file__).parents[3] / "shared"
pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")
slow = pytest.mark.slow


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is not beside the project")
    return SHARED / name


def n_draws(method, count):
    """Bands and tests rest on the same fit for both methods, so NAMformer needs few."""
    return range(count if method == "gamformer" else 4)


def contrast(model, name, level, reference):
    return model.effect(name, reference=reference, at=[level]).to_numpy()[0, :3]


def rare_flag(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.normal(size=6000), "flag": rng.random(6000) < 0.005})
    return X, rng.random(6000) < expit(0.5 * X["age"] - 4)


@slow
@pytest.mark.parametrize("method", BOTH_METHODS)
def test_a_random_rare_flag_raises_no_alarm_and_has_a_profile_likelihoods_limit(method):
    n_empty = 0
    for seed in n_draws(method, 20):
        X, y = rare_flag(seed)
        model = quick(method, "binary", pairs=0).fit(X, y)
        assert model.summary()["p_value"]["flag"] > 0.005
        if not y[X["flag"]].any():
            score = model.decision_function(X.assign(flag=False))[X["flag"]]
            upper = brentq(lambda b: np.logaddexp(0, score + b).sum() - 1.92, -5, 5)  # noqa: B023
            _, lower, found = contrast(model, "flag", True, False)
            assert lower < -2 and found == pytest.approx(upper, abs=0.25)
            n_empty += 1
    assert n_empty


@slow
@pytest.mark.parametrize("method", BOTH_METHODS)
def test_a_trials_band_and_test_agree_and_have_a_glms_power(method):
    found = []
    for seed in n_draws(method, 100):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(400, 3)), columns=list("abc"))
        X["treated"] = rng.random(400) < 0.5
        y = rng.random(400) < expit(0.4 * X["a"] - 0.5 * X["treated"] - 0.5)
        model, glm = (
            quick(method, "binary", pairs=0).fit(X, y),
            sm.Logit(y, sm.add_constant(1.0 * X)),
        )
        _, lower, upper = contrast(model, "treated", True, False)
        peer = glm.fit(disp=False)
        assert_allclose([lower, upper], peer.conf_int().loc["treated"], atol=0.12)
        chances = model.summary()["p_value"]["treated"], peer.pvalues["treated"]
        found.append([lower * upper > 0, *np.less(chances, 0.05)])
    band, test, glm = np.array(found).T
    assert np.mean(band == test) >= 0.95 and band.mean() > glm.mean() - 0.1


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_the_indomethacin_trial_has_a_glms_limits(method):
    X = pd.read_parquet(shared("studies/indo_rct.parquet"))
    y = X.pop("outcome").astype(str).str.contains("yes")
    X["rx"] = X["rx"].astype(str).str.contains("indo")
    model = quick(method, "binary").fit(X, y)
    design = sm.add_constant(pd.get_dummies(X, drop_first=True) * 1.0)
    peer = sm.GLM(y, design, sm.families.Binomial()).fit()
    assert_allclose(contrast(model, "rx", True, False)[1:], peer.conf_int().loc["rx"], atol=0.1)
    assert model.summary()["p_value"]["rx"] < 0.01


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("seed", range(2))
def test_the_month_holds_the_season_and_the_date_the_trend(method, seed):
    days = pd.date_range("2020-01-01", "2023-12-31")
    season = 15 * np.sin(2 * np.pi * (days.dayofyear.to_numpy() - 15) / 365.25)
    y = 100 + np.arange(len(days)) / 100 + season
    y += np.random.default_rng(seed).normal(0, 5, len(days))
    X, is_past = pd.DataFrame({"day": days}), days.year < 2023
    model = quick(method, epochs=30, calendar="auto").fit(X[is_past], y[is_past])
    effect, lower, upper = contrast(model, "day.month", "April", "October")
    assert effect == pytest.approx(29.5, abs=2.5) and upper - lower < 5
    assert np.corrcoef(model.predict(X[~is_past]), season[~is_past])[0, 1] > 0.95


@slow
@pytest.mark.parametrize("method", BOTH_METHODS)
def test_a_named_pair_of_latitude_and_longitude_lowers_the_test_error(method):
    X = pd.read_parquet(shared("data/california.parquet")).sample(9000, random_state=0)
    y, errors = X.pop("median_house_value"), []
    for pairs in (0, [("latitude", "longitude")]):
        model = quick(method, epochs=20, pairs=pairs).fit(X[:3000], y[:3000])
        model = model.to_additive(X[:3000], y[:3000])
        errors.append(((model.predict(X[3000:]) - y[3000:]) ** 2).mean())
    assert (
        errors[1] < 0.97 * errors[0]
        and model.summary()["importance"]["latitude & longitude"] > 3000
    )


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("n_patients", [60, 300])
def test_patients_are_a_random_effect_beside_their_arm(method, n_patients):
    rng, patient = np.random.default_rng(0), np.arange(n_patients).repeat(4)
    X = pd.DataFrame({"patient": [f"P{k}" for k in patient], "treated": patient % 2 > 0})
    y = 1.5 * X["treated"] + rng.normal(size=n_patients)[patient] + rng.normal(size=len(X))
    model = quick(method, epochs=10, pairs=0).fit(X, y)
    # In a balanced design, the mixed model's contrast is that of the patients' means.
    arms = sm.add_constant(np.arange(n_patients) % 2)
    peer = sm.OLS(y.groupby(patient).mean().to_numpy(), arms).fit()
    effect, *band = contrast(model, "treated", True, False)
    assert_allclose(band, peer.conf_int()[1], atol=0.6 * peer.bse[1])
    assert effect == pytest.approx(peer.params[1], abs=1.5 * peer.bse[1])
    assert np.log(model.summary()["p_value"]["treated"]) < 0.7 * np.log(peer.pvalues[1])


@slow
@pytest.mark.parametrize("method", BOTH_METHODS)
def test_two_independent_series_are_seldom_called_related(method):
    chances = []
    for seed in n_draws(method, 60):
        x, y = lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(size=(2, 500)))
        X = pd.DataFrame({"x": x, "t": np.arange(500)})
        chances.append(quick(method, time="t", pairs=0).fit(X, y).summary()["p_value"]["x"])
    assert np.less(chances, 0.05).sum() <= 0.1 * len(chances) + 0.6


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_a_mistyped_dose_bends_no_curve(method):
    dose = np.random.default_rng(0).lognormal(1.5, 0.8, 400)
    X = pd.DataFrame({"dose": [88888, *dose[1:]]})
    found = quick(method, epochs=30).fit(X, 3 * dose).predict(pd.DataFrame({"dose": [12]}))
    assert found.item() == pytest.approx(36, abs=0.3)


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("far", [-40, 15])
def test_a_lone_far_value_goes_no_further_than_the_rows_support(method, far):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": [far, *rng.normal(size=599)]})
    y = np.digitize(1.5 * X["x"] + rng.logistic(size=600), [-1.5, 0.3, 2])
    assert quick(method, "ordinal").fit(X, y).effect("x")["effect"].abs().max() < 8


@slow
def test_validation_scores_are_those_of_a_balanced_model():
    X = pd.read_csv(shared("raw/bank.csv"), sep=";")
    y = X.pop("y")
    scores = gf.NAMformerClassifier(random_state=0).fit(X, y).validation_scores_
    assert scores["actual_over_expected"] == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_edf_counts_what_each_term_spends(method):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-3, 3, (3000, 3)), columns=["line", "wave", "idle"])
    X["kind"] = rng.choice(list("abcd"), 3000)
    y = X["line"] + np.sin(2 * X["wave"]) + X["kind"].map(ord) + rng.normal(size=3000)
    terms = quick(method, pairs=0, bands=False).fit(X, y)._fitted.terms
    line, wave, idle, kind = (term.uncertainty.edf for term in terms)
    assert 0.95 < line < 2 and 6 < wave < 14 and idle < 2 and kind == pytest.approx(3, abs=0.05)
