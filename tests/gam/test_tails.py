import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from glassformer import GAMformerRegressor
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.schema.feature import Feature


def fit(X, y, **arguments):
    return GAMformerRegressor(pairs=0, bands=False, **arguments).fit(X, y)


def knots(column, tails):
    return quantile_axes([Feature(name=0, kind="number")], column[:, None], 30, tails=tails)[
        0
    ].knots


def test_only_an_end_that_thins_out_gets_more_knots():
    rng = np.random.default_rng(0)
    even, skewed = rng.uniform(size=3000), rng.lognormal(size=3000)
    assert_allclose(knots(even, True), knots(even, False))
    added = np.setdiff1d(knots(skewed, True), knots(skewed, False))
    assert len(added) >= 2 and np.quantile(skewed, 0.9) < added.min()
    assert added.max() < np.sort(skewed)[-2]
    assert len(knots(-skewed, True)) == len(knots(skewed, True))


def test_one_odd_row_at_the_end_of_an_idle_feature_is_not_fitted_even_half_way():
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.lognormal(0, 0.5, (900, 3)))
    price = X[0].to_numpy() + 0.2 * rng.normal(size=900)
    price[X[1].argmax()] -= 3
    assert np.ptp(fit(X, price).effect(1)["effect"]) < 3 / 2


def test_a_straight_line_over_a_skewed_feature_runs_to_its_end():
    rng = np.random.default_rng(2)
    X = pd.DataFrame({"x": rng.lognormal(0, 0.8, 600)})
    model = fit(X, X["x"] + 0.3 * rng.normal(size=600))
    assert np.abs(model.predict(X) - X["x"]).max() < 0.02 * X["x"].max()


def test_a_jump_that_a_dozen_rows_show_is_kept():
    rng = np.random.default_rng(3)
    X = pd.DataFrame({"x": rng.poisson(2.0, 700) * 1.0})
    is_high = X["x"] >= 6
    model = fit(X, 5.0 * is_high + 0.3 * rng.normal(size=700))
    assert 8 <= is_high.sum() <= 16 and abs(model.predict(X)[is_high].mean() - 5) < 0.3
