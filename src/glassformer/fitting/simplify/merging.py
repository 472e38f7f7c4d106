"""Merging a row of bins into the few runs that lose least, exactly, by dynamic programming."""

from dataclasses import dataclass

import numpy as np

_MOST_BINS = 300


@dataclass(frozen=True, eq=False)
class Bins:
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
    ) -> "Bins":
        def sums(amounts: np.ndarray) -> np.ndarray:
            return np.bincount(cell, amounts, shape[0] * shape[1]).reshape(shape)

        totals = [sums(curvature * column) for column in score.T]
        return cls(sums(weight), sums(curvature), np.stack(totals, axis=-1))

    @property
    def means(self) -> np.ndarray:
        return self.total / np.maximum(self.curvature, 1e-300)[..., None]

    @property
    def gain(self) -> float:
        return float((self.total * self.means).sum())

    def take(self, bins: np.ndarray) -> "Bins":
        return Bins(self.weight[bins], self.curvature[bins], self.total[bins])

    def merged(self, run: np.ndarray) -> "Bins":
        """`run` is the new bin of each old one, or -1 to leave it out."""

        def sums(amounts: np.ndarray) -> np.ndarray:
            found = np.zeros((run.max() + 2, *amounts.shape[1:]))
            np.add.at(found, run, amounts)
            return found[:-1]

        return Bins(sums(self.weight), sums(self.curvature), sums(self.total))

    def transposed(self) -> "Bins":
        return Bins(self.weight.T, self.curvature.T, self.total.swapaxes(0, 1))

    def order(self) -> np.ndarray:
        """For bins with no order of their own: along the direction in which they differ most."""
        means, root = self.means.reshape(len(self), -1), np.sqrt(self.curvature.sum(axis=1))
        means = means - np.average(means, axis=0, weights=root**2 + 1e-300)
        direction = np.linalg.svd(root[:, None] * means, full_matrices=False)[2][0]
        return np.argsort(means @ (direction * np.sign(direction[0] or 1.0)), kind="stable")


def best_runs(
    bins: Bins, most: int, least_share: float, price: float, least: int = 1
) -> np.ndarray:
    """Each bin's run, numbered from 0. Every cell of a run costs `price`, and has `least_share`.

    There are `least` to `most` runs or, if the shares allow no such number, as many as can be.
    """
    if len(bins) > _MOST_BINS:
        weight = bins.weight.sum(axis=1)
        middles = (weight.cumsum() - weight / 2) / weight.sum()
        slices = np.unique((middles * (_MOST_BINS - 1)).astype(int), return_inverse=True)[1]
        return best_runs(bins.merged(slices), most, least_share, price, least)[slices]
    worth = _worth_of_runs(bins, least_share) - price * bins.weight.shape[1]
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


def _worth_of_runs(bins: Bins, least_share: float) -> np.ndarray:
    """[i, j] is the gain of one run from bin i up to j, or -inf where that may not be a run."""

    def between(amounts: np.ndarray) -> np.ndarray:
        sums = np.concatenate([0 * amounts[:1], amounts.cumsum(axis=0)])
        return sums[None] - sums[:, None]

    weight, curvature = between(bins.weight).min(axis=2), between(bins.curvature)
    squares = sum(between(total) ** 2 for total in np.moveaxis(bins.total, 2, 0))
    gain = (squares / np.maximum(curvature, 1e-12 * bins.curvature.sum() + 1e-300)).sum(axis=2)
    return np.where((weight > 0) & (weight >= least_share - 1e-12), gain, -np.inf)
