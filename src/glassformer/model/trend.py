"""How a main goes on beyond its fitted range."""

from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.schema.ranges import WIDTHS_EXTRAPOLATED

SETTLING = 0.02
"""The distance over which a table's last value gives way to the line: about one knot's."""


@dataclass(frozen=True, eq=False)
class Trend:
    """A straight line beyond each end of a table. Distances are in widths of the range.

    A line is a weighted sum of the table's values, so an edit, a band and a posterior's columns
    all go on as the table does. Each array has the low end first, and then the high one.
    """

    ends: np.ndarray
    slopes: np.ndarray
    """(2, entries): weights that give the rise over one width, going outward."""
    gaps: np.ndarray
    """(2, entries): weights that give how far the line lies above the table, at its end."""
    doubt: np.ndarray
    """(2, 2): how far the curve strayed from such lines within its range, over one width. One
    part grows as a random walk does, and the other as a wrong slope."""
    errors: np.ndarray
    """The slopes' standard errors, with the other terms held."""

    @property
    def width(self) -> float:
        return float(self.ends[1] - self.ends[0])

    @property
    def weights(self) -> np.ndarray:
        return np.vstack([self.slopes, self.gaps])

    def distances(self, axis: Axis, column: np.ndarray) -> np.ndarray:
        """(rows, 2): how far each value lies beyond each end."""
        with np.errstate(over="ignore"):
            beyond = (column[:, None] - self.ends) * [-1, 1] / self.width
        beyond[np.isnan(column) | np.isin(column, axis.special)] = 0
        return beyond.clip(0, WIDTHS_EXTRAPOLATED)

    def design(self, axis: Axis, column: np.ndarray) -> np.ndarray:
        """(rows, 4): how much of each of the `weights` a value gets."""
        distances = self.distances(axis, column)
        return np.hstack([distances, np.minimum(distances / SETTLING, 1)])

    def variance(self, axis: Axis, column: np.ndarray, unit: float) -> np.ndarray:
        """Each row's, in this unit, from the `doubt`."""
        distances, (walk, slope) = self.distances(axis, column), (self.doubt.T / unit) ** 2
        return distances @ walk + distances**2 @ slope

    def knots(self, *distances: float) -> np.ndarray:
        """The ends, the values at these distances beyond them, and those where the lines stop."""
        steps = self.width * np.array([0, *distances, WIDTHS_EXTRAPOLATED])
        return np.append(self.ends[0] - steps[::-1], self.ends[1] + steps)

    def from_last_values(self) -> "Trend":
        """For a table whose last values are meant as they are: a monotone or an edited one."""
        return replace(self, gaps=0 * self.gaps)
