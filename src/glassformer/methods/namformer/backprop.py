"""Backpropagation through a pack of the usual networks on a CPU, without torch's autograd.

Their matrices are so small that autograd spends most of a step between them. The arrays here share
the pack's memory, and have the rows last. Each layer returns its output and its way back.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy import float32, ndarray
from torch import Tensor, nn

from glassformer.data.grid.binning import BinnedRows
from glassformer.methods.namformer import loops
from glassformer.methods.namformer.narrow import NarrowEncoder
from glassformer.methods.namformer.network import Network
from glassformer.methods.namformer.settings import Training

Back = Callable[[ndarray], ndarray]
"""From the gradient of a layer's output to that of its input. It writes the weights' gradients."""

_LEAST_LOGIT = -30  # below the largest. Lesser attention would be denormal, which is slow.


def covers(network: Network, training: Training) -> bool:
    """Any other network is left to autograd."""
    modules = list(network.modules())
    has_dropout = any(x.p for x in modules if isinstance(x, nn.Dropout)) or training.feature_dropout
    is_gated = any(name.endswith(".gate") for name, _ in network.named_modules())
    is_narrow = any(isinstance(x, NarrowEncoder) for x in modules)
    is_usual = is_narrow and not list(network.head.parameters())
    return is_usual and is_gated and not has_dropout and network.bias.device.type == "cpu"


class _Weight(NamedTuple):
    value: ndarray
    gradient: ndarray


class Backprop:
    """It overwrites the gradients that the pack's parameters already have."""

    def __init__(self, pack: Network, networks: Sequence[Network]) -> None:
        embeddings, shapes = pack.embeddings, dict(networks[0].named_parameters())
        whole = {
            name: _Weight(x.detach().numpy(), cast(Tensor, x.grad).numpy())
            for name, x in pack.named_parameters()
        }
        self._networks = [
            _Layers(
                {
                    name: _Weight(*(x.reshape(len(networks), *shapes[name].shape)[k] for x in both))
                    for name, both in whole.items()
                    if not name.startswith("embeddings.")
                }
            )
            for k in range(len(networks))
        ]
        own, bias = whole["embeddings.own"].value, whole["embeddings.bias"].value
        idle = _Weight(np.zeros_like(bias), np.zeros_like(bias))
        parts = [whole.get(f"embeddings.{x}", idle) for x in ("own", "bias", "slope", "height")]
        self._weights, self._gradients = zip(*parts, strict=True)
        starts, axes = embeddings.starts.numpy().ravel(), [x for n in networks for x in n.axes]
        spans = starts[:, None] + [[0, len(x.knots) // 2, len(x.knots), x.size] for x in axes]
        waves = np.zeros_like(own) if embeddings.height is None else embeddings.waves.numpy()
        columns = (x.numpy().ravel() for x in (embeddings.step_size, embeddings.position))
        self._layout = spans, *columns, waves
        cycles = spans[[axis.ends_meet for axis in axes]]
        self._first_knots, self._last_knots = cycles[:, 0], cycles[:, 2] - 1
        self._starts = starts.reshape(len(networks), -1).astype(np.uint32)
        # The last entry is read with none of a next one.
        self._table = np.zeros((len(own) + 1, own.shape[1]), float32)

    def run(
        self, batches: Sequence[BinnedRows], gradient_at: Callable[[int, ndarray], ndarray]
    ) -> None:
        """`gradient_at` takes a network's number, and its (rows, scores) score on its batch."""
        table, back = self._table, np.zeros_like(self._table)
        loops.fill_table(self._layout, self._weights, table)
        table[self._last_knots] = table[self._first_knots]
        for k, rows in enumerate(batches):
            entry = rows.entry.astype(np.uint32, order="C") + self._starts[k]
            fraction = rows.fraction.astype(float32, order="C")
            tokens = np.empty((entry.shape[1], table.shape[1], len(entry)), float32)
            loops.look_up(table, entry, fraction, tokens)
            score, to_tokens = self._networks[k].score(tokens)
            gradient = np.ascontiguousarray(gradient_at(k, score.T.astype(float)).T, float32)
            loops.look_up_back(back, entry, fraction, to_tokens(gradient))
        back[self._first_knots] += back[self._last_knots]
        back[self._last_knots] = 0
        loops.fill_table_back(self._layout, self._gradients, back)


class _Layers:
    """One network, past its embeddings."""

    def __init__(self, weights: dict[str, _Weight]) -> None:
        self._weights = weights
        self._n_layers = sum(name.endswith(".gate.weight") for name in weights)

    def score(self, tokens: ndarray) -> tuple[ndarray, Back]:
        weights, flat = self._weights, tokens.reshape(-1, tokens.shape[-1])
        output, bias, start = weights["output"], weights["bias"], weights["encoder.cls"]
        heads = _Weight(*(x.reshape(len(flat), -1) for x in weights["shape_heads"]))
        summary, backs = weights.get("encoder.summary.weight"), []
        cls = start.value[:, None] + (summary.value @ flat if summary else 0 * flat[0])
        to_tokens = np.empty_like(tokens)
        for k in range(self._n_layers):
            if k == self._n_layers - 1:
                cls, back = self._attention(cls, tokens, to_tokens)
                backs.append(back)
            cls, back = self._feedforward(f"encoder.blocks.{k}", cls)
            backs.append(back)

        def score_back(gradient: ndarray) -> ndarray:
            gradient = _centred(gradient)
            gradient.sum(axis=1, out=bias.gradient)
            np.dot(cls, gradient.T, out=output.gradient)
            np.dot(flat, gradient.T, out=heads.gradient)
            to_flat = np.dot(heads.value, gradient, out=to_tokens.reshape(flat.shape))
            gradient = np.dot(output.value, gradient)
            for back in reversed(backs):
                gradient = back(gradient)
            np.einsum("kr->k", gradient, out=start.gradient)
            if summary:
                np.matmul(gradient, flat.T, out=summary.gradient)
                to_flat += summary.value.T @ gradient
            return to_tokens

        score = np.dot(output.value.T, cls) + np.dot(heads.value.T, flat) + bias.value[:, None]
        return _centred(score), score_back

    def _linear(self, name: str, inputs: ndarray) -> tuple[ndarray, Back]:
        weight, bias = self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")
        out = weight.value @ inputs
        if bias:
            out += bias.value[:, None]

        def back(gradient: ndarray) -> ndarray:
            np.matmul(gradient, inputs.T, out=weight.gradient)
            if bias:
                np.einsum("kr->k", gradient, out=bias.gradient)
            return weight.value.T @ gradient

        return out, back

    def _feedforward(self, name: str, cls: ndarray) -> tuple[ndarray, Back]:
        normed, hidden = np.empty_like(cls), np.empty_like(cls)
        sums = np.zeros((4, cls.shape[1]), float32)
        loops.normalise(cls, normed, sums[:2])
        value, value_back = self._linear(f"{name}.1.0.value", normed)
        gate, gate_back = self._linear(f"{name}.1.0.gate", normed)
        loops.geglu(value.ravel(), gate.ravel(), hidden.ravel())
        out, out_back = self._linear(f"{name}.2", hidden)
        out += cls

        def back(gradient: ndarray) -> ndarray:
            to_hidden = out_back(gradient)
            to_normed = value_back(to_hidden * gate)
            to_normed += gate_back(to_hidden * value)
            loops.normalise_back(to_normed, normed, sums[1], sums[2:], gradient)
            return gradient

        return out, back

    def _attention(self, cls: ndarray, tokens: ndarray, to_tokens: ndarray) -> tuple[ndarray, Back]:
        """Its way back adds to `to_tokens`."""
        query, query_back = self._linear("encoder.reader.query", cls)
        query = query.reshape(-1, *tokens.shape[1:])
        attention = _products(query, tokens, turn=True)
        attention -= attention.max(axis=1, keepdims=True)
        np.exp(np.maximum(attention, _LEAST_LOGIT, out=attention), out=attention)
        attention /= attention.sum(axis=1, keepdims=True)
        found = _products(attention, tokens).reshape(-1, cls.shape[1])
        out, merge_back = self._linear("encoder.reader.merge", found)
        out += cls

        def back(gradient: ndarray) -> ndarray:
            to_found = merge_back(gradient).reshape(query.shape)
            to_logits = _products(to_found, tokens, turn=True)
            to_logits *= attention
            to_logits -= attention * to_logits.sum(axis=1, keepdims=True)
            loops.add_products(attention, True, to_found, False, to_tokens)
            loops.add_products(to_logits, True, query, False, to_tokens)
            gradient += query_back(_products(to_logits, tokens).reshape(found.shape))
            return gradient

        return out, back


def _products(left: ndarray, tokens: ndarray, turn: bool = False) -> ndarray:
    out = np.zeros((len(left), tokens.shape[0 if turn else 1], tokens.shape[2]), float32)
    loops.add_products(left, False, tokens, turn, out)
    return out


def _centred(score: ndarray) -> ndarray:
    """Across classes."""
    return score - score.mean(axis=0) if len(score) > 1 else score
