"""NAMformer's networks in float32, line for line as `namformer` runs them.

This module imports torch, so it is imported only for a model that has a remainder.
"""

from functools import singledispatch

import numpy as np
from torch import Tensor, nn

from glassformer.export.onnx.graph import Value
from glassformer.export.onnx.tables import Binned, locate, look_up, tables_score
from glassformer.methods.namformer.ensemble import NetworkRemainder
from glassformer.methods.namformer.narrow import NarrowEncoder, Reader
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.settings import embedding_width
from glassformer.methods.namformer.transformer import Encoder, _ClsLayer, _FullLayer, _GatedLayer
from glassformer.model.model import Remainder


def remainder_score(remainder: Remainder, values: Value) -> Value:
    """(rows, all features) to (rows, scores), both float64."""
    assert isinstance(remainder, NetworkRemainder)
    ensemble, values = remainder.ensemble, values.take(remainder.features, 1)
    total = values.graph.constant(ensemble.intercept)
    for bag in ensemble.bags:
        total += _network(bag, values).cast(np.float64) * (ensemble.scale / len(ensemble.bags))
    if ensemble.direct is not None:
        total += tables_score(ensemble.direct, values)
    return total - tables_score(remainder.baseline, values)


def cells_per_row(remainder: Remainder) -> int:
    """About the size of the largest tensor that one row needs."""
    assert isinstance(remainder, NetworkRemainder)
    settings, n_tokens = remainder.ensemble.settings, len(remainder.features) + 1
    return max(
        n_tokens * (2 * embedding_width(settings) + settings.n_heads * n_tokens),
        settings.width,
        *settings.head_layers,
    )


def _network(network: Network, values: Value) -> Value:
    entry, fraction = locate(values, network.axes)
    ends = np.cumsum([axis.size for axis in network.axes])
    tables = np.split(_array(network.embeddings.table()), ends[:-1])
    embeddings = look_up(tables, Binned(entry, fraction.cast(np.float32)))
    context = _run(network.head, _run(network.encoder, embeddings)) @ _array(network.output)
    shapes = embeddings.op("Flatten") @ _array(network.shape_heads.flatten(0, 1))
    score = shapes + context + _array(network.bias)
    return score - score.op("ReduceMean", [1]) if len(network.bias) > 1 else score


@singledispatch
def _run(module: nn.Module, x: Value) -> Value:
    """The module's `forward`, as it runs after training."""
    if isinstance(module, nn.Identity | nn.Dropout):
        return x
    return x.op({nn.ReLU: "Relu", nn.SELU: "Selu", nn.Tanh: "Tanh"}[type(module)])


@_run.register
def _encoder(encoder: Encoder, embeddings: Value) -> Value:
    tokens = _run(encoder.layers, _first_cls(encoder, embeddings).op("Concat", embeddings, axis=1))
    return _run(encoder.norm, _run(encoder.last, tokens)).op("Flatten")


@_run.register
def _narrow_encoder(encoder: NarrowEncoder, embeddings: Value) -> Value:
    cls = _first_cls(encoder, embeddings)
    *blocks, last = encoder.blocks
    for block in blocks:
        cls = cls + _run(block, cls)
    cls = cls + _read(encoder.reader, cls, embeddings)
    return (cls + _run(last, cls)).op("Flatten")


def _first_cls(encoder: Encoder | NarrowEncoder, embeddings: Value) -> Value:
    """(rows, 1, width)"""
    shape = embeddings.op("Shape", end=1).op("Concat", [1, 1], axis=0)
    cls = embeddings.graph.op("Expand", _array(encoder.cls), shape)
    if encoder.summary is None:
        return cls
    return cls + _run(encoder.summary, embeddings.reshape(0, 1, -1))


def _read(reader: Reader, cls: Value, embeddings: Value) -> Value:
    query = _run(reader.query, cls).reshape(0, reader.n_heads, -1)
    attention = (query @ embeddings.transpose(0, 2, 1)).op("Softmax")
    return _run(reader.merge, (attention @ embeddings).reshape(0, 1, -1))


@_run.register
def _layer(layer: _FullLayer | _ClsLayer, tokens: Value) -> Value:
    def by_head(projection: nn.Linear, inputs: Value) -> Value:
        return _run(projection, inputs).reshape(0, 0, layer.n_heads, -1)

    asking = normed = _run(layer.norm, tokens)
    if isinstance(layer, _ClsLayer):
        tokens, asking = tokens.take([0], 1), normed.take([0], 1)
    query = by_head(layer.query, asking).transpose(0, 2, 1, 3) * np.float32(layer.scale)
    attention = (query @ by_head(layer.key, normed).transpose(0, 2, 3, 1)).op("Softmax")
    mixed = attention @ by_head(layer.value, normed).transpose(0, 2, 1, 3)
    tokens = tokens + _run(layer.merge, mixed.transpose(0, 2, 1, 3).reshape(0, 0, -1))
    return tokens + _run(layer.feedforward, tokens)


@_run.register
def _sequential(modules: nn.Sequential, x: Value) -> Value:
    for module in modules:
        x = _run(module, x)
    return x


@_run.register
def _linear(linear: nn.Linear, x: Value) -> Value:
    product = x @ _array(linear.weight).T
    return product if linear.bias is None else product + _array(linear.bias)


@_run.register
def _layer_norm(norm: nn.LayerNorm, x: Value) -> Value:
    if not norm.elementwise_affine:
        ones = np.ones(norm.normalized_shape, np.float32)
        return x.op("LayerNormalization", ones, epsilon=norm.eps)
    return x.op("LayerNormalization", _array(norm.weight), _array(norm.bias), epsilon=norm.eps)


@_run.register
def _leaky_relu(activation: nn.LeakyReLU, x: Value) -> Value:
    return x.op("LeakyRelu", alpha=activation.negative_slope)


@_run.register
def _gelu(_: nn.GELU, x: Value) -> Value:
    return x * ((x / np.float32(2**0.5)).op("Erf") + np.float32(1)) * np.float32(0.5)


@_run.register
def _gated(layer: _GatedLayer, x: Value) -> Value:
    return _run(layer.value, x) * _run(nn.GELU(), _run(layer.gate, x))


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()
