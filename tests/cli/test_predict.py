import io
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer

PREDICT = "predict m.glass new.csv"


def test_a_row_is_written_for_each_row_in_order(run, homes, expected):
    homes[::-1].assign(id=[f"{k:04}" for k in range(120)]).to_csv("new.csv", index=False)
    run(f"{PREDICT} --out p.csv --keep id --explain")
    written = pd.read_csv("p.csv", dtype={"id": str})
    assert list(written) == ["id", "prediction", "intercept", "size", "city"]
    assert written["id"][7] == "0007"
    assert_allclose(written["prediction"], expected[::-1])
    assert_allclose(written.iloc[:, 2:].sum(axis=1), expected[::-1])


def test_a_model_fitted_on_one_form_scores_another(run, homes, expected):
    text = homes[["city", "size"]].to_csv(
        sep=";", decimal=",", index=False, header=["CITY ", "Size"]
    )
    Path("new.csv").write_text("Homes for sale\n\n" + text, encoding="utf-16")
    assert_allclose(run(PREDICT).frame["prediction"], expected)


@pytest.mark.parametrize("columns", [["size", "price", "city"], ["size", "city"]])
def test_a_file_with_no_header_takes_the_fitted_columns(run, homes, expected, columns):
    homes[columns].to_csv("new.csv", index=False, header=False)
    assert_allclose(run(f"{PREDICT} --no-header").frame["prediction"], expected)


def test_a_model_fitted_with_no_header(run, homes, expected):
    homes.to_csv("data.csv", index=False, header=False)
    homes[["size", "city"]][:1].to_csv("new.csv", index=False, header=False)
    run("fit data.csv --out m.glass --no-header --target x1")
    assert_allclose(run(PREDICT).frame["prediction"], expected[:1])


def test_a_model_fitted_on_an_array(run, homes):
    X = homes[["size", "city"]]
    model = glassformer.GAMformerRegressor().fit(X.to_numpy(), homes["price"].to_numpy())
    model.save("m.glass")
    X.to_csv("new.csv", index=False)
    assert_allclose(run(PREDICT).frame["prediction"], model.predict(X))


def test_the_missing_marker_of_the_fit_is_remembered(run, fit, homes):
    fit(homes.assign(size=[-200] * 9 + homes["size"][9:].tolist()), "--target price --na -200")
    Path("new.csv").write_text("size;city\n-200,0;Oslo\n;Oslo\n1,5;Oslo\n")
    marked, blank, smallest = run(PREDICT).frame["prediction"]
    assert marked == blank != smallest


def test_what_a_column_is_is_not_guessed_afresh(run, fit, homes):
    fit(homes.assign(city=homes["city"].map({"Bern": "1", "Oslo": "x"})))
    Path("new.csv").write_text("size,city\n80,1.0\n")
    result = run(f"{PREDICT} --explain")
    assert result.err == ""
    written = pd.read_csv(io.StringIO(result.out), float_precision="round_trip")
    assert written["city"][0] == glassformer.load("m.glass").effect("city")["effect"]["1"]


def test_classes_get_a_label_probabilities_and_terms(run, fit, homes):
    fit(homes.assign(price=pd.qcut(homes["price"], 3, labels=["-", "+", "=A1"])))
    written = run("predict m.glass data.csv --explain").frame
    assert set(written["prediction"]) == {"-", "+", "'=A1"}
    probabilities = written[["probability_+", "probability_-", "probability_=A1"]]
    model = glassformer.load("m.glass")
    assert_allclose(probabilities, model.predict_proba(homes))
    assert_allclose(written.filter(like="=A1: ").sum(axis=1), model.decision_function(homes)[:, 2])


def test_no_output_column_hides_another(run, fit, homes):
    fit(homes.rename(columns={"size": "prediction"}))
    written = run("predict m.glass data.csv --explain --keep prediction,city").frame
    assert list(written) == [
        *["prediction (input)", "city", "prediction"],
        *["intercept", "prediction (term)", "city (term)"],
    ]
    assert_allclose(written["prediction (input)"], homes["size"])


def test_a_new_level_is_noted_once(run, homes, expected):
    homes.assign(city="Rome").to_csv("new.csv", index=False)
    assert run(f"{PREDICT} --explain").err.count("'city' has 1 level never seen") == 1


@pytest.mark.parametrize(
    ("content", "command", "cause"),
    [
        ("size\n80\n", PREDICT, "no column 'city'"),
        ("size,city\nbig,Oslo\n", PREDICT, "'big' in row 1"),
        ("size,city\n80,Oslo\n80,Oslo,x\n", PREDICT, "line 3"),
        ("1,2,3,4\n", PREDICT, "no header and 4 columns"),
        ("size,city\n80,Oslo\n", f"{PREDICT} --keep id", "no column 'id'"),
        ("size,city\n80,Oslo\n", "predict new.csv m.glass", "not a glassformer model"),
        ("size,city\n80,Oslo\n", "predict absent.glass new.csv", "absent.glass"),
    ],
)
def test_a_mistake_leaves_the_old_output(refuse, expected, content, command, cause):
    Path("new.csv").write_text(content)
    Path("p.csv").write_text("old")
    assert cause in refuse(f"{command} --out p.csv")
    assert Path("p.csv").read_text() == "old"


@pytest.mark.parametrize("out", ["data.csv", "m.glass"])
def test_an_input_is_never_overwritten(refuse, expected, out):
    assert "also an input" in refuse(f"predict m.glass data.csv --out {out}")


def test_an_interrupted_write_leaves_the_old_output(attempt, expected, monkeypatch):
    def interrupted(frame, file, **_):
        file.write("half")
        raise KeyboardInterrupt

    Path("p.csv").write_text("old")
    before = set(Path().iterdir())
    monkeypatch.setattr(pd.DataFrame, "to_csv", interrupted)
    assert attempt("predict m.glass data.csv --out p.csv").status == 130
    assert (Path("p.csv").read_text(), set(Path().iterdir())) == ("old", before)
