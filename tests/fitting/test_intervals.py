import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from tests.tables import BOTH_METHODS, mixed_table, quick


def ranged(method="gamformer", family="gaussian", **arguments):
    return quick(method, family, **{"intervals": True, "pairs": 0, "bands": False} | arguments)


def inside(model, X, y, level=0.9):
    lower, upper = model.predict_interval(X, level).to_numpy().T
    return pd.Series((lower <= np.asarray(y)) & (np.asarray(y) <= upper), X.index)


def uneven(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(0, 1, (n_rows, 3)), columns=["level", "spread", "idle"])
    return X, np.sin(4 * X["level"]) + (0.1 + X["spread"]) * rng.normal(size=n_rows)


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_every_quarter_of_the_noise_is_covered(method):
    # NAMformer holds out a tenth, and 800 rows tell a median's coverage to 0.018.
    n_rows = 8000 if method == "namformer" else 2000
    model, (X, y) = ranged(method, epochs=10).fit(*uneven(n_rows, 0)), uneven(20_000, 1)
    by_quarter = inside(model, X, y).groupby(X["spread"] // 0.25).mean()
    assert by_quarter.between(0.85, 0.95).all()
    assert inside(model, X, y, 0.5).mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    "family",
    [
        "poisson",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("gamma", "tweedie", "negative_binomial", "huber", "quantile")
        ),
    ],
)
def test_each_family_is_covered_within_its_range(family):
    drawn = {"negative_binomial": "poisson", "huber": "gaussian", "quantile": "gaussian"}
    X, y = mixed_table(11_000, drawn.get(family, family))
    model = ranged(family=family).fit(X[:1000], y[:1000])
    # No outcome falls below an end at zero, so the share may reach 0.95.
    assert 0.87 < inside(model, X[1000:], y[1000:]).mean() < (0.93 if y.all() else 0.97)
    assert (model.predict_interval(X)["lower"].min() >= 0) == (y.min() >= 0)


def test_with_an_exposure_the_ends_are_totals_for_short_and_long_alike():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=12_000), "years": rng.choice([1, 30], 12_000)})
    y = rng.poisson(20 * X["years"] * np.exp(0.3 * X["x"]))
    model = ranged(family="poisson", exposure="years").fit(X[:2000], y[:2000])
    assert inside(model, X[2000:], y[2000:]).groupby(X["years"]).mean().between(0.86, 0.94).all()


@pytest.mark.slow
def test_with_groups_they_cover_new_groups():
    rng = np.random.default_rng(0)
    clinic = np.repeat(np.arange(3150), 8)
    X = pd.DataFrame({"clinic": clinic, "kind": [f"k{k // 2}" for k in clinic]})
    y = rng.normal(size=3150)[clinic] + 0.2 * rng.normal(size=len(X))
    old, new = slice(1200), slice(1200, None)
    grouped = ranged(groups="clinic").fit(X[old], y[old])
    plain = ranged().fit(X[old].drop(columns="clinic"), y[old])
    with pytest.warns(gf.InputWarning, match="kind"):
        assert inside(plain, X[new], y[new]).mean() < 0.82 < inside(grouped, X[new], y[new]).mean()


def test_with_time_they_are_as_wide_as_the_latest_errors():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"day": rng.permutation(1500), "x": rng.normal(size=1500)})
    y = X["x"] + np.where(X["day"] < 1100, 1, 4) * rng.normal(size=1500)
    ends = ranged(time="day").fit(X, y).predict_interval(X)
    assert (ends["upper"] - ends["lower"]).mean() == pytest.approx(2 * 1.645 * 4, rel=0.15)


@pytest.fixture(scope="module")
def fitted():
    X, y = mixed_table(150)
    return ranged().fit(X, y), X.set_axis(X.index + 7), y


def test_they_leave_the_predictions_alone(fitted):
    model, X, y = fitted
    assert_allclose(ranged(intervals=False).fit(X, y).predict(X), model.predict(X))


def test_higher_levels_hold_the_lower_ones(fitted):
    model, X, _ = fitted
    narrow, wide = (model.predict_interval(X, level) for level in (0.5, 0.95))
    assert narrow.index.equals(X.index)
    assert (np.diff([wide.lower, narrow.lower, narrow.upper, wide.upper], axis=0) > 0).all()


def test_they_are_saved(fitted, tmp_path):
    model, X, _ = fitted
    model.save(tmp_path / "m.glass")
    assert gf.load(tmp_path / "m.glass").predict_interval(X).equals(model.predict_interval(X))


@pytest.mark.slow
def test_a_dask_frame_gets_the_same(fitted):
    model, X, _ = fitted
    parts = pytest.importorskip("dask.dataframe").from_pandas(X, npartitions=3)
    assert_allclose(model.predict_interval(parts, 0.8).compute(), model.predict_interval(X, 0.8))


@pytest.mark.parametrize(
    "change",
    [
        lambda model, X, y: model.edit("colour", 2 * model.effect("colour")["effect"]),
        lambda model, X, y: model.monotonize("curve", -1),
        lambda model, X, y: model.to_additive(X, y + 1),
        lambda model, X, y: ranged(intervals=False).fit(X, y),
    ],
    ids=["edited", "monotonized", "rebalanced", "never asked for"],
)
def test_a_model_whose_errors_were_not_measured_has_none(fitted, change):
    with pytest.raises(gf.InputError, match=r"no prediction intervals.*intervals=True"):
        change(*fitted).predict_interval(fitted[1])


def test_tables_that_stay_as_they_are_keep_them(fitted):
    model, X, y = fitted
    assert_allclose(model.to_additive(X, y).predict_interval(X), model.predict_interval(X))


@pytest.mark.parametrize("level", [0, 1, 90, "0.9", None, np.nan])
def test_a_level_outside_zero_to_one_is_refused(fitted, level):
    with pytest.raises(gf.InputError, match="`level`"):
        fitted[0].predict_interval(fitted[1], level)


def test_too_few_rows_for_a_level_are_refused(fitted):
    model, X, y = fitted
    with pytest.raises(gf.InputError, match=r"at most 0.985, not 0.999.* 150 rows"):
        model.predict_interval(X, 0.999)
    with pytest.raises(gf.InputError, match="needs 19 held-out rows"):
        ranged().fit(X[:15], y[:15])


def test_a_constant_target_has_no_width():
    X, y = mixed_table(40)
    assert_allclose(ranged().fit(X, 0 * y + 3).predict_interval(X), 3)
