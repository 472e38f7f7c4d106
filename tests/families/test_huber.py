import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from glassformer.cli import main
from glassformer.families.huber import Huber
from tests.tables import METHODS, mixed_table, quick


def spoilt(n_rows):
    X, y = mixed_table(n_rows)
    y = y + 5
    return X, y, np.where(np.arange(n_rows) % 50 == 7, 100 * y, y)


def distance(first, second, X):
    return (first.explain(X) - second.explain(X))[["curve", "line", "colour", "noise"]].std().max()


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_outliers_leave_the_shapes_near_the_clean_fits(method):
    X, clean, contaminated = spoilt(1500)
    wanted = quick(method, epochs=15).fit(X, clean)
    robust, plain = (
        quick(method, name, epochs=15).fit(X, contaminated) for name in ("huber", "gaussian")
    )
    assert distance(robust, wanted, X) < 0.05 < 0.3 < distance(plain, wanted, X)
    assert np.abs(robust.predict(X) - wanted.predict(X)).mean() < 0.08
    assert robust.summary()["p_value"]["curve"] < 1e-6


def test_the_loss_is_hubers():
    from scipy.special import huber

    y, score = np.linspace(-4, 4, 17), np.full((17, 1), 0.3)
    assert_allclose(Huber(1.5).loss(y, score), huber(1.5, y - 0.3))


@pytest.mark.parametrize("y", [np.full(40, 3.0), np.where(np.arange(40) < 30, 0.0, np.arange(40))])
def test_a_target_that_is_mostly_one_value_fits(y):
    X = pd.DataFrame({"x": np.arange(40.0)})
    prediction = gf.GAMformerRegressor(family="huber").fit(X, y).predict(X)
    assert prediction[:20] == pytest.approx(y[:20], abs=1.0)


def test_it_is_saved_drawn_reported_and_exported(tmp_path, monkeypatch):
    import onnxruntime
    import openpyxl

    monkeypatch.chdir(tmp_path)
    X, _, y = spoilt(300)
    X.assign(y=y).to_csv("rows.csv", index=False)
    assert main(["fit", "rows.csv", "--target=y", "--family=huber", "--out=m.glass"]) == 0
    model = gf.load("m.glass")
    wanted = model.predict(X)
    assert len(model.plot().axes) == 4
    model.report("m.html", X, y)
    assert "Huber regression" in (tmp_path / "m.html").read_text()
    with duckdb.connect() as engine:
        engine.register("data", X)
        assert_allclose(engine.sql(model.to_sql("duckdb", "data")).df()["prediction"], wanted)
    model.to_onnx("m.onnx")
    columns = {name: X[name].to_numpy(object if name == "colour" else float) for name in X}
    assert_allclose(onnxruntime.InferenceSession("m.onnx").run(None, columns)[0], wanted)
    model.to_excel("m.xlsx")
    assert ("Family", "huber") in [
        row[:2] for row in openpyxl.load_workbook("m.xlsx")["Overview"].values
    ]
