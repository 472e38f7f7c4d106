"""A card's file, after a person and a spreadsheet have had it."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from tests.cards.books import AWKWARD, awkward, card, edge_rows, figures, quietly, rows
from tests.tables import quick

pytestmark = [
    pytest.mark.usefixtures("empty_folder"),
    pytest.mark.filterwarnings("error::glassformer.InputWarning"),
]


def sheet(kind="tariff"):
    card(kind).to_csv("card.csv")
    return pd.read_csv("card.csv", dtype=str, keep_default_na=False)


def row_of(cells, term, band):
    [row] = cells.index[(cells["term"] == term) & (cells["band"] == band)]
    return row


def changed(term, old, kind="tariff", **new):
    cells = sheet(kind)
    cells.loc[row_of(cells, term, old), list(new)] = list(new.values())
    return cells


def with_rows(cells, *added):
    return pd.concat([cells, pd.DataFrame(added, columns=["term", "band", "value"])])


def read(cells, **saving):
    cells.to_csv("changed.csv", index=False, **saving)
    return gf.Card.read("changed.csv")


def assert_same_scores(found, kind="tariff"):
    scores = (quietly(each.score, edge_rows(kind)) for each in (found, card(kind)))
    np.testing.assert_allclose(*scores, rtol=1e-14)


@pytest.mark.parametrize("kind", ["tariff", "points"])
@pytest.mark.parametrize("name", ["card.csv", "card.tsv", "card.xlsx"])
def test_an_unchanged_card_comes_back(kind, name):
    (card(kind).to_excel if name.endswith("xlsx") else card(kind).to_csv)(name)
    pd.testing.assert_frame_equal(gf.Card.read(name).table, card(kind).table)
    assert_same_scores(gf.Card.read(name), kind)


def test_a_changed_figure_moves_only_its_rows():
    X = rows("tariff")[0]
    ratio = read(changed("age", "< 30", value="3")).score(X) / card("tariff").score(X)
    wanted = np.where(X["age"] < 30, 3 / figures(card("tariff"), "age")["< 30"], 1)
    np.testing.assert_allclose(ratio, wanted)


def test_a_moved_edge_is_followed_and_loses_its_experience():
    cells = changed("age", "< 30", "points", band="under 25")
    cells.loc[row_of(cells, "age", ">= 30"), "band"] = "25+"
    with pytest.warns(gf.InputWarning, match="bands changed in 2 rows, of 'age'"):
        found = read(cells)
    X, points = rows("points")[0], figures(card("points"), "age")
    gain = (points[">= 30"] - points["< 30"]) * X["age"].between(25, 29)
    np.testing.assert_array_equal(found.score(X), card("points").score(X) + gain)
    assert found.table.set_index("band").loc[["< 25", ">= 25"], "weight"].isna().all()


def test_rows_and_terms_may_be_added():
    added = [("Region", "abroad", 9), ("noise", "< 0", 1), ("noise", ">= 0, (missing)", 2)]
    found, X = read(with_rows(sheet(), *added)), rows("tariff", 50)[0]
    assert figures(found, "region")["abroad"] == 9
    np.testing.assert_allclose(found.score(X), card("tariff").score(X) * (1 + (X["noise"] >= 0)))


def european(cells):
    numbers = ["value", "lower", "upper", "weight", "actual"]
    return cells.assign(**{name: cells[name].str.replace(".", ",") for name in numbers})


def merged_terms(cells):
    return cells.assign(term=cells["term"].mask(cells["term"] == cells["term"].shift(), ""))


@pytest.mark.parametrize(
    ("change", "saving"),
    [
        (european, {"sep": ";", "encoding": "cp1252", "lineterminator": "\r\n"}),
        (pd.DataFrame.copy, {"sep": "\t", "encoding": "utf-16"}),
        (pd.DataFrame.copy, {"quoting": csv.QUOTE_ALL, "encoding": "utf-8-sig"}),
        (lambda cells: cells.sort_values("value"), {}),
        (lambda cells: cells.iloc[:, ::-1].rename(columns=str.title).assign(remark="ok"), {}),
        (lambda cells: cells[["term", "band", "value", "holds"]], {}),
        (lambda cells: with_rows(cells, ("", "", ""), ("Approved", "", "")), {}),
        (merged_terms, {}),
    ],
)
def test_however_it_was_saved(change, saving):
    assert_same_scores(read(change(sheet()), **saving))


@pytest.mark.parametrize(
    ("term", "band", "new", "fault"),
    [
        ("age", ">= 30", {"band": ">= 35"}, "gap before it: no band holds 30 to < 35"),
        ("age", ">= 30", {"band": ">= 25"}, "overlaps"),
        ("age", ">= 30", {"band": "30 to < 90"}, "gap from 90 up"),
        ("age", "< 30", {"band": "18 to < 30"}, "gap below 18"),
        ("age", "< 30", {"band": "<= 29"}, "not a range"),
        ("age", "< 30", {"value": "about 2"}, "must be a number, not 'about 2'"),
        ("age", "< 30", {"value": ""}, "finite number"),
        ("age", "< 30", {"value": "0"}, "must be positive"),
        ("age", "< 30", {"value": "-1.2"}, "must be positive"),
        ("age", "< 30", {"value": "1,250"}, "could be 1250 or 1.25"),
        ("grade", "very poor", {"band": "very poor, fair"}, "'fair' is repeated"),
        ("(base rate)", "", {"value": "0"}, "must be a positive number"),
    ],
)
def test_a_fault_names_its_row(term, band, new, fault):
    with pytest.raises(gf.InputError, match=fault) as caught:
        read(changed(term, band, **new))
    assert f"Row {row_of(sheet(), term, band) + 2} ('{term}'" in str(caught.value)


def test_points_must_be_whole():
    with pytest.raises(gf.InputError, match=r"Row 2 .* must be whole"):
        read(changed("age", "< 30", "points", value="47.5"))


def test_rows_are_counted_as_a_spreadsheet_shows_them():
    lines = changed("age", ">= 30", value="x").to_csv(index=False).splitlines()
    Path("card.csv").write_text("\n".join(["Tariff", "", *lines[:2], "", ",,,,,,,,", *lines[2:]]))
    with pytest.raises(gf.InputError, match=r"Row 7 \('age', '>= 30'\)"):
        gf.Card.read("card.csv")
    card("tariff").to_excel("card.xlsx")
    book = pytest.importorskip("openpyxl").load_workbook("card.xlsx")
    book["Card"].insert_rows(3, 2)
    book["Card"]["C6"] = -1
    book.save("card.xlsx")
    with pytest.raises(gf.InputError, match=r"Row 6 \('age', '>= 30'\)"):
        gf.Card.read("card.xlsx")


def test_what_a_card_cannot_do_without():
    cells = sheet()
    with pytest.raises(gf.InputError, match="It lacks 'holds'"):
        read(cells.drop(columns="holds"))
    with pytest.raises(gf.InputError, match=r"lacks the rows '\(base rate\)'"):
        read(cells.drop(row_of(cells, "(base rate)", "")))
    with pytest.raises(gf.InputError, match=r"'age' has no row for \(missing\)"):
        read(cells.drop(row_of(cells, "age", "(missing)")))
    with pytest.raises(gf.InputError, match="'age & region' has no row for < 30 & east, west"):
        read(cells.drop(row_of(cells, "age & region", "< 30 & east, west")))


def test_likely_slips_are_refused():
    cells = sheet()
    with pytest.raises(gf.InputError, match=r"'grade'.* had \d rows, and has"):
        read(cells.drop(row_of(cells, "grade", "very poor")))
    with pytest.raises(gf.InputError, match="'abroad,north' could be one level or several"):
        read(with_rows(cells, ("region", "abroad,north", 2)))
    fitted = figures(card("tariff"), "age")["< 30"]
    with pytest.raises(gf.InputError, match=r"'age', '< 30'.* as if it lost its decimal mark"):
        read(changed("age", "< 30", value=f"{1000 * fitted:.0f}"))
    with pytest.warns(gf.InputWarning, match="relativity 1500. Check its decimal mark"):
        read(changed("age", "< 30", value="1500"))


def test_each_refusal_of_a_slip_has_a_way_out():
    cells = with_rows(sheet(), ("region", '"abroad,north"', 2)).reset_index(drop=True)
    cells.loc[cells["term"] == "grade", "check"] = ""
    found = read(cells.drop(row_of(cells, "grade", "very poor")))
    assert figures(found, "region")["abroad,north"] == 2
    assert "very poor" not in figures(found, "grade")


def test_levels_that_look_like_formulas_stay_text_and_come_back():
    made, X = awkward()
    made.to_csv("card.csv")
    made.to_excel("card.xlsx")
    cells = pd.read_csv("card.csv", dtype=str)[["term", "band"]].stack().dropna()
    assert not cells.str.match("[=+@-]").any()
    book = pytest.importorskip("openpyxl").load_workbook("card.xlsx")
    assert "f" not in {cell.data_type for row in book["Card"] for cell in row}
    assert len(figures(made, "=name")) == len(AWKWARD) + 1
    for name in ("card.csv", "card.xlsx"):
        pd.testing.assert_frame_equal(gf.Card.read(name).table, made.table)
        np.testing.assert_array_equal(gf.Card.read(name).score(X), made.score(X))


def test_columns_that_are_named_by_numbers():
    X, y = rows("points", 400)
    X = X[["age", "load"]].set_axis([5, 6], axis=1)
    made = quick("gamformer", "binary", pairs=0).fit(X, y).simplify(X, y).scorecard("good")
    made.to_csv("card.csv")
    np.testing.assert_array_equal(gf.Card.read("card.csv").score(X), made.score(X))
    assert "Too young" in made.reasons(X, wording={5: "Too young"})["reason_1"].tolist()


def test_accents_survive_a_spreadsheet_that_takes_the_wrong_encoding():
    awkward()[0].to_csv("card.csv")
    garbled = Path("card.csv").read_bytes().decode("latin-1")
    Path("card.csv").write_text(garbled + "'=name,Genève,2,,,,,,\n", encoding="utf-8")
    bands = gf.Card.read("card.csv").table["band"].tolist()
    assert bands == [*awkward()[0].table["band"], "Genève"]


@pytest.mark.slow
def test_a_band_of_more_levels_than_a_cell_holds():
    rng = np.random.default_rng(0)
    codes = np.arange(6000) % 1500
    X = pd.DataFrame({"district": [f"district number {code}" for code in codes]})
    y = rng.poisson(np.exp(codes % 2))
    made = quick("gamformer", "poisson").fit(X, y).simplify(X, y, max_bands=2).rating_table()
    assert made.table["band"].str.len().max() > 8000 > len(repr(made))
    made.to_excel("card.xlsx")
    np.testing.assert_array_equal(gf.Card.read("card.xlsx").score(X), made.score(X))
