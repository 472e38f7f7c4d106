"""Columns of a few dozen repeated values, such as doses or sizes, with effects of their own."""

import numpy as np

from glassformer.methods.gamformer.priors.draws import (
    Rng,
    chance,
    log_integer,
    log_uniform,
    standardise,
)


def with_doses(rng: Rng, values: np.ndarray, n_levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values, with some numbers moved to a few doses, and which columns those are."""
    values, is_dosed = values.copy(order="F"), rng.random(len(n_levels)) < rng.uniform(0.1, 0.7)
    is_dosed &= n_levels == 0
    for j in np.flatnonzero(is_dosed):
        present = ~np.isnan(values[:, j])
        values[present, j] = _dosed(rng, values[present, j])
    return values, np.flatnonzero(is_dosed)


def with_own_effects(rng: Rng, signal: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Some columns' repeated values each add to the signal. The other columns are just rounded."""
    for column in columns.T[rng.random(columns.shape[1]) < 0.6]:
        _, inverse, counts = np.unique(column, return_inverse=True, return_counts=True)
        effects = rng.standard_t(5, (len(counts), signal.shape[1])) * (counts[:, None] > 1)
        effects *= rng.random((len(counts), 1)) < rng.choice([1, rng.uniform(0.1, 1)])
        size = log_uniform(rng, 0.2, 2) / np.sqrt(columns.shape[1])
        signal = signal + size * standardise(effects[inverse])
    return standardise(signal)


def _dosed(rng: Rng, column: np.ndarray) -> np.ndarray:
    """Each number moves to a dose nearby, and some doses are far more usual than others."""
    shares = rng.dirichlet(np.full(log_integer(rng, 6, 60), log_uniform(rng, 0.5, 10)))
    ends = shares.cumsum().clip(max=1)
    doses = np.quantile(column, ends - shares / 2)
    dosed = doses[np.quantile(column, ends[:-1]).searchsorted(column)]
    # As with prices or carats, only some rows may be heaped on them.
    is_heaped = rng.random(len(column)) < (rng.uniform(0.3, 0.9) if chance(rng, 0.2) else 1)
    return np.where(is_heaped, dosed, column)
