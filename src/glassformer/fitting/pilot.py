"""The pilot fit, which settles a family's own parameters before the method runs."""

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample, at_most
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective
from glassformer.gam.fit import Gam
from glassformer.gam.mains import rough_mains

_PILOT_KNOTS, _PILOT_ROUNDS, _MOST_PILOT_ROWS = 12, 3, 50_000


def piloted(family: Family, whole: Sample) -> tuple[Family, Sample]:
    """The family's own parameters, settled in turn with some coarse mains."""
    sample = whole.take(at_most(_MOST_PILOT_ROWS, len(whole)))
    rows = bin_rows(sample.values, quantile_axes(sample.features, sample.values, _PILOT_KNOTS))
    target = sample.target
    family = family.adapted(target, sample.base + Objective.of(family, sample).intercept)
    for _ in range(_PILOT_ROUNDS):
        objective = EmpiricalObjective.of(family, sample)
        score = _as_if_left_out(rough_mains(rows, objective))
        family = family.adapted(target, sample.base + objective.intercept + objective.scale * score)
    return family, whole


def _as_if_left_out(fit: Gam) -> np.ndarray:
    """About each row's standard score in a fit without it, as in generalised cross-validation.

    A fit's own residuals are too small. A quantile's pile up at zero, and a loss that was sharpened
    to suit them would overfit more in each round.
    """
    objective, used = fit.objective, fit.edf
    spare = max(1 - used / objective.weight.sum(), 0.5) * objective.curvature(fit.score).sum()
    return fit.score + objective.gradient(fit.score) * used / (spare + 1e-12)
