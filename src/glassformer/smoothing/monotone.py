"""Mains that never fall, or never rise, along their knots."""

from collections.abc import Mapping

import numpy as np

from glassformer.families.objective import Objective
from glassformer.smoothing.mains import MainsFit
from glassformer.smoothing.solver import Smoother

_MOST_ROUNDS = 20
_STIFFNESS = 100.0  # in units of all the rows' curvature


def constrain(fit: MainsFit, objective: Objective, directions: Mapping[int, int]) -> MainsFit:
    """Refit with a stiff spring across each gap between knots that slopes the wrong way.

    The springs come and go until they settle (Eilers 2005). `nearest_monotone` then removes what
    little slack they leave.
    """
    free, basis = fit.smoother, fit.smoother.basis
    stiffness, tied = _STIFFNESS * objective.curvature(fit.score).sum(), None
    for _ in range(_MOST_ROUNDS):
        wrong = np.zeros(basis.size)
        for feature, direction in directions.items():
            start, n_knots = basis.starts[feature], basis.rows.axes[feature].n_ordinary
            rises = direction * np.diff(fit.coefficients[start : start + n_knots, 0])
            wrong[start : start + n_knots - 1] = rises < 0
        if np.array_equal(wrong, tied if tied is not None else 0 * wrong):
            break
        tied, smoother = wrong, Smoother(basis, free.variances, free.forms)
        for block, precision in zip(basis.blocks, smoother.precisions, strict=True):
            if block.is_wide:
                continue
            gaps = np.diff(np.eye(precision.shape[1]), axis=0)
            precision += stiffness * (gaps.T * block.view(tied)[:, None, :-1]) @ gaps
        fit = fit.refit(objective, smoother)
    return fit
