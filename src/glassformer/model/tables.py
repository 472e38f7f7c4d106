"""The tables of an additive model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glassformer.common.parallel import map_chunks
from glassformer.data.grid.axes import Axis, Entries
from glassformer.data.grid.binning import BinnedRows, interpolate
from glassformer.data.grid.cells import Cells, Location
from glassformer.model.row_tables import RowTables, TermParts
from glassformer.model.trend import Trend
from glassformer.partitions.arrays import by_row

_CHUNK_ROWS = 25_000  # few enough for the temporary arrays to stay in the cache


@dataclass(frozen=True, eq=False)
class Main:
    """One feature's effect: `values` is (axis.size, scores)."""

    axis: Axis
    values: np.ndarray
    trend: Trend | None = None
    """Without one it is flat beyond its knots."""

    @property
    def axes(self) -> tuple[Axis]:
        return (self.axis,)

    @property
    def flat(self) -> np.ndarray:
        return self.values

    @by_row
    def at(self, column: np.ndarray) -> np.ndarray:
        """(rows, scores)"""
        column = np.asarray(column, dtype=float)
        return self.located(column, *self.axis.locate(column))

    def located(self, column: np.ndarray, entry: np.ndarray, fraction: np.ndarray) -> np.ndarray:
        """The same, for values whose places on the axis are known."""
        found = interpolate(self.values, entry, fraction)
        if self.trend is not None:
            found += self.trend.design(self.axis, column) @ (self.trend.weights @ self.values)
        return found

    def on(self, finer: Axis) -> np.ndarray:
        """The same function's values on an axis that has these knots and more."""
        if not len(finer.knots):
            return self.values
        at_knots = Main(replace(self.axis, special=()), self.values).at(finer.knots)
        return np.vstack([at_knots, self.values[self.axis.n_ordinary :]])


@dataclass(frozen=True, eq=False)
class Pair:
    """Two features' joint effect: `values` is (first axis.size, second axis.size, scores).

    Its knots are some of its mains' knots. It is bilinear between them.
    """

    features: tuple[int, int]
    axes: tuple[Axis, Axis]
    values: np.ndarray

    @property
    def flat(self) -> np.ndarray:
        """(cells, scores)"""
        return self.values.reshape(-1, self.values.shape[2])

    @by_row
    def at(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """(rows, scores), from its two features' values."""
        return self.cells_of(first, second).look_up(self.flat)

    def cells_of(self, first: np.ndarray, second: np.ndarray) -> Cells:
        down, across = self.axes
        return Cells(down.locate(first), across.locate(second), (down.size, across.size))

    def cells(
        self,
        values: np.ndarray,
        places: dict[tuple, Location] | None = None,
        on_mains: Mapping[int, Entries] | None = None,
    ) -> Cells:
        """Place (rows, features) values.

        `places` keeps that work for pairs on the same axes, and `on_mains` makes it quicker.
        """
        places = {} if places is None else places
        keys = [(j, axis.knots.tobytes()) for j, axis in zip(self.features, self.axes, strict=True)]
        for key, axis in zip(keys, self.axes, strict=True):
            if key not in places:
                places[key] = axis.locate(values[:, key[0]], (on_mains or {}).get(key[0]))
        return Cells(places[keys[0]], places[keys[1]], (self.axes[0].size, self.axes[1].size))


Table = Main | Pair
"""Either has `axes`, `values` with a dimension an axis and one for scores, and `flat`."""


@dataclass(frozen=True, eq=False)
class Tables:
    """An (scores,) intercept, a main a feature, and any pairs."""

    intercept: np.ndarray
    mains: tuple[Main, ...]
    pairs: tuple[Pair, ...] = ()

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
            mains.append(Main(axis, across_classes(centre(table, axis, mass))))
            intercept = intercept + mass @ table
        return cls(across_classes(intercept), tuple(mains))

    @property
    def by_term(self) -> tuple[Table, ...]:
        """The mains, then the pairs. Whatever is kept for each term follows this order."""
        return self.mains + self.pairs

    def shifted(self, change: np.ndarray) -> "Tables":
        return replace(self, intercept=self.intercept + change)

    def with_values(self, position: int, values: np.ndarray) -> "Tables":
        """A copy with other values for one term."""
        mains, pairs = list(self.mains), list(self.pairs)
        if position < len(mains):
            mains[position] = replace(mains[position], values=values)
        else:
            pairs[position - len(mains)] = replace(pairs[position - len(mains)], values=values)
        return Tables(self.intercept, tuple(mains), tuple(pairs))

    def like(self, flats: Sequence[np.ndarray]) -> "Tables":
        """Other tables on the same axes, from (entries, columns) arrays, with no intercept."""
        terms: list = [
            replace(table, values=flat.reshape(*table.values.shape[:-1], flat.shape[1]))
            for table, flat in zip(self.by_term, flats, strict=True)
        ]
        n_mains = len(self.mains)
        return Tables(0 * self.intercept, tuple(terms[:n_mains]), tuple(terms[n_mains:]))

    def without_trends(self) -> "Tables":
        return replace(self, mains=tuple(replace(main, trend=None) for main in self.mains))

    def with_change(self, feature: int, change: np.ndarray, share: np.ndarray) -> "Tables":
        """With a change to one main, whose mean by the entries' `share` goes to the intercept."""
        main = self.mains[feature]
        changed = self.with_values(feature, main.values + centre(change, main.axis, share))
        return changed.shifted(share @ change)

    def term_scores(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """Each term's (rows, scores) value."""
        paired, on_mains = {j for pair in self.pairs for j in pair.features}, {}
        for j, (main, column) in enumerate(zip(self.mains, values.T, strict=True)):
            entry, fraction = main.axis.locate(np.asarray(column, dtype=float))
            if j in paired:
                on_mains[j] = main.axis, entry
            yield main.located(column, entry, fraction)
        places: dict[tuple, Location] = {}
        for pair in self.pairs:
            yield pair.cells(values, places, on_mains).look_up(pair.flat)

    @cached_property
    def for_one_row(self) -> RowTables | None:
        """None if a term has a trend."""
        if any(main.trend is not None for main in self.mains):
            return None
        mains: list[TermParts] = [((j,), each.axes, each.flat) for j, each in enumerate(self.mains)]
        return RowTables([*mains, *((each.features, each.axes, each.flat) for each in self.pairs)])

    @by_row
    def score(self, values: np.ndarray) -> np.ndarray:
        if len(values) == 1 and (quick := self.for_one_row) is not None:
            total = self.intercept.item() if len(self.intercept) == 1 else self.intercept
            for term in quick.terms(values[0].tolist()):  # `sum` would round in another way
                total = total + term
            return np.array(total, ndmin=2)
        score = np.tile(self.intercept, (len(values), 1))

        def add(start: int) -> None:
            for term in self.term_scores(values[start : start + _CHUNK_ROWS]):
                score[start : start + _CHUNK_ROWS] += term

        list(map_chunks(add, range(0, len(values), _CHUNK_ROWS), len(values)))
        return score


def reached_entries(axis: Axis, mass: np.ndarray) -> np.ndarray:
    """Which entries may score: those with weight, and all those in an order if one has any."""
    reached = mass > 0
    reached[: len(axis.places)] = reached[: len(axis.places)].any()
    return reached


def centre(table: np.ndarray, axis: Axis, share: np.ndarray) -> np.ndarray:
    """An (entries, columns) table less its mean, and zero wherever no row reaches."""
    varies = np.count_nonzero(share) > 1
    return (table - share @ table) * (reached_entries(axis, share) & varies)[:, None]


def across_classes(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=-1, keepdims=True) if values.shape[-1] > 1 else values
