"""`extrapolate`: the trend beyond the fitted range, and every part that must hold it."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from benchmarks import extrapolation as benchmark

BEYOND = pd.DataFrame({"x": [-30.0, -0.1, 5.0, 10.1, 12.0, 40.0, 900.0], "level": "a"})


def rows(n_rows=600):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(0, 10, n_rows), "level": rng.choice(["a", "b"], n_rows)})
    return X, 2 * X["x"] + (X["level"] == "b") + rng.normal(size=n_rows)


@pytest.fixture(scope="module")
def model():
    return gf.GAMformerRegressor(extrapolate=["x"], intervals=True, random_state=0).fit(*rows())


def outputs(model, X):
    return np.column_stack([model.predict(X), model.predict_interval(X)])


def test_the_trend_goes_on_at_both_ends_with_no_warning(model):
    np.testing.assert_allclose(model.predict(BEYOND), 2 * BEYOND["x"], rtol=0.03, atol=0.3)
    np.testing.assert_allclose(model.explain(BEYOND).sum(axis=1), model.predict(BEYOND))
    effect = model.effect("x", at=BEYOND["x"].tolist())
    np.testing.assert_allclose(effect["effect"], model.explain(BEYOND)["x"])


def test_within_the_range_nothing_changes(model):
    X, y = rows()
    plain = gf.GAMformerRegressor(intervals=True, random_state=0).fit(X, y)
    np.testing.assert_allclose(model.predict(X), plain.predict(X))
    np.testing.assert_allclose(model.predict_band(X), plain.predict_band(X))
    np.testing.assert_allclose(model.predict_interval(X), plain.predict_interval(X), atol=0.02)


@pytest.mark.parametrize("distances", [[10.5, 12, 20, 100], [-0.5, -2, -10, -90]])
def test_bands_and_intervals_widen_with_the_distance(model, distances):
    X = pd.DataFrame({"x": distances, "level": "a"})
    for ends in model.predict_band(X), model.predict_interval(X), model.effect("x", at=distances):
        assert (np.diff(ends["upper"] - ends["lower"]) > 0).all()


def test_past_its_reach_it_is_flat_and_warns(model):
    with pytest.warns(UserWarning, match="trend stops at 100 times"):
        found = model.predict(pd.DataFrame({"x": [2000.0, 1e300], "level": "a"}))
    assert found[0] == found[1] == pytest.approx(2020, rel=0.05)


def test_a_special_code_and_a_missing_value_are_not_extrapolated():
    X, y = rows()
    X.loc[:39, "x"], y[:40] = [999.0, np.nan] * 20, 0.0
    model = gf.GAMformerRegressor(extrapolate=["x"], special={"x": [999]}, pairs=0).fit(X, y)
    assert np.abs(model.predict(X[:40])).max() < 1.5
    assert model.predict(X[40:41].assign(x=20.0)) == pytest.approx(40.5, abs=1.5)


def test_an_odd_last_knot_sets_neither_the_slope_nor_the_level():
    X, y = rows()
    y[X["x"] > 9.9] += 8
    model = gf.GAMformerRegressor(extrapolate=["x"], pairs=0).fit(X, y)
    assert model.predict(BEYOND[:1].assign(x=10.0)) > 23
    np.testing.assert_allclose(model.predict(BEYOND[4:6]), [24, 80], rtol=0.04)


def test_a_trend_that_turned_goes_on_as_it_last_did():
    X, y = rows()
    model = gf.GAMformerRegressor(extrapolate=["x"], pairs=0).fit(X, y - 5 * (X["x"] - 6).clip(0))
    low, lowest, high, highest = model.predict(BEYOND[:4].assign(x=[-1, -2, 11, 12]))
    assert (lowest - low, highest - high) == pytest.approx((-2, -3), abs=0.3)


def test_an_edit_goes_on_too_and_a_monotone_table_stays_so(model):
    falling = model.monotonize("x", -1).predict(BEYOND)
    assert (np.diff(falling) <= 1e-9).all()
    doubled = model.edit("x", 2 * model.effect("x")["effect"])
    np.testing.assert_allclose(
        doubled.explain(BEYOND)["x"], 2 * model.explain(BEYOND)["x"], atol=0.2
    )


def test_a_file_sql_and_onnx_hold_it(model, tmp_path):
    runtime, expected = pytest.importorskip("onnxruntime"), outputs(model, BEYOND)
    model.save(tmp_path / "model.gf")
    np.testing.assert_array_equal(outputs(gf.load(tmp_path / "model.gf"), BEYOND), expected)
    with closing(sqlite3.connect(":memory:")) as database:
        BEYOND.to_sql("new", database, index=False)
        found = pd.read_sql(model.to_sql("sqlite", "new"), database)
    np.testing.assert_allclose(found[["prediction", "lower", "upper"]], expected, rtol=1e-9)
    model.to_onnx(tmp_path / "model.onnx")
    session = runtime.InferenceSession(str(tmp_path / "model.onnx"))
    found = session.run(None, {name: BEYOND[name].to_numpy() for name in BEYOND})
    np.testing.assert_allclose(np.transpose(found), expected, rtol=1e-9)


def test_a_workbook_lists_it_as_far_knots(model, tmp_path):
    model.to_excel(tmp_path / "model.xlsx")
    sheet = pd.read_excel(tmp_path / "model.xlsx", "x", header=None, engine="calamine")
    table = sheet.iloc[:, :2].apply(pd.to_numeric, errors="coerce").dropna()
    found = np.interp(BEYOND["x"], table[0], table[1])
    np.testing.assert_allclose(found, model.explain(BEYOND)["x"], atol=1e-8)


def test_steps_and_combined_tables_refuse_it():
    X, y = rows()
    model = gf.GAMformerRegressor(family="gamma", extrapolate=["x"], pairs=0).fit(X, np.exp(y / 9))
    for change in (lambda: model.simplify(X, np.exp(y / 9)), lambda: gf.combine(model, model)):
        with pytest.raises(gf.InputError, match="cannot hold the trend of 'x'"):
            change()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("level", {}), ("level", {"ordered": {"level": ["a", "b"]}}), ("x", {"cyclic": {"x": 10}})],
)
def test_levels_and_cycles_are_refused(name, arguments):
    with pytest.raises(gf.InputError, match=f"'{name}' cannot be extrapolated"):
        gf.GAMformerRegressor(extrapolate=[name], **arguments).fit(*rows())


@pytest.mark.slow
@pytest.mark.parametrize("case", ["straight", "seasons, with time"])
def test_next_years_intervals_cover(case):
    found = benchmark.measure(case, "GAMformer", seed=0)
    assert found["90% interval"] > 0.85
    assert found["its width"] < 4  # the noise alone needs 3.3


@pytest.mark.slow
def test_a_namformers_trend_goes_on_outside_its_remainder():
    brief = {"training": gf.Training(max_epochs=3), "n_bags": 1, "random_state": 0}
    model = gf.NAMformerRegressor(extrapolate=["x"], **brief).fit(*rows())
    np.testing.assert_allclose(model.predict(BEYOND), 2 * BEYOND["x"], rtol=0.03, atol=0.3)
    assert model.explain(BEYOND)["remainder"].nunique() == 1
