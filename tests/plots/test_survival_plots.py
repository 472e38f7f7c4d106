import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import CensoredData, ecdf

import glassformer as gf


def study(n_rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=n_rows), "entered": rng.uniform(0, 1, n_rows)})
    life, end = rng.exponential(np.exp(-X["x"])), rng.uniform(1, 4, n_rows)
    return X, pd.DataFrame({"years": np.minimum(life, end), "died": life <= end})


@pytest.fixture(scope="module")
def fitted():
    X, y = study(400)
    y["years"] = y["years"].round(6)
    return gf.GAMformerSurvival(pairs=0, random_state=0).fit(X[["x"]], y), X[["x"]], y


def kaplan_meier(y):
    return ecdf(CensoredData.right_censored(y["years"], ~y["died"])).sf


def test_each_risk_group_has_scipy_s_curve_and_the_mean_prediction(fitted):
    model, X, y = fitted
    [ax], high = model.plot_survival(X, y, n_groups=2).axes, model.predict(X)
    for k, rows in enumerate([high < np.median(high), high > np.median(high)]):
        (times, observed), (grid, predicted) = (x.get_data() for x in ax.lines[2 * k : 2 * k + 2])
        assert_allclose(observed, kaplan_meier(y[rows]).evaluate(times), atol=1e-9)
        assert_allclose(predicted, model.predict_survival(X[rows], grid).mean())
        counts = [f"{(y['years'][rows] >= time).sum()}" for time in ax.get_xticks()]
        assert " ".join(counts) in " ".join(text.get_text() for text in ax.texts)


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
def test_calibration_at_a_time_has_scipy_s_risks_and_limits(fitted):
    model, X, y = fitted
    [ax] = model.plot_calibration(X, y, time=0.5).axes
    rows = pd.qcut(model.predict(X), 10, labels=False) == 6
    curve = kaplan_meier(y[rows])
    predicted = model.predict_survival(X[rows], 0.5).mean(axis=None)
    assert_allclose(1 - ax.lines[0].get_xydata()[6], [predicted, curve.evaluate(0.5)])
    limits = [x.evaluate(0.5) for x in curve.confidence_interval(method="log-log")]
    assert_allclose(1 - ax.collections[0].get_segments()[6][::-1, 1], limits)


def test_a_group_that_was_not_followed_so_long_has_no_point(fitted):
    model, X, y = fitted
    short = pd.DataFrame({"years": y["years"].clip(0, 1), "died": y["died"] & (y["years"] < 1)})
    [ax] = model.plot_calibration(X, short, time=2).axes
    assert (ax.lines[0].get_ydata() > 0.999).all() and "not followed" in ax.get_title("left")


def test_with_late_entry_a_right_model_still_follows_kaplan_meier():
    X, y = study(6000)
    X, y = (each[y["years"] > X["entered"]] for each in (X, y))
    model = gf.GAMformerSurvival(pairs=0, bands=False, entry="entered", random_state=0).fit(X, y)
    observed, predicted = model.plot_survival(X, y, n_groups=1).axes[0].lines
    times, curve = predicted.get_data()
    assert_allclose(curve[5:], np.interp(times, *observed.get_data())[5:], atol=0.02)


def test_mistakes_are_named(fitted):
    model, X, y = fitted
    for time, cause in ((-1, "not negative"), ([1, 2], "one time")):
        with pytest.raises(gf.InputError, match=cause):
            model.plot_calibration(X, y, time=time)
    with pytest.raises(gf.InputError, match="n_groups"):
        model.plot_survival(X, y, n_groups=0)
