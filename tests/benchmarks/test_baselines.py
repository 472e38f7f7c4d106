"""The papers' baselines are built on private parts, and must keep up with them."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import tables
from benchmarks.datasets import Dataset
from benchmarks.models import _networks as networks
from glassformer import Training


@pytest.fixture(scope="module")
def product():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (600, 2)), columns=["a", "b"])
    y = (X["a"] + 2 * X["a"] * X["b"]).to_numpy()
    return Dataset("product", False, X[:400], X[400:], y[:400], y[400:])


def fit(data, kind):
    training = Training(optimizer="adamw", learning_rate=1e-2, max_epochs=15, batch_size=64)
    return networks.fit_network(data, 0, kind, networks.PLAIN_INPUTS, training)


@pytest.mark.parametrize("kind", [networks.MLP, networks.HiNAM, networks.WithoutShapeHeads])
@pytest.mark.slow
def test_these_learn_an_interaction(product, kind):
    fitted = fit(product, kind)
    assert product.score(fitted)["loss"] < 0.3  # an additive model's least is 4/9
    if kind is networks.WithoutShapeHeads:
        assert not fitted.shape_heads(product.X_test).to_numpy().any()


def test_a_nam_is_the_sum_of_its_shapes(product):
    fitted, X = fit(product, networks.NAM), product.X_test
    heads = fitted.shape_heads(X)
    assert fitted.bias + heads.sum(axis=1).to_numpy() == pytest.approx(fitted.predict(X), abs=0.02)
    assert heads["a"].corr(X["a"]) > 0.9


def test_recorded_scores_fill_gaps_and_ratios_use_shared_sets(monkeypatch):
    recorded = pd.DataFrame({"loss": {"a": 9.0, "b": 1.0}})
    monkeypatch.setattr(tables, "peer_scores", lambda _: recorded)
    results = pd.DataFrame(
        [
            ("namformer", "a", 1.0, 6.0),
            ("namformer", "b", 2.0, 1.0),
            ("namformer", "c", 9.0, 1.0),
            ("catboost", "a", 8.0, 3.0),
        ],
        columns=["model", "dataset", "loss", "cpu_seconds"],
    )
    [losses] = tables.ratios(tables.scores(results), ("catboost",)).to_numpy().tolist()
    assert losses == [pytest.approx(0.5), 1.0625, "1 of 2", 2.0, "b"]
    [times] = tables.ratios(tables.measured(results, "cpu_seconds"), ("catboost", "ebm")).to_numpy()
    assert times.tolist() == [pytest.approx(2.0), 2.0, "0 of 1", 2.0, "a"]
