"""A large table's design is never stored, and must give what the stored one does."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from glassformer.smoothing import basis, lean_design


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_fit_is_the_same_without_a_stored_design(monkeypatch, n_classes):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=501), "k": random.choice(["a", "b", "c"], 501)})
    signal = X["x"] + (X["k"] == "a") + random.normal(size=501)
    X, y = X.assign(gappy=X["x"].shift(50).round(1)), pd.qcut(signal, n_classes, labels=False)
    stored = gf.GAMformerClassifier(pairs=0).fit(X, y)
    monkeypatch.setattr(basis, "_MOST_STORED_CELLS", 0)
    monkeypatch.setattr(basis.Basis, "design_for", None)
    monkeypatch.setattr(lean_design, "_BLOCK_ROWS", 250)
    lean = gf.GAMformerClassifier(pairs=0).fit(X, y)
    assert_allclose(lean.predict_proba(X), stored.predict_proba(X), atol=1e-5)
    assert_allclose(lean.effect("x"), stored.effect("x"), atol=1e-4)
