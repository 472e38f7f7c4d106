"""The flags that shape the tables, and their TOML forms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from glassformer import load

pytestmark = pytest.mark.slow

FIT = "fit data.csv --target price --out m.glass --no-verbose"
BRIEF = "n_bags = 1\n[training]\nmax_epochs = 1\n"


@pytest.fixture
def sales(homes):
    sold = pd.date_range("2020-01-01", periods=len(homes), freq="5D")
    return homes.assign(age=np.arange(len(homes)) * 7 % 40, sold=sold.strftime("%d/%m/%Y"))


def parameters(*names):
    return [load("m.glass").get_params()[name] for name in names]


def assert_shaped():
    model = load("m.glass")
    assert model.monotone == {"size": 1, "age": -1}
    assert model.effect("size").index[1:].tolist() == [70, 80.125, 90]
    assert model.effect("sold").index[1:].astype(str).tolist() == ["2020-06-01", "2021-02-03"]
    assert model.effect("size")["lower"].isna().all()
    assert "city & sold" in model.summary().index


def test_flags(fit, sales):
    flags = "--monotone size=+1 --monotone AGE=down --knots size=70,80.125 --knots size=90"
    flags += " --knots sold=2020-06-01,2021-02-03 --shape steps --no-bands --pairs city,sold"
    fit(sales, f"--target price {flags} --no-remainder --device auto")
    assert_shaped()


def test_toml(fit, sales):
    Path("fit.toml").write_text(
        'shape = "steps"\nbands = false\nremainder = false\npairs = [["city", "sold"]]\n'
        'monotone = {size = "up", age = -1}\n'
        "[knots]\nsize = [70, 80.125, 90]\nsold = [2020-06-01, 2021-02-03]\n"
    )
    fit(sales, "--target price --config fit.toml")
    assert_shaped()


@pytest.mark.parametrize(
    ("toml", "flags", "pairs", "bands"),
    [
        ("", "", "auto", "auto"),
        ("", "--pairs 0 --bands", 0, True),
        ("pairs = 1\nbands = 'auto'", "", 1, "auto"),
        ("pairs = []", "", [], "auto"),
        ("pairs = 1\nbands = true", "--pairs auto --no-bands", "auto", False),
    ],
)
def test_counts_defaults_and_overrides(fit, homes, toml, flags, pairs, bands):
    Path("fit.toml").write_text(toml)
    fit(homes, f"--target price --config fit.toml {flags}")
    assert parameters("pairs", "bands") == [pairs, bands]


def test_names_with_commas_and_equals_signs(fit, sales):
    sales = sales.rename(columns={"size": "m2, net", "city": "a,b", "age": "x=1,2"})
    flags = ["--pairs", "m2, net,a,b", "--pairs", "sold,a,b", "--monotone", "x=1,2=-1"]
    fit(sales, extra=[*flags, "--knots", "x=1,2=10,20"])
    model = load("m.glass")
    assert {"m2, net & a,b", "sold & a,b"} <= set(model.summary().index)
    assert model.monotone == {"x=1,2": -1}
    assert model.effect("x=1,2").index.tolist() == [10, 20]


def test_a_column_that_is_named_is_not_taken_for_a_row_counter(fit, homes):
    homes.insert(0, "rank", range(1, len(homes) + 1))
    fit(homes)
    assert "rank" in load("m.glass").schema_.left_out
    fit(homes, "--target price --monotone rank=up")
    assert "rank" in load("m.glass").summary().index


@pytest.mark.parametrize(("flag", "is_kept"), [("--remainder", True), ("--no-remainder", False)])
def test_remainder(fit, homes, flag, is_kept):
    Path("fit.toml").write_text(BRIEF)
    fit(homes, f"--target price --config fit.toml {flag}")
    assert ("remainder" in load("m.glass").explain(homes)) == is_kept


def test_tune_takes_them_too(run, homes):
    Path("fit.toml").write_text(BRIEF)
    flags = "--monotone size=up --pairs 0 --no-remainder --config fit.toml --no-verbose"
    run(f"tune homes.csv --target price --out m.glass --trials 1 {flags}")
    assert parameters("monotone", "pairs", "remainder") == [{"size": 1}, 0, False]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--monotone size", "COLUMN=+1"),
        ("--monotone size=2", "COLUMN=+1"),
        ("--monotone size=up --monotone size=-1", "both directions"),
        ("--monotone sise=up", "Did you mean 'size'"),
        ("--monotone city=up", "no order"),
        ("--monotone price=up", "no feature 'price'"),
        ("--knots 70,80", "COLUMN=25,30"),
        ("--knots size=70,,80", "COLUMN=25,30"),
        ("--knots size=small,large", "knots of 'size'"),
        ("--knots sold=25,30", "knots of 'sold'"),
        ("--pairs size", "lat,lon"),
        ("--pairs size,age,city", "lat,lon"),
        ("--pairs 3 --pairs size,age", "alone"),
        ("--pairs 9999", "pairs"),
        ("--pairs size,town", "no column 'town'"),
        ("--pairs size,age --monotone age=up", "cannot join a pair"),
        ("--shape round", "steps"),
        ("--remainder --method gamformer", "--remainder is for NAMformer"),
    ],
)
def test_mistakes(refuse, sales, flags, message):
    sales.to_csv("data.csv", index=False)
    assert message in refuse(f"{FIT} {flags}")
    assert not Path("m.glass").exists()


@pytest.mark.parametrize(
    "toml", ["pairs = {a = 1}", "pairs = true", "bands = 'some'", "monotone = {size = true}"]
)
def test_mistakes_in_toml(refuse, sales, toml):
    sales.to_csv("data.csv", index=False)
    Path("fit.toml").write_text(toml)
    assert toml.split()[0] in refuse(f"{FIT} --config fit.toml")


def test_a_pair_that_could_be_cut_in_two_places(refuse, homes):
    homes.assign(**dict.fromkeys(["a", "a,b", "b,c", "c"], 1)).to_csv("data.csv", index=False)
    assert "more than one pair" in refuse(f"{FIT} --pairs a,b,c")
