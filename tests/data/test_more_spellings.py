"""Cells as laboratories, SAS, spreadsheets and float32 columns spell them."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import glassformer as gf

pytestmark = pytest.mark.filterwarnings("error::glassformer.InputWarning")

N = 240
DAYS = pd.Series(pd.date_range("2015-01-01", periods=N, freq="MS"))[:120].repeat(2)


def column(cells, name="a"):
    return pd.DataFrame({name: cells}).reset_index(drop=True)


def fit(X, y, **settings):
    noise = np.random.default_rng(0).normal(0, 0.05, len(X))
    return gf.GAMformerRegressor(pairs=0, bands=False, **settings).fit(X, np.asarray(y) + noise)


def repeated(effects, **settings):
    """A model of these cells, each with its effect."""
    cells, y = (np.resize(np.array(list(x), object), N) for x in (effects, effects.values()))
    return fit(column(cells), y.astype(float), **settings)


def assert_scores(model, effects):
    assert_allclose(model.predict(column(list(effects))), list(effects.values()), atol=0.1)


@pytest.fixture(scope="module")
def trend():
    return fit(column(DAYS), np.linspace(0, 10, N))


@pytest.mark.parametrize("at_fit", ["float64", "float32"])
@pytest.mark.parametrize(
    ("effects", "settings"),
    [
        ({-99.9: 5, 0.5: 0, 1.0: 1, 2.0: 2}, {"special": {"a": [-99.9]}}),
        ({0.1: 0, 0.3: 0, 0.35: 3, 0.6: 3}, {"knots": {"a": [0.35]}, "shape": "steps"}),
        ({0.1: 0, 0.35: 1, 0.7: 3}, {"shape": "steps"}),
        ({0.1: 0, 0.2: 2}, {"categorical": ["a"]}),
    ],
    ids=["code", "edge", "found edge", "levels"],
)
def test_float32_has_the_codes_steps_and_levels_of_float64(effects, settings, at_fit):
    X = column(np.resize(list(effects), N))
    model = fit(X.astype(at_fit), np.resize(list(effects.values()), N), **settings)
    assert_scores(model, effects)
    narrow = X.astype("float32")
    for rows in (narrow, narrow.astype("float64"), pl.from_pandas(narrow)):
        assert_allclose(model.predict(rows), model.predict(X), atol=1e-6)


def test_codes_that_differ_in_a_trailing_zero_are_two_levels():
    effects = {"250.1": 0, "250.10": 2, "250": 4, "250.0": 6, "401.9": 8}
    model = repeated(effects, categorical=["a"])
    assert set(model.effect("a").index) == set(effects)
    assert_scores(model, effects)
    with pytest.raises(gf.InputError, match=r"'a' holds numbers.*250\.1.*as text"):
        model.predict(column([250.1]))


def test_a_whole_number_saved_two_ways_is_one_level():
    model = repeated({"1": 0, "1.0": 0, "2": 1}, categorical=["a"])
    assert model.effect("a").index.tolist() == [1, 2]


def test_laboratory_limits_are_numbers_with_effects_of_their_own(tmp_path):
    effects = {"<0.5": -6, "<1": -3, **{str(k): k / 10 for k in range(2, 20, 2)}, ">20": 6, None: 3}
    repeated(effects).save(tmp_path / "m.glass")
    model = gf.load(tmp_path / "m.glass")
    assert model.schema_.features[0].kind == "number"
    assert_scores(model, effects)
    assert_scores(model, {"< 1": -3, "≤0,5": -6, ">=20": 6, "＜１": -3})


def test_a_limit_at_predict_alone_is_a_number():
    assert_scores(repeated({k: k for k in range(1, 9)}), {"<3": 3, ">6": 6})


def test_limits_with_no_numbers_between_them_are_levels():
    assert repeated({"<50": 0, ">=50": 1}).effect("a").index.tolist() == ["<50", ">=50"]


def test_a_limit_is_no_target():
    with pytest.raises(gf.InputError, match="target must hold numbers, but has '>20'"):
        gf.GAMformerRegressor().fit(column([1, 2, 3]), ["4", "5", ">20"])


def test_postcodes_as_text_are_levels_or_are_refused():
    for padded in (["01234", "10115", "80331"], ["０１２３４", "１０１１５", "８０３３１"]):
        assert repeated(dict.fromkeys(padded, 1)).effect("a").index.tolist() == padded
    with pytest.raises(gf.InputError, match=r"'a' is text that looks like codes.*categorical="):
        repeated({"20095": 0, "10115": 1, "80331": 2})


@pytest.mark.parametrize(
    "spelling",
    ["%b-%y", "%B-%y", "%b '%y", "%b%Y", "%d%b%Y:%H:%M:%S", "%d%b%y:%H:%M", "%d/%b/%Y:%T +0000"],
)
def test_months_and_sas_times_are_dates(trend, spelling):
    text = column(DAYS.dt.strftime(spelling).str.upper())
    assert_array_equal(trend.predict(text), trend.predict(column(DAYS)))
    assert_array_equal(fit(text, np.linspace(0, 10, N)).predict(text), trend.predict(text))


def test_serial_days_in_a_column_fitted_as_dates(trend):
    serial = (DAYS - pd.Timestamp("1899-12-30")).dt.days
    for cells in (serial, serial.astype(float), serial.astype(str)):
        assert_array_equal(trend.predict(column(cells)), trend.predict(column(DAYS)))
    written = trend.predict(column(["2017-07-30 08:00:00"] * 3))
    mixed = column(["42946.33333", "42946,333333", "30 Jul 2017 8:00"])
    assert_array_equal(trend.predict(mixed), written)


@pytest.mark.parametrize("number", [2017, 201707, 1_501_372_800, 9999, 99_999])
def test_other_numbers_are_no_serial_days(trend, number):
    with pytest.raises(gf.InputError, match=f"'a' should hold dates, but has '{number}'"):
        trend.predict(column([number]))


def test_a_short_year_in_the_future_is_refused_and_the_century_can_be_set(tmp_path):
    soon = datetime.date.today().year + 2
    births = pd.Series(pd.date_range(f"{soon - 100}-03-16", periods=N, freq="100D"))
    text, y = column(births.dt.strftime("%d-%b-%y")), np.linspace(0, 10, N)
    with pytest.raises(gf.InputError, match=rf"'16-Mar-{soon % 100}'.*future.*`century`"):
        fit(text, y)
    expected = fit(column(births), y).predict(column(births))
    for century in (soon - 101, {"a": soon - 101}):
        fit(text, y, century=century).save(tmp_path / "m.glass")
        assert_array_equal(gf.load(tmp_path / "m.glass").predict(text), expected)


def test_composed_accents_and_wide_padding_make_no_new_level():
    effects = {"caf\u00e9": 2, "cafe\u0301": 2, "東京": 0, "東京\u3000": 0, "\u3000大阪": 4}
    model = repeated(effects)
    assert model.effect("a").index.tolist() == ["caf\u00e9", "大阪", "東京"]
    assert_scores(model, effects)


def test_composed_accents_make_no_new_class():
    X, y = column(np.arange(60.0) % 3), ["caf\u00e9", "cafe\u0301", "the\u0301"] * 20
    model = gf.GAMformerClassifier(bands=False).fit(X, y)
    assert model.classes_.tolist() == ["caf\u00e9", "the\u0301"]
    assert model.predict(X[:3]).tolist() == ["caf\u00e9", "caf\u00e9", "the\u0301"]


def test_full_width_characters_in_numbers_dates_and_codes(trend):
    effects = {"３１９７．０２": 3, "－１，２００．５": -1, "￥５００": 0.5, "2000": 2}
    model = repeated(effects)
    assert model.effect("a").index.tolist() == [-1200.5, 500, 2000, 3197.02]
    assert trend.predict(column(["２０１７／０７／３０"])) == trend.predict(column(["2017-07-30"]))
    assert_scores(repeated({1: 0, 2: 3}, categorical=["a"]), {"１": 0, "２": 3})
    with pytest.raises(gf.InputError, match="10²"):
        model.predict(column(["10²"]))


def test_a_doubtful_number_among_both_marks_is_refused():
    with pytest.raises(gf.InputError, match=r"'5,875' could be.*mixes decimal points and commas"):
        repeated({"5,875": 0, "2,25": 1, "3.5": 2})
    assert repeated({"2,25": 1, "3.5": 2}).effect("a").index.tolist() == [2.25, 3.5]


def test_a_lone_row_follows_the_decimal_comma_of_the_fit():
    model = repeated({"1,5": 0, "1,125": 1, "1.250": 2, "2.000,5": 3})
    assert_scores(model, {"1,125": 1, "1.250": 2, "1.5": 0})
