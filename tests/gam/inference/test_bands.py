import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from glassformer import InputError
from tests.tables import FAMILIES, METHODS, mixed_table, quick


def widths(model, feature, **how):
    table = model.effect(feature, **how)
    return table["upper"] - table["lower"]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_main_has_a_band_and_a_p_value(family):
    model = quick("gamformer", family, pairs=0).fit(*mixed_table(800, family))
    summary = model.summary()
    assert (summary["note"] == "").all()
    assert summary["p_value"].drop("noise").max() < 1e-3 < summary["p_value"]["noise"]
    for name in summary.index:
        table = model.effect(name)
        assert ((table["lower"] < table["effect"]) & (table["effect"] < table["upper"])).all()


def test_a_contrast_has_the_error_of_welchs_test():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"arm": np.repeat(["a", "b"], [900, 300])})
    y = np.concatenate([rng.normal(0, 1, 900), rng.normal(3, 4, 300)])
    table = quick("gamformer").fit(X, y).effect("arm", reference="a")
    expected = stats.ttest_ind(y[900:], y[:900], equal_var=False).confidence_interval()
    assert_allclose(table.loc["b", ["lower", "upper"]], expected, atol=0.03)
    assert not table.loc["a", ["effect", "lower", "upper"]].any()


def test_odds_ratios_have_woolfs_interval():
    X = pd.DataFrame({"arm": np.repeat(["a", "a", "b", "b"], [800, 200, 400, 400])})
    y = np.repeat([0, 1, 0, 1], [800, 200, 400, 400])
    table = quick("gamformer", "binary").fit(X, y).effect("arm", reference="a", scale="ratio")
    error = np.sqrt(1 / 800 + 1 / 200 + 2 / 400)
    expected = 4 * np.exp(np.array([-1.96, 1.96]) * error)
    assert_allclose(table.loc["b", ["lower", "upper"]], expected, rtol=0.02)


@pytest.mark.slow
def test_bands_cover_and_tests_keep_their_size_with_overdispersed_counts():
    covered, alarms = [], []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(400, 3)) + rng.normal(size=(400, 1)), columns=list("abc"))
        y = rng.poisson(np.exp(1 + np.sin(X["a"])) * rng.gamma(1, 1, 400))
        model = quick("gamformer", "poisson", pairs=0).fit(X, y)
        table = model.effect("a")
        truth = np.sin(table.index.to_numpy()) - np.sin(X["a"]).mean()
        covered += list((table["lower"] < truth) & (truth < table["upper"]))
        alarms += list(model.summary()["p_value"][["b", "c"]] < 0.05)
    assert 0.9 < np.mean(covered) < 0.995 and np.mean(alarms) < 0.12


@pytest.mark.parametrize("method", METHODS)
def test_rescaling_the_weights_changes_no_band(method):
    X, y = mixed_table(300, "poisson")
    weight = np.random.default_rng(0).uniform(0.5, 2, 300)
    one, other = (quick(method, "poisson", pairs=1).fit(X, y, k * weight) for k in (1, 100))
    for name in one.summary().index:
        assert_allclose(one.effect(name), other.effect(name), atol=1e-5)
    assert_allclose(one.summary()["p_value"], other.summary()["p_value"], atol=1e-5)


@pytest.mark.parametrize(
    ("method", "family"),
    [("gamformer", "binary"), pytest.param("namformer", "gaussian", marks=pytest.mark.slow)],
)
def test_repeated_rows_under_groups_are_no_more_evidence(method, family):
    X, y = mixed_table(400, family)
    rows = np.tile(np.arange(400), 5)
    repeated = X.iloc[rows].assign(person=rows)
    plain = quick(method, family, epochs=10, pairs=0).fit(X, y)
    grouped = quick(method, family, epochs=10, pairs=0, groups="person").fit(repeated, y[rows])
    for name in X:
        assert 0.8 < widths(grouped, name).median() / widths(plain, name).median() < 1.25
    naive = quick("gamformer", family, pairs=0).fit(X[["colour"]].iloc[rows], y[rows])
    alone = quick("gamformer", family, pairs=0).fit(X[["colour"]], y)
    assert widths(naive, "colour").mean() < 0.7 * widths(alone, "colour").mean()


def test_a_band_has_no_spike_where_knots_crowd():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 3)), columns=["wave", "noise", "more noise"])
    y = np.sin(2 * X["wave"]) + rng.normal(scale=0.5, size=400)
    # A band may rightly swell where the rows hint at a jump, as they do here by chance.
    model = quick("namformer", pairs=0, shape={"wave": "smooth"}).fit(X, y)
    for name in X:
        width = widths(model, name).to_numpy()
        assert (2 * width[1:-1] / (width[2:] + width[:-2])).max() < 1.5


def test_pairs_that_the_data_chose_pay_for_the_choice():
    rng = np.random.default_rng(3)
    X = pd.DataFrame(rng.normal(size=(400, 10))).add_prefix("x")
    y = X["x0"] + rng.normal(size=400)
    chosen = quick("gamformer", pairs=1).fit(X, y)
    [name] = [term for term in chosen.summary().index if "&" in term]
    named = quick("gamformer", pairs=[name.split(" & ")]).fit(X, y)
    alone = named.summary()["p_value"][name]
    assert chosen.summary()["p_value"][name] == pytest.approx(min(45 * alone, 1))
    assert widths(chosen, name).mean() > 1.4 * widths(named, name).mean()


def invalid_cases():
    X, y = mixed_table(200)
    yield "groups", {"groups": "site"}, "gaussian", X.assign(site=np.arange(200) % 2), y
    yield "too few independent rows", {}, "gaussian", X[:12], y[:12]
    yield "commonest class", {}, "binary", X, np.arange(200) < 4
    yield "above zero", {}, "poisson", X, 1.0 * (np.arange(200) < 4)
    yield "separate", {}, "binary", X, X["colour"] == "red"
    yield "does not vary", {}, "gaussian", X, np.ones(200)
    yield "without bands", {"bands": False}, "gaussian", X, y


@pytest.mark.parametrize(("reason", "arguments", "family", "X", "y"), list(invalid_cases()))
def test_an_invalid_test_gives_its_reason_and_no_number(reason, arguments, family, X, y):
    model = quick("gamformer", family, **arguments).fit(X, y)
    assert model.summary()["p_value"].isna().all()
    assert model.summary()["note"].str.contains(reason).all()
    assert model.effect("curve")[["lower", "upper"]].isna().all(axis=None)


def test_a_constant_or_a_copy_cannot_be_tested_but_the_rest_can():
    X, y = mixed_table(3000)
    summary = quick("gamformer", pairs=0).fit(X.assign(one=1.0, hue=X["colour"]), y).summary()
    assert "does not vary" in summary["note"]["one"] and summary["p_value"]["curve"] < 1e-6
    assert summary["note"][["hue", "colour"]].str.contains("stand in").all()


def test_a_marginal_curve_has_no_band_and_bands_is_checked():
    X, y = mixed_table()
    assert widths(quick("gamformer").fit(X, y), "curve", kind="marginal").isna().all()
    with pytest.raises(InputError, match="`bands`"):
        quick("gamformer", bands="yes").fit(X, y)
