"""A few extreme rows must not decide a fit."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassformer import InputWarning
from tests.tables import BOTH_METHODS, quick

N = 1000


def rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 5, (N, 3)), columns=["dose", "idle", "spare"])
    return X.set_axis([f"P{k}" for k in range(N)]), rng


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("size", [8, 20, 60])
def test_a_level_with_one_extreme_row_is_shrunk_almost_to_the_mean(method, size):
    X, rng = rows()
    X["roof"] = ["clay", *rng.choice(["slate", "tile", "tin"], N - 1)]
    y = X["dose"] + 0.5 * (X["roof"] == "tin") + rng.normal(size=N) - size * (X["roof"] == "clay")
    model = quick(method, pairs=0, categorical=["roof"]).fit(X, y)
    assert abs(model.effect("roof")["effect"]["clay"]) < 0.15 * size
    assert model.effect("roof", reference="tile")["effect"]["tin"] > 0.3


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("code", [9999, -9999])
def test_one_far_code_leaves_the_shape_as_it_was(method, code):
    X, rng = rows()
    y, at = np.sin(X["dose"]) + rng.normal(0, 0.3, N), np.linspace(0.02, 4.98, 30)
    coded = X.assign(dose=[code, *X["dose"][1:]])
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        clean, spoilt = (quick(method, pairs=0).fit(each, y) for each in (X, coded))
    assert_allclose(*(m.effect("dose", at=at)["effect"] for m in (spoilt, clean)), atol=0.06)


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize(
    ("family", "outlier"), [("poisson", 1e4), ("gamma", 2e6), ("gaussian", 1e6)]
)
def test_one_outlying_target_is_named_and_gives_no_feature_an_effect(method, family, outlier):
    X, rng = rows()
    mean = np.exp(0.3 * X["dose"].to_numpy())
    y = rng.poisson(mean).astype(float) if family == "poisson" else rng.gamma(4, mean / 4)
    y[7] = outlier
    with pytest.warns(InputWarning, match="Check row 'P7'"):
        model = quick(method, family, pairs=0).fit(X, y)
    found = model.predict(X)
    assert found.sum() == pytest.approx(y.sum())
    excess = found.mean() - mean.mean()
    found = found - excess if family == "gaussian" else found / (1 + excess / mean.mean())
    assert np.abs(np.log(found / mean)).mean() < 0.1
    chances = model.summary()["p_value"]
    assert chances["dose"] < 1e-6 and (chances[["idle", "spare"]] > 0.01).all()


@pytest.mark.filterwarnings("error::glassformer.InputWarning")
@pytest.mark.parametrize("seed", range(5))
def test_an_ordinary_heavy_tail_is_not_called_an_outlier(seed):
    X, _ = rows()
    y = np.random.default_rng(seed).lognormal(0, 1.5, N)
    model = quick("gamformer", "gamma", pairs=0, bands=False).fit(X, y)
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.05)
