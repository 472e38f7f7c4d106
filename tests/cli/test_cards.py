"""From a CSV to a card's files, and back."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from tests.cards.books import card, fitted, rows, simple
from tests.tables import quick


def save(kind):
    X, y = rows(kind)
    X.join(y).to_csv("data.csv", index=False)
    return X, y


@pytest.mark.slow
def test_three_commands_make_a_workbook(run):
    X, y = save("tariff")
    run("fit data.csv --target claims --exposure years --family poisson --method gamformer "
        "--special months=-7 --pairs 0 --out m.glass")  # fmt: skip
    said = run("simplify m.glass data.csv --max-bands 3 --out simple.glass").out
    assert "Dropped as too weak: 'noise'" in said
    assert "The deviance on these rows went from" in said
    run("card simple.glass --base region=north --out card.xlsx --out card.html --out card.png")
    tariff = gf.Card.read("card.xlsx")
    assert tariff.table.query("band.str.contains('north')")["value"].tolist() == [1]
    assert tariff.score(X).sum() == pytest.approx(y.sum(), rel=1e-3)
    assert min(Path(name).stat().st_size for name in ("card.html", "card.png")) > 10_000


def test_a_scorecard_is_written_scored_and_evaluated(run):
    X, _ = save("points")
    simple("points").save("m.glass")
    flags = "--toward good --pdo 40 --data data.csv --out c.csv --out c.sql --dialect sqlite"
    assert "Cut-offs" in run(f"card m.glass {flags}").out
    points = simple("points").scorecard("good", pdo=40).score(X)
    found = run("predict c.csv data.csv --explain").frame
    assert found["points"].tolist() == points.tolist()
    assert found.loc[:, "age":].sum(axis=1).tolist() == points.tolist()
    assert "auc" in run("evaluate c.csv data.csv").out
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv("data.csv").to_sql("data", database)
        assert pd.read_sql(Path("c.sql").read_text(), database)["points"].equals(found["points"])


def test_a_changed_card_is_checked_and_written_anew(run, refuse):
    X, _ = save("tariff")
    card("tariff").to_csv("c.csv")
    run("card c.csv --out c.xlsx")
    premiums = run("predict c.xlsx data.csv").frame["prediction"]
    np.testing.assert_allclose(premiums, card("tariff").score(X), rtol=1e-12)
    Path("c.csv").write_text(Path("c.csv").read_text().replace("age,>= 30", "age,>= 31"))
    assert "Row 3 ('age', '>= 31'): There is a gap" in refuse("card c.csv --out new.xlsx")
    assert not Path("new.xlsx").exists()


def test_a_severity_makes_it_a_pure_premium(run):
    X, claims = rows("tariff")
    cost = np.random.default_rng(0).gamma(2 * claims, 5 * X["age"])
    X.assign(cost=cost).to_csv("data.csv", index=False)
    fitted("tariff").save("count.glass")
    own = claims > 0
    quick("gamformer", "gamma").fit(X.loc[own, ["age"]], (cost / claims)[own]).save("cost.glass")
    run("simplify count.glass data.csv --severity cost.glass --target cost --out m.glass")
    run("card m.glass --out c.csv")
    assert gf.Card.read("c.csv").score(X).sum() == pytest.approx(cost.sum(), rel=1e-3)


def test_refusals(refuse):
    fitted("tariff").save("curves.glass")
    simple("points").save("m.glass")
    assert "glassformer simplify" in refuse("card curves.glass")
    assert "toward" in refuse("card m.glass")
    assert "--digits is for making a rating table" in refuse("card m.glass --digits 2")
    assert "choose one of" in refuse("card m.glass --toward good --out card.docx")
