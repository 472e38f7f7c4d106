"""A card that a person changed is marked or refused, and is never silently another."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.cli import main
from tests.cards.books import card, figures, quietly, rows, simple
from tests.cards.freeze import districts
from tests.cards.test_reading import changed, read, row_of, sheet, with_rows
from tests.tables import quick

pytestmark = pytest.mark.usefixtures("empty_folder")


@pytest.mark.parametrize("typed", ["+10%", "110%", "<1", ">=1.2", "$1.1", "1.1 €", "+0.1", "10％"])
def test_a_relativity_must_be_a_plain_number(typed):
    with pytest.raises(gf.InputError, match=r"Row 2 \('age', '< 30'\).*plain number"):
        read(changed("age", "< 30", value=typed))


def test_points_may_have_a_sign_and_a_base_rate_a_currency():
    assert figures(read(changed("age", "< 30", "points", value="+12")), "age")["< 30"] == 12
    assert read(changed("(base rate)", "", value="$1.5")).base_rate == 1.5
    for term, band, kind in (("age", "< 30", "points"), ("(base rate)", "", "tariff")):
        with pytest.raises(gf.InputError, match="plain number"):
            read(changed(term, band, kind, value="500%"))


def test_a_percentage_that_a_workbook_stored_as_a_number_is_refused():
    card("tariff").to_excel("card.xlsx")
    book = pytest.importorskip("openpyxl").load_workbook("card.xlsx")
    book["Card"]["C3"] = 0.1
    book.save("plain.xlsx")
    book["Card"]["C3"].number_format = "0%"
    book.save("card.xlsx")
    with pytest.raises(gf.InputError, match=r"Row 3 \('age', '< 30'\): Its value is 10%"):
        gf.Card.read("card.xlsx")
    assert figures(gf.Card.read("plain.xlsx"), "age")["< 30"] == 0.1


@pytest.mark.parametrize("gone", [["(exposure)"], ["(input)"], ["(exposure)", "(format)"]])
def test_a_deleted_setting_is_refused(gone):
    cells = sheet()
    with pytest.raises(gf.InputError, match=r"lacks the rows '\("):
        read(cells[~cells["term"].isin(gone)])


def test_a_deleted_continued_row_is_refused():
    districts()[0].to_csv("card.csv")
    cells = pd.read_csv("card.csv", dtype=str, keep_default_na=False)
    with pytest.raises(gf.InputError, match=r"a row \(continued\) is gone"):
        read(cells.drop(cells.index[cells["term"] == "(continued)"][0]))


@pytest.mark.parametrize(("kind", "typed"), [("tariff", 2.1), ("points", 7)])
def test_a_changed_figure_is_marked_wherever_the_card_goes(kind, typed, capsys):
    before = card(kind).table
    found = read(changed("age", "< 30", kind, value=str(typed)))
    found.to_csv("again.csv")
    found.to_excel("again.xlsx")
    copies = (
        gf.Card.read("again.csv"),
        gf.Card.read("again.xlsx"),
        pickle.loads(pickle.dumps(found)),
    )
    for table in (each.table for each in (found, *copies)):
        assert table.index[table["changed"]].tolist() == [0] and table["value"][0] == typed
        assert table["fitted"].tolist() == before["value"].tolist()
    assert pd.read_csv("again.csv")["changed"].dropna().tolist() == ["changed"]
    assert main(["card", "again.csv"]) == 0
    assert "1 row changed by hand" in capsys.readouterr().out
    texts = [text.get_text() for text in found.plot("age").axes[0].texts]
    assert [text.endswith("*") for text in texts] == [True, False, False]


@pytest.mark.slow
def test_the_page_gives_the_fitted_figure():
    read(changed("age", "< 30", value="3")).report("card.html")
    fitted = figures(card("tariff"), "age")["< 30"]
    assert f"changed from {fitted:.3f}" in Path("card.html").read_text()


def test_a_changed_base_rate_and_an_added_row_are_marked():
    cells = with_rows(changed("(base rate)", "", value="2.5"), ("region", "abroad", 9))
    found = pickle.loads(pickle.dumps(read(cells)))
    assert f"from {card('tariff').base_rate} to 2.5" in repr(found)
    added = found.table[found.table["changed"]]
    assert added["band"].tolist() == ["abroad"] and added["fitted"].isna().all()
    assert found.drift(rows("tariff")[0]).loc["region", "psi"] < 1e-9


def test_a_figure_that_is_typed_back_is_no_change():
    read(changed("age", "< 30", value="3")).to_csv("again.csv")
    cells = pd.read_csv("again.csv", dtype=str, keep_default_na=False)
    cells.loc[0, "value"] = cells.loc[0, "fitted"]
    pd.testing.assert_frame_equal(read(cells).table, card("tariff").table)


def test_a_moved_edge_raises_no_alarm_on_the_training_rows(capsys):
    cells, X = changed("age", "< 30", band="< 31"), rows("tariff")[0]
    cells.loc[row_of(cells, "age", ">= 30"), "band"] = ">= 31"
    table = quietly(read, cells).drift(X)
    assert table["psi"].isna().tolist() == [x in ("age", "score") for x in table.index]
    assert table["psi"].max() < 1e-9 and np.isnan(table.loc["age", "score_shift"])
    X.to_csv("rows.csv", index=False)
    assert main(["monitor", "changed.csv", "rows.csv", "--max-psi", "0.1"]) == 0
    said = capsys.readouterr()
    assert "Every figure" not in said.out and "no psi to check for 'age', 'score'" in said.err


def test_a_moved_inner_edge_leaves_no_false_psi():
    cells = sheet()
    first, second = cells.index[cells["term"] == "load"][:2]
    end = cells.loc[second, "band"].split(" to ")[1]
    cells.loc[[first, second], "band"] = ["< 0.01", f"0.01 to {end}"]
    assert not quietly(read, cells).drift(rows("tariff")[0]).loc["load", "psi"] > 0.01


@pytest.mark.parametrize("kind", ["tariff", "points"])
def test_a_cards_score_has_a_psi(kind):
    X, found = rows(kind)[0], read(changed("age", "< 30", kind, value="7").sort_values("band"))
    for each in (card(kind), found):
        assert each.drift(X).loc["score", "psi"] < 1e-9
        assert each.drift(X.assign(load=X["load"] + 1)).loc["score", "psi"] > 0.25


def test_a_card_of_an_edited_model_has_a_psi_for_its_score():
    effect = simple("tariff").effect("age")
    edited = simple("tariff").edit("age", effect.assign(effect=2 * effect["effect"]))
    assert edited.rating_table().drift(rows("tariff")[0]).loc["score", "psi"] < 1e-9


def test_a_constant_that_changes_has_a_large_psi_on_a_card():
    X = pd.DataFrame({"x": np.arange(200.0), "flag": 0})
    y = np.exp(np.sin(X["x"] / 30))
    made = quick("gamformer", "gamma", pairs=0).fit(X, y).simplify(X, y, drop=False).rating_table()
    assert made.drift(X)["psi"].max() < 1e-9
    assert quietly(made.drift, X.assign(flag=1)).loc["flag", "psi"] > 1


def test_a_dropped_term_leaves_the_score_no_false_psi():
    cells = sheet()
    assert np.isnan(read(cells[cells["term"] != "load"]).drift(rows("tariff")[0])["psi"]["score"])


def test_reading_on_threads_leaves_the_warnings_on():
    card("tariff").to_csv("card.csv")
    gf.Card.read("card.csv")
    filters = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        reads, seen = [pool.submit(gf.Card.read, "card.csv") for _ in range(12)], set()
        while not all(each.done() for each in reads):
            seen |= {(action, category) for action, _, category, *_ in warnings.filters}
    assert ("ignore", gf.InputWarning) not in seen and warnings.filters == filters


def thin_book(family):
    """One row has a special code, two have no age, and thirty have names of their own."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 80, 600).astype(float)})
    X["region"] = [*(f"name {k}" for k in range(30)), *rng.choice(["a", "b", "c"], 570)]
    X.loc[[40, 41, 42], "age"] = -7, np.nan, np.nan
    score = (X["age"] > 40) + 1.5 * X["region"].str.startswith("name") + (X["region"] == "a")
    y = rng.gamma(20, np.exp(score)) if family == "gamma" else rng.logistic(score - 1) > 0
    model = quick("gamformer", family, special={"age": [-7]}, pairs=0, bands=False).fit(X, y)
    return model.simplify(X, y, drop=False), X, y


@pytest.mark.parametrize("family", ["gamma", "binary"])
def test_a_band_of_a_few_rows_shows_none_of_their_outcomes(family):
    model, X, y = thin_book(family)
    made = model.rating_table() if family == "gamma" else model.scorecard(False)
    made.to_csv("card.csv")
    for table in (made.table, pd.read_csv("card.csv").dropna(subset="weight")):
        thin, outcomes = table["weight"].between(1, 4), table.filter(["actual", "woe", "iv"])
        assert thin.sum() == 2 and outcomes[thin].isna().all(axis=None)
        assert outcomes[table["weight"] >= 5].notna().all(axis=None)
    own = made.table.set_index("band")["actual"]
    assert own["a"] == pytest.approx(np.mean(y[X["region"] == "a"]))


@pytest.mark.slow
def test_a_cards_page_shows_no_lone_test_rows_target():
    model, X, y = thin_book("gamma")
    model.rating_table().report("card.html", X, np.where(X["age"] == -7, 987654.0, y))
    assert "987,654" not in Path("card.html").read_text()


def test_levels_too_rare_to_name_score_as_in_the_model():
    model, X, _ = thin_book("gamma")
    made, new = model.rating_table(digits=6), X.assign(region=X["region"].replace("b", "z"))
    np.testing.assert_allclose(quietly(made.score, new), quietly(model.predict, new), rtol=1e-5)
    assert not made.table["band"].str.contains("name|other").any()
