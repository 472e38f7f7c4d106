"""Latent columns as a real table would record them: skewed, rounded, coded and incomplete."""

import numpy as np
from scipy.special import ndtr

from glassformer.methods.gamformer.priors.draws import Rng, chance, log_integer, log_uniform, share


def record(rng: Rng, latent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (rows, features) values, and each column's number of levels: zero for numbers."""
    coded, skewed, rounded = share(rng, 0.5), share(rng, 0.35), share(rng, 0.4)
    censored, incomplete = share(rng, 0.6) / 2, share(rng, 0.7)
    values = np.empty(latent.shape, order="F")
    n_levels = np.zeros(latent.shape[1], dtype=int)
    for j, column in enumerate(latent.T):
        if chance(rng, coded):
            recorded, n_levels[j] = _levels(rng, column)
        else:
            recorded = _censor(rng, column) if chance(rng, censored) else column
            recorded = _round(rng, recorded) if chance(rng, rounded) else recorded
            recorded = _skew(rng, recorded) if chance(rng, skewed) else recorded
        values[:, j] = _lose_some(rng, recorded, column) if chance(rng, incomplete) else recorded
    return values, n_levels


def _levels(rng: Rng, column: np.ndarray) -> tuple[np.ndarray, int]:
    n_levels = log_integer(rng, 8, 100) if chance(rng, 0.1) else log_integer(rng, 2, 8)
    if chance(rng, 0.5):
        column = column + rng.normal(0, log_uniform(rng, 0.1, 2), len(column))
    shares = rng.dirichlet(np.full(n_levels, log_uniform(rng, 0.5, 10)))
    codes = np.quantile(column, shares.cumsum()[:-1].clip(0, 1)).searchsorted(column)
    return rng.permutation(n_levels)[codes].astype(float), n_levels


def _censor(rng: Rng, column: np.ndarray) -> np.ndarray:
    """Pile many rows on the lowest value, as with amounts that are mostly zero."""
    return np.maximum(column, np.quantile(column, rng.uniform(0.1, 0.95)))


def _round(rng: Rng, column: np.ndarray) -> np.ndarray:
    if chance(rng, 0.25):
        return (column > np.quantile(column, rng.uniform(0.03, 0.97))).astype(float)
    unit = log_uniform(rng, 0.08, 1.5)
    return np.round(column / unit + rng.random()) * unit


def _skew(rng: Rng, column: np.ndarray) -> np.ndarray:
    if chance(rng, 0.25):
        return ndtr(column)
    return np.exp(column.clip(-8, 8) * rng.uniform(0.2, 1.6))


def _lose_some(rng: Rng, recorded: np.ndarray, latent: np.ndarray) -> np.ndarray:
    """Blank some cells, at random or depending on the value."""
    urge = rng.standard_normal(len(latent)) + latent * rng.normal() * chance(rng, 0.5)
    return np.where(urge < np.quantile(urge, log_uniform(rng, 0.005, 0.6)), np.nan, recorded)
