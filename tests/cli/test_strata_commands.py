from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from tests.studies import in_strata

X, y, _ = in_strata()
FLAGS = "--target days --event died --strata centre --method gamformer --pairs 0"


@pytest.fixture
def model(fit):
    fit(X.join(y), FLAGS)
    return gf.load("m.glass")


def test_predict_writes_each_stratums_curve_and_band(model, run, refuse):
    found = run("predict m.glass data.csv --times 5,15 --band 0.95").frame.filter(like="survival")
    assert list(found)[:3] == ["survival_5", "survival_5_lower", "survival_5_upper"]
    assert_allclose(found, model.predict_survival(X, [5, 15], bands=True))
    assert "No row was followed beyond" in refuse("predict m.glass data.csv --times 99")
    X.assign(centre="new").to_csv("new.csv", index=False)
    assert "'centre' has a stratum" in refuse("predict m.glass new.csv --times 5")


def test_evaluate_at_a_time(model, run, refuse):
    auc = model.evaluate(X, y, time=8)["auc"].item()
    assert f"{auc:.4f}"[:-2] in run("evaluate m.glass data.csv --time 8").out
    run("evaluate m.glass data.csv --time 8 --decision-curve --out net.csv --plot net.svg")
    assert "treat_all" in Path("net.csv").read_text() and "<svg" in Path("net.svg").read_text()
    assert "need the --time" in refuse("evaluate m.glass data.csv --decision-curve")


def test_incidence(model, run, refuse):
    other = gf.GAMformerSurvival(strata="centre", pairs=0).fit(X, y.assign(died=~y["died"]))
    other.save("lost.glass")
    command = "incidence data.csv --cause died=m.glass --cause lost=lost.glass"
    found = run(f"{command} --times 5 --keep centre --plot mean.svg").frame
    assert list(found) == ["centre", "died_5", "lost_5", "survival_5"] and Path("mean.svg").exists()
    expected = gf.cumulative_incidence({"died": model, "lost": other}, X, 5, survival=True)
    assert_allclose(found.iloc[:, 1:], expected)
    assert "No row was followed beyond" in refuse(f"{command} --times 99")
    assert "two or more causes" in refuse("incidence data.csv --cause m.glass --times 5")
