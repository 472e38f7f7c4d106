import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.few_groups import draw, fit, rejections
from glassformer.gam.inference.validity import LONE_GROUP
from tests.tables import quick


def trial(n_groups, n_treated, seed=0, size=20):
    rng = np.random.default_rng(seed)
    site = np.arange(n_groups).repeat(size)
    X = pd.DataFrame({"arm": np.where(site < n_treated, "b", "a"), "site": site})
    return X, 2 * rng.normal(size=n_groups)[site] + rng.normal(size=len(site))


@pytest.mark.parametrize("n_groups", [4, 8, 14, 16, 40])
def test_equal_arms_get_the_t_test_of_the_groups_means(n_groups):
    X, y = trial(n_groups, n_groups // 2)
    model = fit("gaussian", X, y, fixed=["arm"])
    wanted = stats.ttest_ind(*y.reshape(2, n_groups // 2, -1).mean(axis=2))
    band = model.effect("arm", reference="a").loc["b", ["lower", "upper"]]
    np.testing.assert_allclose(band, wanted.confidence_interval(), rtol=0.01)
    assert model.summary().loc["arm", "p_value"] == pytest.approx(wanted.pvalue, rel=0.02)


def test_three_treated_groups_among_many_have_few_degrees_of_freedom():
    X, y = trial(60, 3)
    band = fit("gaussian", X, y, fixed=["arm"]).effect("arm", reference="a").loc["b"]
    means = y.reshape(60, -1).mean(axis=1)
    error = np.hypot(stats.sem(means[:3]), stats.sem(means[3:]))
    df = (1 / 3 + 1 / 57) ** 2 / (1 / 3**2 / 2 + 1 / 57**2 / 56)  # Bell and McCaffrey's
    assert band["upper"] - band["effect"] == pytest.approx(stats.t.isf(0.025, df) * error, rel=0.02)


def test_only_a_term_that_rests_on_single_groups_is_withheld():
    X, y = draw(np.random.default_rng(0), "gaussian", n_treated=1)
    X = X[["arm", "signal", "site"]]
    for columns in (X, X.assign(arm="site " + X["site"].astype(str))):
        model = fit("gaussian", columns, y)
        summary = model.summary()
        assert summary.loc["arm", "note"] == LONE_GROUP
        assert np.isnan(summary.loc["arm", "p_value"])
        assert summary.loc["signal", "p_value"] < 0.01
    assert "signal" in model.simplify(columns, y, drop=False).summary().index


def test_two_groups_give_no_test():
    summary = fit("gaussian", *trial(2, 1)).summary()
    assert summary["p_value"].isna().all()
    assert "needs 3 groups" in summary["note"].iloc[0]


def test_several_classes_and_pairs_get_tests():
    X, y = draw(np.random.default_rng(0), "gaussian")
    model = quick("gamformer", "multiclass", groups="site", pairs=[("within", "signal")])
    chances = model.fit(X, np.digitize(y, [-0.5, 0.5])).summary()["p_value"]
    assert chances.notna().all()
    assert chances["signal"] < 0.05


@pytest.mark.parametrize("n_rows", [4, 12])
def test_a_small_study_gets_students_test_for_a_fixed_term(n_rows):
    X = pd.DataFrame({"arm": np.repeat(["a", "b"], n_rows // 2)})
    y = np.random.default_rng(0).normal(size=n_rows)
    model = quick("gamformer", fixed=["arm"]).fit(X, y)
    wanted = stats.ttest_ind(y[n_rows // 2 :], y[: n_rows // 2])
    band = model.effect("arm", reference="a").loc["b", ["lower", "upper"]]
    np.testing.assert_allclose(band, wanted.confidence_interval(), atol=1e-3)
    assert model.summary().loc["arm", "p_value"] == pytest.approx(wanted.pvalue, rel=1e-3)


def test_eight_events_get_walds_test_for_a_fixed_term_alone():
    X = pd.DataFrame({"arm": np.repeat(["a", "b"], 30), "side": ["left", "right"] * 30})
    y = np.isin(np.arange(60), [0, 1, *range(30, 36)])
    summary = quick("gamformer", "binary", fixed=["arm"]).fit(X, y).summary()
    z = np.log(6 / 24 / (2 / 28)) / np.sqrt(1 / 6 + 1 / 24 + 1 / 2 + 1 / 28)
    assert summary.loc["arm", "p_value"] == pytest.approx(2 * stats.norm.sf(z), rel=0.01)
    assert summary.loc["side", "note"].startswith("Fewer than 10")


@pytest.mark.slow
@pytest.mark.parametrize("family", ["binary", "cox"])
def test_eight_unequal_groups_keep_the_level(family):
    found = rejections(family, 60, ["arm", "within", "signal"], is_equal=False)
    assert found.max() < 0.11


@pytest.mark.slow
def test_eight_groups_show_a_large_effect():
    assert rejections("gaussian", 30, ["arm", "within", "signal"], effect=1.5).min() > 0.7
