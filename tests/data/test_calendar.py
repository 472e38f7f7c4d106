"""Terms from a date's weekday, month and hour, and shapes whose ends meet."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import glassformer as gf
from tests.documents import run_examples

pytestmark = pytest.mark.filterwarnings("error::glassformer.InputWarning")

METHODS = ["GAMformer", pytest.param("NAMformer", marks=pytest.mark.slow)]


def fit(times, y=None, **settings):
    X = pd.DataFrame({"at": times})
    noise = np.random.default_rng(0).normal(0, 0.1, len(X))
    model = gf.GAMformerRegressor(**{"pairs": 0, "bands": False, "calendar": "auto"} | settings)
    return model.fit(X, noise if y is None else np.asarray(y) + noise)


def terms(model):
    return [feature.name for feature in model.schema_.features]


@pytest.mark.parametrize("method", METHODS)
def test_later_weeks_of_an_hourly_series_are_predicted_to_the_noise(method):
    times = pd.date_range("2024-01-01", periods=12 * 168, freq="h")
    weekday = times.day_of_week
    truth = np.array([0, 0.3, 0.5, 0.4, 1, -2, -3])[weekday] + 2 * np.sin(times.hour / 3.82)
    noise, X, n = np.random.default_rng(0).normal(size=len(times)), times.to_frame(name="at"), 1344
    model = getattr(gf, f"{method}Regressor")(calendar="auto", random_state=0, n_jobs=1)
    model.fit(X[:n], (truth + noise)[:n])
    with pytest.warns(gf.InputWarning, match="'at' is far beyond"):
        errors = model.predict(X[n:]) - (truth + noise)[n:]
    assert np.mean(np.square(errors)) < 1.1 * np.mean(noise[n:] ** 2)


@pytest.mark.parametrize(
    ("step", "count", "parts"),
    [("h", 100, ["hour"]), ("D", 60, ["weekday"]), ("MS", 40, ["month"])],
)
def test_auto_adds_the_parts_that_the_dates_show_twice(step, count, parts):
    model = fit(pd.date_range("2020", periods=count, freq=step))
    assert terms(model) == ["at", *(f"at.{part}" for part in parts)]


def test_auto_says_when_it_finds_nothing():
    with pytest.warns(gf.InputWarning, match="No calendar term"):
        assert terms(fit(np.arange(30.0))) == ["at"]


def test_months_are_named_also_before_1970():
    days = pd.date_range("1967", "1972", freq="5D")
    effect = fit(days, 2.0 * (days.month == 12), calendar={"at": ["month"]}).effect("at.month")
    assert effect.index[[0, -1]].tolist() == ["January", "December"]
    assert effect["effect"].idxmax() == "December"


def test_december_and_january_are_neighbours():
    days = pd.date_range("2020", "2024", freq="3D")
    days = days[days.month != 12]
    model = fit(days, np.cos((days.month - 0.5) * np.pi / 6), calendar={"at": ["month"]})
    effect = model.effect("at.month")["effect"]
    assert effect["December"] == pytest.approx(effect["January"], abs=0.15)


def test_a_weekday_that_the_fit_never_saw_is_pointed_out():
    days = pd.bdate_range("2024-01-01", periods=100)
    model = fit(days)
    model.predict(pd.DataFrame({"at": days}))
    with pytest.warns(gf.InputWarning, match="'at.weekday'.*'Saturday', 'Sunday'") as said:
        model.predict(pd.DataFrame({"at": pd.date_range("2024-02-01", periods=14)}))
    assert len(said) == 1


def test_dates_that_lost_their_time_of_day_are_pointed_out():
    times = pd.date_range("2024-01-01", periods=240, freq="h")
    model = fit(times)
    model.predict(pd.DataFrame({"at": times[[24] * 50]}))
    with pytest.warns(gf.InputWarning, match="no time of day, so 'at.hour' scores them"):
        model.predict(pd.DataFrame({"at": times.date}))


def test_the_hour_is_that_of_the_clock_on_the_wall():
    times = pd.date_range("2024-03-21", periods=480, freq="h", tz="Europe/Berlin")  # summer time
    model = fit(times, 2.0 * (times.hour == 9), calendar={"at": ["hour"]})
    effect = model.effect("at.hour")["effect"]
    assert effect[9] > 1.5 and effect.drop(9).max() < 0.2
    expected = model.predict(pd.DataFrame({"at": times}))
    for same in (times.tz_convert("UTC"), times.astype(str)):
        assert_array_equal(model.predict(pd.DataFrame({"at": same})), expected)


def test_the_time_column_gives_its_calendar_but_no_trend():
    days = pd.date_range("2024", periods=140)
    model = fit(days, 1.0 * (days.day_of_week == 6), time="at")
    later = pd.date_range("2030-01-06", periods=2)
    assert terms(model) == ["at.weekday"]
    assert_allclose(model.predict(pd.DataFrame({"at": later})), [1, 0], atol=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_the_ends_of_a_cycle_meet_though_the_rows_would_part_them(method):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"angle": random.uniform(0, 360, 400), "x": random.normal(size=400)})
    y = X["angle"] / 180 * (1 + X["x"]) + random.normal(0, 0.3, 400)
    kind = getattr(gf, f"{method}Regressor")
    model = kind(cyclic={"angle": 360}, pairs=[("angle", "x")], random_state=0, n_jobs=1).fit(X, y)
    ends = model.predict(pd.DataFrame({"angle": [0, 360 - 1e-7], "x": 1.5}))
    assert ends[0] == pytest.approx(ends[1], abs=1e-4)


@pytest.mark.parametrize(
    ("values", "settings", "cause"),
    [
        (np.arange(30.0), {"calendar": {"at": ["hour"]}}, "'at' has no calendar.*`cyclic`"),
        (np.arange(30.0), {"cyclic": {"at": 0}}, "period of 'at' must be a positive"),
        (pd.date_range("2020", periods=30), {"cyclic": {"at": 7}}, "Use `calendar`"),
        (pd.date_range("2020", periods=30), {"calendar": {"at": ["week"]}}, "no part 'week'"),
    ],
)
def test_a_setting_that_does_not_suit_its_column(values, settings, cause):
    with pytest.raises(gf.InputError, match=cause):
        fit(values, **settings)


def test_the_example_in_the_docs():
    names = run_examples("docs/calendar.md")
    assert names["weekdays"]["effect"]["Saturday"] == pytest.approx(2, abs=0.15)
    assert terms(names["model"]) == ["at", "at.weekday", "at.hour", "wind"]


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_plot_names_the_days_and_dates_its_trend():
    hours = np.random.default_rng(0).integers(0, 3 * 8760, 600)
    times = pd.Timestamp("2020") + pd.to_timedelta(hours, "h")
    figure = fit(times, calendar={"at": ["weekday"]}).plot()
    figure.canvas.draw()
    labels = {label.get_text() for axes in figure.axes for label in axes.get_xticklabels()}
    assert {"Monday", "Sunday"} <= labels and any("2021" in label for label in labels)
