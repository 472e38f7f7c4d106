"""How a main goes on beyond its fitted range."""

from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.schema.ranges import WIDTHS_EXTRAPOLATED


@dataclass(frozen=True, eq=False)
class Trend:
    """A straight line from each end of a table. Distances are in widths of the range.

    A slope is a weighted sum of the table's values, so an edit, a band and a posterior's columns
    all go on as the table does.
    """

    ends: np.ndarray
    """The low one and the high one, as in each of the other arrays."""
    weights: np.ndarray
    """(2, entries): they give the rise over one width, going outward."""
    doubt: np.ndarray
    """(2, 2): how far the curve strayed from such lines within its range, over one width. One
    part grows as a random walk does, and the other as a wrong slope."""

    @property
    def width(self) -> float:
        return float(self.ends[1] - self.ends[0])

    def distances(self, axis: Axis, column: np.ndarray) -> np.ndarray:
        """(rows, 2): how far each value lies beyond each end."""
        with np.errstate(over="ignore"):
            beyond = (column[:, None] - self.ends) * [-1, 1] / self.width
        beyond[np.isnan(column) | np.isin(column, axis.special)] = 0
        return beyond.clip(0, WIDTHS_EXTRAPOLATED)

    def variance(self, axis: Axis, column: np.ndarray, unit: float) -> np.ndarray:
        """Each row's, in this unit, from the `doubt`."""
        distances, (walk, slope) = self.distances(axis, column), (self.doubt.T / unit) ** 2
        return distances @ walk + distances**2 @ slope

    def at_distances(self, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values that lie so far below the range, and so far above it. Both rise."""
        steps = self.width * distances
        return self.ends[0] - steps[::-1], self.ends[1] + steps
