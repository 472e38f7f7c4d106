"""An axis: the knots or levels, special codes and missing that index a feature's table."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glassformer.data.schema.feature import Feature, Kind
from glassformer.data.spelling.float32 import snapped, twins
from glassformer.partitions.arrays import by_row

_GRID_CELLS = 2**14
_FEWEST_FOR_GRID = 4096
MOST_DENSE_LEVELS = 256
"""Past this, levels are too many to be related to each other, or to be given to a method."""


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
    ordered: bool = False
    """Whether its levels have an order."""
    period: float | None = None
    """Of a cycle. Knots that are joined by lines then run from zero to this."""
    kind: Kind = "number"
    """Its feature's, which says what a round figure is."""
    pools_unseen: bool = False
    """Whether its last level stands for every level that has no entry."""

    @classmethod
    def of(cls, feature: Feature, knots: np.ndarray, steps: bool = False) -> "Axis":
        layout = len(feature.levels), feature.special, steps, feature.ordered, feature.period
        return cls(knots, *layout, feature.kind, feature.pools_unseen)

    @property
    def is_wide(self) -> bool:
        return self.n_levels > MOST_DENSE_LEVELS

    @property
    def places(self) -> np.ndarray:
        """Where the entries that have neighbours lie: the knots, or ordered levels a unit apart."""
        return np.arange(float(self.n_levels)) if self.ordered and not self.is_wide else self.knots

    @property
    def ends_meet(self) -> bool:
        """Whether the last knot is the first one again."""
        return self.period is not None and len(self.knots) > 1 and not self.steps

    @property
    def n_ordinary(self) -> int:
        """How many entries are knots or levels."""
        return len(self.knots) + self.n_levels

    @property
    def missing(self) -> int:
        return self.n_ordinary + len(self.special)

    @property
    def unseen(self) -> int:
        """Where a level that has no entry of its own is scored."""
        return self.n_levels - 1 if self.pools_unseen else self.missing + 1

    @property
    def size(self) -> int:
        return self.missing + 2

    @by_row
    def locate(
        self, values: np.ndarray, finer: "Entries | None" = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each value's entry, and the fraction of the way from it to the next entry.

        The values' entries on a `finer` axis of the same feature spare a search.
        """
        missing = np.isnan(values).nonzero()
        if len(self.knots):
            entry, fraction = self._locate_between_knots(values, finer)
        else:
            known = (values >= 0) & (values < self.n_levels)
            entry = np.where(known, values, self.unseen).astype(np.intp)
            fraction = np.zeros(len(values))
        for position, code in enumerate(self.special, start=self.n_ordinary):
            matches = values == code
            entry[matches], fraction[matches] = position, 0.0
        entry[missing], fraction[missing] = self.missing, 0.0
        return entry, fraction

    def locate_one(self, value: float) -> tuple[int, float]:
        """What `locate` gives for one value, in a small part of its time."""
        if value != value:
            return self.missing, 0.0
        if value in self.special:
            return self.n_ordinary + self.special.index(value), 0.0
        knots, halves, gaps = self._as_lists
        if not knots:
            return int(value) if 0 <= value < self.n_levels else self.unseen, 0.0
        if self.steps:
            return bisect_right(knots, self._twins.get(value, value), 1) - 1, 0.0
        entry = bisect_right(knots, value, 1) - 1
        if knots[0] < value < knots[-1]:
            return entry, (value * 0.5 - halves[entry]) / gaps[entry]
        return entry, 0.0

    @cached_property
    def _as_lists(self) -> tuple[list[float], list[float], list[float]]:
        halves, gaps = self._halves_and_gaps
        return self.knots.tolist(), halves.tolist(), gaps.tolist()

    def _locate_between_knots(
        self, values: np.ndarray, finer: "Entries | None"
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.steps:  # 0.35 in float32 is a little less, but must reach a step that starts there
            values = snapped(values, self._twins)
        inside = values.clip(self.knots[0], self.knots[-1])
        if finer is not None and finer[0].steps == self.steps and finer[0]._has_knots(self.knots):
            by_entry = self.knots[1:].searchsorted(finer[0].knots, side="right")
            entry = by_entry.take(finer[1], mode="clip")
        else:
            entry = self._count_reached(inside)
        if self.steps:
            return entry, np.zeros(len(values))
        halves, gaps = self._halves_and_gaps
        inside *= 0.5
        inside -= halves.take(entry, mode="clip")
        inside /= gaps.take(entry, mode="clip")
        return entry, inside

    @cached_property
    def _twins(self) -> dict[float, float]:
        return twins(self.knots)

    def _has_knots(self, knots: np.ndarray) -> bool:
        return bool((self.knots.take(self.knots.searchsorted(knots), mode="clip") == knots).all())

    @cached_property
    def _halves_and_gaps(self) -> tuple[np.ndarray, np.ndarray]:
        """Halves, because the gap between two finite numbers can overflow."""
        halves = self.knots / 2
        gaps = np.concatenate([halves[1:] - halves[:-1], [1.0]])
        gaps[gaps == 0] = 1.0
        return halves, gaps

    def _count_reached(self, values: np.ndarray) -> np.ndarray:
        """How many knots after the first each value reaches. They lie between the ends, or are NaN.

        A search is slow on many rows, so a grid answers for each cell that holds no knot.
        """
        if len(values) < _FEWEST_FOR_GRID or not 1e-300 < self._span < 1e300:
            return self.knots[1:].searchsorted(values, side="right")
        count = self._count_by_cell.take(self._cell_of(values), mode="clip")
        unsure, count = (count < 0).nonzero(), count.astype(np.intp)
        count[unsure] = self.knots[1:].searchsorted(values[unsure], side="right")
        return count

    @cached_property
    def _span(self) -> float:
        return float(self.knots[-1]) - float(self.knots[0])

    @cached_property
    def _count_by_cell(self) -> np.ndarray:
        """It is -1 in a cell that holds a knot."""
        knot_cells = self._cell_of(self.knots[1:])
        counts = np.arange(len(self.knots), dtype=np.min_scalar_type(-len(self.knots)))
        by_cell = counts.repeat(np.diff(knot_cells, prepend=0, append=_GRID_CELLS + 1))
        by_cell[knot_cells] = -1
        return by_cell

    def _cell_of(self, numbers: np.ndarray) -> np.ndarray:
        """A positive float's bits rise about as its logarithm, so cells widen along a long tail."""
        margin, first, shift = self._grid
        places = np.subtract(numbers, self.knots[0], dtype=float)
        places += margin
        cells = places.view(np.int64)
        cells -= first
        cells >>= shift
        return cells

    @cached_property
    def _grid(self) -> tuple[float, int, int]:
        """What is added to make a number positive, its bits, and how many bits a cell drops."""
        margin = max(float(self.knots[len(self.knots) // 4] - self.knots[0]), self._span / 2**40)
        first, last = np.array([margin, self._span + margin]).view(np.int64).tolist()
        return margin, first, ((last - first) // _GRID_CELLS).bit_length()


Entries = tuple[Axis, np.ndarray]
"""An axis, and some rows' entries on it."""
