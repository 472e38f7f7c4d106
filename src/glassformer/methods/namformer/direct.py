"""The direct GAM: mains and pairs fitted straight to the target, by the evidence alone.

It errs otherwise than the networks do, so a blend beats both. Its terms are also the model's.
"""

from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import add_tree_knots, quantile_axes
from glassformer.data.grid.sample import Sample, at_most
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective, design_effects
from glassformer.families.objective import Objective
from glassformer.gam.exact_values import exact_axes
from glassformer.gam.fit import Gam
from glassformer.gam.mains import learn_mains, start_mains
from glassformer.gam.pairs import with_pairs, without_idle_pairs
from glassformer.gam.structure import Structure
from glassformer.gam.tables import as_tables
from glassformer.model.tables import Tables

_MOST_KNOTS, _TREE_LEAVES = 128, 6  # the tree is there to keep a few large jumps sharp
_MOST_ROWS_FOR_A_FOLD = 150_000


@dataclass(frozen=True, eq=False)
class Direct:
    gam: Gam
    rows: np.ndarray | slice
    """Those that it was fitted to."""
    tables: Tables
    """In the objective's standard units, as the score is."""
    score: np.ndarray
    """On all rows."""


def fit_direct(
    sample: Sample, family: Family, structure: Structure, train: np.ndarray | None = None
) -> Direct:
    """To a fold's training rows, or else to all."""
    rows = slice(None) if train is None else train[at_most(_MOST_ROWS_FOR_A_FOLD, len(train))]
    objective = EmpiricalObjective.of(family, sample).take(rows)
    gam = direct_gam(sample.take(rows), family, structure, objective)
    standard = replace(gam.objective, intercept=0 * objective.intercept, scale=1.0)
    tables = as_tables(replace(gam, objective=standard))
    return Direct(gam, rows, tables, tables.score(sample.values))


def direct_gam(
    sample: Sample, family: Family, structure: Structure, objective: Objective | None = None
) -> Gam:
    mains = _fit_mains(sample, objective or EmpiricalObjective.of(family, sample), structure)
    if (gam := with_pairs(mains, structure.pairs)) is mains:
        return gam
    gam = gam.learnt(gam.for_tables())
    return without_idle_pairs(gam) if structure.pairs == "auto" else gam


def _fit_mains(sample: Sample, objective: Objective, structure: Structure) -> Gam:
    """On knots at quantiles, where a tree finds that the target changes, and at exact values."""

    def fit_on(axes: list[Axis] | tuple[Axis, ...]) -> Gam:
        return learn_mains(start_mains(bin_rows(sample.values, axes), objective, structure))

    n_knots = int(np.clip(1.15 * np.sqrt(len(sample)), 41, _MOST_KNOTS))
    axes = add_tree_knots(
        quantile_axes(sample.features, sample.values, n_knots, tails=True),
        sample.values,
        objective.residual(),
        sample.target.weight,
        n_leaves=_TREE_LEAVES,
        design_effects=design_effects(objective, sample),
    )
    gam = fit_on(axes := structure.table_axes(axes))
    noises = gam.dispersion * gam.design_effects
    finer = exact_axes(axes, sample.values, objective, gam.score, noises, structure)
    return fit_on([finer.get(j, axis) for j, axis in enumerate(axes)]) if finer else gam
