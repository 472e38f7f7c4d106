"""What `ordered`, `calendar` and `cyclic` make of a column, and a target's index."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import glassformer as gf

pytestmark = pytest.mark.filterwarnings("error::glassformer.InputWarning")

WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=400, freq="5h"),
            "grade": rng.choice(["C", "B", "A"], 400),
            "angle": rng.uniform(0, 360, 400),
        }
    )
    effect = 3.0 * (X["day"].dt.day_of_week == 5) + np.cos(np.radians(X["angle"]))
    return X, effect + rng.normal(0, 0.2, 400)


@pytest.fixture(scope="module")
def model(rows):
    return gf.GAMformerRegressor(
        ordered={"grade": ["C", "B", "A"]},
        calendar={"day": ["weekday"]},
        cyclic={"angle": 360},
        pairs=0,
    ).fit(*rows)


def test_a_weekday_is_a_term_with_named_days(model, rows):
    effect = model.effect("day.weekday")["effect"]
    assert effect.index.tolist() == WEEKDAYS
    assert effect["Saturday"] - effect["Monday"] == pytest.approx(3, abs=0.15)
    assert "day.weekday" in model.explain(rows[0]).columns


def test_levels_keep_the_order_given(model):
    assert model.effect("grade").index.tolist() == ["C", "B", "A"]


def test_a_listed_level_that_no_row_held_lies_between_its_neighbours_and_is_pointed_out():
    X = pd.DataFrame({"grade": list("ABDE") * 50})
    y = X["grade"].map("ABCDE".index) + np.random.default_rng(0).normal(0, 0.2, 200)
    model = gf.GAMformerRegressor(ordered={"grade": list("ABCDE")}, bands=False).fit(X, y)
    model.predict(X)
    with pytest.warns(gf.InputWarning, match="No row at fit had 1 level of 'grade'.*'C'"):
        assert model.predict(pd.DataFrame({"grade": ["C"]})) == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize(
    "levels",
    [
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["(0, 5]", "(5, 10]", "(10, 20]"],
        ["<18", "18-25", "26-64", "65+", "Unknown"],
        ["$0 - $9,999", "$10,000 - $99,999", "$100,000+"],
        ["0", "1", "2", "3-9", "10+"],
    ],
    ids=lambda levels: levels[0],
)
def test_bands_as_text_keep_their_order(levels):
    X = pd.DataFrame({"band": levels[::-1] * 10})
    model = gf.GAMformerRegressor(bands=False).fit(X, np.arange(len(X)) % 3)
    assert model.effect("band").index.tolist() == levels


def test_an_ordered_categorical_and_an_enum_keep_their_order():
    levels = ["low", "middle", "high"]
    cells, y = levels[::-1] * 10, np.arange(30) % 4
    for X in (
        pd.DataFrame({"risk": pd.Categorical(cells, levels, ordered=True)}),
        pl.DataFrame({"risk": pl.Series(cells, dtype=pl.Enum(levels))}),
    ):
        model = gf.GAMformerRegressor(bands=False).fit(X, y)
        assert model.effect("risk").index.tolist() == levels
        assert model.schema_.features[0].ordered


def test_a_whole_turn_changes_no_score(model, rows):
    X = rows[0]
    for turns in (-1, 2):
        turned = X.assign(angle=X["angle"] + 360 * turns)
        np.testing.assert_allclose(model.predict(turned), model.predict(X), atol=1e-9)


def test_the_model_file_keeps_what_was_declared(model, rows, tmp_path):
    model.save(tmp_path / "model.glass")
    loaded = gf.load(tmp_path / "model.glass")
    assert loaded.schema_ == model.schema_
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict(rows[0]), model.predict(rows[0]))


def test_a_target_with_other_labels_is_pointed_out_and_matched_by_position(model, rows):
    X, y = rows
    X, relabelled = X.set_axis(X.index + 1), y.set_axis(y.index + len(y))
    with pytest.warns(gf.InputWarning, match="index of y differs"):
        measures = model.evaluate(X, relabelled)
    pd.testing.assert_frame_equal(measures, model.evaluate(X, y.to_numpy()))


def test_a_target_that_only_counts_its_rows_is_not_pointed_out(model, rows):
    X, y = rows
    model.evaluate(X[::2], y[::2].reset_index(drop=True))
