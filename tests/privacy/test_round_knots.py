import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glassformer import InputWarning
from tests.tables import BOTH_METHODS, quick


def people(n_rows=400):
    rng = np.random.default_rng(0)
    days = pd.to_timedelta(rng.integers(0, 20_000, n_rows), "D")
    X = pd.DataFrame({"born": pd.Timestamp("1940-02-11") + days})
    X["income"] = rng.lognormal(10.5, 0.5, n_rows).round(2)
    X.loc[0, "income"] = 1_234_567.89
    return X, np.log(X["income"]) + (X["born"] > "1970") + rng.normal(0, 0.3, n_rows)


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("shape", ["linear", "steps"])
def test_knots_and_ranges_are_round_figures(method, shape):
    X, y = people()
    model = quick(method, shape=shape, pairs=[("born", "income")]).fit(X, y)
    pair = model.effect("born", "income").index
    for dates in (model.effect("born").index, pair.levels[0]):
        assert (dates.day == 1).all()
    for incomes in (model.effect("income").index, pair.levels[1]):
        assert (incomes % 10 == 0).all()
    born, income = model.schema_.features
    assert income.span == (5000, 1_250_000)
    assert pd.to_datetime(born.span, unit="s").strftime("%m-%d").tolist() == ["01-01"] * 2


def test_a_value_that_several_rows_share_is_a_knot_as_it_is():
    X, y = people()
    X.loc[:2, "income"] = 234_567.89
    assert quick("gamformer").fit(X, y).effect("income").index[-1] == 234_567.89


def test_a_stray_is_no_news_at_predict_though_it_is_not_kept(recwarn):
    X, y = people()
    X.loc[0, "income"] = 987_654_321.0
    with pytest.warns(InputWarning, match="'income'.* 1 row, which the fit leaves out"):
        model = quick("gamformer").fit(X, y)
    model.predict(X)
    assert model.schema_.features[1].fences.strays == (1e9,) and not recwarn


numbers = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-100, 100)


@pytest.mark.parametrize("kind", ["number", "date", "duration"])
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(numbers, min_size=1, max_size=30), st.sampled_from([(), (0.0, 100.0)]))
def test_any_numbers_get_figures_that_rise_hold_them_and_are_no_codes(kind, values, special):
    from glassformer.data.privacy.round_figures import RoundFigures

    special = special if kind == "number" else ()
    figures = RoundFigures.of(kind, np.array([*values, 1.5]), special)
    distinct = figures.distinct
    knots = figures.along(distinct)
    assert np.isfinite(knots).all() and (knots[1:] > knots[:-1]).all()
    assert knots[0] <= distinct[0] and knots[-1] >= distinct[-1]
    low, high = figures.between(distinct[:-1], distinct[1:])
    assert np.isfinite([low, high]).all() and (low <= high).all()
    assert not np.isin(knots, special).any()
