"""Tests that a term is absent, from the same posterior as its band.

The rows' pull is measured along a few probes, shapes that were fixed without the target, with the
other terms integrated out. The statistic is a weighted sum of squares, so the pull's variance is
never inverted: robust Wald tests that do invert it reject too often.
"""

import numpy as np
from scipy import stats

from glassformer.gam.fit import Gam
from glassformer.gam.inference.posterior import Posterior, at_least_the_models
from glassformer.gam.inference.sandwich import score_contrasts
from glassformer.gam.mixed import Mixed
from glassformer.gam.newton import Hessian
from glassformer.gam.terms.random import Random
from glassformer.partitions.arrays import kept

_NEARLY_QUADRATIC = 0.15  # over so small an effect, a loss's curvature changes by a few per cent
_WALD_FAILS = 3.0


def p_value(gam: Gam, position: int, posterior: Posterior, residual_df: float) -> float:
    """NaN where the other terms leave nothing of this one."""
    if isinstance(gam.terms[position], Random):
        return _ratio_test(gam, position)
    if gam.terms[position].placing.is_diagonal:
        return _variance_test(gam, position)
    n_free = max(gam.score.shape[1] - 1, 1)
    size = posterior.directions.shape[1] * n_free
    ratio = _deviance_over_wald(gam, position)
    rows = posterior.rows.among(slice(size, None))
    unit = 1 / np.sqrt(rows.information.diagonal().clip(min=1e-300))
    values, vectors = np.linalg.eigh(unit[:, None] * rows.information * unit)
    kept = values > 1e-4 * min(values[-1], 1)
    whitening = (vectors[:, kept] / np.sqrt(values[kept])) @ vectors[:, kept].T * unit
    whitening *= np.sqrt(posterior.probes.emphasis).repeat(n_free)[:, None]
    variance = whitening @ at_least_the_models(rows, gam.dispersion) @ whitening.T
    statistic = ((whitening @ rows.pull) ** 2).sum() * ratio
    chance = _tail(statistic, np.linalg.eigvalsh(variance).clip(min=0), residual_df)
    # Probes are blind to a sharp effect. The fit's own shape is not, and pays for every entry.
    rows = posterior.rows.among(slice(size))
    df = np.count_nonzero(gam.terms[position].mass) * n_free
    along = (posterior.coordinates @ score_contrasts(gam.score.shape[1])).ravel()
    variance = along @ at_least_the_models(rows, gam.dispersion) @ along + 1e-300
    statistic = (along @ rows.pull[:, 0]) ** 2 / variance * ratio
    return float(np.minimum(chance, 10 * stats.f.sf(statistic / df, df, residual_df)))


def _deviance_over_wald(gam: Gam, position: int) -> float:
    """The loss's true rise if the term were left out, over what its Hessian foretells.

    That makes a Wald test about a likelihood ratio test. Without it, the evidence would fall as an
    effect came to separate the classes (Hauck and Donner 1977), and three events would be too many.
    """
    term, objective, table = gam.terms[position], gam.objective, gam.tables[position]
    table = table - gam.hessian.centres[gam.design.spans[position]] @ table
    if (
        objective.family.valid_range[0] < 0
        or np.abs(table[term.mass > 0]).max() < _NEARLY_QUADRATIC
    ):
        return 1.0
    change = kept(-term.placing.look_up(table))
    foretold = np.vdot(change, Hessian(gam.design, objective, gam.point).by_row(change)) / 2
    without = gam.score + change
    # The intercept gives way, by one Newton step.
    without -= objective.gradient(without).sum(axis=0) / objective.curvature(without).sum() / 2
    slope = -np.vdot(gam.point.descent[gam.design.spans[position]], -table)
    rise = min(objective.loss(without), objective.loss(gam.score + change)) - gam.point.loss - slope
    ratio = max(rise, 0.0) / (foretold + 1e-300)
    # A fixed term has Wald's test, as in a GLM's summary, until that plainly fails.
    return 1.0 if term.is_fixed and not term.is_level.any() and ratio < _WALD_FAILS else ratio


def _ratio_test(gam: Gam, position: int) -> float:
    """The restricted likelihood ratio. With no variance, half of the estimates are zero."""
    mixed = Mixed(gam.terms, gam.hessian, gam.point)
    least, without = (mixed.best_variances(gam.dispersion, without=k)[1] for k in (None, position))
    return float(stats.chi2.sf(2 * (without - least), 1) / 2) if without > least + 1e-6 else 1.0


def _variance_test(gam: Gam, position: int) -> float:
    """Whether rows of one level err alike when the term is left out: a variance's score test."""
    objective, placing = gam.objective, gam.terms[position].placing
    entry = placing.arrays[0].astype(np.intp)
    gradient = objective.gradient(gam.score - placing.look_up(gam.tables[position]))
    gradient -= objective.weight[:, None] * (gradient.sum(axis=0) / objective.weight.sum())
    if objective.clusters is not None:  # rows of one cluster err alike for reasons of their own
        pairs = np.column_stack([entry, objective.clusters])
        cells, cell = np.unique(pairs, axis=0, return_inverse=True)
        entry, gradient = cells[:, 0], _sums(cell.ravel(), gradient)
    squares = (gradient**2).sum(axis=1, keepdims=True)
    products = (_sums(entry, gradient) ** 2).sum() - squares.sum()
    spreads = (_sums(entry, squares) ** 2 - _sums(entry, squares**2)).clip(min=0)
    spreads = np.sqrt(spreads[:, 0] / max(gradient.shape[1] - 1, 1))
    return _tail(max(products + spreads.sum(), 0.0), spreads, 1e9)


def _sums(codes: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(codes, column) for column in amounts.T])


def _tail(statistic: float, weights: np.ndarray, residual_df: float) -> float:
    """The chance that a weighted sum of chi-squares exceeds it, by matching three moments."""
    if not weights.any():
        return np.nan
    statistic, weights = statistic / weights.max(), weights / weights.max()
    first, second, third = ((weights**k).sum() for k in (1, 2, 3))
    # Below the mean, two moments do better: three put a floor under the statistic.
    scale = third / second if statistic > first else second / first
    df = second / scale**2
    return float(stats.f.sf(((statistic - first) / scale + df) / df, df, residual_df))
