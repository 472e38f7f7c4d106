"""NAMformer's networks in float32, line for line as `namformer` runs them.

The torch modules are only read, so torch is not imported here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from glassformer.export.onnx.graph import Value
from glassformer.export.onnx.tables import Place, locate, look_up, tables_score


def remainder_score(remainder: Any, values: Value) -> Value:
    """A `NetworkRemainder`: (rows, all features) to (rows, scores), both float64."""
    ensemble, values = remainder.ensemble, values.take(remainder.features, 1)
    total = values.graph.constant(ensemble.intercept)
    for bag in ensemble.bags:
        total += _network(bag, values).cast(np.float64) * (ensemble.scale / len(ensemble.bags))
    return total - tables_score(remainder.baseline, values)


def cells_per_row(remainder: Any) -> int:
    """About the size of the largest tensor that one row needs."""
    settings, n_tokens = remainder.ensemble.settings, len(remainder.features) + 1
    return max(
        n_tokens * (2 * settings.width + settings.n_heads * n_tokens), *settings.head_layers, 1
    )


def _network(network: Any, values: Value) -> Value:
    entry, fraction = locate(values, network.axes)
    ends = np.cumsum([axis.size for axis in network.axes])
    tables = np.split(_array(network.embeddings.table()), ends[:-1])
    embeddings = look_up(tables, Place(entry, fraction.cast(np.float32)))
    context = _run(network.head, _encoder(network.encoder, embeddings)) @ _array(network.output)
    shapes = embeddings.op("Flatten") @ _array(network.shape_heads.flatten(0, 1))
    score = shapes + context + _array(network.bias)
    return score - score.op("ReduceMean", [1]) if len(network.bias) > 1 else score


def _encoder(encoder: Any, embeddings: Value) -> Value:
    shape = embeddings.op("Shape", end=1).op("Concat", [1, 1], axis=0)
    cls = embeddings.graph.op("Expand", _array(encoder.cls), shape)
    if encoder.summary is not None:
        cls = cls + _run(encoder.summary, embeddings.reshape(0, 1, -1))
    tokens = _run(encoder.layers, cls.op("Concat", embeddings, axis=1))
    return _run(encoder.norm, _run(encoder.last, tokens)).op("Flatten")


def _layer(layer: Any, tokens: Value, cls_only: bool = False) -> Value:
    def by_head(projection: Any, inputs: Value) -> Value:
        return _run(projection, inputs).reshape(0, 0, layer.n_heads, -1)

    asking = normed = _run(layer.norm, tokens)
    if cls_only:
        tokens, asking = tokens.take([0], 1), normed.take([0], 1)
    query = by_head(layer.query, asking).transpose(0, 2, 1, 3) * np.float32(layer.scale)
    attention = (query @ by_head(layer.key, normed).transpose(0, 2, 3, 1)).op("Softmax")
    mixed = attention @ by_head(layer.value, normed).transpose(0, 2, 1, 3)
    tokens = tokens + _run(layer.merge, mixed.transpose(0, 2, 1, 3).reshape(0, 0, -1))
    return tokens + _run(layer.feedforward, tokens)


def _sequential(modules: Any, x: Value) -> Value:
    for module in modules:
        x = _run(module, x)
    return x


def _linear(linear: Any, x: Value) -> Value:
    product = x @ _array(linear.weight).T
    return product if linear.bias is None else product + _array(linear.bias)


def _layer_norm(norm: Any, x: Value) -> Value:
    return x.op("LayerNormalization", _array(norm.weight), _array(norm.bias), epsilon=norm.eps)


def _gelu(x: Value) -> Value:
    return x * ((x / np.float32(2**0.5)).op("Erf") + np.float32(1)) * np.float32(0.5)


_MODULES: dict[str, Callable[[Any, Value], Value]] = {
    "Sequential": _sequential,
    "Linear": _linear,
    "LayerNorm": _layer_norm,
    "Identity": lambda _, x: x,
    "Dropout": lambda _, x: x,
    "ReLU": lambda _, x: x.op("Relu"),
    "LeakyReLU": lambda module, x: x.op("LeakyRelu", alpha=module.negative_slope),
    "GELU": lambda _, x: _gelu(x),
    "SELU": lambda _, x: x.op("Selu"),
    "Tanh": lambda _, x: x.op("Tanh"),
    "_GatedLayer": lambda module, x: _run(module.value, x) * _gelu(_run(module.gate, x)),
    "_FullLayer": _layer,
    "_ClsLayer": lambda module, x: _layer(module, x, cls_only=True),
}


def _run(module: Any, x: Value) -> Value:
    return _MODULES[type(module).__name__](module, x)


def _array(tensor: Any) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()
