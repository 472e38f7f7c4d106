"""A card is judged as a model is, from its printed figures."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import glassformer as gf
from glassformer.cli import main
from tests.analysis.judged import fitted, rows


def test_a_rating_table_is_judged_by_its_premiums():
    X, y, w = rows("poisson")
    card = fitted("poisson").simplify(*rows("poisson", 600, 0)[:2]).rating_table()
    premiums, own = card.score(X), X["shop"] == "a"
    measures = gf.compare({"card": card, "premiums": premiums}, X, y, w).measures
    assert measures.filter(like="_difference").abs().max(axis=None) < 1e-5
    ratio = (w[own] @ y[own]) / (w[own] @ premiums[own])
    assert card.one_way(X, y, "shop", w).loc["a", "ratio"] == pytest.approx(ratio)
    assert card.fairness(X, y, "shop", 1, w).loc["a", "actual_over_expected"] == pytest.approx(
        ratio
    )


def test_a_scorecards_file_is_compared_and_monitored_band_by_band(empty_folder):
    (before, known, _), (X, y, _) = rows("binary", 600, 0), rows("binary")
    card, X = (
        fitted("binary").simplify(before, known).scorecard("yes"),
        X.assign(line=X["line"] + 1),
    )
    card.to_csv("card.csv")
    fitted("binary").save("m.glass")
    X.assign(y=y).to_csv("new.csv", index=False)
    assert card.drift(before)["psi"].max() < 1e-9
    assert main(["compare", "card.csv", "m.glass", "new.csv", "--out", "c.csv"]) == 0
    auc = pd.read_csv("c.csv")["auc"][0]
    assert auc == pytest.approx(metrics.roc_auc_score(y == "yes", card.score(X)))
    assert main(["monitor", "card.csv", "new.csv", "--max-psi", "0.25", "--out", "d.csv"]) == 3
    table = pd.read_csv("d.csv", index_col="feature")
    assert table["psi"].idxmax() == "line"
    move = (card.score(X).mean() - card.score(before).mean()) * np.log(2) / 20
    assert table.loc["score", "score_shift"] == pytest.approx(move, abs=1e-4)
