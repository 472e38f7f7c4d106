"""Rows placed on the axes of their features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glassformer.data.axes import Axis


@dataclass(frozen=True, eq=False)
class BinnedRows:
    """A cell lies `fraction` of the way from `entry` to the next. Both are (rows, features)."""

    axes: tuple[Axis, ...]
    entry: np.ndarray
    fraction: np.ndarray

    def __len__(self) -> int:
        return len(self.entry)

    def take(self, rows: np.ndarray | slice) -> "BinnedRows":
        return BinnedRows(self.axes, self.entry[rows], self.fraction[rows])

    def look_up(self, feature: int, table: np.ndarray) -> np.ndarray:
        """The value of an (entries, scores) table at every row: (rows, scores)."""
        entry, fraction = self.entry[:, feature], self.fraction[:, feature, None]
        return table[entry] * (1 - fraction) + table.take(entry + 1, axis=0, mode="clip") * fraction

    def totals(self, feature: int, amounts: np.ndarray) -> np.ndarray:
        """Share each row's amount between its two entries, and add up by entry."""
        entry, size = self.entry[:, feature], self.axes[feature].size
        passed_on = amounts * self.fraction[:, feature]
        totals = np.bincount(entry, amounts - passed_on, size)
        totals[1:] += np.bincount(entry, passed_on, size)[:-1]
        return totals

    def counts(self, feature: int) -> np.ndarray:
        """How many rows lie nearest to each entry."""
        nearest = self.entry[:, feature] + (self.fraction[:, feature] > 0.5)
        return np.bincount(nearest, minlength=self.axes[feature].size)


def bin_rows(values: np.ndarray, axes: Sequence[Axis]) -> BinnedRows:
    """Place (rows, features) values, as a schema gives them, on one axis a feature."""
    entry = np.empty(values.shape, dtype=np.int32, order="F")
    fraction = np.empty(values.shape, order="F")
    for feature, axis in enumerate(axes):
        entry[:, feature], fraction[:, feature] = axis.locate(values[:, feature])
    return BinnedRows(tuple(axes), entry, fraction)
