"""How a table's columns and its target depend on each other.

Each mechanism gives standardised (rows, features) latent columns, most with a signal to predict.
"""

from collections.abc import Callable

import numpy as np

from glassformer.methods.gamformer.priors.draws import (
    Rng,
    chance,
    log_integer,
    log_uniform,
    standardise,
)

_ACTIVATIONS: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    np.tanh,
    lambda x: x,
    lambda x: np.maximum(x, 0),
)
_FOURIER_FEATURES = 128


def random_network(rng: Rng, n_rows: int, n_features: int) -> tuple[np.ndarray, np.ndarray]:
    """The paper's structural causal model: a noisy MLP whose units are the columns."""
    n_layers = 1 + log_integer(rng, 1, 4)
    from_inputs = chance(rng, 0.5)
    n_causes = n_features if from_inputs else 1 + log_integer(rng, 1, 8)
    width = max(3 + log_integer(rng, 1, 101), 0 if from_inputs else 2 * n_features // n_layers + 1)
    activation = _ACTIVATIONS[rng.integers(len(_ACTIVATIONS))]
    scale, noise = log_uniform(rng, 0.01, 12), log_uniform(rng, 1e-4, 0.5)
    layers = [correlated_causes(rng, n_rows, n_causes)]
    for depth in range(n_layers):
        inputs = activation(layers[-1]) if depth else layers[-1]
        units = inputs @ (scale * _sparse_weights(rng, inputs.shape[1], width))
        units += noise * rng.standard_normal(units.shape, dtype=np.float32)
        layers.append(units)
    if from_inputs:
        return layers[0], standardise(layers[-1][:, :1])
    chosen = rng.choice(n_layers * width, n_features + 1, replace=False)
    columns = standardise(np.hstack(layers[1:])[:, chosen])
    return columns[:, 1:], columns[:, :1]


def gaussian_process(rng: Rng, n_rows: int, n_features: int) -> tuple[np.ndarray, np.ndarray]:
    """A draw from an RBF kernel, by random Fourier features so that rows cost linear time."""
    columns = rng.standard_normal((n_rows, n_features))
    output_scale, length_scale = log_uniform(rng, 1e-5, 8), log_uniform(rng, 1e-5, 8)
    frequencies = rng.standard_normal((n_features, _FOURIER_FEATURES)) / length_scale
    waves = np.cos(columns @ frequencies + rng.uniform(0, 2 * np.pi, _FOURIER_FEATURES))
    signal = waves @ rng.normal(
        0, np.sqrt(2 * output_scale / _FOURIER_FEATURES), (waves.shape[1], 1)
    )
    noise = rng.normal(0, np.sqrt(rng.choice([1e-5, 1e-4, 1e-2])), signal.shape)
    return columns, standardise(signal + noise)


def caused_by_class(rng: Rng, classes: np.ndarray, n_features: int) -> np.ndarray:
    """Measurements of things that belong to classes: each class is a few clusters."""
    per_class = log_integer(rng, 1, 4)
    n_classes = classes.max() + 1
    cluster = classes * per_class + rng.integers(per_class, size=len(classes))
    n_hidden = log_integer(rng, max(n_features // 4, 1), n_features + 2)
    relevance = rng.gamma(log_uniform(rng, 0.3, 4), size=n_hidden) + 1e-6
    relevance *= log_uniform(rng, 0.3, 5) / np.linalg.norm(relevance)
    centres = rng.standard_normal((n_classes, n_hidden)).repeat(per_class, axis=0)
    centres += rng.normal(0, rng.uniform(0, 1), centres.shape)
    spreads = np.exp(
        rng.normal(0, rng.uniform(0, 0.5), centres.shape) * relevance.clip(0, 1) ** 0.5
    )
    hidden = (centres * relevance)[cluster]
    hidden += spreads[cluster] * correlated_causes(rng, len(classes), n_hidden)
    mixing = np.eye(n_hidden)[:, np.arange(n_features) % n_hidden]
    mixing += log_uniform(rng, 0.02, 1.5) * _sparse_weights(rng, n_hidden, n_features)
    columns = standardise(hidden @ mixing)
    return standardise(columns + rng.normal(0, log_uniform(rng, 0.03, 0.8), columns.shape))


def correlated_causes(rng: Rng, n_rows: int, n_features: int) -> np.ndarray:
    """Columns that share hidden factors, from independent to nearly duplicated."""
    own = rng.standard_normal((n_rows, n_features))
    if chance(rng, 0.25):
        return own
    n_factors = log_integer(rng, 1, max(n_features // 2, 1))
    loadings = rng.standard_normal((n_factors, n_features)) ** rng.choice([1, 3, 5])
    shared = standardise(rng.standard_normal((n_rows, n_factors)) @ loadings)
    strength = log_uniform(rng, 0.2, 4) * rng.lognormal(0, 0.8, n_features)
    return standardise(own + strength * shared)


def _sparse_weights(rng: Rng, n_in: int, n_out: int) -> np.ndarray:
    if chance(rng, 0.5):
        kept = rng.random((n_in, n_out)) > 0.6 * rng.beta(*rng.uniform(0.1, 5, 2))
    else:
        n_blocks = rng.integers(1, int(np.sqrt(min(n_in, n_out))) + 1)
        kept = np.arange(n_in)[:, None] % n_blocks == np.arange(n_out) % n_blocks
    return rng.standard_normal((n_in, n_out)) * kept / np.sqrt(kept.sum(axis=0).clip(1))
