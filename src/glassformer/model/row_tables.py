"""Looking one row up in the tables, where NumPy's cost a call would be nearly all of the time.

The arithmetic is that of `interpolate` and `Cells.look_up`, in the same order, so that the score
is the same to the last bit.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glassformer.data.grid.axes import Axis

TermParts = tuple[Sequence[int], Sequence[Axis], np.ndarray]
"""A term's features, their axes, and its (cells, scores) values."""


class RowTables:
    def __init__(self, terms: Sequence[TermParts]) -> None:
        sides: dict[tuple, tuple[int, int, Axis]] = {}
        self._mains: list[tuple[int, Any]] = []
        self._pairs: list[tuple[int, int, int, Any]] = []
        for features, axes, flat in terms:
            # Terms on the same axis share one search.
            at = [
                sides.setdefault((j, *_layout(axis)), (len(sides), j, axis))[0]
                for j, axis in zip(features, axes, strict=True)
            ]
            cells = flat[:, 0].tolist() if flat.shape[1] == 1 else flat
            if len(at) == 1:
                self._mains.append((at[0], cells))
            else:
                self._pairs.append((at[0], at[1], axes[1].size, cells))
        self._sides = [(j, axis.locate_one) for _, j, axis in sides.values()]

    def terms(self, values: Sequence[float]) -> list[Any]:
        """Each term's value: a number, or an array if there are several scores."""
        places, found = [locate(values[j]) for j, locate in self._sides], []
        for side, cells in self._mains:
            at, across = places[side]
            value = cells[at]
            found.append(value + (cells[at + 1] - value) * across if across else value)
        for first, second, width, cells in self._pairs:
            (row, down), (column, across) = places[first], places[second]
            at = row * width + column
            value = cells[at]
            if across:
                value = value + (cells[at + 1] - value) * across
            if down:
                below = cells[at + width]
                if across:
                    below = below + (cells[at + width + 1] - below) * across
                value = value + (below - value) * down
            found.append(value)
        return found


def _layout(axis: Axis) -> tuple:
    return axis.knots.tobytes(), axis.steps, axis.special, axis.n_levels, axis.pools_unseen
