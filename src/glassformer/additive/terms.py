"""The tables of an additive model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from glassformer.data.axes import Axis
from glassformer.data.binning import BinnedRows, bin_rows

_CHUNK_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Main:
    """One feature's effect: `values` is (axis.size, scores)."""

    axis: Axis
    values: np.ndarray

    def at(self, column: np.ndarray) -> np.ndarray:
        """(rows, scores)"""
        return bin_rows(column[:, None], [self.axis]).look_up(0, self.values)


@dataclass(frozen=True, eq=False)
class Tables:
    """An (scores,) intercept and a main a feature."""

    intercept: np.ndarray
    mains: tuple[Main, ...]

    @classmethod
    def centred(
        cls,
        intercept: np.ndarray,
        tables: Sequence[np.ndarray],
        rows: BinnedRows,
        weight: np.ndarray,
    ) -> "Tables":
        """The same scores on these rows, from mains that have weighted mean zero on them.

        Levels and codes that no row reaches score zero. Values by class sum to zero.
        """
        mains, share = [], weight / weight.sum()
        for feature, (axis, table) in enumerate(zip(rows.axes, tables, strict=True)):
            mass = rows.totals(feature, share)
            mean = mass @ table
            reached = mass > 0
            reached[: len(axis.knots)] = reached[: len(axis.knots)].any()
            is_flat = np.bool_(np.count_nonzero(mass) == 1)
            mains.append(
                Main(axis, _across_classes((table - mean) * (reached & ~is_flat)[:, None]))
            )
            intercept = intercept + mean
        return cls(_across_classes(intercept), tuple(mains))

    def terms(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """Each main's (rows, scores) value."""
        return (main.at(column) for main, column in zip(self.mains, values.T, strict=True))

    def score(self, values: np.ndarray) -> np.ndarray:
        score = np.tile(self.intercept, (len(values), 1))
        for start in range(0, len(values), _CHUNK_ROWS):
            for term in self.terms(values[start : start + _CHUNK_ROWS]):
                score[start : start + _CHUNK_ROWS] += term
        return score


def _across_classes(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=-1, keepdims=True) if values.shape[-1] > 1 else values
