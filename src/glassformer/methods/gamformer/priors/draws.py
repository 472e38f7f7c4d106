"""Small random draws that the priors share."""

import numpy as np

Rng = np.random.Generator


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def log_integer(rng: Rng, low: int, high: int) -> int:
    """A whole number from low to high, small ones more often."""
    return min(int(log_uniform(rng, low, high + 1)), high)


def chance(rng: Rng, probability: float) -> bool:
    return bool(rng.random() < probability)


def share(rng: Rng, none: float) -> float:
    """The share of a table's columns that have some trait: zero with probability `none`."""
    return 0.0 if chance(rng, none) else min(1.0, rng.uniform(0, 1.15))


def standardise(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    return centred / (centred.std(axis=0) + 1e-12)
