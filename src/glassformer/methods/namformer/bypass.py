"""Features that bypass the networks: the engine fits their mains, as the networks' offset.

A monotone, straight, fixed or random feature does, so that nothing else in the score can depend on
it. So does one with very many levels, a date whose season is another term's, and a trend that
goes on. So do a surface's coordinates, the weakest of a table too wide for attention, and every
feature of a small summed table.
"""

from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.grid.axes import MOST_DENSE_LEVELS
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.gam.fast import fast_gains
from glassformer.gam.fit import Gam
from glassformer.gam.mains import learn_mains, start_mains
from glassformer.gam.pairs import with_pairs
from glassformer.gam.structure import Structure
from glassformer.gam.tables import as_tables
from glassformer.model.tables import Main, Pair, Tables

_MOST_KNOTS, _KNOTS_WHEN_WIDE = 48, 16
_FEW_CELLS = 200  # each holds evidence that no other has, so a network can hold none of them out


@dataclass(frozen=True, eq=False)
class Bypass:
    mains: dict[int, Main]
    others: tuple[int, ...]
    """The features that are left for the networks."""
    gamma: float = 1.0
    pairs: tuple[Pair, ...] = ()
    """The surfaces, and then those that were named with such a feature."""

    def score(self, values: np.ndarray) -> np.ndarray | float:
        pairs = sum(pair.at(*(values[:, j] for j in pair.features)) for pair in self.pairs)
        return sum(main.at(values[:, j]) for j, main in self.mains.items()) + pairs

    def leave(self, sample: Sample) -> Sample:
        """The other features, with these mains settled."""
        if not self.mains:
            return sample
        return sample.select(self.others, np.asarray(self.score(sample.values)))

    def taking(self, tables: Tables, features: list[int]) -> "Bypass":
        """With these features' mains, and its pairs, as they are in joined tables."""
        mains = self.mains | {j: tables.mains[j] for j in features}
        return replace(self, mains=mains, pairs=tables.pairs[: len(self.pairs)])

    def join(self, inner: Tables) -> Tables:
        """The tables of all features, from those of the others."""
        mains = self.mains | dict(zip(self.others, inner.mains, strict=True))
        pairs = tuple(
            replace(pair, features=(self.others[pair.features[0]], self.others[pair.features[1]]))
            for pair in inner.pairs
        )
        return Tables(inner.intercept, tuple(mains[j] for j in sorted(mains)), self.pairs + pairs)


def fit_bypass(sample: Sample, family: Family, structure: Structure, most: int) -> Bypass:
    """Leaves at most `most` features, unless named pairs need more.

    The mains come from a fit of all features together, so they are adjusted for the others.
    """
    own = tuple(pair for pair in structure.named_pairs if structure.laid_down.intersection(pair))
    named = {j for pair in structure.named_pairs if pair not in own for j in pair}
    apart = {*structure.laid_down, *((structure.seasons.keys() | structure.extrapolated) - named)}
    trials = family.trials(sample.target.exposure)
    is_summed = trials is not None and len(sample) < min(_FEW_CELLS, trials.sum() / 2)
    free = [
        j
        for j, feature in enumerate(sample.features)
        if not is_summed and j not in apart and len(feature.levels) <= MOST_DENSE_LEVELS
    ]
    is_wide = len(free) > most
    if len(free) == len(sample.features) and not is_wide:
        return Bypass({}, tuple(free))
    n_knots = _KNOTS_WHEN_WIDE if is_wide else int(np.clip(len(sample) ** 0.5, 8, _MOST_KNOTS))
    axes = structure.table_axes(quantile_axes(sample.features, sample.values, n_knots))
    # Among hundreds of features, some noise always looks like evidence.
    gamma, objective = (
        np.log(len(axes)) / 2 if is_wide else 1.0,
        EmpiricalObjective.of(family, sample),
    )
    gam = learn_mains(start_mains(bin_rows(sample.values, axes), objective, structure), gamma)
    if is_wide:
        merit = dict(zip(free, _merits(gam, free), strict=True))
        free = sorted(named.union(sorted(free, key=lambda j: -merit[j])[:most]))
    tables = as_tables(with_pairs(gam, structure.pairs if is_summed else own))
    mains = {j: main for j, main in enumerate(tables.mains) if j not in free}
    return Bypass(mains, tuple(free), gamma, tables.pairs)


def _merits(gam: Gam, features: list[int]) -> np.ndarray:
    """How far each feature lowers the loss: alone, plus in its best pair."""
    tables, information = gam.centred().tables, gam.point.information
    alone = [information[gam.design.spans[j]] @ (tables[j] ** 2).sum(axis=1) / 2 for j in features]
    return alone + fast_gains(gam, features).max(axis=1)
