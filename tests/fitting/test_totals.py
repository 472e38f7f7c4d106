"""Weights, outliers and edits: the figures and the total are those that the user meant."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from tests.tables import BOTH_METHODS, quick

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")


def book(n_rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.uniform(20, 80, n_rows), "site": rng.choice([*"xyz"], n_rows)})
    return X, rng


@pytest.fixture(scope="module")
def counts():
    X, rng = book()
    X.loc[:39, "site"] = ["v", "w"] * 20
    rate = np.exp(np.sin(X["age"] / 8) + 0.5 * (X["site"] == "z"))
    y = pd.Series(rng.poisson(rate), name="claims")
    return X, y, quick("gamformer", "poisson", pairs=0).fit(X, y)


def test_a_weighted_fit_is_not_changed_without_its_weights(tmp_path):
    X, rng = book(1000)
    is_bad = rng.random(len(X)) < X["age"] / 150
    weight = pd.Series(np.where(is_bad, 1, 5.5), name="w")
    quick("gamformer", "binary", pairs=0).fit(X, is_bad, weight).save(tmp_path / "m")
    model = gf.load(tmp_path / "m")
    simple = model.simplify(X, is_bad, sample_weight=weight)
    assert_allclose(weight @ simple.predict_proba(X)[:, 1], weight @ is_bad)
    for change in (
        lambda: model.simplify(X, is_bad),
        lambda: simple.to_additive(X, is_bad),
        lambda: model.monotonize("age", +1, X=X),
    ):
        with pytest.raises(gf.InputError, match=r"with weights \('w'\)"):
            change()


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("family", ["gaussian", "gamma"])
@pytest.mark.parametrize("column", ["site", "floors"])
def test_far_targets_that_a_feature_explains_are_fitted(method, family, column):
    X, rng = book()
    X["floors"], y = rng.integers(1, 5, len(X)), rng.normal(100, 10, len(X))
    X.loc[:7, column], y[:8] = {"site": "hq", "floors": 9}[column], rng.normal(5000, 50, 8)
    found = quick(method, family, pairs=0).fit(X, y).predict(X)
    assert_allclose([found[:8].mean(), found[8:].mean()], [5000, 100], rtol=0.05)


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_large_claims_count_in_the_total_and_bend_no_shape(method):
    X, rng = book()
    y = rng.gamma(20, (500 + 10 * X["age"]) / 20)
    large = np.append([1.5e6] * 2, y[2:])
    plain, model = (quick(method, "gamma", pairs=0).fit(X, each) for each in (y, large))
    pairs = (plain, model), (plain.simplify(X, y), model.simplify(X, large))
    for without, with_them in pairs:
        assert with_them.predict(X).sum() == pytest.approx(large.sum())
        assert np.log(with_them.predict(X) / without.predict(X)).std() < 0.03


def test_an_edit_moves_its_own_rows_alone(counts):
    X, _, model = counts
    X, effect = X.assign(site=["new", *X["site"][1:]]), model.effect("site")
    effect.loc["x", "effect"] += np.log(1.5)
    ratio = model.edit("site", effect).predict(X) / model.predict(X)
    assert_allclose(ratio, np.where(X["site"] == "x", 1.5, 1))


@pytest.mark.parametrize("family", ["poisson", "binary", "gaussian"])
@pytest.mark.parametrize("direction", [+1, -1])
def test_monotonize_keeps_the_training_total(counts, family, direction):
    X, y, _ = counts
    X = X.assign(site=X["site"].where(X["age"] < 60, "z"))
    model = quick("gamformer", family, pairs=0).fit(X, y > 2 if family == "binary" else y)
    before, after = (
        each.predict_proba(X)[:, 1] if family == "binary" else each.predict(X)
        for each in (model, model.monotonize("age", direction))
    )
    assert after.sum() == pytest.approx(before.sum(), rel=2e-3)


@pytest.mark.parametrize("is_combined", [False, True])
def test_edited_figures_outlast_combine_and_simplify(counts, is_combined):
    X, y, model = counts
    wanted = pd.Series([1, 1.1, 1.3, 0.7, 2], [*"xyzvw"])
    model = model.edit("site", np.log(wanted))
    if is_combined:
        model = gf.combine(model, quick("gamformer", "gamma", pairs=0).fit(X[["age"]], X["age"]))
    simple = model.simplify(X[X["site"] != "w"], y[X["site"] != "w"], max_bands=3)
    found = simple.effect("site", reference="x", scale="ratio")["effect"]
    assert_allclose(found[wanted.index], wanted)


@pytest.mark.slow
def test_the_accuracy_lost_with_the_remainder_is_that_on_new_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(6000, 6)))
    y = X[0] + 0.5 * X[1] * X[2] * X[3] + rng.normal(size=len(X))
    whole = gf.NAMformerRegressor(random_state=0, bands=False).fit(X[:2000], y[:2000])
    tables = whole.to_additive(X[:2000], y[:2000])
    after, before = (((m.predict(X) - y)[2000:] ** 2).mean() for m in (tables, whole))
    assert tables.accuracy_lost_ == pytest.approx(after / before - 1, abs=0.05)
    assert whole.simplify(X[:2000], y[:2000]).accuracy_lost_ is None


@pytest.mark.parametrize("family", ["huber", gf.Quantile(0.5)], ids=["huber", "median"])
def test_outliers_do_not_widen_a_robust_model_s_intervals(family):
    X, rng = book(600)
    y = X["age"] / 10 + rng.normal(0, 0.5, len(X))
    spoilt = y.mask(X.index < 6, 9_999_999)
    plain, widths = (
        np.diff(quick("gamformer", family, pairs=0, intervals=True).fit(X, t).predict_interval(X))
        for t in (y, spoilt)
    )
    assert_allclose(widths, plain, rtol=0.25)


def test_a_product_scores_rare_and_new_levels_as_its_factors_do(counts):
    X, y, _ = counts
    X = X.assign(site=[*(f"rare {k}" for k in range(30)), *X["site"][30:]])
    frequency = quick("gamformer", "poisson", pairs=0).fit(X, y + 3 * (X.index < 30))
    new = X[:60].assign(site=["new", *X["site"][1:60]])
    for rows in (X[X["site"] != "z"], X[30:]):
        severity = quick("gamformer", "gamma", pairs=0).fit(rows, 1 + rows["site"].str.len())
        product = gf.combine(frequency, severity).predict(new)
        assert_allclose(product, frequency.predict(new) * severity.predict(new))


@pytest.mark.parametrize("role", ["offset", "exposure"])
def test_monotonize_keeps_the_total_beside_an_offset_and_after_saving(role, tmp_path):
    X, rng = book()
    X["size"], weight = X["age"] / 30 + rng.uniform(0, 1, len(X)), rng.uniform(1, 3, len(X))
    y = rng.poisson(np.exp(np.sin(X["age"] / 8) + X["size"]))
    quick("gamformer", "poisson", pairs=0, **{role: "size"}).fit(X, y, weight).save(tmp_path / "m")
    model = gf.load(tmp_path / "m")
    total = weight @ model.monotonize("age", -1).predict(X)
    assert total == pytest.approx(weight @ y, rel=2e-3)
