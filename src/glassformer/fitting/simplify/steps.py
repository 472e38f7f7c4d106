"""The chosen bands with their values, and the same as a model's tables."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression

from glassformer.data.grid.axes import Axis
from glassformer.families.objective import Objective
from glassformer.fitting.simplify.bands import NO_BAND, Banding, Choice
from glassformer.fitting.simplify.refit import Design, Part
from glassformer.fitting.simplify.two_way import TwoWay
from glassformer.model.tables import Main, Pair, Tables

# How far the rows may pull a band from where the model puts it, in standard units. A band with
# a few hundred events follows its own experience, and a thin one stays near the model.
_PRIOR_SPREAD = 0.15


@dataclass(frozen=True, eq=False)
class Layout:
    """A term's axes, and the cell that each of its entries takes its value from."""

    axes: tuple[Axis, ...]
    cell: np.ndarray

    def spread(self, by_cell: np.ndarray) -> np.ndarray:
        """From (cells, columns) to a dimension an axis. An entry with no cell is zero."""
        return np.pad(by_cell, ((0, 1), (0, 0)))[self.cell]


class Steps:
    """Values are in the objective's standard units. An edited main is not refitted."""

    def __init__(
        self, choice: Choice, mains: list[Banding], pairs: list[TwoWay], objective: Objective
    ) -> None:
        self._choice, self.mains, self.pairs = choice, mains, pairs
        self._held = {j: self._means(j, choice.terms[j]) for j in choice.edited}
        held = sum(self._part(mains[j]).at(values) for j, values in self._held.items())
        self.objective, self._teacher = objective.shifted(held), choice.teacher - held
        self._fit()
        while self._join_wrong_ways():
            self._fit()

    def tables(self) -> Tables:
        unit, layouts = self.objective.scale or 1.0, self.layouts()
        intercept, *by_cell = self.design.values(self.coefficients)
        by_cell = [self._held.get(j, values) for j, values in enumerate(by_cell)]
        values = [unit * layout.spread(x) for layout, x in zip(layouts, by_cell, strict=True)]
        mains = [self._main(j, layouts[j], values[j]) for j in range(len(self.mains))]
        pairs = [
            Pair(pair.features, (layouts[k].axes[0], layouts[k].axes[1]), values[k])
            for k, pair in enumerate(self.pairs, len(mains))
        ]
        return Tables(self.objective.intercept + unit * intercept[0], tuple(mains), tuple(pairs))

    def layouts(self) -> list[Layout]:
        fixed, layouts = self._choice.wishes.fixed, []
        for j, main in enumerate(self.mains):
            axis, band = _coarse(main, self._filled(j, main), j, fixed)
            layouts.append(Layout((axis,), band))
        for pair in self.pairs:
            (first, down), (second, across) = (
                _coarse(side, self._filled(j, side), j, ())
                for j, side in zip(pair.features, pair.sides, strict=True)
            )
            cell = down[:, None] * pair.shape[1] + across
            cell[(down == NO_BAND)[:, None] | (across == NO_BAND)] = NO_BAND
            layouts.append(Layout((first, second), cell))
        return layouts

    def _fit(self) -> None:
        parts = [self._part(main, j in self._held) for j, main in enumerate(self.mains)]
        parts += [Part.of(pair.of_rows, pair.shape, self._choice.share) for pair in self.pairs]
        self.design = Design(parts, len(self._teacher))
        centre, own = self.design.nearest(self._teacher, self._choice.curvature), self.objective
        if own.family.card is not None:  # match the model's predictions, and not only its scores
            family, y = own.family.imitator(own.base + self._teacher)
            centre = self.design.fit(replace(own, family=family, y=y), centre, self._choice.noise)
        precision = self._choice.noise / _PRIOR_SPREAD**2
        self.coefficients = self.design.fit(self.objective, centre, precision)

    def _part(self, main: Banding, is_held: bool = False) -> Part:
        part = Part.of(main.of_rows, (main.n_bands,), self._choice.share)
        return replace(part, directions=part.directions[:, :0]) if is_held else part

    def _means(self, j: int, term: np.ndarray) -> np.ndarray:
        """By band, centred."""
        main = self.mains[j]
        bins = self._choice.bins(main.entry, (main.axis.size, 1), term).merged(main.band)
        return bins.means[:, 0] - np.average(bins.means[:, 0], axis=0, weights=bins.weight[:, 0])

    def _join_wrong_ways(self) -> bool:
        """Whether the refit broke a monotone constraint, so that bands had to be joined."""
        values, joined = self.design.values(self.coefficients)[1:], False
        for j, direction in self._choice.model.monotone.items():
            main = self.mains[j]
            own = direction * values[j][: main.n_ordinary, 0]
            if j not in self._held and (np.diff(own) < 0).any():
                weight = np.bincount(main.of_rows + 1, self._choice.share)[1 : len(own) + 1]
                sizes = np.diff(isotonic_regression(own, weights=weight).blocks)
                run = np.append(np.arange(len(sizes)).repeat(sizes), NO_BAND)
                self.mains[j] = main.with_ordinary(run[main.band[: main.axis.n_ordinary]])
                joined = True
        return joined

    def _filled(self, j: int, side: Banding) -> np.ndarray:
        """A knot or level that these rows lack joins its neighbour, or the level most like it."""
        band, ordinary = side.band.copy(), side.band[: side.axis.n_ordinary]
        known = np.flatnonzero(ordinary != NO_BAND)
        effects = self._choice.model.tables.mains[j].values
        for entry in np.flatnonzero(ordinary == NO_BAND) if len(known) else ():
            if side.is_ordered:
                band[entry] = band[known[max(int(known.searchsorted(entry)) - 1, 0)]]
            else:
                band[entry] = band[known[np.abs(effects[known] - effects[entry]).sum(1).argmin()]]
        return band

    def _main(self, j: int, layout: Layout, values: np.ndarray) -> Main:
        """A special code or missing value that these rows lack keeps the effect that it had."""
        [axis], old = layout.axes, self._choice.model.tables.mains[j]
        if self._choice.is_held(j):
            entry = self.mains[j].entry[0]
            moved = self._held[j][self.mains[j].band[entry]] * (self.objective.scale or 1.0)
            return Main(axis, old.on(axis) + moved - old.values[entry])
        lacking = (layout.cell == NO_BAND)[axis.n_ordinary :]
        values[axis.n_ordinary :][lacking] = old.values[old.axis.n_ordinary :][lacking]
        return Main(axis, values)


def _coarse(
    side: Banding, band: np.ndarray, feature: int, fixed: Collection[int]
) -> tuple[Axis, np.ndarray]:
    """The axis with a knot only where a band starts, and its entries' bands."""
    n_knots, kept = len(side.axis.knots), np.ones(len(band), bool)
    if n_knots and feature not in fixed:
        kept[1:n_knots] = np.diff(band[:n_knots]) != 0
    return replace(side.axis, knots=side.axis.knots[kept[:n_knots]]), band[kept]
