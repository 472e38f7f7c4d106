from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose

from glassformer.plots import ticks
from tests.analysis.judged import fitted, rows
from tests.documents import run_examples
from tests.tables import mixed_table, quick


def words(figure):
    """Every piece of text in the figure, once it has been drawn."""
    figure.savefig(BytesIO(), format="png")
    return " | ".join(text.get_text() for text in figure.findobj(Text))


@pytest.fixture(scope="module")
def binary():
    X, y = mixed_table(300, "binary")
    return quick("namformer", "binary", pairs=0).fit(X, y), X


@pytest.fixture(scope="module")
def places():
    """Rows along a diagonal, with pairs of every two kinds of feature."""
    rng = np.random.default_rng(0)
    lat = rng.uniform(40, 50, 400)
    X = pd.DataFrame(
        {
            "lat": lat,
            "lon": lat - 40 + rng.normal(size=400),
            "soil": rng.choice(["clay", "$and$", "silt"], 400),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 400), "D"),
        }
    )
    X["wet"] = (X["soil"] != "clay") & (rng.random(400) < 0.5)
    X.loc[::10, "day"] = pd.NaT
    y = (lat - 45) * (X["soil"] == "clay") + 3 * X["wet"] * (X["soil"] == "silt") + X["lon"]
    pairs = [("lat", "lon"), ("lat", "soil"), ("soil", "wet"), ("day", "lon")]
    y = y + rng.normal(size=400)
    return quick("gamformer", pairs=pairs).fit(X, y), X, y


def bands(figure):
    return [part for part in figure.axes[0].collections if part.get_label() == "_band"]


def test_a_shape_plot_shows_the_table_the_missing_value_and_the_remainder(binary):
    model, _ = binary
    figure, effect = model.plot("line"), model.effect("line")["effect"]
    _, curve, missing, _ = figure.axes[0].lines
    assert_allclose(curve.get_xydata(), effect.iloc[:-1].reset_index())
    assert_allclose(missing.get_ydata(), effect.iloc[-1])
    for expected in ("log-odds of yes", "missing", f"remainder, {model.remainder_share_:.1%}"):
        assert expected in words(figure)


def test_the_density_follows_the_rows(binary):
    model, X = binary
    bars = model.plot("colour").axes[0].collections[0].get_paths()
    heights = np.array([bar.vertices[:, 1].max() for bar in bars])
    assert_allclose(heights / heights.sum(), X["colour"].value_counts(normalize=True).sort_index())


def test_a_plot_goes_on_given_axes(binary):
    ax = Figure().add_subplot()
    assert binary[0].plot("curve", ax=ax) is ax.figure
    assert ax.get_xlabel() == "curve"
    second = Figure().add_subplot()
    assert binary[0].plot("line", second) is second.figure


def test_the_overview_has_a_panel_a_feature_in_order_of_importance(binary):
    assert [ax.get_xlabel() for ax in binary[0].plot().axes] == list(binary[0].summary().index)


def test_an_explanation_runs_from_the_intercept_to_the_score(binary):
    model, X = binary
    for row in (X.iloc[[1]], X.iloc[1], X.iloc[1].to_dict()):
        figure = model.plot_explanation(row)
        last = figure.axes[0].patches[-1]
        assert last.get_x() + last.get_width() == pytest.approx(model.decision_function(X)[1])
        assert f"Probability of yes: {model.predict_proba(X)[1, 1]:.1%}" in words(figure)
    with pytest.raises(ValueError, match="takes one row, not 2"):
        model.plot_explanation(X[:2])


@pytest.mark.slow
@pytest.mark.parametrize("family", ["gaussian", "multiclass"])
def test_awkward_columns_are_drawn_with_their_text_intact(family):
    X, y = mixed_table(300, family)
    X[r"$\bad{$"] = X["colour"] + r" $x^$"
    X["when"] = pd.Timestamp("2019-01-01") + pd.to_timedelta(np.arange(300) * 7, "D")
    X["wait"] = pd.to_timedelta(np.arange(300) % 50, "h")
    X["many"] = [f"level {k % 40}" for k in range(300)]
    X["empty"], X["constant"] = np.nan, 3.0
    X["amount"] = np.exp(2 * X["noise"])
    X.loc[5, "noise"], X.loc[::6, "curve"] = 1e300, -7
    model = quick("gamformer", family, pairs=0, special={"curve": [-7]}).fit(X, y)
    shown = words(model.plot())
    for expected in (r"\$\bad{\$", "2021", "level 39", "tail cut", "-7", "(days)"):
        assert expected in shown
    assert "when = 2019-01-08" in words(model.plot_explanation(X.iloc[[1]]))
    for figure in (model.plot_importance(), model.plot_calibration(X, y), model.plot_lift(X, y)):
        assert words(figure)


def test_the_bands_are_those_of_the_table(binary):
    model, _ = binary
    curve, levels = model.effect("curve"), model.effect("colour")
    outline = bands(model.plot("curve"))[0].get_paths()[0].vertices[: 2 * len(curve), 1]
    assert_allclose(outline, [*curve["lower"], *curve["upper"].iloc[::-1]])
    bars = np.array(bands(model.plot("colour"))[0].get_segments())
    assert_allclose(bars[..., 1], levels[["lower", "upper"]])


def test_every_step_is_visible_with_its_band():
    X, y = mixed_table(200)
    knots = {"curve": [-1, 0, 1], "noise": [0.5]}
    model = quick("gamformer", shape="steps", knots=knots, pairs=0).fit(X, y)
    figure, last = model.plot("curve"), model.effect("curve").iloc[-1]
    x, height = figure.axes[0].lines[1].get_xydata()[-1]
    assert x > last.name and height == last["effect"]
    assert [x, last["upper"]] in bands(figure)[0].get_paths()[0].vertices.tolist()
    assert "under 0.5 | " in words(model.plot("noise"))


def test_an_edited_term_has_no_band(binary):
    model, _ = binary
    edited = model.edit("curve", model.effect("curve")["effect"] / 2)
    assert not bands(edited.plot("curve")) and bands(edited.plot("colour"))


def test_a_heat_map_shows_the_table_and_greys_empty_cells(places):
    model = places[0]
    table = model.effect("wet", "soil")
    picture = model.plot("soil", "wet").axes[0].images[0].get_array()
    assert picture.mask.ravel().tolist() == (table["rows"] == 0).tolist()
    assert picture.mask.sum() == 1
    assert_allclose(picture.compressed(), table["effect"][table["rows"] > 0])
    turned = model.plot("wet", "soil").axes[0].images[0].get_array()
    assert_allclose(turned.filled(0), picture.filled(0).T)


@pytest.mark.parametrize("names", [("lat", "lon"), ("lon", "lat"), [("lat", "lon")], ["lat & lon"]])
def test_latitude_and_longitude_make_a_map_however_they_are_named(places, names):
    ax = places[0].plot(*names).axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("lon", "lat")
    assert ax.get_aspect() == pytest.approx(2**0.5, rel=0.05)
    is_grey = ax.images[0].get_array().mask
    assert is_grey[0, -1] and is_grey[-1, 0] and not is_grey[100, 100]


def test_pairs_of_mixed_kinds_are_labelled_in_the_user_s_values(places):
    model, ax = places[0], Figure().add_subplot()
    assert r"\$and\$" in words(model.plot("lat", "soil", ax=ax))
    shown = words(model.plot("day", "lon"))
    assert "2021" in shown and "missing" in shown
    with pytest.raises(ValueError, match="no pair of 'day' and 'wet'"):
        model.plot("day", "wet")


def test_a_multiclass_pair_has_a_panel_a_class():
    X, y = mixed_table(200, "multiclass")
    model = quick("gamformer", "multiclass", pairs=[("curve", "colour")]).fit(X, y)
    titles = [ax.get_title() for ax in model.plot("curve", "colour").axes]
    assert titles == ["class low", "class mid", "class top"]
    with pytest.raises(ValueError, match="a panel for each class"):
        model.plot("curve", "colour", ax=Figure().add_subplot())


def test_pairs_are_in_the_waterfall_and_among_the_importances(places):
    model, X, _ = places
    figure = model.plot_explanation(X.iloc[[1]])
    assert sorted(bar.get_width() for bar in figure.axes[0].patches) == pytest.approx(
        sorted(model.explain(X.iloc[[1]]).iloc[0, 1:])
    )
    assert f"& wet = {X['wet'][1]}" in words(figure)
    bars = model.plot_importance().axes[0].patches
    assert_allclose([bar.get_width() for bar in bars], model.summary()["importance"])


def test_calibration_and_lift_show_the_tenths_by_prediction(binary):
    model, (X, y) = binary[0], mixed_table(500, "binary", seed=1)
    rows = pd.DataFrame({"predicted": model.predict_proba(X)[:, 1], "actual": y == "yes"})
    deciles = rows.groupby(pd.qcut(rows["predicted"], 10), observed=True).mean()
    assert_allclose(model.plot_calibration(X, y).axes[0].lines[0].get_xydata(), deciles)
    heights = [bar.get_height() for bar in model.plot_lift(X, y).axes[0].patches]
    assert_allclose(heights, deciles["actual"] / rows["actual"].mean())


def test_lift_is_weighted_and_is_no_ratio_for_a_target_below_zero(places):
    model, X, y = places
    weight = 1 + np.arange(len(X)) % 3
    bars = model.plot_lift(X, y, weight).axes[0].patches
    mean = np.average([b.get_height() for b in bars], weights=[b.get_width() for b in bars])
    assert mean == pytest.approx(np.average(y, weights=weight))


def test_a_quantile_s_calibration_and_lift_are_in_the_target_s_units():
    model, (X, y, _) = fitted("quantile"), rows("quantile", 1000)
    predicted = pd.Series(model.predict(X))
    tenth = pd.qcut(predicted, 10, labels=False)
    ax = model.plot_calibration(X, y + 1).axes[0]
    x, actual = ax.lines[0].get_data()
    assert_allclose(x, predicted.groupby(tenth).mean())
    is_below = y + 1 <= predicted + (actual - x)[tenth] + 1e-9
    assert_allclose(is_below.groupby(tenth).mean(), 0.8, atol=0.011)
    assert all(low > at for (at, low), _ in ax.collections[0].get_segments())
    assert ax.get_ylabel() == "Actual 0.8 quantile of y"
    assert_allclose([bar.get_height() for bar in model.plot_lift(X, y + 1).axes[0].patches], actual)


def test_copies_within_groups_do_not_narrow_the_bars_of_calibration():
    X, y = mixed_table(300)
    X["person"] = np.arange(300)
    model, copies = quick("gamformer", pairs=0, groups="person").fit(X, y), X.index.repeat(4)
    once, again = (
        model.plot_calibration(*own).axes[0].collections[0].get_segments()
        for own in ((X, y), (X.loc[copies], y[copies]))
    )
    assert_allclose(again, once)


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        (3000, ["2012", "2014", "2016", "2018"]),
        (700, ["Apr\n2011", "Oct", "Apr\n2012", "Oct"]),
        (20, ["11 Jan\n2011", "15 Jan", "19 Jan", "23 Jan", "27 Jan"]),
        (0.75, ["20:00\n2011-01-10", "00:00\n2011-01-11", "04:00", "08:00", "12:00"]),
    ],
)
def test_an_axis_of_dates_says_where_the_year_or_day_changes(days, expected):
    start = date2num(np.datetime64("2011-01-10T20"))
    assert ticks._date_ticks(start, start + days, 4)[1] == expected


@pytest.mark.slow
def test_the_example_in_the_docs(empty_folder):
    run_examples("docs/plots.md")
    assert {file.name for file in empty_folder.iterdir()} == {"ratios.png", "forest.png"}
