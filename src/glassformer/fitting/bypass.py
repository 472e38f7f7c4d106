"""Features that bypass the method: their mains are fitted directly, and it works beside them.

A monotone feature does, so that nothing else in the score can depend on it. So do the weakest
features of a table too wide for the method.
"""

from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective
from glassformer.model.edits import nearest_monotone
from glassformer.model.tables import Main, Tables
from glassformer.smoothing.basis import Basis
from glassformer.smoothing.mains import MainsFit, learn_mains
from glassformer.smoothing.monotone import constrain
from glassformer.smoothing.pairs.fast import fast_gains
from glassformer.smoothing.structure import Structure

_MOST_KNOTS, _KNOTS_WHEN_WIDE = 48, 16


@dataclass(frozen=True, eq=False)
class Bypass:
    mains: dict[int, Main]
    others: tuple[int, ...]
    """The features that are left for the method."""

    def score(self, values: np.ndarray) -> np.ndarray | float:
        return sum(main.at(values[:, j]) for j, main in self.mains.items())


def fit_bypass(sample: Sample, family: Family, structure: Structure, most: int | None) -> Bypass:
    """Leaves at most `most` features, unless named pairs need more.

    The mains come from a fit of all features together, so they are adjusted for the others.
    """
    free = [j for j in range(len(sample.features)) if j not in structure.monotone]
    is_wide = most is not None and len(free) > most
    if not structure.monotone and not is_wide:
        return Bypass({}, tuple(free))
    tables, fit, objective = _fit_all(sample, family, structure, is_wide)
    if is_wide:
        merit = _merits(fit, tables, objective)
        named = {j for pair in structure.named_pairs for j in pair}
        free = sorted(named.union(sorted(free, key=lambda j: -merit[j])[:most]))
    return Bypass({j: main for j, main in enumerate(tables.mains) if j not in free}, tuple(free))


def refit_bypass(bypass: Bypass, sample: Sample, family: Family, structure: Structure) -> Bypass:
    """The same features' mains from other rows."""
    if not bypass.mains:
        return bypass
    is_wide = len(bypass.mains) > len(structure.monotone)
    mains = _fit_all(sample, family, structure, is_wide)[0].mains
    return Bypass({j: mains[j] for j in bypass.mains}, bypass.others)


def _fit_all(
    sample: Sample, family: Family, structure: Structure, is_wide: bool
) -> tuple[Tables, MainsFit, Objective]:
    objective = EmpiricalObjective.around(Objective.of(family, sample), sample)
    n_knots = _KNOTS_WHEN_WIDE if is_wide else int(np.clip(len(sample) ** 0.5, 8, _MOST_KNOTS))
    axes = structure.table_axes(quantile_axes(sample.features, sample.values, n_knots))
    rows = bin_rows(sample.values, axes)
    # Among hundreds of features, some noise always looks like evidence.
    caution = np.log(len(axes)) / 2 if is_wide else 1.0
    fit = learn_mains(Basis(rows, objective.weight), objective, caution)
    fit = constrain(fit, objective, structure.monotone)
    tables = fit.tables(objective)
    for j, direction in structure.monotone.items():
        main = nearest_monotone(tables.mains[j], rows.totals(j, objective.weight), direction)
        tables = tables.with_values(j, main.values)
    return tables, fit, objective


def _merits(fit: MainsFit, tables: Tables, objective: Objective) -> np.ndarray:
    """How far each feature lowers the loss: alone, plus in its best pair."""
    rows, curvature = fit.smoother.basis.rows, objective.curvature(fit.score)
    alone = [
        rows.totals(j, curvature) @ ((main.values / (objective.scale or 1.0)) ** 2).sum(axis=1) / 2
        for j, main in enumerate(tables.mains)
    ]
    return np.array(alone) + fast_gains(rows, objective, fit.score).max(axis=1)
