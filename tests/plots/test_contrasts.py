"""Ratios, references, chosen terms, the forest plot, and features with an order or a cycle."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from glassformer import InputError
from tests.tables import mixed_table, quick

COLUMNS = ["effect", "lower", "upper"]
JOBS = [f"A trade whose name is far longer than a line, number {k:02}" for k in range(30)]


@pytest.fixture(scope="module")
def fitted():
    (X, y), rng = mixed_table(600, "poisson"), np.random.default_rng(0)
    X["late"] = rng.choice([-2, -1, 0, 1, 2, 5], 600, p=[0.1, 0.2, 0.45, 0.1, 0.1, 0.05])
    X["job"], X["grade"] = rng.choice(JOBS, 600), rng.choice(["A", "B", "C"], 600)
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 20_000, 600), "h")
    X["angle"] = rng.uniform(20, 300, 600)
    model = quick(
        "gamformer",
        "poisson",
        pairs=[("curve", "colour"), ("curve", "line"), ("late", "line")],
        special={"late": [-2, -1]},
        ordered={"grade": ["C", "A", "B"]},
        calendar={"day": ["weekday", "hour"]},
        cyclic={"angle": 360},
    )
    return model.fit(X, y), X


@pytest.fixture
def model(fitted):
    return fitted[0]


def bands(ax):
    return [part for part in ax.collections if part.get_label() == "_band"]


def names(labels):
    return [" ".join(label.get_text().split()) for label in labels]


def test_ratios_against_a_reference_are_those_of_effect(model):
    [ax] = model.plot("curve", scale="ratio", reference=0.3).axes
    effect = model.effect("curve", scale="ratio", reference=0.3)
    assert ax.get_yscale() == "log" and "against curve = 0.3" in ax.get_ylabel()
    assert_allclose(ax.lines[1].get_ydata(), effect["effect"])
    outline = bands(ax)[0].get_paths()[0].vertices[: 2 * len(effect), 1]
    assert_allclose(outline, [*effect["lower"], *effect["upper"].iloc[::-1]])
    assert ax.get_ylim()[0] < outline.min() and outline.max() < ax.get_ylim()[1]


def test_a_list_draws_the_chosen_terms_in_its_order(model):
    figure = model.plot(["grade", "line", ("curve", "colour")], reference={"grade": "A"})
    assert [ax.get_xlabel() for ax in figure.axes] == ["grade", "line", "curve"]
    assert names(figure.axes[0].get_xticklabels()) == ["C", "A", "B"]
    assert figure.axes[0].lines[-1].get_ydata()[1] == 0


def test_a_number_and_a_few_levels_are_a_curve_for_each(model):
    reference = {"curve": 0.0, "colour": "red"}
    [ax] = model.plot("colour", "curve", reference=reference).axes
    for level, line in zip(["blue", "green", "red"], ax.lines[1:], strict=True):
        at = [(x, level) for x in line.get_xdata()]
        expected = model.effect("curve", "colour", at=at, reference=reference)["effect"]
        assert_allclose(line.get_ydata(), expected, atol=1e-12)
    assert len({line.get_linestyle() for line in ax.lines[1:]}) > 1


def test_a_number_with_a_few_values_counts_as_levels(model):
    [ax] = model.plot("late", "line").axes
    assert names(ax.get_legend().get_texts()) == ["0", "1", "2", "5", "-2", "-1"]
    x, shown = [line for line in ax.lines if len(line.get_xdata()) > 2][1].get_data()
    assert_allclose(shown, model.effect("late", "line", at={"late": [1], "line": x})["effect"])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.plot([]), "1 to 60"),
        (lambda m: m.plot(["line", "job"], reference=1), "names each one"),
        (lambda m: m.plot(["line", "job"], reference={"curve": 1}), "not among"),
        (lambda m: m.plot(["line", "job"], ax=Figure().add_subplot()), "one feature"),
        (lambda m: m.plot("colour", reference="pink"), "not a value"),
        (lambda m: m.plot("colour", scale="odds"), "scale"),
        (lambda m: m.plot_forest(["curve & colour"]), "is a pair"),
    ],
)
def test_a_mistake_is_named(model, call, cause):
    with pytest.raises(InputError, match=cause):
        call(model)


def test_volume_bars_count_special_codes_and_numbers_on_one_scale(fitted):
    model, X = fitted
    bars = model.plot("late").axes[0].collections[0].get_paths()
    heights = np.array([bar.vertices[:, 1].max() for bar in bars])
    shares = X["late"].value_counts(normalize=True).loc[model.effect("late").index]
    assert_allclose(heights / heights.sum(), shares)


def test_the_volume_of_a_number_is_its_histogram_and_not_its_knots_counts(model):
    bars = [bar.vertices for bar in model.plot("noise").axes[0].collections[0].get_paths()]
    places, heights = np.array([(bar[:4, 0].mean(), bar[:, 1].max()) for bar in bars]).T
    assert heights[abs(places) < 1].sum() / heights.sum() == pytest.approx(0.68, abs=0.06)
    assert heights[abs(places) < 0.5].min() > 2 * heights[abs(places) > 2].max()


def test_every_level_is_drawn_under_its_whole_name(model):
    assert names(model.plot("job").axes[0].get_xticklabels()) == JOBS


def test_a_cycle_is_drawn_whole_in_the_user_s_words(model):
    assert names(model.plot("day.weekday").axes[0].get_xticklabels())[::6] == ["Monday", "Sunday"]
    x, y = model.plot("angle").axes[0].lines[1].get_xydata()[[0, -1]].T
    assert x.tolist() == [0, 360] and y[0] == pytest.approx(y[1])
    x, y = model.plot("day.hour").axes[0].lines[1].get_xydata().T
    assert x[-1] == 24
    assert_allclose(y[::2], model.effect("day.hour")["effect"])


@pytest.mark.parametrize(
    ("name", "reference"), [("colour", None), ("late", None), ("curve", None), ("line", 0.123)]
)
def test_a_forest_plot_has_the_contrasts_of_effect(fitted, name, reference):
    model, X = fitted
    [ax] = model.plot_forest([name], reference={name: reference}).axes
    shown, words = names(ax.get_yticklabels())[1:], names(ax.texts)[1:]
    values = shown if name == "colour" else [float(x.replace("missing", "nan")) for x in shown]
    base = values.pop(words.index("reference"))
    expected = model.effect(name, at=values, reference=base, scale="ratio")
    assert_allclose(ax.lines[1].get_xdata(), expected["effect"], 1e-4)
    assert_allclose(np.array(bands(ax)[0].get_segments())[..., 0], expected[COLUMNS[1:]], 1e-4)
    assert "{:.2f} ({:.2f} to {:.2f})".format(*expected[COLUMNS].iloc[0]) in words
    if name == "curve":
        assert_allclose(sorted([base, *values]), X[name].quantile([0.25, 0.5, 0.75]), atol=0.12)
    else:
        assert base == (reference or X[name].mode()[0])
