import numpy as np
import pandas as pd
import pytest

from glassformer import GAMformerClassifier, GAMformerRegressor


def contrast(model):
    return np.diff(model.explain(pd.DataFrame({"x": [-1.0, 1.0], "years": 1.0}))["x"])[0]


def test_weights_that_undo_oversampling_keep_the_effect():
    bad = np.arange(600) % 2
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=600) + bad - 0.5})
    model = GAMformerClassifier().fit(X, bad, sample_weight=np.where(bad, 1, 100))
    assert contrast(model) == pytest.approx(2, abs=0.5)


def test_one_claim_on_a_tiny_exposure_does_not_flatten_the_effect():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=400), "years": 1.0})
    claims = rng.poisson(0.3 * np.exp(X["x"] / 2))
    X.loc[claims.tolist().index(1), "years"] = 0.001
    model = GAMformerRegressor(family="poisson", exposure="years").fit(X, claims)
    assert contrast(model) == pytest.approx(1, abs=0.35)


def test_repeated_visits_are_not_taken_for_evidence():
    rng = np.random.default_rng(0)
    patient = np.arange(300) // 6
    X = pd.DataFrame(rng.normal(size=(50, 4))[patient]).assign(patient=patient)
    model = GAMformerClassifier(groups="patient").fit(X, rng.integers(2, size=50)[patient])
    assert model.summary()["importance"].max() < 0.5


def test_a_feature_that_varies_within_groups_keeps_its_effect():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=1000), "hospital": np.arange(1000) % 5})
    y = X["x"] + X["hospital"]
    assert contrast(GAMformerRegressor(groups="hospital").fit(X, y)) == pytest.approx(2, abs=0.3)
