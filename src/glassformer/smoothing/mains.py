"""Fitting mains with a smoothness for each feature that is learnt from the rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glassformer.families.objective import Objective
from glassformer.model.tables import Tables
from glassformer.smoothing.atoms import KINDS
from glassformer.smoothing.basis import Basis, Block
from glassformer.smoothing.evidence import Evidence, weigh_atoms
from glassformer.smoothing.solver import NewtonSystem, Smoother, minimise

_ADAPTATIONS = 5
_TOLERANCE = 0.01
_ROWS_FOR_A_SPIKE = 2.5


@dataclass(frozen=True, eq=False)
class MainsFit:
    """Mains in an objective's standard units. Variances are relative to `dispersion`."""

    smoother: Smoother
    coefficients: np.ndarray
    dispersion: float

    @cached_property
    def score(self) -> np.ndarray:
        return self.smoother.basis.design @ self.coefficients

    def refit(self, objective: Objective, smoother: Smoother | None = None) -> "MainsFit":
        """Solve again from here, for other rows, another offset or another smoother."""
        smoother, tolerance = smoother or self.smoother, _TOLERANCE * self.dispersion
        found = minimise(smoother, objective, self.coefficients, max_steps=4, tolerance=tolerance)
        return replace(self, smoother=smoother, coefficients=found)

    def tables(self, objective: Objective) -> Tables:
        return as_tables(self.smoother.basis, self.coefficients, objective)


def as_tables(basis: Basis, coefficients: np.ndarray, objective: Objective) -> Tables:
    """Centred tables on the link scale, from coefficients in standard units."""
    coefficients = objective.scale * coefficients
    intercept = objective.intercept + coefficients[-1]
    return Tables.centred(intercept, basis.tables(coefficients), basis.rows, objective.weight)


def learn_mains(basis: Basis, objective: Objective, caution: float = 1.0) -> MainsFit:
    """Raise or lower each feature's variances by MacKay's rule for the marginal likelihood.

    A `caution` above one asks for that many times the evidence.
    """
    # Many features start tight, or they would fit every row and leave no noise to judge by.
    first_guess = min(0.1, 20 / len(basis.rows.axes) ** 2)
    effects = objective.design_effects(basis.rows)
    variances = [_first_variances(block, first_guess, effects) for block in basis.blocks]
    start = np.zeros((basis.size, objective.base.shape[1]))
    fit = MainsFit(Smoother(basis, variances), start, 0.1).refit(objective)
    for _ in range(_ADAPTATIONS):
        system = NewtonSystem(fit.smoother, objective, fit.score)
        dispersion = objective.dispersion(fit.score, system.freedom())
        gradient = objective.gradient(fit.score) / np.sqrt(dispersion)
        discounts = caution * objective.design_effects(basis.rows, fit.score)
        evidence = zip(basis.blocks, weigh_atoms(system, fit.coefficients, gradient), strict=True)
        variances = [_rescaled(block, each, discounts) for block, each in evidence]
        fit = replace(fit, dispersion=dispersion).refit(objective, Smoother(basis, variances))
    return fit


def _first_variances(block: Block, guess: float, design_effects: np.ndarray) -> np.ndarray:
    """A knot between two close ones has a row to itself, but that earns it no spike."""
    effects = design_effects[block.features, None]
    variances = np.full(block.kinds.shape, guess) / effects
    is_lonely = block.is_knot & (block.pile < _ROWS_FOR_A_SPIKE * effects)
    variances[:, -is_lonely.shape[1] :] *= ~is_lonely
    return variances


def _rescaled(block: Block, evidence: Evidence, discounts: np.ndarray) -> np.ndarray:
    """A feature's atoms of one kind share a variance."""
    kind = block.kinds + len(KINDS) * np.arange(len(block.features))[:, None]
    asked, used = (
        np.bincount(kind.ravel(), (evidence.variance * part).ravel())[kind] + 1e-12
        for part in (evidence.signal / discounts[block.features, None], evidence.noise)
    )
    return (evidence.variance * (asked / used).clip(0.02, 50)).clip(1e-10, 1e6)
