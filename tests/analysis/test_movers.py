"""Entries on the same total, and the segments that move between two entries."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from glassformer.cli import main
from tests.analysis.judged import fitted, rows
from tests.frozen.cases import FROZEN


@pytest.mark.parametrize("family", ["poisson", "tweedie"])
def test_a_loading_is_no_error_once_rebalanced(family):
    (X, y, w), model = rows(family), fitted(family)
    entries = {"model": model, "loaded": 1.6 * model.predict(X)}
    assert gf.compare(entries, X, y, w).measures["deviance_difference"].iloc[1] > 0
    comparison = gf.compare(entries, X, y, w, rebalance=True)
    assert comparison.measures["deviance_difference"].iloc[1] == pytest.approx(0, abs=1e-9)
    whole = comparison.movers().iloc[-1]
    assert whole["mean: loaded"] * whole["weight"] == pytest.approx(w @ y)


def test_plain_amounts_are_scaled_and_odds_multiplied():
    X, y, _ = rows("gamma")
    own = fitted("gamma").predict(X)
    assert_allclose(
        *gf.compare({"a": own, "b": 2 * own}, X, y, rebalance=True).measures["deviance"]
    )
    for family in ("binary", "multiclass"):
        (X, y, _), model = rows(family), fitted(family)
        tilted = model.predict_proba(X) * (1 + np.arange(len(model.classes_)))
        entries = {"a": model, "b": tilted / tilted.sum(axis=1, keepdims=True)}
        assert_allclose(*gf.compare(entries, X, y, rebalance=True).measures["deviance"])


@pytest.mark.parametrize("family", ["quantile", "survival"])
def test_what_has_no_total_is_not_rebalanced(family):
    with pytest.raises(gf.InputError, match="no total"):
        gf.compare({"a": fitted(family), "b": fitted(family)}, *rows(family), rebalance=True)


def test_the_segment_that_moves_most_comes_first():
    (X, y, w), model = rows("poisson"), fitted("poisson")
    w[:7] = 0
    old = model.predict(X) / np.where(X["shop"] == "b", 1.25, 1)
    comparison = pickle.loads(pickle.dumps(gf.compare({"new": model, "old": old}, X, y, w)))
    movers = comparison.movers()
    assert movers.index[0] == ("shop", "b")
    assert movers["change"].iloc[[0, -1]].tolist() == pytest.approx(
        [0.25, (w @ model.predict(X)) / (w @ old) - 1]
    )
    assert comparison.movers("colour").equals(comparison.movers(X["colour"]))
    assert comparison.movers("line")["rows"].sum() == comparison.movers(X["line"])["rows"].sum()
    with pytest.raises(gf.InputError, match="400 rows"):
        comparison.movers(X["shop"][:10])
    with pytest.raises(gf.InputError, match="no segments of 'town'"):
        comparison.movers("town")


def test_decisions_that_change_are_counted():
    (X, y, _), model = rows("binary"), fitted("binary")
    new = model.predict_proba(X)[:, 1]
    comparison = gf.compare({"new": model, "old": new**2}, X, y)
    for by, threshold in (("shop", None), (X["shop"], 0.3)):
        differs = pd.Series((new >= (threshold or 0.5)) != (new**2 >= (threshold or 0.5)))
        found = comparison.movers(by, threshold=threshold)["decisions_changed"]
        assert found.to_dict() == differs.groupby(X["shop"]).sum().to_dict()


@pytest.mark.parametrize("family", ["gaussian", "multiclass", "ordinal", "survival"])
def test_every_kind_has_movers_and_periods(family):
    (X, y, _), model = rows(family), fitted(family)
    movers = gf.compare({"a": model, "b": fitted(family, 200)}, X, y).movers()
    assert movers["change"][:-1].abs().is_monotonic_decreasing
    assert movers["change"].iloc[0] != 0
    table = model.one_way(X, y, "colour", by="shop")
    assert table["actual"].tolist() == pytest.approx(
        pd.concat(
            {x: model.one_way(X[own], y[own], "colour") for x in "ab" for own in [X["shop"] == x]}
        )
        .sort_index(level="colour", sort_remaining=False, kind="stable")["actual"]
        .tolist()
    )
    assert model.plot_one_way(X, y, "colour", by="shop").axes[0].get_ylabel().startswith("Actual")


def test_a_comparison_holds_no_rare_level_and_no_column_of_names():
    (X, y, _), model = rows("poisson"), fitted("poisson")
    X = X.assign(holder=[f"Quaife{k}" for k in X.index], notes=[[k] for k in X.index])
    X.loc[:3, "shop"] = "Prowse"
    comparison = gf.compare({"new": model, "old": X["years"]}, X, y)
    stored = pickle.dumps(comparison)
    assert b"Quaife" not in stored
    assert b"Prowse" not in stored
    assert X["curve"].max().tobytes()[::-1] not in stored
    assert comparison.movers()["rows"].min() >= 5


@pytest.mark.filterwarnings("ignore::glassformer.InputWarning")
def test_a_released_pickle_gives_movers_by_values():
    path = min(FROZEN.glob("*/pickles/objects.pickle"))
    comparison = pickle.loads(path.read_bytes())["comparisons"]["risk"]
    with pytest.warns(gf.InputWarning, match="no segments"):
        [n_rows] = comparison.movers()["rows"]
    assert comparison.movers(np.arange(n_rows) % 2)["rows"].sum() == n_rows


@pytest.mark.slow
def test_the_command(empty_folder, capsys):
    (X, y, _), model = rows("poisson"), fitted("poisson")
    model.save("m.glass")
    old = model.predict(X) * np.where(X["shop"] == "b", 2, 1)
    X.assign(y=y, old=old).to_csv("t.csv", index=False)
    start = ["compare", "m.glass", "t.csv", "--predictions", "old", "--out", "m.csv"]
    assert main([*start, "--by", "shop"]) == 0
    assert_allclose(pd.read_csv("m.csv")["change"], [-0.5, 0], atol=1e-9)
    assert main([*start, "--movers", "--rebalance", "--report", "c.html"]) == 0
    moved = pd.read_csv("m.csv")
    assert moved["change"].iloc[-1] == pytest.approx(0, abs=1e-9)
    assert not {"y", "old"} & set(moved["column"])
    assert "Movers from old to m" in capsys.readouterr().out
    assert "<h3>Movers</h3>" in Path("c.html").read_text(encoding="utf-8")
