"""A card's second year: refitting it to new rows, with and without changes by hand."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, rel_entr

import glassformer as gf
from tests.cards import books
from tests.cards.books import figures, quietly
from tests.cards.freeze import FROZEN
from tests.tables import quick

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")
KINDS = pytest.mark.parametrize("kind", ["tariff", "points"])


@cache
def old(kind):
    """It was fitted to 3,000 rows of `books`, and has a pair."""
    return gf.Card.read(FROZEN / "2" / f"{kind}.csv")


def year(kind, n_rows=3000, seed=11, change=lambda X: 0.0):
    """Rows, their target and their true mean."""
    X, rng = books.book(n_rows, seed), np.random.default_rng(seed + 1000)
    if kind == "tariff":
        mean = np.exp(books.true_score(X) + change(X)) * X["years"]
        return X, pd.Series(rng.poisson(mean), name="claims"), mean
    mean = expit(2 * books.true_score(X) - 0.5 + change(X))
    return X.drop(columns="years"), np.where(rng.random(n_rows) < mean, "bad", "good"), mean


def risk(card, X):
    """The premium, or the odds of bad."""
    return card.score(X) if card.base_rate else 2 ** ((600 - card.score(X)) / 20) / 50


def mean_of(card, X):
    own = risk(card, X)
    return own if card.base_rate else own / (1 + own)


def total(y):
    return np.sum(y == "bad") if y.dtype.kind == "U" else y.sum()


def beyond_the_book(new, before, X, y):
    """Each row's move against the book's, which is found here by bisection."""
    low, high, wanted = -5.0, 5.0, mean_of(new, X).sum()
    for _ in range(50):
        own = risk(before, X) * np.exp(middle := (low + high) / 2)
        is_short = (own if before.base_rate else own / (1 + own)).sum() < wanted
        low, high = (middle, high) if is_short else (low, middle)
    return risk(new, X) / risk(before, X) / np.exp(middle) - 1


def excess(card, X, mean):
    found = mean_of(card, X)
    rest = found - mean if card.base_rate else rel_entr(1 - mean, 1 - found)
    return np.mean(rel_entr(mean, found) + rest)


def by_hand(card, path, change):
    card.to_csv(path / "card.csv")
    cells = pd.read_csv(path / "card.csv", dtype=str, keep_default_na=False)
    change(cells).to_csv(path / "changed.csv", index=False)
    return gf.Card.read(path / "changed.csv")


def north(X):
    return np.log(2) * (X["region"] == "north").to_numpy()


@pytest.mark.slow
@KINDS
def test_a_second_sample_moves_few_rows_and_gains(kind):
    moved, errors = [], []
    for seed in range(20, 26):
        X, y, mean = year(kind, seed=seed)
        new = old(kind).refit(X, y)
        assert new.table[["term", "band"]].equals(old(kind).table[["term", "band"]])
        assert mean_of(new, X).sum() == pytest.approx(total(y), rel=0.005)
        moved.append(np.mean(np.abs(beyond_the_book(new, old(kind), X, y)) > 0.1))
        errors.append([excess(x, X, mean) for x in (new, old(kind).rebalance(X, y))])
    assert np.median(moved) < 0.1
    assert np.less(*np.mean(errors, axis=0))


def test_a_level_that_doubled_is_followed_and_the_rest_stay():
    X, y, _ = year("tariff", change=north)
    new = old("tariff").refit(X, y)
    ratio = new.table["value"] / old("tariff").table["value"]
    is_north = new.table["band"] == "north"
    assert 1.75 < ratio[is_north].item() < 2.4
    assert np.abs(ratio[~is_north] - 1).max() < 0.12


@pytest.mark.filterwarnings("error:In 'region'")
def test_a_level_that_left_its_group_is_named():
    old("tariff").refit(*year("tariff", change=north)[:2])
    X, y, _ = year("tariff", change=lambda X: np.log(2) * (X["region"] == "west"))
    with pytest.warns(gf.InputWarning, match="In 'region', some levels now clearly differ.*'west'"):
        old("tariff").refit(X, y)


def test_the_base_band_may_be_the_one_that_doubled():
    X, y, _ = year("tariff", change=lambda X: np.log(2) * X["grade"].isin(["fair", "poor"]))
    new = old("tariff").refit(X, y)
    assert figures(new, "grade")["fair, poor"] == 1
    assert 0.43 < figures(new, "grade")["very poor"] / 1.608 < 0.57


@KINDS
def test_many_more_rows_outweigh_the_old_card(kind):
    X, y, _ = year(kind, 40_000)
    grades = figures(new := old(kind).refit(X, y), "grade")
    gap = grades["very poor"] / grades["fair, poor"] if kind == "tariff" else None
    gap = gap or 2 ** ((grades["fair, poor"] - grades["very poor"]) / 40)
    assert np.log(gap) == pytest.approx(0.5, abs=0.05)
    widths = [(x.table["upper"] - x.table["lower"]).sum() for x in (new, old(kind))]
    assert widths[0] < widths[1] / 2


@KINDS
def test_a_few_rows_move_next_to_nothing(kind):
    moves = []
    for seed in range(10, 20):
        X, y, _ = year(kind, 40, seed)
        moves.append(beyond_the_book(old(kind).refit(X, y), old(kind), X, y))
    assert np.mean(np.abs(moves) > 0.1) < 0.15


@KINDS
@pytest.mark.parametrize("most", [0.05, 0.1, 0.3])
def test_max_change_holds_after_rounding_and_the_book_balances(kind, most):
    X, y, _ = year(kind, change=lambda X: 0.2 + north(X) + 0.7 * (X["load"] < 0.3))
    new = old(kind).refit(X, y, max_change=most)
    moves = np.abs(beyond_the_book(new, old(kind), X, y))
    assert most / 2 < moves.max() <= most
    assert mean_of(new, X).sum() == pytest.approx(total(y), rel=0.005)
    table = new.table.dropna(subset="lower")
    assert table["value"].between(table["lower"], table["upper"]).all()


def test_a_max_change_below_a_point_cannot_be_met():
    X, y, _ = year("points")
    # Weights put the bad rate half a point from any whole number of them.
    odds = risk(old("points"), X) * 2 ** (0.5 / 20)
    gap, is_bad = (y == "bad") - odds / (1 + odds), y == "bad"
    weight = np.where(is_bad, -gap[~is_bad].sum() / gap[is_bad].sum(), 1.0)
    with pytest.raises(gf.InputError, match=r"max_change=0.01 cannot be met. One point is 3.5%"):
        old("points").refit(X, y, max_change=0.01, sample_weight=weight)


@KINDS
def test_held_terms_stay_exactly_and_get_new_experience(kind):
    X, y, _ = year(kind, change=north)
    new = old(kind).refit(X, y, hold=["region", ("region", "age")])
    for term in ("region", "age & region"):
        assert figures(new, term).equals(figures(old(kind), term))
    row, rows = new.table.set_index("band").loc["north"], (X["region"] == "north").to_numpy()
    weight = X["years"][rows].sum() if kind == "tariff" else rows.sum()
    assert (row["weight"], row["actual"]) == pytest.approx((weight, total(y[rows]) / weight))
    assert mean_of(new, X).sum() == pytest.approx(total(y), rel=0.005)
    if kind == "points":
        shares = [np.mean(rows[y == label]) for label in ("good", "bad")]
        assert row["woe"] == pytest.approx(np.log(shares[0] / shares[1]))


def test_with_every_term_held_only_a_base_rate_can_move():
    X, y, _ = year("tariff")
    new = old("tariff").refit(X, y, hold=old("tariff").table["term"].unique())
    np.testing.assert_allclose(new.score(X), old("tariff").rebalance(X, y).score(X))
    with pytest.raises(gf.InputError, match="Every term is held"):
        old("points").refit(*year("points")[:2], hold=old("points").table["term"])


@KINDS
def test_a_band_with_no_rows_keeps_its_figure(kind):
    X, y, _ = year(kind, change=lambda X: 0.3)
    kept = (X["region"] != "north").to_numpy()
    new = old(kind).refit(X[kept], y[kept]).table.set_index("band").loc["north"]
    assert new["value"] == figures(old(kind), "region")["north"]
    assert new["weight"] == 0 and np.isnan(new["actual"])


@KINDS
def test_rows_in_bands_that_had_none_move_with_the_book(kind):
    X, y, _ = year(kind, change=lambda X: 1.0)
    kept = (X["region"] != "north").to_numpy()
    new = old(kind).refit(X[kept], y[kept])
    others = X.assign(region="north", age=np.nan, grade=None, since=pd.NaT, months=np.nan)
    seen, unseen = (np.log(risk(new, x) / risk(old(kind), x)).mean() for x in (X[kept], others))
    assert seen > 0.8 and unseen == pytest.approx(seen, abs=0.1)
    assert "changed" not in new.table


def test_rows_that_lack_a_pairs_cells_leave_its_limits_as_wide():
    X, y, _ = year("tariff")
    kept = X["age"] >= 30
    before, after = (
        x.table.query("term == 'age & region'").dropna(subset="lower")
        for x in (old("tariff"), old("tariff").refit(X[kept], y[kept]))
    )
    assert (after["lower"] <= before["lower"]).all() and (after["upper"] >= before["upper"]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hold": "colour"}, "`hold` names 'colour', which is not a term"),
        ({"hold": [("age", "load")]}, "'age & load', which is not a term"),
        ({"max_change": 10}, "under 1"),
        ({"max_change": -0.1}, "above 0"),
        ({"y": np.zeros(3000)}, "mean target of 0"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    X, y, _ = year("tariff")
    with pytest.raises(gf.InputError, match=message):
        old("tariff").refit(**{"X": X, "y": y} | arguments)


def test_classing_by_hand_gives_fresh_figures(tmp_path):
    def change(cells):
        cells = cells[cells["term"] != "since"].copy()
        cells.loc[cells["band"] == "east, west", "band"] = "east"
        cells.loc[cells["band"] == "prime", "band"] = "prime, near prime"
        cells["band"] = cells["band"].replace({"< 21": "< 20", ">= 21": ">= 20"})
        added = pd.DataFrame([{"term": "region", "band": "west", "value": "1"}])
        return pd.concat([cells[cells["band"] != "near prime"], added])

    X, y, _ = year("tariff", 10_000, change=lambda X: 0.5 * (X["region"] == "west"))
    new = by_hand(old("tariff"), tmp_path, change).refit(X, y)
    table, regions = new.table, figures(new, "region")
    assert "changed" not in table and "since" not in table["term"].tolist()
    assert np.log(regions["west"] / regions["east"]) == pytest.approx(0.5, abs=0.07)
    assert np.log(figures(new, "grade")["prime, near prime"]) == pytest.approx(-0.5, abs=0.07)
    assert table.loc[table["weight"] > 0, ["lower", "upper", "actual"]].notna().all(axis=None)
    assert new.history["action"].iloc[-1] == "refit"


def test_many_levels_added_by_hand_get_their_own_credibility(tmp_path):
    rng, names = np.random.default_rng(0), np.array([f"z{k}" for k in range(150)])
    added = pd.DataFrame({"term": "zone", "band": [*names, "(missing), (unseen)"], "value": "1"})
    card = by_hand(old("tariff"), tmp_path, lambda cells: pd.concat([cells, added]))
    zone, effects = rng.integers(150, size=6000), rng.normal(0, 0.1, 150)
    X, y, _ = year("tariff", 6000, change=lambda X: effects[zone])
    found = np.log(figures(card.refit(X.assign(zone=names[zone]), y), "zone")[names])
    assert np.std(found - effects) < np.std(effects)


def test_rows_that_lack_the_base_band_leave_the_limits_as_wide():
    X, y, _ = year("tariff")
    kept = X["region"] == "north"
    row = old("tariff").refit(X[kept], y[kept]).table.set_index("band").loc["north"]
    assert row[["value", "lower", "upper"]].tolist() == [0.483, 0.422, 0.554]


@cache
def monotone(kind):
    X, y, _ = year(kind)
    family, own = ("poisson", {"exposure": "years"}) if kind == "tariff" else ("binary", {})
    way, X = 1 if kind == "tariff" else -1, X.filter(["load", "grade", "years"])
    model = quick("gamformer", family, monotone={"load": way, "grade": way}, pairs=0, **own)
    simple = model.set_params(bands=False).fit(X, y).simplify(X, y)
    return simple.rating_table() if kind == "tariff" else simple.scorecard("good")


@pytest.mark.slow
@KINDS
@pytest.mark.parametrize("most", [None, 0.2])
def test_monotone_terms_stay_so_in_a_file_that_was_sorted(kind, most, tmp_path):
    card = by_hand(monotone(kind), tmp_path, lambda cells: cells.sort_values("band"))
    X, y, _ = year(
        kind, change=lambda X: -2.0 * (X["load"] > 0.9) - 2.0 * (X["grade"] == "very poor")
    )
    new, some = card.refit(X, y, max_change=most), X.iloc[[1] * 5]
    for column in ({"load": np.linspace(0, 1.2, 5)}, {"grade": books.GRADES}):
        assert (np.diff(risk(new, some.assign(**column))) >= 0).all()
    assert np.abs(beyond_the_book(new, card, X, y)).max() > 0.1


@pytest.mark.slow
def test_a_figure_out_of_order_may_be_beyond_max_change(tmp_path):
    def change(cells):
        return cells.assign(value=cells["value"].mask(cells["band"] == "very poor", "0.2"))

    with pytest.raises(gf.InputError, match=r"cannot be met. A figure is out of order"):
        by_hand(monotone("tariff"), tmp_path, change).refit(*year("tariff")[:2], max_change=0.1)


@pytest.mark.parametrize("version", ["1", "2"])
@pytest.mark.parametrize("name", ["tariff", "points", "districts"])
def test_frozen_cards_refit_and_stay_as_they_were(version, name, tmp_path):
    card = gf.Card.read(FROZEN / version / f"{name}.csv")
    X, before = pd.read_parquet(FROZEN / version / f"{name}-rows.parquet"), card.table
    y = np.resize(["good", "bad"], len(X)) if name == "points" else 1 + np.arange(len(X)) % 3
    new = card.refit(X, y)
    pd.testing.assert_frame_equal(card.table, before)
    new.to_csv(tmp_path / "new.csv")
    for again in (gf.Card.read(tmp_path / "new.csv"), pickle.loads(pickle.dumps(new))):
        pd.testing.assert_frame_equal(again.table, new.table)
        assert np.array_equal(quietly(again.score, X), quietly(new.score, X))


def test_drift_is_then_against_the_new_rows():
    X, y, _ = year("tariff")
    X, y = X[X["age"] < 40], y[X["age"] < 40]
    assert old("tariff").drift(X)["psi"].max() > 0.25
    assert old("tariff").refit(X, y).drift(X)["psi"].max(skipna=False) < 1e-3


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        {"family": "gamma"},
        {"family": "gaussian", "link": "log"},
        {"family": "huber", "link": "log"},
        {"family": gf.Quantile(0.5), "link": "log"},
        {"family": "tweedie", "offset": "log_size", "cap": 20_000},
    ],
)
def test_amounts_with_weights_and_offsets(arguments):
    def rows(seed, factor):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"zone": rng.choice([*"abc"], 2500), "log_size": rng.normal(0, 0.2, 2500)})
        mean = 1000 * X["zone"].map({"a": 1, "b": 2 * factor, "c": 4}) * np.exp(X["log_size"])
        return X, rng.gamma(10, mean / 10), rng.uniform(0.5, 2, 2500)

    X, y, weight = rows(0, 1)
    model = quick("gamformer", pairs=0, bands=False, **arguments).fit(X, y, sample_weight=weight)
    card = model.simplify(X, y, sample_weight=weight).rating_table({"zone": "a"})
    X, y, weight = rows(1, 1.5)
    with pytest.raises(gf.InputError, match="fitted with weights"):
        card.refit(X, y)
    new = card.refit(X, y, sample_weight=weight)
    assert figures(new, "zone")[["a", "b", "c"]].tolist() == pytest.approx([1, 3, 4], rel=0.08)
    if arguments["family"] in ("gamma", "gaussian", "tweedie"):
        assert weight @ new.score(X) == pytest.approx(weight @ y, rel=1e-5)


def test_a_bands_only_row_does_not_show_in_its_figure():
    X, y, _ = year("tariff")
    X.loc[X.index[0], "region"] = "somewhere new"
    tables = [old("tariff").refit(X, y.mask(y.index == y.index[0], n)).table for n in (0, 4)]
    for column in ("value", "lower", "upper"):
        np.testing.assert_allclose(*(table[column] for table in tables), rtol=0.03)
