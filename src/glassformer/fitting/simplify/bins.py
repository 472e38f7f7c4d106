"""Choosing each main's bins, and the features that are worth having."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from glassformer.common.arguments import check_count, check_flag, check_number
from glassformer.data.grid.axes import Axis
from glassformer.fitting.simplify.edges import fixed_edges, round_edges
from glassformer.fitting.simplify.held import held_mains
from glassformer.fitting.simplify.merging import BinSums, SteepSums, best_runs
from glassformer.fitting.simplify.prices import (
    Prices,
    levels_differ,
    price_of_lone_level,
    price_of_thin_bin,
)
from glassformer.fitting.simplify.teacher import Teacher
from glassformer.model.model import AdditiveModel
from glassformer.model.tables import Tables
from glassformer.partitions.arrays import by_row, kept, looked_up

NO_BIN = -1

_USUAL_SHARE, _FEWEST_ROWS = 0.05, 50
_FEWEST_THIN_ROWS = 10  # twice those that a card needs to print a bin's experience
_MANY_LEVELS = 20  # past this, what chance alone gives the levels is more than a term's price
# The model has already told signal from noise, so the bins mainly follow it. The rows' own
# residuals count for this much: enough to place a jump, and too little to chase noise.
_TRUST_IN_RESIDUALS = 0.2
_STEEP = 2.0  # over a wider range of scores, the loss is no sum of squares
_TRIAL_STEP, _MOST_TRIALS = 0.25, 33  # over such a step, its slope is nearly straight
_WELL_KNOWN = 100.0  # the curvature at which a level's residual gets half of that trust


@dataclass(frozen=True)
class CardSpec:
    max_bands: int
    min_share: float | Literal["auto"]
    digits: int
    drop: bool
    fixed: Mapping[int, np.ndarray]
    """The knots that the user gave, by the feature's position."""
    max_terms: int | None = None

    def __post_init__(self) -> None:
        if self.max_terms is not None:
            check_count("max_terms", self.max_terms, 1)
        check_count("max_bands", self.max_bands, 2, 256)
        if not (isinstance(self.min_share, str) and self.min_share == "auto"):
            check_number("min_share", self.min_share, zero=True, below=0.5)
        check_count("digits", self.digits, 1, 15)
        check_flag("drop", self.drop)

    def least_share(self, commonest: float = 0.0, n_rows: int = 1) -> float:
        """For a column whose commonest value has this share of the weight.

        If that leaves room for one more bin at most, "auto" takes the share of the other rows.
        """
        if self.min_share != "auto":
            return self.min_share
        if commonest <= 1 - 2 * _USUAL_SHARE:
            return _USUAL_SHARE
        return min(_USUAL_SHARE, max(_USUAL_SHARE * (1 - commonest), _FEWEST_ROWS / n_rows))


@dataclass(frozen=True, eq=False)
class Binning:
    """One feature's rows on a fine axis of steps, and the bin of each entry."""

    axis: Axis
    entry: np.ndarray
    bin_of: np.ndarray
    """Ordinary bins come first. Each special code, and missing, is a bin if it has rows."""
    is_ordered: bool

    @property
    def n_ordinary(self) -> int:
        return int(self.bin_of[: self.axis.n_ordinary].max(initial=NO_BIN)) + 1

    @property
    def n_bins(self) -> int:
        return int(self.bin_of.max()) + 1

    @property
    def of_rows(self) -> np.ndarray:
        return looked_up(self.bin_of, self.entry)

    def with_ordinary(self, ordinary: np.ndarray) -> "Binning":
        others = self.bin_of[self.axis.n_ordinary :] != NO_BIN
        later = np.where(others, ordinary.max(initial=NO_BIN) + others.cumsum(), NO_BIN)
        return replace(self, bin_of=np.concatenate([ordinary, later]))

    def as_one(self) -> "Binning":
        return replace(self, bin_of=np.zeros_like(self.bin_of))


@dataclass(frozen=True, eq=False)
class Zoned:
    """A model's tables and its rows' values, once any territories have taken over."""

    model: AdditiveModel
    values: np.ndarray
    zones: Mapping[int, np.ndarray]
    """Each level's zone, by the feature's position."""
    replaced: set[int]
    """The features that are no longer needed."""


class Choice:
    """Each term in turn gets the bins that best fill the gap between the model and the others."""

    def __init__(self, zoned: Zoned, teacher: Teacher, spec: CardSpec) -> None:
        model, values = zoned.model, zoned.values
        self.model, self.teacher, self.zones = model, teacher, zoned.zones
        self.left_out = set(zoned.replaced)
        """The terms that territories replaced, or that `max_terms` has no room for."""
        fixed = {j: x for j, x in spec.fixed.items() if j not in {*self.zones, *self.left_out}}
        self.spec = replace(spec, fixed=fixed)
        self.terms = [term / teacher.unit for term in _term_scores(model.tables, values)]
        self._weakest_first = np.argsort(
            [teacher.share @ np.abs(term).mean(axis=1) for term in self.terms[: values.shape[1]]],
            kind="stable",
        ).tolist()
        self.gap = teacher.centred(kept(teacher.score - sum(self.terms)))
        objective = teacher.objective
        family, y = objective.family.imitator(objective.base + self.teacher.score)
        self.imitation = replace(objective, family=family, y=kept(y))  # predictions for targets
        self.prices = Prices.of(self.teacher.signal(self.teacher.score))
        self.edited = {edit.position for edit in model.edits} | held_mains(model)
        """The mains that are not refitted."""
        self.idle = {j for j in held_mains(model) if not model.tables.mains[j].values.any()}
        """Those of them that have no effect."""
        self.fine = [self._finest(j, column) for j, column in enumerate(values.T)]
        self._own_signals = [self._own_signal(j) for j in range(len(self.fine))]
        self._are_noise = [self._is_noise(j) for j in range(len(self.fine))]

    def mains(self) -> list[Binning]:
        """One sweep. A feature that is not worth having ends with one bin."""
        binnings = [fine.as_one() for fine in self.fine]
        for j in self._weakest_first:
            if j in self.left_out:
                continue
            wanted = self.terms[j] if j in self.edited else self.wanted(j)
            bins = self._bins_of(j, wanted)
            binnings[j] = self._best(j, bins)
            if isinstance(bins, SteepSums):
                best = np.append(bins.merged(binnings[j].bin_of).best, 0)
                wanted = looked_up(best, binnings[j].of_rows)[:, None]
            self.settle(j, binnings[j].of_rows, wanted)
        return binnings

    def wanted(self, position: int) -> np.ndarray:
        return self.teacher.centred(self.terms[position] + self.gap)

    def settle(self, position: int, cell: np.ndarray, wanted: np.ndarray) -> None:
        """Give a term its cells' means."""
        means = self.teacher.sums(cell + 1, (cell.max() + 2, 1), wanted).means[:, 0]
        means[0] = 0.0
        term = looked_up(means, cell + 1)
        self.gap, self.terms[position] = kept(self.gap + (self.terms[position] - term)), term

    def keep_only(self, positions: set[int]) -> None:
        """These terms have earned their places beside each other, and take over from the rest."""
        self.left_out = set(range(len(self.terms))) - positions
        self._own_signals = [np.inf] * len(self.fine)
        for k in self.left_out:
            self.gap, self.terms[k] = self.gap + self.terms[k], 0 * self.teacher.score

    def _own_signal(self, j: int) -> float:
        """What the model's main takes off the deviance."""
        if self.model.family.card is None:
            return self.teacher.signal(self.terms[j])
        without = self.teacher.score - self.teacher.centred(self.terms[j])
        return (
            2
            * (self.imitation.loss(without) - self.imitation.loss(self.teacher.score))
            / self.teacher.noise
        )

    def _is_noise(self, j: int) -> bool:
        fine = self.fine[j]
        return not fine.is_ordered and are_noise(self.teacher, fine.entry, self.terms[j])

    def is_held(self, j: int) -> bool:
        """Whether the main was edited, and is in levels or steps already. Its figures stay."""
        axis = self.model.tables.mains[j].axis
        return j in self.edited and (axis.steps or not len(axis.knots))

    def _finest(self, j: int, column: np.ndarray) -> Binning:
        """With a bin for each entry that has rows."""
        feature, axis = self.model.schema.features[j], self.model.tables.mains[j].axis
        if j in self.spec.fixed:
            axis = replace(
                axis, knots=fixed_edges(feature, axis, self.spec.fixed[j], column), steps=True
            )
        elif len(axis.knots) and not self.is_held(j):
            edges = round_edges(feature, column, self.teacher.share, self.spec.digits)
            axis = replace(axis, knots=edges, steps=True)
        entry = kept(_entries(axis, column))
        has_rows = np.bincount(entry, minlength=axis.size) > 0
        has_rows[-1] = False
        bin_of = np.where(has_rows, has_rows.cumsum() - 1, NO_BIN)
        return Binning(axis, entry, bin_of, feature.kind != "levels" or feature.ordered)

    def _bins_of(self, j: int, wanted: np.ndarray) -> BinSums:
        fine = self.fine[j]
        bins = self.teacher.sums(fine.entry, (fine.axis.size, 1), wanted)
        if j in self.edited:
            return bins
        descent = self.teacher.descent_on(fine.entry, fine.axis.size)
        trust = np.full_like(bins.curvature, _TRUST_IN_RESIDUALS)
        if not fine.is_ordered:  # sorting many thin levels by their noise would find groups in it
            trust *= bins.curvature / (bins.curvature + _WELL_KNOWN)
        means = bins.means[bins.weight[:, 0] > 0]
        bins = replace(bins, total=bins.total + (trust * descent)[:, None])
        if self.model.family.card is None or np.ptp(means) < _STEEP:
            return bins
        n_trials = min(int(np.ptp(means) / _TRIAL_STEP) + 1, _MOST_TRIALS)
        trials, others = (
            np.linspace(means.min(), means.max(), n_trials),
            self.teacher.score - wanted,
        )
        slopes = (self.imitation.gradient(others + x)[:, 0] / self.teacher.noise for x in trials)
        sums = np.column_stack([np.bincount(fine.entry, each, len(bins)) for each in slopes])
        sums -= trust * descent
        return SteepSums(bins.weight, bins.curvature, bins.total, trials, sums)

    def _best(self, j: int, bins: BinSums) -> Binning:
        fine, spec = self.fine[j], self.spec
        if j in spec.fixed:
            return fine
        if j in self.zones:
            return fine.with_ordinary(self.zones[j])
        if self.is_held(j):
            return _by_value(fine, self.model.tables.mains[j].values)
        ordinary = fine.bin_of[: fine.axis.n_ordinary].copy()
        if len(filled := np.flatnonzero(ordinary != NO_BIN)):
            if not fine.is_ordered:
                filled = filled[bins.take(filled).order()]
            ordinary[filled] = self._runs(j, bins.take(filled))
        binning = fine.with_ordinary(ordinary)
        # By chance, any column's bins fit some of the residuals and of what other terms leave.
        merged = bins.merged(binning.bin_of)
        gain = min(merged.gain_over_one, self._own_signals[j])
        price = self.prices.of_term(binning.n_bins)
        if self._are_noise[j]:  # only a level that stands out alone can save it
            price = max(price, price_of_lone_level(fine.n_bins))
        return binning.as_one() if spec.drop and gain < price and j not in self.edited else binning

    def _runs(self, j: int, bins: BinSums) -> np.ndarray:
        """For ordinary entries that have rows, in their order."""
        spec, n_rows, place = self.spec, len(self.teacher.share), np.arange(len(bins))
        least_share, thin = spec.least_share(bins.weight.max(), n_rows), (0.0, np.inf)
        if spec.min_share == "auto":
            usual = _USUAL_SHARE * self.teacher.curvature.sum()
            thin = _FEWEST_THIN_ROWS / n_rows, price_of_thin_bin(usual)
        price = self.prices.of_bin(bins.gain_over_one)
        if j in self.model.monotone:
            bins, place = bins.monotone(self.model.monotone[j])
        least = 1 if spec.drop else 2
        return best_runs(bins, spec.max_bands, least_share, price, least, thin)[place]


def _term_scores(tables: Tables, values: np.ndarray) -> list[np.ndarray]:
    mains = [main.at(column) for main, column in zip(tables.mains, values.T, strict=True)]
    return mains + [pair.at(*(values[:, j] for j in pair.features)) for pair in tables.pairs]


@by_row
def _entries(axis: Axis, column: np.ndarray) -> np.ndarray:
    return axis.locate(column)[0]


def are_noise(teacher: Teacher, entry: np.ndarray, term: np.ndarray) -> bool:
    """Whether a term has many levels, which differ no more than by chance."""
    if np.count_nonzero(counts := np.bincount(entry)) <= _MANY_LEVELS:
        return False
    bins = teacher.sums(entry, (len(counts), 1), teacher.centred(term))
    descent = bins.total[:, 0] + teacher.descent_on(entry, len(counts))
    return not levels_differ(descent, bins.curvature)


def _by_value(fine: Binning, values: np.ndarray) -> Binning:
    """Only entries of one value share a bin, and in an order only neighbours."""
    ordinary = fine.bin_of[: fine.axis.n_ordinary].copy()
    filled = np.flatnonzero(ordinary != NO_BIN)
    kinds = np.unique(values[filled].round(12), axis=0, return_inverse=True)[1].ravel()
    ordinary[filled] = (
        (np.diff(kinds, prepend=kinds[:1]) != 0).cumsum() if fine.is_ordered else kinds
    )
    return fine.with_ordinary(ordinary)
