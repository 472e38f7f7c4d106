"""The chosen bins' values, fitted by the engine, and the same as a model's tables."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy.optimize import isotonic_regression

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows
from glassformer.fitting.simplify.bins import NO_BIN, Binning, Choice
from glassformer.fitting.simplify.prices import evidence
from glassformer.fitting.simplify.two_way import TwoWay
from glassformer.gam.fit import Gam
from glassformer.gam.terms.steps import Steps
from glassformer.model.tables import Main, Pair, Tables, across_classes
from glassformer.partitions.arrays import looked_up, side_by_side

# The prior deviations that a bin may have from where the model puts it, in standard units. At the
# widest, a bin with a few hundred events follows its own experience, and a thin one the model.
_DEVIATIONS = np.geomspace(0.01, 0.15, 9)
# By Stein's lemma, a term whose variance was learnt from the rows seems to take more off their
# deviance than it will off new rows': by 2 if it was shrunk to nearly nothing, and by 0 if hardly.
_OPTIMISM = 1.0


@dataclass(frozen=True, eq=False)
class Layout:
    """A term's axes, and the cell that each of its entries takes its value from."""

    axes: tuple[Axis, ...]
    cell: np.ndarray


def _by_cell(table: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """From a (cells, scores) table. It is zero where there is no cell."""
    return looked_up(np.pad(table, ((0, 1), (0, 0))), cell)


class Refit:
    """Values are in the objective's standard units. An edited main is an offset."""

    def __init__(self, choice: Choice, mains: list[Binning], pairs: list[TwoWay]) -> None:
        self._choice, self.mains, self.pairs = choice, mains, pairs
        self._held = {j: self._means(j) for j in choice.edited}
        self._fit()
        while self._join_wrong_ways():
            self._fit()

    def solved(self, gam: Gam, deviations: Sequence[np.ndarray | float]) -> Gam:
        """With each term's prior centred on its table in `gam`."""
        each = zip(self.terms.values(), gam.tables, deviations, strict=True)
        return gam.solved([x.around(mean, sd / np.sqrt(gam.noise(x))) for x, mean, sd in each])

    def credibility(self, position: int) -> np.ndarray:
        """By entry, one over the number of levels that a bin pools, or 1 if it pools none.

        Levels were sorted by their effects, noise and all, so a group's own experience overstates
        it. The model has given each level its credibility, and the more a group pools, the closer
        it keeps to that.
        """
        size = len(self.terms[position].mass)
        if position >= len(self.mains) or self.mains[position].is_ordered:
            return np.ones(size)
        bin_of = self.mains[position].bin_of
        return 1 / np.bincount(bin_of[bin_of != NO_BIN], minlength=size)[:size].clip(min=1)

    def tables(self) -> Tables:
        objective, layouts = self.gam.objective, self.layouts()
        unit, intercept = objective.scale or 1.0, across_classes(self.gam.point.coefficients[-1])
        values = [unit * _by_cell(self._values(k), x.cell) for k, x in enumerate(layouts)]
        mains = [self._main(j, layouts[j], values[j]) for j in range(len(self.mains))]
        pairs = [
            Pair(pair.features, (layouts[k].axes[0], layouts[k].axes[1]), values[k])
            for k, pair in enumerate(self.pairs, len(mains))
        ]
        return Tables(objective.intercept + unit * intercept, tuple(mains), tuple(pairs))

    def layouts(self) -> list[Layout]:
        fixed, layouts = self._choice.spec.fixed, []
        for j, main in enumerate(self.mains):
            axis, bin_of = _coarse(main, self._filled(j, main), j, fixed)
            layouts.append(Layout((axis,), bin_of))
        for pair in self.pairs:
            (first, down), (second, across) = (
                _coarse(side, self._filled(j, side), j, ())
                for j, side in zip(pair.features, pair.sides, strict=True)
            )
            cell = down[:, None] * pair.shape[1] + across
            cell[(down == NO_BIN)[:, None] | (across == NO_BIN)] = NO_BIN
            layouts.append(Layout((first, second), cell))
        return layouts

    def _fit(self) -> None:
        """First to the model's predictions, and from there to the targets."""
        choice, self.terms = self._choice, self._free_terms()
        held = sum(_by_cell(x, self.mains[j].of_rows) for j, x in self._held.items())
        entry = side_by_side([main.entry for main in self.mains])
        axes = tuple(main.axis for main in self.mains)
        rows = BinnedRows(
            axes, entry, side_by_side([np.zeros_like(x, np.float32) for x in entry.T])
        )
        terms, score = list(self.terms.values()), choice.teacher.score
        tables = [np.zeros((len(term.mass), score.shape[1])) for term in terms]
        for k, table in zip(self.terms, tables, strict=True):
            if k < len(self.mains) and k not in self._held:
                table[: self.mains[k].n_bins] = self._means(k)
        gam = Gam.start(rows, choice.imitation.shifted(held), terms)
        gam = gam.at(terms, tables, intercept=choice.teacher.share @ score)
        gam = self.solved(replace(gam, dispersion=choice.teacher.noise), [1.0] * len(terms))
        tables = self._tempered(gam.tables)
        gam = replace(
            gam.at(terms, tables, choice.teacher.objective.shifted(held)),
            dispersion=choice.teacher.noise,
            design_effects=choice.teacher.objective.design_effects(rows, score),
        )
        self.gam = self.solved(gam, [self._deviation(k) * self.credibility(k) for k in self.terms])

    def _cells(self, position: int) -> np.ndarray:
        return [x.of_rows for part in (self.mains, self.pairs) for x in part][position]

    def _tempered(self, tables: Sequence[np.ndarray]) -> list[np.ndarray]:
        """As much of the effects as new rows will bear out. In a large table that is all."""
        score = sum(_by_cell(x, self._cells(k)) for k, x in zip(self.terms, tables, strict=True))
        signal = self._choice.teacher.signal(cast(np.ndarray, score))
        return [x * signal / (signal + _OPTIMISM * len(tables)) for x in tables]

    def _deviation(self, position: int) -> float:
        """The likeliest, given how far the rows stray from the model in the term's bins.

        The model has weighed these rows once. Where it fits them, a second time would add noise.
        """
        teacher, cell = self._choice.teacher, self._cells(position) + 1
        curvature = np.bincount(cell, teacher.curvature)[1:, None]
        descent = teacher.descent_on(cell, len(curvature) + 1)[1:]
        deviations = _DEVIATIONS * min(teacher.noise, 1) ** 0.5  # as the model's error falls
        return float(deviations[evidence(descent, curvature, deviations**2).argmax()])

    def _free_terms(self) -> dict[int, Steps]:
        """By position. A GAM needs a term, so with none it gets one of a single bin."""
        weight, terms = self._choice.teacher.objective.weight, {}
        for j, main in enumerate(self.mains):
            if main.n_bins > 1 and j not in self._held:
                terms[j] = Steps.of((j,), (main.n_bins,), main.of_rows, weight)
        for k, pair in enumerate(self.pairs, len(self.mains)):
            terms[k] = Steps.of(pair.features, pair.shape, pair.of_rows, weight)
        return terms or {0: Steps.of((0,), (1,), np.zeros_like(weight, int), weight)}

    def _values(self, position: int) -> np.ndarray:
        """(cells, scores)"""
        if position in self._held:
            return self._held[position]
        tables = dict(zip(self.terms, self.gam.tables, strict=True))
        return across_classes(tables.get(position, np.zeros((1, self.gam.score.shape[1]))))

    def _means(self, j: int) -> np.ndarray:
        """The model's main by bin, centred."""
        main, term = self.mains[j], self._choice.terms[j]
        bins = self._choice.teacher.sums(main.entry, (main.axis.size, 1), term).merged(main.bin_of)
        return bins.means[:, 0] - np.average(bins.means[:, 0], axis=0, weights=bins.weight[:, 0])

    def _join_wrong_ways(self) -> bool:
        """Whether the refit broke a monotone constraint, so that bins had to be joined."""
        joined = False
        for j, direction in self._choice.model.monotone.items():
            main = self.mains[j]
            own = direction * self._values(j)[: main.n_ordinary, 0]
            if j not in self._held and (np.diff(own) < 0).any():
                weight = np.bincount(main.of_rows + 1, self._choice.teacher.share)[1 : len(own) + 1]
                sizes = np.diff(isotonic_regression(own, weights=weight).blocks)
                run = np.append(np.arange(len(sizes)).repeat(sizes), NO_BIN)
                self.mains[j] = main.with_ordinary(run[main.bin_of[: main.axis.n_ordinary]])
                joined = True
        return joined

    def _filled(self, j: int, side: Binning) -> np.ndarray:
        """A knot or level that these rows lack joins its neighbour, or the level most like it."""
        bin_of, ordinary = side.bin_of.copy(), side.bin_of[: side.axis.n_ordinary]
        known = np.flatnonzero(ordinary != NO_BIN)
        effects = self._choice.model.tables.mains[j].values
        for entry in np.flatnonzero(ordinary == NO_BIN) if len(known) else ():
            if side.is_ordered:
                bin_of[entry] = bin_of[known[max(int(known.searchsorted(entry)) - 1, 0)]]
            else:
                bin_of[entry] = bin_of[
                    known[np.abs(effects[known] - effects[entry]).sum(1).argmin()]
                ]
        return bin_of

    def _main(self, j: int, layout: Layout, values: np.ndarray) -> Main:
        """A special code or missing value that these rows lack keeps the effect that it had."""
        [axis], old = layout.axes, self._choice.model.tables.mains[j]
        if self._choice.is_held(j):
            entry = self.mains[j].entry[:1][0]
            moved = self._held[j][self.mains[j].bin_of[entry]] * (self.gam.objective.scale or 1.0)
            return Main(axis, old.on(axis) + moved - old.values[entry])
        lacking = (layout.cell == NO_BIN)[axis.n_ordinary :]
        values[axis.n_ordinary :][lacking] = old.values[old.axis.n_ordinary :][lacking]
        return Main(axis, values)


def _coarse(
    side: Binning, bin_of: np.ndarray, feature: int, fixed: Collection[int]
) -> tuple[Axis, np.ndarray]:
    """The axis with a knot only where a bin starts, and its entries' bins."""
    n_knots, kept = len(side.axis.knots), np.ones(len(bin_of), bool)
    if n_knots and feature not in fixed:
        kept[1:n_knots] = np.diff(bin_of[:n_knots]) != 0
    return replace(side.axis, knots=side.axis.knots[kept[:n_knots]]), bin_of[kept]
