"""A robust score test that a term is absent.

The rows' pull is measured along a few shapes that were fixed without the target, after taking out
what the other terms could explain. The statistic is a weighted sum of squares, so the sandwich is
never inverted: that is what makes robust Wald tests too eager.
"""

import numpy as np
from scipy import stats

from glassformer.additive.bands.sandwich import Sandwich

# A shape is beyond testing if the other terms leave less than this share of it.
_LEAST_OWN_SHARE = 1e-4


def p_value(
    sandwich: Sandwich,
    term: int,
    probe: int,
    coefficients: np.ndarray,
    emphasis: np.ndarray,
    residual_freedom: float,
) -> float:
    """NaN if the other terms can stand in for this one.

    `coefficients` are the term's (directions, free scores), and `emphasis` weighs the probes.
    """
    own, probes, fitted = sandwich.spans[term], sandwich.probe_spans[probe], sandwich.fitted
    curvature, meat, inverse = sandwich.curvature, sandwich.meat, sandwich.inverse
    # The regression of the probes on all fitted columns but the term's own.
    through = inverse @ curvature[fitted, probes]
    through -= inverse[:, own] @ np.linalg.solve(inverse[own, own], through[own])

    left = curvature[probes, probes] - curvature[probes, fitted] @ through
    pull = sandwich.descent[probes] - through.T @ sandwich.descent[fitted]
    pull += (curvature[probes, own] - through.T @ curvature[fitted, own]) @ coefficients.ravel()
    shared = meat[probes, fitted] @ through
    variance = meat[probes, probes] - shared - shared.T + through.T @ meat[fitted, fitted] @ through
    variance += through.T * sandwich.prior_noise @ through

    whitening = _whitening(left, curvature[probes, probes].diagonal())
    if not whitening.any():
        return np.nan
    whitening *= np.sqrt(emphasis).repeat(coefficients.shape[1])[:, None]
    statistic = float(((whitening @ pull) ** 2).sum())
    weights = np.linalg.eigvalsh(whitening @ variance @ whitening.T).clip(min=0)
    return _tail(statistic, weights, residual_freedom)


def _whitening(left: np.ndarray, whole: np.ndarray) -> np.ndarray:
    unit = 1 / np.sqrt(whole + 1e-300)
    values, vectors = np.linalg.eigh(unit[:, None] * left * unit)
    kept = values > _LEAST_OWN_SHARE
    return (vectors[:, kept] / np.sqrt(values[kept])) @ vectors[:, kept].T * unit


def _tail(statistic: float, weights: np.ndarray, residual_freedom: float) -> float:
    """The chance that a weighted sum of chi-squares exceeds it, by matching three moments."""
    if not weights.any():
        return np.nan
    statistic, weights = statistic / weights.max(), weights / weights.max()
    first, second, third = ((weights**k).sum() for k in (1, 2, 3))
    scale, freedom = third / second, second**3 / third**2
    matched = (statistic - first) / scale + freedom
    return float(stats.f.sf(matched / freedom, freedom, residual_freedom))
