"""Merging a row of bins into the few runs that lose least, exactly, by dynamic programming."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import OptimizeResult, isotonic_regression

from glassformer.partitions.arrays import summed

_MOST_BINS = 300


@dataclass(frozen=True, eq=False)
class BinSums:
    """Sums over the rows of each bin. In a two-way table, a bin has several columns.

    Near a fit the loss is a sum of squares, weighted by the curvature. So a run's best value is
    its total over its curvature, and it then takes total² / curvature off the deviance.
    """

    weight: np.ndarray
    """(bins, columns) shares of the whole."""
    curvature: np.ndarray
    total: np.ndarray
    """(bins, columns, scores): of the curvature times the score to be matched."""

    def __len__(self) -> int:
        return len(self.weight)

    @classmethod
    def of(
        cls,
        cell: np.ndarray,
        shape: tuple[int, int],
        weight: np.ndarray,
        curvature: np.ndarray,
        score: np.ndarray,
    ) -> "BinSums":
        sums = _sums(cell, shape[0] * shape[1], weight, curvature, score).reshape(*shape, -1)
        return cls(sums[..., 0], sums[..., 1], sums[..., 2:])

    @property
    def means(self) -> np.ndarray:
        return self.total / np.maximum(self.curvature, 1e-300)[..., None]

    @property
    def gain(self) -> float:
        return float((self.total * self.means).sum())

    @property
    def gain_over_one(self) -> float:
        return self.gain - self.merged(np.zeros(len(self), int)).gain

    def take(self, bins: np.ndarray) -> Self:
        return self._changed(lambda amounts: amounts[bins])

    def merged(self, run: np.ndarray) -> Self:
        """`run` is the new bin of each old one, or -1 to leave it out."""
        return self._changed(lambda amounts: _merged(amounts, run))

    def gains_of_runs(self) -> np.ndarray:
        """[i, j] is the gain of one run from bin i up to j."""
        squares = sum(_between(total) ** 2 for total in np.moveaxis(self.total, 2, 0))
        least = 1e-12 * self.curvature.sum() + 1e-300
        return (squares / np.maximum(_between(self.curvature), least)).sum(axis=2)

    def transposed(self) -> "BinSums":
        return BinSums(self.weight.T, self.curvature.T, self.total.swapaxes(0, 1))

    def order(self) -> np.ndarray:
        """For bins with no order of their own: along the direction in which they differ most."""
        means, root = self.means.reshape(len(self), -1), np.sqrt(self.curvature.sum(axis=1))
        means = means - np.average(means, axis=0, weights=root**2 + 1e-300)
        direction = np.linalg.svd(root[:, None] * means, full_matrices=False)[2][0]
        return np.argsort(means @ (direction * np.sign(direction[0] or 1.0)), kind="stable")

    def monotone(self, direction: int) -> tuple[Self, np.ndarray]:
        """Sums of which any runs go this way, and each bin's place among them."""
        means = self._isotonic(self.means[:, 0, 0], direction).x
        return replace(self, total=(means * self.curvature[:, 0])[:, None, None]), np.arange(
            len(self)
        )

    def _isotonic(self, values: np.ndarray, direction: int) -> OptimizeResult:
        weights = self.curvature[:, 0] + 1e-300
        return isotonic_regression(values, weights=weights, increasing=direction > 0)

    def _changed(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        weight, curvature, total = map(change, (self.weight, self.curvature, self.total))
        return replace(self, weight=weight, curvature=curvature, total=total)


@dataclass(frozen=True, eq=False)
class SteepSums(BinSums):
    """With the loss itself, for effects so far apart that the curvature changes between them.

    Log-odds of 5 and of 9 are both near certainty, so they lose little by sharing a bin.
    """

    trials: np.ndarray
    """Evenly spaced values for the term."""
    slope: np.ndarray
    """(bins, trials): the loss's."""

    @property
    def best(self) -> np.ndarray:
        """Each bin's value."""
        return self._lowest(self.slope)[0]

    @property
    def gain(self) -> float:
        return float(-2 * self._lowest(self.slope)[1].sum())

    def monotone(self, direction: int) -> tuple[Self, np.ndarray]:
        sizes = np.diff(self._isotonic(self.best, direction).blocks)
        pool = np.arange(len(sizes)).repeat(sizes)
        return self.merged(pool), pool

    def gains_of_runs(self) -> np.ndarray:
        return -2 * self._lowest(_between(self.slope))[1]

    def _lowest(self, slope: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the slope, joined by lines, crosses zero; and the loss there, less the first's."""
        loss, step = cumulative_trapezoid(slope, self.trials, initial=0), np.diff(self.trials)[0]
        at = ((slope < 0).sum(axis=-1, keepdims=True) - 1).clip(0, len(self.trials) - 2)
        before, after, start = (
            np.take_along_axis(x, k, -1)[..., 0]
            for x, k in ((slope, at), (slope, at + 1), (loss, at))
        )
        rise = np.maximum(after - before, 1e-200)
        part = (-before / rise).clip(0, 1)
        return self.trials[at[..., 0]] + step * part, start + step * part * (
            before + rise * part / 2
        )

    def _changed(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        return replace(super()._changed(change), slope=change(self.slope))


def best_runs(
    bins: BinSums,
    most: int,
    least_share: float,
    price: float,
    least: int = 1,
    thin: tuple[float, float] = (0.0, np.inf),
) -> np.ndarray:
    """Each bin's run, numbered from 0. Every cell of a run costs `price`, and has `least_share`.

    `thin` is a lower share that will do too, and what such a run costs on top.
    There are `least` to `most` runs or, if the shares allow no such number, as many as can be.
    """
    if len(bins) > _MOST_BINS:
        weight = bins.weight.sum(axis=1)
        middles = (weight.cumsum() - weight / 2) / weight.sum()
        slices = np.unique((middles * (_MOST_BINS - 1)).astype(int), return_inverse=True)[1]
        return best_runs(bins.merged(slices), most, least_share, price, least, thin)[slices]
    weight = _between(bins.weight).min(axis=2)
    surcharge = np.where(weight >= thin[0] - 1e-12, thin[1], np.inf)
    surcharge[weight >= least_share - 1e-12] = 0.0
    worth = bins.gains_of_runs() - price * bins.weight.shape[1] - surcharge
    worth[weight <= 0] = -np.inf
    best, starts, by_count = worth[0], [], [worth[0, -1]]
    for _ in range(min(most, len(bins)) - 1):
        extended = best[:, None] + worth
        best = extended.max(axis=0)
        starts.append(extended.argmax(axis=0))
        by_count.append(best[-1])
    fewest = max(min(least, np.isfinite(by_count).sum()), 1)
    run, end = np.zeros(len(bins), int), len(bins)
    for start in reversed(starts[: fewest - 1 + np.argmax(by_count[fewest - 1 :])]):
        end = start[end]
        run[end:] += 1
    return run


def _between(amounts: np.ndarray) -> np.ndarray:
    """[i, j] is the sum from bin i up to j."""
    sums = np.concatenate([0 * amounts[:1], amounts.cumsum(axis=0)])
    return sums[None] - sums[:, None]


def _merged(amounts: np.ndarray, run: np.ndarray) -> np.ndarray:
    found = np.zeros((run.max() + 2, *amounts.shape[1:]))
    np.add.at(found, run, amounts)
    return found[:-1]


@summed
def _sums(
    cell: np.ndarray, size: int, weight: np.ndarray, curvature: np.ndarray, score: np.ndarray
) -> np.ndarray:
    amounts = weight, curvature, *(curvature * column for column in score.T)
    return np.column_stack([np.bincount(cell, each, size) for each in amounts])
