"""The entries of one feature's table."""

from dataclasses import dataclass

import numpy as np

_GRID_CELLS = 4096


@dataclass(frozen=True, eq=False)
class Axis:
    """Lays out a table: knots or levels first, then special codes, missing, and unseen.

    Between two knots a table is a straight line or, with `steps`, the left knot's value.
    It is flat beyond the ends.
    """

    knots: np.ndarray
    n_levels: int = 0
    special: tuple[float, ...] = ()
    steps: bool = False

    @property
    def n_ordinary(self) -> int:
        """How many entries are knots or levels."""
        return len(self.knots) + self.n_levels

    @property
    def missing(self) -> int:
        return self.n_ordinary + len(self.special)

    @property
    def unseen(self) -> int:
        return self.missing + 1

    @property
    def size(self) -> int:
        return self.missing + 2

    def locate(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each value's entry, and the fraction of the way from it to the next entry."""
        missing = np.isnan(values)
        if len(self.knots):
            entry, fraction = self._locate_between_knots(values)
        else:
            known = (values >= 0) & (values < self.n_levels)
            entry = np.where(known, values, self.unseen).astype(np.intp)
            fraction = np.zeros(len(values))
        for position, code in enumerate(self.special, start=self.n_ordinary):
            matches = values == code
            entry[matches], fraction[matches] = position, 0.0
        entry[missing], fraction[missing] = self.missing, 0.0
        return entry, fraction

    def _locate_between_knots(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inside = values.clip(self.knots[0], self.knots[-1])
        entry = _count_reached(self.knots, inside)
        if self.steps:
            return entry, np.zeros(len(values))
        # Halves, because the gap between two finite numbers can overflow.
        halves = self.knots / 2
        gaps = np.concatenate([halves[1:] - halves[:-1], [1.0]])
        gaps[gaps == 0] = 1.0
        inside *= 0.5
        inside -= halves.take(entry)
        inside /= gaps.take(entry)
        return entry, inside


def _count_reached(knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many knots after the first each value reaches. Values lie between the ends, or are NaN.

    A search is slow on many rows, so an even grid answers for each cell that holds no knot.
    """
    span = float(knots[-1]) - float(knots[0])
    if len(values) < _GRID_CELLS or not 1e-300 < span < np.inf:
        return knots[1:].searchsorted(values, side="right")

    def cell_of(numbers: np.ndarray) -> np.ndarray:
        places = numbers - knots[0]
        places *= _GRID_CELLS / span
        return np.fmax(places, 0, out=places).astype(np.intp)

    knot_cells = cell_of(knots[1:])
    by_cell = knot_cells.searchsorted(np.arange(_GRID_CELLS + 1))
    by_cell[knot_cells] = -1
    count = by_cell.take(cell_of(values))
    unsure = np.flatnonzero(count < 0)
    count[unsure] = knots[1:].searchsorted(values[unsure], side="right")
    return count
