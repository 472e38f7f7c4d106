import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score

from benchmarks.simulation import shape_r2, simulate
from glassformer import NAMformerRegressor, Training, Transformer
from tests.tables import mixed_table, quick


@pytest.mark.slow
def test_projection_recovers_the_papers_shapes_at_full_size():
    model = quick("namformer", epochs=15).fit(*simulate(3000, 4, seed=0))
    assert min(shape_r2(model, simulate(2000, 4, seed=1)[0])) > 0.98
    assert model.remainder_share_ < 0.01


@pytest.mark.slow
def test_an_interaction_is_learnt_and_shown_as_remainder():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (2000, 2)), columns=["a", "b"])
    y = X["a"] + 3 * X["a"] * X["b"]
    model = quick("namformer", epochs=20, pairs=0).fit(X[:1500], y[:1500])
    assert model.score(X[1500:], y[1500:]) > 0.97
    assert r2_score(y - X["a"], model.explain(X)["remainder"]) > 0.95
    assert model.remainder_share_ == pytest.approx(0.75, abs=0.15)


def test_with_dropout_the_mains_are_the_shape_heads():
    X, y = mixed_table(400)
    model = quick("namformer", identify="dropout", n_bags=2, epochs=10).fit(X, y)
    ensemble = model._model.remainder.ensemble
    heads = 0
    for bag in ensemble.bags:
        entry, fraction = bag.axes[0].locate(X["curve"].to_numpy())
        table = bag.shapes()[0][:, 0] * ensemble.scale / 2
        heads += table[entry] * (1 - fraction) + table[entry + 1] * fraction
    assert heads.std() > 0.1
    assert_allclose(model.explain(X)["curve"], heads - heads.mean(), atol=1e-10)


def test_feature_dropout_is_used_only_to_identify_by_dropout():
    X, y = mixed_table()

    def predictions(identify, rate):
        training = Training(max_epochs=2, feature_dropout=rate)
        return quick("namformer", identify=identify, training=training).fit(X, y).predict(X)

    assert_allclose(predictions("projection", 0.5), predictions("projection", 0.0))
    assert not np.allclose(predictions("dropout", 0.5), predictions("dropout", 0.0))


@pytest.mark.slow
@pytest.mark.parametrize(
    "network",
    [
        pytest.param(Transformer.paper(), marks=pytest.mark.slow),
        Transformer(encoding="standard", n_layers=1, n_heads=1, activation="tanh"),
        Transformer(width=64, head_layers=(64, 32), activation="leaky_relu", head_dropout=0.2),
    ],
    ids=["paper", "standard", "head"],
)
def test_the_papers_settings_learn(network):
    X, y = mixed_table(500)
    assert quick("namformer", network=network, epochs=15).fit(X, y).score(X, y) > 0.55


def test_attention_is_shared_out_over_the_features():
    X, y = mixed_table()
    attention = quick("namformer").fit(X, y).attention(X[5:9])
    assert (list(attention.columns), list(attention.index)) == (list(X.columns), [5, 6, 7, 8])
    assert_allclose(attention.sum(axis=1), 1)


def test_nested_parameters_need_no_object_and_change_none():
    given = Training(patience=3)
    model = NAMformerRegressor(training=given).set_params(network__width=8, training__patience=5)
    assert (model.network.width, model.training.patience, given.patience) == (8, 5, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"identify": "both"}, "`identify` must be one of"),
        ({"n_bags": 0}, "`n_bags`"),
        ({"network": Transformer(width=30, n_heads=4)}, "multiple of `n_heads`"),
        ({"network": Transformer(encoding="onehot")}, "`encoding`"),
        ({"network": {"width": 8}}, "`network` must be a Transformer"),
        ({"training": Training(learning_rate=-1)}, "`learning_rate`"),
        ({"training": Training(validation_fraction=1)}, "`validation_fraction`"),
        ({"device": "abacus"}, "device 'abacus'"),
        ({"family": "normal"}, "`family` must be one of"),
        ({"n_jobs": 0}, "`n_jobs`"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        NAMformerRegressor(**arguments).fit(*mixed_table(20))
