"""`glassformer refit` and `glassformer rebalance`."""

from pathlib import Path

import pytest

import glassformer as gf
from tests.cards.test_refit import mean_of, north, old, year

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")


def test_refit_writes_what_python_gives_and_never_over_the_old_card(run, refuse):
    X, y, _ = year("tariff", change=north)
    X.assign(claims=y).to_csv("new.csv", index=False)
    old("tariff").to_csv("old.csv")
    before = Path("old.csv").read_bytes()
    said = run("refit old.csv new.csv --hold age,load --max-change 0.1 --out a.csv --out a.html")
    expected = old("tariff").refit(X, y, ["age", "load"], 0.1)
    assert gf.Card.read("a.csv").table["value"].equals(expected.table["value"])
    assert "and 0.0% of them by over 10%" in said.out and Path("a.html").exists()
    assert "also an input" in refuse("refit old.csv new.csv --out old.csv")
    assert "also an input" in refuse("rebalance old.csv new.csv --out old.csv")
    assert "not a term" in refuse("refit old.csv new.csv --hold colour --out b.csv")
    assert Path("old.csv").read_bytes() == before


def test_a_scorecard_is_set_to_a_bad_rate_without_a_target(run, refuse):
    X = year("points")[0]
    X.to_csv("new.csv", index=False)
    old("points").to_csv("old.csv")
    assert "bad rate went from 0.3" in run("rebalance old.csv new.csv --to 0.05 --out a.xlsx").out
    assert mean_of(gf.Card.read("a.xlsx"), X).mean() == pytest.approx(0.05, rel=0.02)
    assert "under 1" in refuse("rebalance old.csv new.csv --to 5 --out b.csv")


def test_a_model_is_rebalanced_but_not_refitted(run, refuse, fit, homes):
    fit(homes, "--target price --method gamformer")
    homes.assign(price=homes["price"] + 50).to_csv("new.csv", index=False)
    run("rebalance m.glass new.csv --out n.glass")
    assert gf.load("n.glass").predict(homes).mean() == pytest.approx(homes["price"].mean() + 50)
    assert "is a model" in refuse("refit m.glass new.csv --out a.csv")
    assert "is a model" in refuse("rebalance m.glass new.csv --out a.xlsx")


def test_a_settings_file_takes_lists_of_held_terms_and_of_edges(run):
    X, y, _ = year("tariff")
    X.assign(claims=y).to_csv("new.csv", index=False)
    old("tariff").to_csv("old.csv")
    Path("refit.toml").write_text('hold = ["age", "age & region"]')
    run("refit old.csv new.csv --config refit.toml --out a.csv")
    assert gf.Card.read("a.csv").history["settings"].iloc[-1] == "hold=['age', 'age & region']"
    Path("card.toml").write_text('by = "noise"\nbins = [-1, 1]')
    start = "card a.csv --data new.csv"
    assert run(f"{start} --config card.toml").out == run(f"{start} --by noise --bins=-1,1").out
