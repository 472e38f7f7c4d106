"""The linear model that a fit's scores are set beside."""

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample, at_most
from glassformer.families.base import Family
from glassformer.families.objective import Objective
from glassformer.model.tables import Tables
from glassformer.smoothing.atoms import KINDS
from glassformer.smoothing.basis import Basis, Block
from glassformer.smoothing.mains import as_tables
from glassformer.smoothing.solver import Smoother, minimise

_MOST_ROWS = 100_000
_ABSENT = 1e-7


def fit_linear(sample: Sample, family: Family) -> Tables:
    """A ridge GLM on standardised numbers and on levels. Its lines end where the rows do."""
    axes = quantile_axes(sample.features, sample.values, 2)
    sample = sample.take(at_most(_MOST_ROWS, len(sample)))
    objective = Objective.of(family, sample)
    basis = Basis(bin_rows(sample.values, axes), objective.weight)
    smoother = Smoother(basis, [linear_atoms(block) for block in basis.blocks])
    start = np.zeros((basis.size, family.n_scores))
    found = minimise(smoother, objective, start, max_steps=10, tolerance=1e-3)
    return as_tables(basis, found, objective)


def linear_atoms(block: Block) -> np.ndarray:
    """Unit variances for lines and levels, and next to none for the other atoms."""
    is_linear = np.array([kind in ("line", "level") for kind in KINDS])
    return np.where(is_linear[block.kinds], 1.0, _ABSENT)
