"""A plain penalised fit of a model's terms to the real targets. Bands and tests rest on it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.families.empirical import EmpiricalObjective
from glassformer.inference.sandwich import Residuals
from glassformer.model.tables import Tables
from glassformer.smoothing.atoms import KINDS
from glassformer.smoothing.backfit import backfit
from glassformer.smoothing.basis import Basis, Block
from glassformer.smoothing.forms import FOR_BANDS
from glassformer.smoothing.mains import learn_mains
from glassformer.smoothing.pairs.grid import PairFits, PairGrid
from glassformer.smoothing.polish import with_forms
from glassformer.smoothing.solver import NewtonSystem, Smoother

# A learnt variance that has shrunk to nothing would leave no band. So each kind of atom keeps a
# floor, in units of what the rows can resolve.
_FLOORS = {"line": 20, "log": 5, "rank": 2, "parabola": 1, "step": 0.5, "bend": 2, "level": 10}


@dataclass(frozen=True, eq=False)
class Refit:
    tables: Tables
    system: NewtonSystem
    grid: PairGrid
    pairs: PairFits
    residuals: Residuals
    noise: np.ndarray
    """The dispersion as each feature feels it."""
    spare_rows: float
    """How many independent rows are left over once the terms are fitted."""


def refit_terms(
    tables: Tables, sample: Sample, objective: EmpiricalObjective, smooth: Collection[int] = ()
) -> Refit:
    rows = bin_rows(sample.values, [main.axis for main in tables.mains])
    basis, grid = Basis(rows, objective.weight), PairGrid.of(tables, rows, objective.weight)
    start = {pair.features: pair.flat / objective.scale for pair in tables.pairs}
    fits = PairFits(start, {}, sum(grid.cells(pair).look_up(x) for pair, x in start.items()))

    fit = learn_mains(basis, objective.shifted(fits.score))
    both = backfit(fit, list(start), grid, objective, rounds=0, start=fits)
    fits = both.pairs
    beside_pairs = objective.shifted(fits.score)
    curvature = beside_pairs.curvature(fit.score).sum() + 1e-6
    learnt = zip(basis.blocks, fit.smoother.variances, strict=True)
    smoother = Smoother(basis, [v + _floor(block) / curvature for block, v in learnt])
    fit = with_forms(replace(fit, smoother=smoother), beside_pairs, smooth, FOR_BANDS)
    fit = replace(fit, dispersion=fit.dispersion / 10).refit(beside_pairs)

    system, score = NewtonSystem(fit.smoother, beside_pairs, fit.score), fit.score + fits.score
    pair_freedom = sum(prior.freedom for prior in fits.priors.values())
    freedom, effects = system.freedom() + pair_freedom, objective.design_effects(rows, score)
    dispersion, n_rows = objective.dispersion(score, freedom), len(sample) / effects.mean()
    held_fixed = pair_freedom + system.freedom_of_wide()
    inflation = n_rows / max(n_rows - held_fixed, n_rows / 2)
    if objective.groups is not None:
        inflation /= 1 - 1 / max(len(np.unique(objective.groups)), 2)
    return Refit(
        replace(both, mains=fit).tables(),
        system,
        grid,
        fits,
        Residuals(objective, score, dispersion, effects.mean(), inflation),
        dispersion * effects,
        min(objective.weight.sum(), len(sample)) / effects.mean() - held_fixed,
    )


def _floor(block: Block) -> np.ndarray:
    floors = np.array([_FLOORS.get(kind, 0.0) for kind in KINDS])[block.kinds]
    n_levels = ((block.mass > 0) & ~block.is_knot).sum(axis=1, keepdims=True)
    if block.is_wide:  # about the error with which so many levels tell their variance
        return np.broadcast_to(np.sqrt(2 * n_levels), floors.shape)
    return np.where(block.kinds == KINDS.index("level"), floors * np.maximum(n_levels, 10), floors)
