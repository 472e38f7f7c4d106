"""Tables that were summed into cells, against statsmodels' GLM."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from tests.tables import quick


def cells(sizes=(4, 4, 4), years=5000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.MultiIndex.from_product([list("abcd")[:size] for size in sizes]).to_frame(index=False)
    X = X.add_prefix("x")
    rate = 0.1 * np.exp(0.3 * (X == "b").sum(axis=1))
    return X.assign(years=years * rng.uniform(0.2, 2, len(X))), rate, rng


def width_beside_a_glms(model, X, y, family, **weights):
    design = sm.add_constant(pd.get_dummies(X.drop(columns="years"), drop_first=True) * 1.0)
    lower, upper = sm.GLM(y, design, family, **weights).fit().conf_int().loc["x0_b"]
    found = model.effect("x0", reference="a").loc["b"]
    return (found["upper"] - found["lower"]) / (upper - lower)


@pytest.mark.parametrize(
    ("method", "sizes"),
    [
        *(("gamformer", sizes) for sizes in [(4, 4, 4), (4, 3, 2), (3, 3)]),
        pytest.param("namformer", (4, 4, 4), marks=pytest.mark.slow),
    ],
)
def test_counts_have_bands_as_narrow_as_their_exposure_earns(method, sizes):
    X, rate, rng = cells(sizes)
    y = rng.poisson(rate * X["years"])
    model = quick(method, "poisson", epochs=200, exposure="years").fit(X, y)
    ratio = width_beside_a_glms(model, X, y, sm.families.Poisson(), exposure=X["years"])
    assert 0.9 < ratio < 1.5 and model.summary()["p_value"]["x0"] < 1e-3
    assert all(np.isfinite(model.effect(term)).all(axis=None) for term in model.summary().index)


def test_overdispersed_cells_have_wider_bands():
    X, rate, rng = cells()
    y = rng.poisson(rate * X["years"] * rng.gamma(20, 1 / 20, len(X)))
    model = quick("gamformer", "poisson", exposure="years").fit(X, y)
    assert width_beside_a_glms(model, X, y, sm.families.Poisson(), exposure=X["years"]) > 3


@pytest.mark.parametrize("family", ["gamma", "gaussian"])
def test_mean_costs_weighted_by_their_claims_have_bands(family):
    X, rate, rng = cells((4, 3, 2), years=100)
    weight = X["years"]
    y = rng.gamma(2 * weight, 1e4 * rate / (2 * weight))
    model = quick("gamformer", family).fit(X.drop(columns="years"), y, weight)
    peer = sm.families.Gamma(sm.families.links.Log()) if family == "gamma" else None
    assert 0.9 < width_beside_a_glms(model, X, y, peer, var_weights=weight) < 1.3
