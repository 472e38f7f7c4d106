"""What Huber's loss and the pinball loss share, and middles and sizes that outliers do not move."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.sample import Target, at_most
from glassformer.families.regression import Amounts
from glassformer.partitions.arrays import taken

_NORMAL_QUARTILE = 0.6745
_MOST_POOLED, _N_WIDTHS = 20_000, 12


@dataclass(frozen=True, eq=False)
class Noise:
    """A location-scale model: each row's residual is its scale times a draw from one pool."""

    residual: np.ndarray
    """As if the row were left out of the fit."""
    own_residual: np.ndarray
    """In the fit, which draws it towards zero."""
    scale: np.ndarray
    weight: np.ndarray
    signal: np.ndarray
    """How far each row's location lies from the intercept-only fit."""
    stake: np.ndarray | float = 1.0
    """What a unit of each row's residual costs in the loss, beside the mean row's."""

    @property
    def pool(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Both kinds of residual, standardised, and their shares."""
        rows = at_most(_MOST_POOLED, len(self.scale))
        parts = self.residual, self.own_residual, self.scale, self.pool_weight
        residual, own, scale, share = taken(parts, rows)
        return residual / scale, own / scale, share / share.sum()

    @property
    def pool_weight(self) -> np.ndarray:
        """Rows with next to no noise, such as a run of zeros, say little of its shape."""
        relative = self.scale / np.average(self.scale, weights=self.weight)
        return self.weight * relative.clip(max=1) ** 2

    def by_row(self, width: np.ndarray, find: Callable[[float], list[float]]) -> list[np.ndarray]:
        """For each result, a smooth function of each row's width over its scale, interpolated."""
        logs = np.log(width / self.scale)
        grid = np.linspace(logs.min(), logs.max() + 1e-6, _N_WIDTHS)
        found = np.array([find(x) for x in np.exp(grid)])
        return [np.interp(logs, grid, column) for column in found.T]


class Robust(Amounts):
    """A loss that turns straight, so that its Hessian depends on each row's own noise.

    In a fit `y` has the row's own parameters beside its value. Elsewhere all rows share the
    family's.
    """

    has_fitted_parameters = True

    @abstractmethod
    def localised(self, noise: Noise, widening: float) -> np.ndarray:
        """`Target.local`, whose last column is the peak of the row's curvature.

        The first pilot fits ask for a corner that is so many times wider.
        """

    def stakes(self, score: np.ndarray, weight: np.ndarray) -> np.ndarray | float:
        """`Noise.stake` at these scores."""
        return 1.0

    def observed(self, target: Target) -> np.ndarray:
        if target.local is None:
            return target.value
        return np.column_stack([target.value, target.local])


def values_of(y: np.ndarray) -> np.ndarray:
    return y if y.ndim == 1 else y[:, 0]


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
