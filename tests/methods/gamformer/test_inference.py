from importlib import resources

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.simulation import shape_r2, simulate
from glassformer import GAMformerClassifier, GAMformerRegressor, load
from glassformer.methods.gamformer.checkpoint import load_checkpoint, save_checkpoint, weights_of
from tests.tables import FAMILIES, link_score, mixed_table, quick

WEIGHTS = resources.files("glassformer.methods.gamformer") / "weights.safetensors"


def test_the_papers_shapes_are_found_from_2000_rows():
    model = GAMformerRegressor().fit(*simulate(2000, 4, seed=0))
    assert min(shape_r2(model, simulate(2000, 4, seed=1)[0])) > 0.99


def test_a_step_stays_sharp_and_a_curve_smooth():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((2000, 2)), columns=["step", "curve"])
    y = (X["step"] > 0.4) + np.sin(5 * X["curve"]) + rng.normal(0, 0.3, 2000)
    model = GAMformerRegressor().fit(X, y)
    near = model.explain(pd.DataFrame({"step": [0.05, 0.37, 0.43, 0.95], "curve": 0.5}))["step"]
    assert_allclose(np.diff(near), [0, 1, 0], atol=0.1)
    rises = np.diff(model.effect("curve")["effect"])
    assert np.count_nonzero(np.diff(np.sign(rises))) <= 2


@pytest.mark.parametrize("family", FAMILIES)
def test_the_order_of_rows_and_columns_changes_nothing(family):
    X, y = mixed_table(300, family)
    X["twin"], X["count"] = X["curve"] + 0.1 * X["noise"], (3 * X["noise"]).round()
    order = np.random.default_rng(0).permutation(300)
    shuffled = quick("gamformer", family).fit(X.iloc[order, ::-1], y[order])
    expected = link_score(quick("gamformer", family).fit(X, y), X)
    assert_allclose(link_score(shuffled, X), expected, atol=1e-5)


@pytest.mark.parametrize("family", ["binary", "multiclass"])
def test_the_order_of_class_labels_changes_nothing(family):
    X, y = mixed_table(300, family)
    codes = np.unique(y, return_inverse=True)[1]
    forward, backward = (GAMformerClassifier().fit(X, c).predict_proba(X) for c in (codes, -codes))
    assert_allclose(backward[:, ::-1], forward, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_class_labels_does_not_change_which_pairs_are_chosen(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(400, 6))).add_prefix("x")
    y = X["x0"] * X["x1"] + X["x2"] * X["x3"] / 2 + rng.logistic(size=400) > 0
    forward, backward = (GAMformerClassifier(bands=False).fit(X, labels) for labels in (y, ~y))
    assert len(forward.summary()) > 6
    assert_allclose(backward.predict_proba(X)[:, ::-1], forward.predict_proba(X), atol=1e-5)
    assert_allclose(*(model.validation_scores_["deviance"] for model in (forward, backward)), 1e-5)


def test_a_fit_leaves_the_network_as_it_was():
    backbone = load_checkpoint(None, torch.device("cpu"))
    before = {name: weights.copy() for name, weights in weights_of(backbone).items()}
    GAMformerRegressor().fit(*mixed_table())
    assert all(parameter.grad is None for parameter in backbone.parameters())
    for name, weights in weights_of(backbone).items():
        assert_array_equal(weights, before[name])


def test_validation_changes_no_prediction():
    X, y = mixed_table(400)
    plain, validated = (GAMformerRegressor(validation_folds=k).fit(X, y) for k in (None, 4))
    assert_array_equal(plain.predict(X), validated.predict(X))
    assert plain.validation_scores_["r2"] != validated.validation_scores_["r2"]
    assert GAMformerRegressor(pairs=0).fit(X, y).validation_scores_ == {}
    assert plain.score(X, y) > validated.validation_scores_["r2"] > 0.8


def test_separable_classes_give_finite_tables_and_confident_predictions():
    X = np.random.default_rng(0).normal(size=(300, 3))
    model = GAMformerClassifier().fit(X, X[:, 0] > 0)
    assert np.isfinite(model.explain(X).to_numpy()).all()
    assert model.evaluate(X, X[:, 0] > 0)["log_loss"].iloc[0] < 0.05


@pytest.mark.slow
def test_two_effects_are_found_among_far_more_columns_than_rows():
    X = np.random.default_rng(0).normal(size=(300, 1000))
    y = X[:, 0] + X[:, 1] ** 2
    assert GAMformerRegressor().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.8


def test_a_bad_checkpoint_is_named(tmp_path):
    X, y = mixed_table(30)
    GAMformerRegressor().fit(X, y).save(tmp_path / "model")
    (tmp_path / "cut").write_bytes(WEIGHTS.read_bytes()[:-9])
    (tmp_path / "text").write_text("not weights at all")
    causes = {
        "model": "model, not a",
        "cut": "damaged",
        "text": "not a glass",
        "none": "Cannot read",
    }
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=cause):
            GAMformerRegressor(checkpoint=tmp_path / name).fit(X, y)
    with pytest.raises(ValueError, match="checkpoint, not a model"):
        load(WEIGHTS)


def test_weights_that_overflow_give_an_error_and_no_tables(tmp_path):
    backbone = load_checkpoint(WEIGHTS, torch.device("cpu"))
    with torch.no_grad():
        backbone.embed_feature.weight.fill_(3e38)
    save_checkpoint(backbone, tmp_path / "wild", {})
    with pytest.raises(ValueError, match="not finite"):
        GAMformerRegressor(checkpoint=tmp_path / "wild").fit(*mixed_table(30))


def test_the_shipped_weights_are_small():
    assert len(WEIGHTS.read_bytes()) < 5_000_000
