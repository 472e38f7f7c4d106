"""A card marks its thin bands, those against their experience, and terms that do not hold."""

import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.cli import main
from tests.tables import quick

pytestmark = [
    pytest.mark.usefixtures("empty_folder"),
    pytest.mark.filterwarnings("ignore::glassformer.InputWarning"),
]


def book(seed=0, n_rows=4000, doubled=()):
    """The north's risk is doubled in the years given. The book's level rises every year."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "region": rng.choice(["north", "south", "east"], n_rows),
            "car": rng.choice(["small", "large"], n_rows),
            "years": rng.uniform(0.5, 1, n_rows),
        }
    )
    X.loc[:29, "region"], X.loc[:2, "region"] = "isles", "rock"
    year = pd.Series(rng.integers(2021, 2024, n_rows), name="year")
    score = 0.5 * (X["car"] == "large") + 0.4 * (X["region"] == "east") + 0.2 * (year - 2022) - 1.2
    score += np.log(2) * ((X["region"] == "north") & year.isin(doubled))
    return X, pd.Series(rng.poisson(np.exp(score) * X["years"]), name="claims"), year


@cache
def tariff(family="poisson", **more):
    X, y, _ = book()
    model = quick("gamformer", family, exposure="years", pairs=0, fixed=["region", "car"], **more)
    return model.fit(X, y).rating_table()


def marks(table, word):
    return table.loc[table["mark"].str.contains(word), "band"].tolist()


def changed(card, values):
    card.to_csv("card.csv")
    cells = pd.read_csv("card.csv")
    for band, value in values.items():
        cells.loc[cells["band"] == band, "value"] = value
    cells.to_csv("card.csv", index=False)
    return gf.Card.read("card.csv")


def test_thin_bands_have_their_events_unless_their_rows_are_few():
    (X, y, _), table = book(), tariff().table.set_index("band")
    count = y[X["region"] == "isles"].sum()
    assert list(table.columns[-2:]) == ["events", "mark"]
    assert table.loc["north", "events"] == y[X["region"] == "north"].sum()
    assert table.loc[table["mark"] != "", "mark"].to_dict() == {
        "isles": f"thin: {count} events",
        "rock": "thin",
    }
    checked = tariff().check(X, y).set_index("band")
    assert checked.loc["rock", ["events", "test_events", "test_actual", "p_value"]].isna().all()
    assert pickle.loads(pickle.dumps(tariff())).table["mark"].equals(tariff().table["mark"])


def test_costs_are_not_counted_as_events():
    (X, y, _), card = book(), tariff("tweedie")
    assert card.table["events"].isna().all()
    assert marks(card.table, "thin") == ["isles", "rock"]
    assert card.check(X, 100.5 * y).query("term == 'car'")["test_events"].sum() == (y > 0).sum()


def test_a_figure_typed_beyond_its_limits_is_marked_and_a_new_base_is_not():
    values = tariff().table.query("term == 'region'").set_index("band")["value"]
    assert marks(changed(tariff(), {"east": 2 * values["east"]}).table, "against") == ["east"]
    assert marks(changed(tariff(), {"east": 1.05 * values["east"]}).table, "against") == []
    assert marks(changed(tariff(), (2 * values).to_dict()).table, "against") == []


def test_a_band_whose_figure_and_outcome_lie_on_opposite_sides_is_reversed():
    rng = np.random.default_rng(0)
    is_young = rng.random(6000) < 0.5
    X = pd.DataFrame({"young": is_young, "old_car": is_young ^ (rng.random(6000) < 0.15)})
    is_bad = 2.5 * X["young"] - 0.8 * X["old_car"] - 2 + rng.logistic(size=6000) > 0
    table = quick("gamformer", "binary", pairs=0).fit(X, is_bad).scorecard(False).table
    assert set(table.loc[table["mark"].str.contains("reversed"), "term"]) == {"old_car"}
    assert table.query("term == 'young'")["events"].sum() == is_bad.sum()


def test_only_the_band_whose_risk_doubled_is_marked():
    X, y, year = book(1, doubled=[2021, 2022, 2023])
    table = tariff().check(X, y, year)
    assert marks(table, "against") == marks(table, "actual is higher") == ["north"]
    assert marks(table, "unstable") == []


def test_only_the_term_that_changed_is_unstable():
    X, y, year = book(1, doubled=[2023])
    table = tariff().check(X.assign(day=pd.to_datetime(year, format="%Y")), y, "day", bins="year")
    assert set(table.loc[table["mark"].str.contains("unstable"), "term"]) == {"region"}


@pytest.mark.slow
@pytest.mark.parametrize("family", ["poisson", "tweedie", "gaussian", "huber", gf.Quantile(0.8)])
def test_a_sound_card_is_seldom_marked_whatever_the_level(family):
    is_logged = family not in ("poisson", "tweedie")

    def drawn(seed):
        X, y, year = book(seed, 2000)
        if is_logged:
            y = (1 + (X["car"] == "large")) * np.random.default_rng(seed).gamma(4, 100, 2000)
        return X, y, year

    card = tariff(family) if not is_logged else None
    if is_logged:
        X, y, _ = drawn(0)
        model = quick("gamformer", family, link="log", pairs=0)
        card = model.fit(X[["region", "car"]], y).rating_table()
    tables = [card.check(X, 1.3 * y, year) for X, y, year in map(drawn, range(1, 21))]
    assert sum(bool(marks(table, "against|unstable")) for table in tables) <= 2
    X, y, year = drawn(1)
    table = card.check(X, y * np.where((X["car"] == "large") & (year == 2023), 3, 1), year)
    assert "large" in marks(table, "unstable")


def test_one_large_claim_marks_nothing():
    X, y, year = book(1)
    y[100] = 2000
    assert marks(tariff("tweedie").check(X, y, year), "against|unstable") == []


def test_periods_must_be_two_or_more_and_not_an_identifier():
    X, y, year = book(1)
    with pytest.raises(gf.InputError, match="one period"):
        tariff().check(X, y, 0 * year)
    with pytest.raises(gf.InputError, match="over 400 periods"):
        tariff().check(X, y, [f"p{k}" for k in X.index])
    assert tariff().check(X, y, "car").query("term == 'car'")["period_p_value"].isna().all()


def test_one_way_has_a_row_for_each_band_and_period():
    X, y, year = book(1, doubled=[2023])
    table, own = (
        tariff().one_way(X, y, "region", by=year),
        (X["region"] == "north") & (year == 2023),
    )
    assert table.index.names == ["region", "year"]
    assert table.loc[("north", 2023), "ratio"] == pytest.approx(
        y[own].sum() / tariff().score(X)[own].sum()
    )
    assert len(table) == 15
    assert table.equals(tariff().one_way(X.join(year), y, ["region", "year"]))
    dated = X.assign(day=pd.to_datetime(year, format="%Y"))
    assert len(tariff().one_way(dated, y, "years", by="day", bins={"years": 2, "day": "year"})) == 6
    ax = tariff().plot_one_way(dated, y, "region", by="day", bins="year").axes[0]
    assert [x.get_text().strip() for x in ax.get_legend().get_texts()] == ["2021", "2022", "2023"]


@pytest.mark.slow
def test_the_command_and_the_page_show_the_marks(capsys, empty_folder):
    X, y, year = book(1, doubled=[2023])
    X.join([y, year]).to_csv("new.csv", index=False)
    tariff().to_csv("card.csv")
    assert main(["card", "card.csv"]) == 0
    assert "Thin: 2 bands" in capsys.readouterr().out
    assert main(["card", "card.csv", "--data", "new.csv", "--by", "year", "--out", "c.html"]) == 0
    for text in (capsys.readouterr().out, Path("c.html").read_text(encoding="utf-8")):
        assert "Unstable from period to period: 1 term" in text
        assert "thin: " in text
    command = "evaluate card.csv new.csv --one-way region --by year --plot a.png --out a.csv"
    assert main(command.split()) == 0
    assert pd.read_csv("a.csv").columns[:2].tolist() == ["region", "year"]


def test_a_band_made_by_hand_is_thin_by_the_given_rows():
    X, y, year = book(1)
    tariff().to_csv("card.csv")
    cells = pd.read_csv("card.csv").query("band != 'rock'").replace({"isles": "isles, rock"})
    cells.to_csv("card.csv", index=False)
    card = gf.Card.read("card.csv")
    assert marks(card.table, "thin") == []
    assert marks(card.check(X, y, year), "thin: ") == ["isles, rock"]
    cells.drop(columns="check").to_csv("card.csv", index=False)
    assert marks(gf.Card.read("card.csv").check(X, y, year), "thin|unstable") == ["isles, rock"]
