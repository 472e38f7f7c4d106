"""Which cells are one level: letter case, and digits that name something."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import glassformer as gf
from glassformer.cli import main
from tests.tables import BOTH_METHODS, quick

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")


def smokers():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"smokes": rng.choice(["yes", "no", "quit"], 200).astype(object)})
    X.iloc[:4, 0] = "Yes"
    return X, 2.0 * (X["smokes"].str.lower() == "yes") + rng.normal(0, 0.3, 200)


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_spellings_that_differ_only_in_case_are_one_level(method):
    model = quick(method).fit(*smokers())
    assert model.effect("smokes").index.tolist() == ["no", "quit", "yes"]
    scores = model.predict(pd.DataFrame({"smokes": ["yes", "Yes", "YES", "no"]}))
    assert scores[:3] == pytest.approx(scores[0]) and scores[0] > scores[3]


def test_segments_and_an_order_join_them_too():
    X, y = smokers()
    model = quick("gamformer", ordered={"smokes": ["no", "quit", "yes"]}).fit(X, y)
    assert model.evaluate(X, y, by="smokes").index.tolist() == ["no", "quit", "yes"]


def test_declared_spellings_stay_apart():
    X, y = smokers()
    for model in (
        quick("gamformer", categorical=["smokes"]).fit(X, y),
        quick("gamformer", ordered={"smokes": ["Yes", "no", "quit", "yes"]}).fit(X, y),
        quick("gamformer").fit(X.astype("category"), y),
    ):
        assert model.effect("smokes").index.tolist() == ["Yes", "no", "quit", "yes"]


@pytest.mark.parametrize("hold", [list, np.array, pd.Series, pl.Series])
def test_a_target_of_no_yes_and_yes_has_two_classes(hold):
    X, score = smokers()
    y = hold(["yes", *np.where(score > 1, "Yes", "No")[1:].tolist()])
    model = quick("gamformer", "binary").fit(X, y)
    assert model.classes_.tolist() == ["No", "Yes"]
    assert model.score(X, y) == np.mean(
        np.char.lower(model.predict(X).astype(str)) == [x.lower() for x in y]
    )


def test_a_categorical_target_keeps_its_classes():
    y = pd.Series(["AA", "Aa", "aa", "AA"] * 50, dtype="category")
    assert quick("gamformer", "multiclass").fit(smokers()[0], y).classes_.tolist() == [
        "AA",
        "Aa",
        "aa",
    ]


def test_a_point_is_no_class():
    with pytest.raises(gf.InputError, match=r"missing \('\.'\) in 50 rows"):
        quick("gamformer", "binary").fit(smokers()[0], ["0", "1", "1", "."] * 50)


def places(name, n_codes=100):
    rng = np.random.default_rng(0)
    codes, own = (
        rng.choice(np.arange(10_000, 99_999), n_codes, replace=False),
        rng.normal(size=n_codes),
    )
    rows = rng.integers(0, n_codes, 1200)
    return pd.DataFrame({name: codes[rows].astype(str)}), own[rows] + rng.normal(0, 0.3, 1200)


@pytest.mark.parametrize("name", ["postcode", "ZIP", "home_zip", "branch_code"])
def test_digits_under_a_code_s_name_are_levels(name):
    X, y = places(name)
    assert quick("gamformer").fit(X[:900], y[:900]).score(X[900:], y[900:]) > 0.8


@pytest.mark.parametrize("n_codes", [20, 400])
def test_under_another_name_they_are_refused(n_codes):
    with pytest.raises(gf.InputError, match=r"'area' is text that looks like codes.*categorical="):
        quick("gamformer").fit(*places("area", n_codes))


def test_quantities_as_text_are_numbers():
    X, y = places("n")
    n, rng = X.pop("n").astype(int), np.random.default_rng(1)
    X["income"] = rng.integers(10_000, 99_999, len(n)).astype(str)
    X["limit"], X["price"] = (n // 1000 * 1000).astype(str), n.map("${:,}".format)
    X["month"], X["zipper_mm"] = (202_301 + n % 12).astype(str), (n % 90).astype(str)
    assert {x.kind for x in quick("gamformer", pairs=0).fit(X, y).schema_.features} == {"number"}


def test_in_a_file_only_a_postcode_s_name_makes_levels(empty_folder):
    X, y = places("postcode")
    X.assign(salary=X["postcode"], y=y).to_csv("rows.csv", index=False)
    assert not main(
        ["fit", "rows.csv", "--target", "y", "--method", "gamformer", "--out", "m.glass"]
    )
    assert [x.kind for x in gf.load("m.glass").schema_.features] == ["levels", "number"]
