from copy import deepcopy

import numpy as np
import pytest
import torch

from glassformer import Training, Transformer
from glassformer.common.compute import seeded
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import bin_rows
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.optimiser import Optimiser
from glassformer.methods.namformer.pack import packed, unpack


def network_and_inputs(n_knots, n_scores, settings):
    rng = np.random.default_rng(n_knots)
    axes = [Axis(np.linspace(0, 1, n_knots)), Axis(np.empty(0), 3)]
    rows = bin_rows(np.c_[rng.random(20), rng.integers(3, size=20)], axes)
    network = Network(axes, n_scores, settings).double()
    network.embeddings.calibrate(rows, np.ones(20), "ple", 0.3)
    network.embeddings.draw_waves(3.0)
    for weights in network.parameters():
        weights.data += 0.1 * torch.randn_like(weights)
    return network, network.inputs(rows)


def take_steps(network, inputs):
    optimiser = Optimiser(network, Training())
    for _ in range(3):
        (network(*inputs) - 1).square().sum().backward()
        optimiser.step()


@pytest.mark.parametrize(
    ("n_scores", "settings"), [(1, Transformer()), (3, Transformer(head_layers=[5], summary=False))]
)
def test_a_pack_trains_each_network_as_if_it_were_alone(n_scores, settings):
    with seeded(0):
        made = [network_and_inputs(n_knots, n_scores, settings) for n_knots in (4, 7, 5)]
    alone, inputs = zip(*made, strict=True)
    together, pack = deepcopy(alone), packed(alone)
    take_steps(pack, [torch.stack(part) for part in zip(*inputs, strict=True)])
    unpack(pack, together)
    for first, second, own in zip(alone, together, inputs, strict=True):
        before = first(*own)
        take_steps(first, own)
        assert not torch.allclose(first(*own), before, atol=1e-2)
        torch.testing.assert_close(second(*own), first(*own), atol=1e-6, rtol=0)
