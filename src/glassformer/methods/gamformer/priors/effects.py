"""A structural equation for the target that is a sum of effects, with a few interactions."""

import numpy as np
from scipy.special import ndtr

from glassformer.methods.gamformer.priors.draws import Rng, chance, log_uniform, share, standardise


def additive_signal(
    rng: Rng, latent: np.ndarray, values: np.ndarray, n_levels: np.ndarray, n_signals: int
) -> np.ndarray:
    """A standardised (rows, n_signals) sum of random effects of the recorded values."""
    n_rows, n_features = values.shape
    importance = np.sqrt(rng.gamma(log_uniform(rng, 0.15, 4), size=n_features))
    importance *= rng.random(n_features) >= 0.9 * share(rng, 0.5)
    importance[rng.integers(n_features)] += 0.1
    curved, jumpy = share(rng, 0.15), share(rng, 0.5) * 0.7
    signal = np.zeros((n_rows, n_signals))
    for j in np.flatnonzero(importance):
        for _ in range(min(n_signals, 2)):
            effect = _effect(rng, latent[:, j], values[:, j], n_levels[j], curved, jumpy)
            signal += (
                importance[j]
                * effect[:, None]
                * rng.choice([-1, 1], n_signals)
                * (rng.lognormal(0, 0.5, n_signals))
            )
    signal = standardise(signal)
    if chance(rng, 0.5):
        first, second = rng.choice(n_features, (2, 3), p=importance / importance.sum())
        products = np.tanh(latent[:, first] + rng.normal(size=3)) * np.tanh(latent[:, second])
        signal += log_uniform(rng, 0.1, 1) * standardise(products @ rng.normal(size=(3, n_signals)))
    return standardise(signal)


def _effect(
    rng: Rng, latent: np.ndarray, column: np.ndarray, n_levels: int, curved: float, jumpy: float
) -> np.ndarray:
    present = ~np.isnan(column)
    if n_levels:
        known = rng.standard_t(5, n_levels)[column[present].astype(int)]
    else:
        known = _shape(rng, column[present], curved, jumpy)
    # A blank cell may have an effect of its own, or just hide the value that had one.
    effect = np.full(len(column), rng.normal())
    if not present.all() and not n_levels and chance(rng, 0.5):
        order = latent[present].argsort()
        effect = np.interp(latent, latent[present][order], known[order])
    effect[present] = known
    return standardise(effect)


def _shape(rng: Rng, column: np.ndarray, curved: float, jumpy: float) -> np.ndarray:
    distinct, inverse, counts = np.unique(column, return_inverse=True, return_counts=True)
    rank = (counts.cumsum() - counts / 2) / len(column)
    plain = ((distinct - column.mean()) / (column.std() + 1e-12)).clip(-6, 6)
    x = (plain, (rank - 0.5) * 3.5, np.arcsinh(2 * plain))[rng.choice(3, p=[0.5, 0.3, 0.2])]
    shape = standardise((_curve(rng, x) if chance(rng, curved) else x)[inverse])
    if chance(rng, jumpy):
        jumps = standardise(_jumps(rng, rank, counts)[inverse])
        shape = shape * log_uniform(rng, 0.1, 3) * chance(rng, 0.65) + jumps
    if counts.max() > 0.15 * len(column) and len(counts) > 10 and chance(rng, 0.5):
        # Having none of something often differs from having a little.
        shape = shape + rng.normal(0, 1.5) * standardise(1.0 * (inverse == counts.argmax()))
    return standardise(shape)


def _curve(rng: Rng, x: np.ndarray) -> np.ndarray:
    centred = x - rng.normal(0, 0.8)
    match rng.integers(6):
        case 0:
            return ndtr(centred * log_uniform(rng, 0.6, 5))
        case 1:
            return np.maximum(centred * rng.choice([-1, 1]), 0) + rng.normal(0, 0.3) * x
        case 2:
            return np.sqrt(1 + centred**2 * log_uniform(rng, 0.1, 5))
        case 3:
            return np.exp((x * rng.normal(0, 0.7)).clip(-3, 3))
    frequencies = rng.normal(0, log_uniform(rng, 0.5, 4), 5)
    waves = np.sin(x[:, None] * frequencies + rng.uniform(0, 2 * np.pi, 5))
    return waves @ (rng.normal(size=5) / (1 + np.abs(frequencies))) + rng.normal(0, 0.2) * x


def _jumps(rng: Rng, rank: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Thresholds, or values that mean something of their own, such as zero."""
    if chance(rng, 0.2):
        return rng.standard_t(3, len(rank)) * (counts > max(0.01 * counts.sum(), 3))
    n_jumps = rng.geometric(0.5)
    return (rank[:, None] > rng.uniform(0.03, 0.97, n_jumps)) @ rng.normal(0.5, 1, n_jumps)
