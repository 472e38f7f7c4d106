"""The gradients that are written out by hand are autograd's."""

from copy import deepcopy

import numpy as np
import pytest
import torch

from glassformer import Training, Transformer
from glassformer.common.compute import seeded
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import bin_rows
from glassformer.methods.namformer.backprop import Backprop, covers
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.pack import packed


def network_and_rows(n_knots, n_scores, settings, n_rows):
    rng, knots = np.random.default_rng(n_knots), np.linspace(0, 1, n_knots)
    axes = [Axis(knots), Axis(np.empty(0), 3), Axis(knots, period=1.0), Axis(knots[:1])]
    values = rng.random((n_rows, 4))
    values[:, 1], values[3::7, 0] = rng.integers(3, size=n_rows), np.nan
    rows, network = bin_rows(values, axes), Network(axes, n_scores, settings).float()
    network.embeddings.calibrate(rows, np.ones(n_rows), settings.encoding, 0.3)
    if settings.periodic:
        network.embeddings.draw_waves(3.0)
    for weights in network.parameters():
        weights.data += 0.2 * torch.randn_like(weights)
    return network, rows


@pytest.mark.parametrize(
    ("sizes", "n_scores", "settings", "n_rows"),
    [
        ((4, 7, 2), 1, Transformer(), 37),
        ((5,), 3, Transformer(width=6, n_heads=3, n_layers=3, token_width=5, periodic=False), 20),
        ((5, 6), 4, Transformer(n_layers=1, n_heads=1, token_width=1, summary=False), 1),
    ],
)
def test_scores_and_gradients_are_torchs(sizes, n_scores, settings, n_rows):
    with seeded(0):
        made = [network_and_rows(size, n_scores, settings, n_rows) for size in sizes]
    networks, batches = zip(*made, strict=True)
    pack = packed(networks) if len(sizes) > 1 else networks[0]
    reference, scores = deepcopy(pack), []
    y = np.random.default_rng(0).normal(size=(len(sizes), n_rows, n_scores))
    for parameter in pack.parameters():
        parameter.grad = torch.full_like(parameter, np.nan)
    Backprop(pack, networks).run(batches, lambda k, score: scores.append(score) or score - y[k])
    inputs = zip(*map(pack.inputs, batches), strict=True)
    score = reference(*(torch.stack(part).squeeze(0) for part in inputs)).view(y.shape)
    ((score - torch.from_numpy(y)).square().sum() / 2).backward()
    np.testing.assert_allclose(scores, score.detach(), atol=1e-4)
    for (name, own), theirs in zip(pack.named_parameters(), reference.parameters(), strict=True):
        slack = 1e-4 * (1 + float(theirs.grad.abs().max()))
        np.testing.assert_allclose(own.grad, theirs.grad, atol=slack, err_msg=name)


@pytest.mark.parametrize(
    "changes",
    [
        {"activation": "relu"},
        {"head_layers": [4]},
        {"token_width": None},
        {"head_dropout": 0.1},
        {"attention_dropout": 0.1},
        {"feedforward_dropout": 0.1},
    ],
)
def test_other_networks_are_left_to_autograd(changes):
    axes, training = [Axis(np.arange(3.0))], Training(feature_dropout=0)
    assert covers(Network(axes, 1, Transformer()), training)
    assert not covers(Network(axes, 1, Transformer()), Training(feature_dropout=0.1))
    assert not covers(Network(axes, 1, Transformer(**changes)), training)
