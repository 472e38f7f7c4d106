"""Devices that are not here, joblib's backends, scikit-survival, and libraries that are absent."""

import pickle
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import glassformer as gf
from glassformer.common.compute import seeded
from tests.tables import mixed_table, quick

X, y = mixed_table(120)
PLAIN = {"pairs": 0, "bands": False}


@pytest.mark.parametrize("device", ["cuda", "cuda:7", "mps"])
def test_a_pickle_from_another_device_scores(device):
    model = quick("namformer", **PLAIN).fit(X, y)
    again = pickle.loads(pickle.dumps(model.set_params(device=device)))
    assert_allclose(again.predict(X), model.predict(X), atol=1e-5)
    assert again.device == device


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_multiprocessing_backend_trains_the_same_networks():
    model = quick("namformer", epochs=1, **PLAIN).set_params(n_bags=5, n_jobs=1)
    alone = model.fit(X, y).predict(X)
    with joblib.parallel_config(backend="multiprocessing"):
        assert_allclose(model.set_params(n_jobs=2).fit(X, y).predict(X), alone, atol=1e-6)
        assert gf.tune(model.set_params(n_bags=1), X, y, trials=2).predict(X).shape == (120,)


def test_scikit_survivals_brier_scorer():
    metrics = pytest.importorskip("sksurv.metrics")
    rng = np.random.default_rng(0)
    lives = np.rec.fromarrays([rng.random(120) < 0.8, rng.exponential(np.exp(-y))], names="e,t")
    times = np.quantile(lives["t"], [0.2, 0.4, 0.6])
    scorer = metrics.as_integrated_brier_score_scorer(gf.GAMformerSurvival(**PLAIN), times)
    chances = scorer.fit(X, lives).estimator_.predict_survival(X, times).to_numpy()
    wanted = metrics.integrated_brier_score(lives, lives, chances, times)
    assert scorer.score(X, lives) == pytest.approx(-wanted)


class OnCuda(torch.Tensor):
    """Says that it is on a GPU, and is computed on the CPU."""

    is_cuda = True
    device = torch.device("cuda", 0)


@pytest.mark.parametrize(
    ("width", "token_width", "is_mixed"), [(128, 8, True), (128, None, True), (64, 128, False)]
)
def test_bfloat16_goes_by_the_networks_width(width, token_width, is_mixed, monkeypatch):
    settings = gf.Transformer(width=width, token_width=token_width, n_layers=1)
    model = quick("namformer", epochs=1, **PLAIN).set_params(network=settings, n_bags=1)
    network = model.fit(X, y)._model.remainder.ensemble.bags[0]
    network.embeddings.register_forward_hook(lambda _, __, tokens: tokens.as_subclass(OnCuda))
    network.encoder.register_forward_pre_hook(lambda _, given: given[0].as_subclass(torch.Tensor))
    asked = []
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    monkeypatch.setattr(torch, "autocast", lambda *given: asked.append(given) or nullcontext())
    for is_training in (False, True):
        network.train(is_training)(torch.zeros(2, 4, dtype=torch.long), torch.zeros(2, 4))
        assert asked == [("cuda", torch.bfloat16)] * (is_mixed and is_training)


def test_a_pack_of_narrow_tokens_trains_in_bfloat16(monkeypatch):
    from glassformer.methods.namformer import network

    model = quick("namformer", **PLAIN).set_params(n_bags=2)
    exact = model.fit(X, y).predict(X)
    monkeypatch.setattr(
        network, "_mixed_precision", lambda *given: torch.autocast("cpu", enabled=given[-1])
    )
    assert_allclose(model.fit(X, y).predict(X), exact, atol=0.1)


def test_dropout_on_mps_is_seeded_and_the_callers_stream_is_kept(monkeypatch):
    stream = SimpleNamespace(state="the caller's")
    monkeypatch.setattr(torch.mps, "get_rng_state", lambda *_: stream.state)
    for name in ("manual_seed", "set_rng_state"):
        monkeypatch.setattr(torch.mps, name, lambda state, *_: setattr(stream, "state", state))
    before = torch.get_rng_state()
    with seeded(7, torch.device("mps", 0)):
        assert stream.state == 7
    assert stream.state == "the caller's"
    assert_array_equal(torch.get_rng_state(), before)


def test_a_missing_extra_names_the_library(monkeypatch, tmp_path):
    model = gf.GAMformerRegressor(**PLAIN).fit(X, y)
    for library, work in {
        "optuna": lambda: gf.tune(gf.NAMformerRegressor(), X, y),
        "onnx": lambda: model.to_onnx(tmp_path / "m.onnx"),
        "xlsxwriter": lambda: model.to_excel(tmp_path / "m.xlsx"),
    }.items():
        monkeypatch.setitem(sys.modules, library, None)
        with pytest.raises(gf.InputError, match=f"pip install {library}$"):
            work()
