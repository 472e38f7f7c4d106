"""`combine` gives exactly the product, whatever the two models' features, knots and levels."""

from functools import cache

import numpy as np
import pytest

import glassformer as gf
from tests.cards.books import edge_rows, figures, fitted, quietly, rows, simple
from tests.tables import quick


@cache
def costs():
    """Each policy's count of claims and their total cost."""
    X, claims = rows("tariff")
    mean = 500 * np.exp(X["age"] / 80 + X["noise"] / 4 + 0.3 * (X["region"] == "north"))
    return X.assign(claims=claims), np.random.default_rng(0).gamma(2 * claims, mean / 2)


@cache
def severity(shape="linear", exposure="claims"):
    """It never saw the west, has a feature of its own, and names its pair the other way round."""
    X, cost = costs()
    own = (X["claims"] > 0) & (X["region"] != "west")
    X = X.loc[own, ["age", "noise", "region", "months", exposure]]
    arguments = {"exposure": exposure, "pairs": [("region", "age")], "shape": shape}
    return quick("gamformer", "gamma", bands=False, **arguments).fit(X, cost[own])


@pytest.mark.parametrize("shape", ["linear", "steps"])
@pytest.mark.parametrize("frequency", [fitted, simple])
def test_the_prediction_is_the_product(frequency, shape, empty_folder):
    gf.combine(frequency("tariff"), severity(shape)).save("premium.glass")
    for X in (edge_rows("tariff"), rows("tariff", 300, seed=8)[0]):
        count = quietly(frequency("tariff").predict, X)
        cost = quietly(severity(shape).predict, X.assign(claims=1))
        found = quietly(gf.load("premium.glass").predict, X)
        np.testing.assert_allclose(found, count * cost, rtol=1e-9)


def test_a_pure_premium_becomes_a_balanced_tariff():
    X, cost = costs()
    tariff = gf.combine(fitted("tariff"), severity()).simplify(X, cost).rating_table()
    assert tariff.score(X).sum() == pytest.approx(cost.sum(), rel=1e-3)
    assert figures(tariff, "noise").iloc[:-1].is_monotonic_increasing


def test_given_the_policies_a_card_counts_their_exposure_and_cost():
    X, cost = costs()
    table = quietly(gf.combine, simple("tariff"), severity("steps"), X, cost).rating_table().table
    north = table[table["band"] == "north"].iloc[0]
    years = X["years"][X["region"] == "north"].sum()
    assert north["weight"] == pytest.approx(years)
    assert north["actual"] == pytest.approx(cost[X["region"] == "north"].sum() / years)


def test_what_cannot_be_multiplied():
    with pytest.raises(gf.InputError, match="severity is a binary model"):
        gf.combine(fitted("tariff"), fitted("points"))
    with pytest.raises(gf.InputError, match="Give the frequency first"):
        gf.combine(severity(), fitted("tariff"))
    with pytest.raises(gf.InputError, match="Both models have the exposure 'years'"):
        gf.combine(fitted("tariff"), severity(exposure="years"))
