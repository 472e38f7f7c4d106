"""A card keeps what the rows support, however thin, and prices no noise."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import PoissonRegressor

from tests.tables import quick

METHODS = ["gamformer", pytest.param("namformer", marks=pytest.mark.slow)]
MANY_LEVELS = [(100, 0), (500, 1), (500, 2), (2000, 3)]


def book(n_levels, spread, seed):
    """30,000 policies, their claims and their true rates."""
    rng = np.random.default_rng(seed)
    effects, level = rng.normal(0, spread, n_levels), rng.integers(n_levels, size=30_000)
    X = pd.DataFrame({"postcode": [f"P{k}" for k in level], "age": rng.uniform(18, 80, 30_000)})
    rate = np.exp(-1.5 - 0.012 * (X["age"] - 45) + effects[level])
    return X, rng.poisson(rate), rate


def simplified(method, X, y, task="poisson", **arguments):
    return quick(method, task, pairs=0, bands=False).fit(X, y).simplify(X, y, **arguments)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("n_levels", "seed"), MANY_LEVELS)
def test_postcodes_with_no_effect_are_dropped(method, n_levels, seed):
    X, y, _ = book(n_levels, 0.0, seed)
    assert simplified(method, X, y).summary().index.tolist() == ["age"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("n_levels", "seed"), MANY_LEVELS)
def test_groups_of_postcodes_keep_the_models_credibility(method, n_levels, seed):
    X, y, rate = book(n_levels, 0.25, seed)
    model = simplified(method, X, y)
    score = np.log(np.asarray(model.predict(X)))[:, None]
    assert "postcode" in model.summary().index
    assert PoissonRegressor(alpha=0, tol=1e-8).fit(score, rate).coef_[0] == pytest.approx(
        1, abs=0.15
    )


def test_one_postcode_that_stands_out_among_hundreds_is_kept():
    X, _, rate = book(500, 0.0, 0)
    y = np.random.default_rng(1).poisson(rate * np.where(X["postcode"] == "P7", 8, 1))
    rows = pd.DataFrame({"postcode": ["P7", "P8"], "age": 40})
    assert np.divide(*simplified("gamformer", X, y).predict(rows)) > 4


def flagged(kind, n_rows):
    """2% of the rows have 50 times the odds."""
    rng = np.random.default_rng(0)
    flag, amount = rng.permutation(n_rows) < 0.02 * n_rows, rng.uniform(0, 98, n_rows)
    column = {
        "number": flag * 1.0,
        "boolean": flag,
        "level": np.where(flag, "rare", rng.choice(list("abcde"), n_rows)),
        "range": np.where(flag, 98 + amount / 49, amount),
    }[kind]
    X = pd.DataFrame({"flag": column, "x": rng.normal(size=n_rows)})
    return X, rng.random(n_rows) < expit(-2 + X["x"] + np.log(50) * flag), flag


def log_odds_ratio(model, X, flag):
    score = logit(np.asarray(model.predict_proba(X.assign(x=0.0)))[:, 1])
    return score[flag].mean() - score[~flag].mean()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_rows", [1000, pytest.param(50_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ["number", "boolean", "level", "range"])
def test_a_thin_band_that_clearly_differs_is_kept(method, n_rows, kind):
    X, y, flag = flagged(kind, n_rows)
    assert log_odds_ratio(simplified(method, X, y, "binary"), X, flag) > 2.5


def test_a_thin_band_is_kept_under_a_monotone_constraint():
    X, y, flag = flagged("range", 1000)
    model = quick("gamformer", "binary", pairs=0, monotone={"flag": +1}).fit(X, y).simplify(X, y)
    assert log_odds_ratio(model, X, flag) > 2.5
    assert model.effect("flag")["effect"].dropna().is_monotonic_increasing


@pytest.mark.parametrize("kind", ["number", "level", "range"])
def test_a_share_that_is_given_is_binding(kind):
    X, y, _ = flagged(kind, 1000)
    weights = (
        simplified("gamformer", X, y, "binary", min_share=0.05).scorecard(True).table["weight"]
    )
    assert weights[weights > 0].min() >= 50


def test_a_straight_line_gets_no_thin_band():
    X, y, _ = book(5, 0.0, 0)
    weights = simplified("gamformer", X, y).rating_table().table["weight"]
    assert weights[weights > 0].min() >= 0.05 * len(X)


def test_limits_are_those_of_a_glm_on_the_same_bands():
    """With one feature, a log relativity's variance is the sum of one over each band's claims."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"use": rng.choice(["business", "private"], 8000, p=[0.3, 0.7])})
    y = pd.Series(rng.poisson(np.where(X["use"] == "business", 0.4, 0.2)))
    row = simplified("gamformer", X, y).rating_table().table.set_index("band").loc["business"]
    claims, rates = y.groupby(X["use"]).sum(), y.groupby(X["use"]).mean()
    reach = 1.96 * np.sqrt((1 / claims).sum()) * np.array([-1, 1])
    wanted = rates["business"] / rates["private"] * np.exp(reach)
    assert [row["lower"], row["upper"]] == pytest.approx(wanted, rel=0.01)


@pytest.mark.filterwarnings("ignore:.*'postcode'")
def test_rows_with_levels_that_the_model_never_saw_are_fitted():
    X, y, _ = book(30, 0.4, 0)
    is_new = X["postcode"] == "P3"
    model = quick("gamformer", "poisson", pairs=0).fit(X[~is_new], y[~is_new]).simplify(X, y)
    assert model.predict(X).sum() == pytest.approx(y.sum())
    assert "postcode" in model.summary().index


def test_a_card_leaves_the_model_where_the_rows_disagree_with_it():
    X, y, rate = book(8, 0.0, 1)
    model = quick("gamformer", "poisson", pairs=0).fit(X, y)
    doubled = np.random.default_rng(1).poisson(rate * np.where(X["postcode"] == "P0", 2, 1))
    card = model.simplify(X, doubled, drop=False).effect("postcode")["effect"]
    assert card["P0"] - card.drop("P0").mean() > 0.4
