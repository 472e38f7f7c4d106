from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from glassformer import Transformer
from glassformer.common.compute import seeded
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import bin_rows
from glassformer.methods.namformer import transformer
from glassformer.methods.namformer.embeddings import Embeddings

KNOTS = st.lists(st.integers(-50, 50), min_size=2, max_size=12, unique=True).map(sorted)


def paper_code(x, b, encoding):
    """Section 2 of the paper, entry by entry."""
    code = []
    for t in range(1, len(b)):
        if x >= b[t]:
            code.append(1.0)
        elif encoding == "thermometer" or x < b[t - 1]:
            code.append(0.0)
        else:
            code.append((x - b[t - 1]) / (b[t] - b[t - 1]))
    return np.array(code)


def embed(axes, values, encoding, *, keep_slope=False):
    rows = bin_rows(values, axes)
    with seeded(0), torch.no_grad():
        layer = Embeddings(axes, width=5).double()
        layer.calibrate(rows, np.ones(len(rows)), encoding, step_size=1.0)
        layer.own.normal_()
        layer.slope.mul_(keep_slope)
        return layer, layer(torch.from_numpy(rows.entry), torch.from_numpy(rows.fraction)).numpy()


@pytest.mark.parametrize("encoding", ["ple", "thermometer"])
@settings(derandomize=True, deadline=None, max_examples=40)
@given(KNOTS, KNOTS)
def test_the_fast_encoding_is_a_linear_layer_on_the_papers_code(encoding, first, second):
    axes = [
        Axis(np.array(b, dtype=float), steps=encoding == "thermometer") for b in (first, second)
    ]
    values = np.arange(-52, 52, 0.5)[:, None].repeat(2, axis=1)
    layer, found = embed(axes, values, encoding)
    for j, b in enumerate((first, second)):
        weights = layer.own[layer.starts[j] :][1 : len(b)].detach().numpy()
        codes = np.array([paper_code(x, b, encoding) for x in values[:, j]])
        bias = layer.bias[j].detach().numpy() - weights[: len(b) // 2].sum(axis=0)
        assert_allclose(found[:, j], codes @ weights + bias, atol=1e-12)


def test_the_standard_encoding_is_linear_in_the_value():
    x = np.linspace(0, 10, 50)
    _, found = embed([Axis(np.array([0.0, 1, 3, 10]))], x[:, None], "standard", keep_slope=True)
    rises = np.diff(found[:, 0], axis=0)
    assert np.abs(rises).max() > 1e-3
    assert_allclose(rises, rises[:1].repeat(49, axis=0), atol=1e-12)


def test_an_unseen_level_gets_the_mean_embedding():
    layer, seen = embed([Axis(np.empty(0), 3)], np.array([[0.0], [0], [1], [2]]), "ple")
    assert_allclose(layer.table()[-1].detach(), seen[:, 0].mean(axis=0))


def test_the_shortcuts_in_attention_change_nothing(monkeypatch):
    with seeded(0):
        shape, tokens = replace(Transformer(), n_heads=4), torch.randn(7, 6, 32)
        full = transformer._FullLayer(shape, is_first=False)
        last = transformer._ClsLayer(shape, is_first=False)
    last.load_state_dict(full.state_dict())
    plain = full(tokens)
    monkeypatch.setattr(transformer, "_MAX_PLAIN_TOKENS", 0)
    torch.testing.assert_close(full(tokens), plain)
    torch.testing.assert_close(last(tokens)[0], plain[0])
