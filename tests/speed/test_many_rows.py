"""The shortcuts that a fit takes on very many rows change little, and threads change nothing."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import glassformer as gf
from glassformer.data.grid.axes import Axis
from glassformer.gam import fit, newton
from glassformer.methods.gamformer import method


@pytest.fixture(scope="module")
def fitted():
    """With a near copy of a feature, and a level that a sample of the rows may miss."""
    rng, n_rows = np.random.default_rng(0), 130_000
    a, count = rng.normal(size=n_rows), rng.poisson(3, n_rows)
    level = rng.choice(["x", "y", "rare"], n_rows, p=[0.5, 0.4995, 0.0005])
    X = pd.DataFrame({"a": a, "copy": rng.normal(a, 0.1), "count": count, "level": level})
    score = np.sin(a) + a * (count - 3) / 4 + (level == "x") - 2 + 4 * (level == "rare")
    y = rng.random(n_rows) < expit(score)
    return X, y, gf.GAMformerClassifier().fit(X, y)


@pytest.mark.slow
def test_shortcuts_change_little(fitted, monkeypatch):
    X, y, quick = fitted
    monkeypatch.setattr(newton, "_MANY_ROWS", np.inf)
    monkeypatch.setattr(method, "AMPLE_ROWS", np.inf)
    monkeypatch.setattr(fit, "AMPLE_ROWS", np.inf)
    plain = gf.GAMformerClassifier().fit(X, y)
    gaps = np.abs(quick.predict_proba(X) - plain.predict_proba(X))[:, 1]
    assert gaps.mean() < 0.003 and gaps[X.level == "rare"].mean() < 0.02
    losses = [each.validation_scores_["log_loss"] for each in (quick, plain)]
    assert losses[0] == pytest.approx(losses[1], abs=2e-4)
    assert quick.summary().edf["count"] < 3


@pytest.mark.slow
def test_threads_change_nothing(fitted):
    X, y, on_one = fitted
    on_two = gf.GAMformerClassifier(n_jobs=2).fit(X, y)
    np.testing.assert_allclose(on_two.predict_proba(X), on_one.predict_proba(X), atol=1e-7)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_tail_is_placed_as_by_a_search(sign):
    values = sign * np.exp(np.random.default_rng(0).normal(0, 8, 6000))
    knots = np.sort(values[:128])
    entry, _ = Axis(knots).locate(values)
    np.testing.assert_array_equal(entry, knots[1:].searchsorted(values, side="right"))
