import numpy as np
import pandas as pd
import pytest

from glassformer import GAMformerClassifier, GAMformerRegressor, NAMformerRegressor, Training

MAINS = {"pairs": 0, "bands": False}


def doses(n_rows, n_doses, own, seed=0):
    rng = np.random.default_rng(seed)
    dose = rng.integers(n_doses, size=n_rows)
    X = pd.DataFrame({"dose": dose / 4, "other": rng.normal(size=n_rows)})
    truth = np.sin(3 * dose / n_doses) + own * rng.normal(size=n_doses)[dose] + X["other"] / 2
    return X, truth.to_numpy(), rng


def error(model, X, truth):
    return np.sqrt(np.mean((model.predict(X) - truth) ** 2))


def test_more_doses_than_knots_each_get_their_own_effect():
    X, truth, rng = doses(900, 60, own=0.5)
    model = GAMformerRegressor(**MAINS).fit(X, truth + 0.3 * rng.normal(size=900))
    assert set(X["dose"]) <= set(model.effect("dose").index) and error(model, X, truth) < 0.1


def test_effects_that_are_clear_only_together_share_a_variance():
    """Each is 1.5 standard errors. No own effects would leave an error of 0.15."""
    X, truth, rng = doses(6000, 60, own=0.15)
    model = GAMformerRegressor(**MAINS).fit(X, truth + rng.normal(size=6000))
    assert error(model, X, truth) < 0.105


@pytest.mark.parametrize("seed", range(3))
def test_a_smooth_effect_of_a_rounded_feature_stays_smooth(seed):
    X, truth, rng = doses(1500, 60, own=0, seed=seed)
    model = GAMformerRegressor(**MAINS).fit(X, truth + 0.5 * rng.normal(size=1500))
    rises = np.diff(model.effect("dose")["effect"])
    assert np.count_nonzero(np.diff(np.sign(rises))) == 1


def test_one_heaped_value_has_an_effect_that_its_neighbours_lack():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(3000) < 0.015, 4.99, rng.uniform(0, 10, 3000))
    y = rng.random(3000) < np.where(x == 4.99, 0.9, 0.2)
    model = GAMformerClassifier(**MAINS).fit(pd.DataFrame({"price": x}), y)
    found = model.predict_proba(pd.DataFrame({"price": [4.9, 4.99, 5.1]}))[:, 1]
    assert np.abs(found - [0.2, 0.9, 0.2]).max() < 0.15


def test_a_smooth_shape_has_no_exact_values():
    X, truth, rng = doses(900, 60, own=0.5)
    model = GAMformerRegressor(**MAINS, shape={"dose": "smooth"})
    assert error(model.fit(X, truth + 0.3 * rng.normal(size=900)), X, truth) > 0.3


@pytest.mark.slow
def test_namformers_tables_have_them_too():
    X, truth, rng = doses(1500, 90, own=0.5)
    model = NAMformerRegressor(
        **MAINS, n_bags=1, training=Training(max_epochs=10), remainder=False, random_state=0
    )
    assert error(model.fit(X, truth + 0.3 * rng.normal(size=1500)), X, truth) < 0.13
