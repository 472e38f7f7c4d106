"""Rating tables and scorecards, against the model that they came from and the rows themselves."""

import html
import pickle

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from tests.cards.books import card, figures, fitted, quietly, rows, simple
from tests.tables import mixed_table, quick


def in_band(X, term, band):
    """Which rows a band of numbers or levels holds, from its label alone."""
    column, numbers = X[term], [float(x) for x in band.split() if x[-1].isdigit()]
    if column.dtype.kind not in "if":
        return column.isin(band.split(", "))
    if band == "(missing)":
        return column.isna()
    low, high = -np.inf if band[0] == "<" else numbers[0], np.inf if band[0] == ">" else numbers[-1]
    return column.between(low, high, inclusive="left")


def test_the_base_is_exactly_one_in_the_band_with_most_exposure():
    for term, bands in card("tariff").table.groupby("term"):
        heaviest = bands.loc[bands["weight"].idxmax()]
        assert (bands["value"] == 1).any()
        assert " & " in term or heaviest[["value", "lower", "upper"]].tolist() == [1, 1, 1]


def test_a_base_is_a_value_or_a_label_and_changes_no_premium():
    X = rows("tariff")[0]
    moved = simple("tariff").rating_table({"age": "< 30", "region": "north", "months": -7}, 6)
    assert figures(moved, "age")["< 30"] == figures(moved, "months")["-7 (special)"] == 1
    assert figures(moved, "age & region")["< 30 & north, south"] == 1
    np.testing.assert_allclose(moved.score(X), simple("tariff").predict(X), rtol=1e-5)
    with pytest.raises(gf.InputError, match="'abroad' is not a value or a band of 'region'"):
        simple("tariff").rating_table({"region": "abroad"})


@pytest.mark.parametrize("digits", [1, 2, 3])
def test_the_book_balances_after_rounding(digits):
    (X, y), tariff = rows("tariff"), simple("tariff").rating_table(digits=digits)
    assert tariff.table["value"].equals(tariff.table["value"].round(digits))
    assert tariff.score(X).sum() == pytest.approx(y.sum(), rel=1e-3)


def test_a_band_shows_its_exposure_and_experience():
    (X, y), table = rows("tariff"), card("tariff").table
    for band in table[table["term"].isin(["age", "load", "grade"])].itertuples():
        own = in_band(X, band.term, band.band)
        assert band.weight == pytest.approx(X["years"][own].sum())
        assert not own.any() or band.actual == pytest.approx(y[own].sum() / band.weight)


@pytest.mark.slow
def test_the_limits_are_close_to_a_glms_on_the_same_bands():
    sm = pytest.importorskip("statsmodels.api")
    X = rows("tariff")[0][["load", "grade"]]
    mean = np.exp(X["load"].fillna(1) + X["grade"].cat.codes / 4).to_numpy()
    y = np.random.default_rng(2).gamma(3, mean / 3)
    model = quick("gamformer", "gamma", pairs=0).fit(X, y)
    table = model.simplify(X, y).rating_table(digits=6).table
    free = table[(table["weight"] > 0) & (table["value"] != 1)]
    design = np.column_stack([in_band(X, x.term, x.band) for x in free.itertuples()])
    family = sm.families.Gamma(sm.families.links.Log())
    glm = sm.GLM(y, sm.add_constant(design.astype(float)), family).fit()
    limits = np.log(free[["lower", "upper"]].to_numpy())
    # The card keeps the model's smoothing, so it is nearer the truth than the GLM is.
    true = sm.GLM(mean, glm.model.exog, family).fit().params[1:]
    values = np.log(free["value"].to_numpy())
    assert (np.abs(values - glm.params[1:]) < 1.96 * glm.bse[1:]).all()
    assert np.abs(values - true).mean() < 0.8 * np.abs(glm.params[1:] - true).mean()
    np.testing.assert_allclose(np.diff(limits)[:, 0], 2 * 1.96 * glm.bse[1:], rtol=0.15)


@pytest.mark.parametrize(("toward", "scale"), [("good", (600, 50, 20)), ("bad", (0, 1, 40))])
def test_points_follow_their_scale(toward, scale):
    X, model = rows("points")[0], simple("points")
    made, (points, odds, pdo) = model.scorecard(toward, *scale), scale
    chance = model.predict_proba(X)[:, list(model.classes_).index(toward)]
    miss = made.score(X) - (points + pdo * np.log2(chance / (1 - chance) / odds))
    assert made.score(X).dtype == made.table["value"].dtype == np.int64
    assert np.abs(miss).max() <= made.table["term"].nunique() / 2
    assert abs(miss.mean()) < 0.5


def test_weights_of_evidence_and_information_values():
    (X, y), table = rows("points"), card("points").table
    for band in table[(table["term"] == "load")].itertuples():
        own = in_band(X, "load", band.band)
        good, bad = own[y == "good"].mean(), own[y == "bad"].mean()
        assert band.actual == pytest.approx((y[own] == "bad").mean())
        assert (band.woe, band.iv) == pytest.approx(np.log(good / bad) * np.array([1, good - bad]))


def test_each_cutoff_is_what_approving_at_it_gives():
    X, y = rows("points", 400, seed=7)
    points, weight = card("points").score(X), np.arange(1.0, 401)
    for row in card("points").cutoffs(X, y, weight)[::17].itertuples():
        own, bad = points >= row.cutoff, (y == "bad").to_numpy()
        assert row.approved == own.sum()
        assert row.approval_rate == pytest.approx(np.average(own, weights=weight))
        assert row.bad_rate == pytest.approx(np.average(bad[own], weights=weight[own]))
        assert row.bads_declined == pytest.approx(np.average(~own[bad], weights=weight[bad]))


def test_reasons_are_points_lost_against_the_best_band():
    made = card("points")
    X = rows("points", 2)[0].assign(age=50, months=-7, region="north", grade="very poor")
    X = X.assign(load=[0.0, np.nan], since=pd.Timestamp("2018")).set_axis(["a", "b"])
    grade, load = figures(made, "grade"), figures(made, "load")
    found = made.reasons(X, top=3, threshold=40, wording={"grade": "Poor grade"})
    assert found.loc["a"][:3].tolist() == ["Poor grade", "very poor", grade.max() - grade.min()]
    assert found.loc["a", "reason_2"] is None
    assert found.loc["b", ["reason_1", "effect_1"]].tolist() == ["load", load.max() - load.min()]


def test_a_models_own_reasons_take_a_threshold():
    X = rows("points", 50)[0]
    every, large = (fitted("points").reasons(X, "bad", threshold=x) for x in (0, 0.5))
    assert every["effect_2"].abs().min() < 0.5 < large["effect_2"].abs().min()


def test_unseen_levels_score_as_their_printed_row():
    X = rows("points", 1)[0]
    with pytest.warns(gf.InputWarning, match=r"card does not list.*'abroad'"):
        unseen = card("points").score(X.assign(region="abroad"))
    assert unseen == quietly(card("points").score, X.assign(region=None))


def test_the_wrong_model_is_told_which_call_comes_first():
    with pytest.raises(gf.InputError, match=r"has curves: .* Call `simplify"):
        fitted("tariff").rating_table()
    with pytest.raises(gf.InputError, match=r"needs a log link.*or call `scorecard`"):
        simple("points").rating_table()
    with pytest.raises(gf.InputError, match=r"needs two classes.*or call `rating_table`"):
        simple("tariff").scorecard("good")
    with pytest.raises(gf.InputError, match="Cut-offs are for a scorecard"):
        card("tariff").cutoffs(*rows("tariff", 20))


@pytest.mark.slow
def test_a_remainder_must_go_first():
    X, y = mixed_table(family="poisson")
    model = quick("namformer", "poisson", pairs=0).fit(X, y)
    with pytest.raises(gf.InputError, match=r"remainder\. Call `simplify"):
        model.rating_table()
    assert model.simplify(X, y).rating_table().score(X).sum() == pytest.approx(y.sum(), rel=1e-3)


def test_calendars_cycles_and_durations(empty_folder):
    rng, n = np.random.default_rng(0), 1200
    day = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 900, n), "D")
    wait = pd.to_timedelta(rng.integers(0, 10**6, n), "s")
    X = pd.DataFrame({"day": day, "angle": rng.uniform(-180, 180, n), "wait": wait})
    y = rng.gamma(
        20, np.exp((day.day_of_week > 4) + np.cos(np.radians(X["angle"])) + wait.days / 9)
    )
    arguments = {"calendar": {"day": ["weekday"]}, "cyclic": {"angle": 360}, "pairs": 0}
    made = quick("gamformer", "gamma", **arguments).fit(X, y).simplify(X, y).rating_table()
    assert figures(made, "day.weekday")["Saturday, Sunday"] == pytest.approx(np.e, rel=0.05)
    assert all(band.endswith(":00:00") for band in figures(made, "wait").index[:-1])
    made.to_csv("card.csv")
    assert "'angle' are of its value modulo 360" in (empty_folder / "card.csv").read_text()
    turned = X.assign(angle=X["angle"] + 360)
    np.testing.assert_array_equal(gf.Card.read("card.csv").score(turned), made.score(X))


@pytest.mark.parametrize("kind", ["tariff", "points"])
def test_a_card_is_pickled(kind):
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(card(kind))).table, card(kind).table)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["tariff", "points"])
def test_the_plot_and_the_report_show_every_band(kind, tmp_path):
    labels = card(kind).plot("load").axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == figures(card(kind), "load").index.tolist()
    assert len(card(kind).plot().axes) == card(kind).table["term"].nunique()
    card(kind).report(tmp_path / "card.html", *rows(kind, 300, seed=7))
    page = (tmp_path / "card.html").read_text()
    assert all(html.escape(band) in page for band in card(kind).table["band"])
    assert "optimistic" in page
    assert ('id="cutoffs"' in page) == (kind == "points")
