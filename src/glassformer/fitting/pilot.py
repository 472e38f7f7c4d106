"""The pilot fit, which settles a family's own parameters before the method runs."""

from dataclasses import replace

import numpy as np

from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample, at_most
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.logged import LogGaussian, LogHuber
from glassformer.families.objective import Objective, effective_weights
from glassformer.families.regression import Tweedie
from glassformer.families.robust import Noise, Robust, typical_size
from glassformer.gam.fit import Gam
from glassformer.gam.mains import rough_mains
from glassformer.gam.tables import as_tables
from glassformer.partitions.arrays import added_at, kept

_PILOT_KNOTS, _PILOT_ROUNDS, _MOST_PILOT_ROWS = 12, 3, 50_000
_WIDENINGS = 4.0, 2.0, 1.0
_LEAST_SCALE = 1e-3  # of the target's own spread, for rows that have no noise
# In typical roots. A residual of some 35 median ones is an outlier, however large.
_LEAST_ROOT, _MOST_ROOT = 0.05, 4.0
_MOST_LEVERAGE = 0.05  # a prediction then rests on some twenty rows at least
_GAMMA = 1.5  # a smoother scale than the evidence asks for, since its errors become weights


def piloted(family: Family, whole: Sample) -> tuple[Family, Sample]:
    """The family's own parameters, settled in turn with some coarse mains."""
    some = at_most(_MOST_PILOT_ROWS, len(whole))
    sample = whole.take(some)
    rows = bin_rows(sample.values, quantile_axes(sample.features, sample.values, _PILOT_KNOTS))
    target, start = sample.target, Objective.of(family, sample)
    family = family.adapted(target, sample.base + start.intercept)
    if isinstance(family, Robust) and start.scale:
        return _with_scales(family, whole, some, rows, start)
    for _ in range(_PILOT_ROUNDS):
        objective = EmpiricalObjective.of(family, sample)
        fit = rough_mains(rows, objective)
        score = objective.intercept + objective.scale * (fit.score + _if_left_out(fit))
        family = family.adapted(target, sample.base + score)
    return family, whole


def damped(family: Family, whole: Sample) -> Sample:
    """With Mallows's weights, for squared errors under a log link.

    A row's leverage grows with its prediction squared, so in a small table the largest few would
    be fitted exactly, and bend every curve. The more rows there are, the less any is damped.
    """
    if not isinstance(family, LogGaussian | LogHuber):
        return whole
    sample, target = whole.take(at_most(_MOST_PILOT_ROWS, len(whole))), whole.target
    rows = bin_rows(sample.values, quantile_axes(sample.features, sample.values, _PILOT_KNOTS))
    fit = rough_mains(rows, EmpiricalObjective.of(family, sample))
    score = kept((as_tables(fit).score(whole.values) + whole.base)[:, 0])
    squares, weight = np.exp(2 * (score - score.max())), effective_weights(target.weight)
    damping = 1 / (1 + fit.edf * squares / (weight @ squares) / _MOST_LEVERAGE)
    damping /= np.average(damping, weights=weight * squares)
    return replace(whole, target=replace(target, damping=kept(damping)))


def _with_scales(
    family: Robust, whole: Sample, some: np.ndarray | slice, rows: BinnedRows, start: Objective
) -> tuple[Family, Sample]:
    """A location and a scale, fitted in turn as in qgam (Fasiolo et al. 2021)."""
    target, ones = whole.target, np.ones_like(whole.target.weight)
    residual = family.residual(target.value, whole.base + start.intercept)
    size = family.spread(residual, target.weight)
    weight = target.weight / target.weight.max()
    noise = Noise(residual, residual, size * ones, weight, 0 * ones)
    for widening in _WIDENINGS:
        local = kept(family.localised(noise, widening))
        sample = replace(whole, target=replace(target, local=local)).take(some)
        fit = rough_mains(rows, EmpiricalObjective.of(family, sample))
        score = kept(as_tables(fit).score(whole.values) + whole.base)
        own, stake = family.residual(target.value, score), family.stakes(score, weight)
        noise = replace(noise, own_residual=own, signal=np.abs(residual - own), stake=stake)
        move = fit.objective.scale * _if_left_out(fit, 1 / local[some, -1])
        score = added_at(score, some, move)
        family = family.adapted(sample.target, score[some])
        noise = replace(noise, residual=family.residual(target.value, score))
        scale = _scales(noise, whole, some, rows)
        noise = replace(noise, scale=scale.clip(min=_LEAST_SCALE * size))
    local = kept(family.localised(noise, 1.0))
    return family, replace(whole, target=replace(target, local=local))


def _scales(noise: Noise, whole: Sample, some: np.ndarray | slice, rows: BinnedRows) -> np.ndarray:
    """Fitted to the residuals' square roots by the gamma loss, so that outliers do not decide.

    They are clipped beside the last round's scales, so a noisy level is soon no outlier.
    """
    sample, last = whole.take(some), np.sqrt(noise.scale[some])
    roots = np.sqrt(np.abs(noise.residual[some])) / last
    usual = typical_size(roots, noise.pool_weight[some]) or 1.0
    roots = last * roots.clip(_LEAST_ROOT * usual, _MOST_ROOT * usual)
    target = replace(sample.target, value=roots, offset=0 * roots, exposure=None, local=None)
    objective = EmpiricalObjective.of(Tweedie(2.0), replace(sample, target=target, settled=None))
    fit = rough_mains(rows, objective, _GAMMA)
    score = as_tables(fit).score(whole.values)
    score = added_at(score, some, _if_left_out(fit))  # or its own residual would decide its weight
    return kept(np.exp(2 * score[:, 0]))


def _if_left_out(fit: Gam, variance: np.ndarray | float = 1.0) -> np.ndarray:
    """About how far each row's standard score would move in a fit without it, as in generalised
    cross-validation. The row's curvature is taken to be in inverse proportion to `variance`.

    A fit's own residuals are too small. A quantile's pile up at zero, and a loss that was sharpened
    to suit them would overfit more in each round.
    """
    objective, used = fit.objective, fit.edf
    total = (objective.curvature(fit.score) * variance).sum()
    spare = max(1 - used / objective.weight.sum(), 0.5) * total
    return objective.gradient(fit.score) * np.reshape(variance * used / (spare + 1e-300), (-1, 1))
