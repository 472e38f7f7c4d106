"""Middles and sizes that a few wild rows do not move."""

import numpy as np

_NORMAL_QUARTILE = 0.6745


def weighted_quantile(values: np.ndarray, weight: np.ndarray, share: float = 0.5) -> float:
    return float(np.quantile(values, share, weights=weight, method="inverted_cdf"))


def typical_size(residual: np.ndarray, weight: np.ndarray) -> float:
    """From the median size, leaving aside exact fits, which could make that zero.

    For normal noise it is the standard deviation.
    """
    sizes = np.abs(residual)
    is_off = sizes > 0
    if not is_off.any():
        return 0.0
    return weighted_quantile(sizes[is_off], weight[is_off]) / _NORMAL_QUARTILE
