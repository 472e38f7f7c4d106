"""Survival times, quantiles, outliers, overdispersed counts, ordered classes and trials."""

from functools import partial

import numpy as np
from scipy.special import expit

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample, Target, at_most
from glassformer.families.base import Family
from glassformer.families.binomial import Binomial
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.huber import Huber
from glassformer.families.negative_binomial import NegativeBinomial
from glassformer.families.ordinal import Ordinal
from glassformer.families.quantile import Pinball
from glassformer.families.survival.family import Survival
from glassformer.gam.mains import rough_mains
from glassformer.methods.gamformer.priors.draws import Rng, chance, log_integer, log_uniform
from glassformer.methods.gamformer.priors.targets import TargetKind, draw_class_shares, plain_target

_PILOT_ROWS, _PILOT_KNOTS = 2000, 8


def draw_further_kind(rng: Rng) -> TargetKind:
    match rng.integers(6):
        case 0:
            return TargetKind(Survival(), _times)
        case 1:
            return TargetKind(Pinball(float(rng.choice([0.5, rng.uniform(0.05, 0.95)]))), _uneven)
        case 2:
            return TargetKind(Huber(), _contaminated)
        case 3:
            return TargetKind(NegativeBinomial(), _overdispersed)
        case 4:
            return TargetKind(Binomial(), _successes)
    n_classes = log_integer(rng, 3, 10)
    return TargetKind(Ordinal.of(np.arange(n_classes)), partial(_grades, n_classes=n_classes))


def settled(family: Family, sample: Sample) -> Family:
    """With its own parameters as one round of a pilot fit would have them."""
    sample = sample.take(at_most(_PILOT_ROWS, len(sample)))
    intercept = EmpiricalObjective.of(family, sample).intercept
    family = family.adapted(sample.target, sample.base + intercept)
    objective = EmpiricalObjective.of(family, sample)
    rows = bin_rows(sample.values, quantile_axes(sample.features, sample.values, _PILOT_KNOTS))
    fit = rough_mains(rows, objective)
    # A fit's own residuals are too small, by about the share of the rows that it has used up.
    used = min(fit.edf / len(sample), 0.5)
    curvature = objective.curvature(fit.score).sum() + 1e-300
    score = fit.score + objective.gradient(fit.score) * len(sample) * used / (1 - used) / curvature
    return family.adapted(sample.target, objective.intercept + objective.scale * score)


def _times(rng: Rng, signal: np.ndarray, weight: np.ndarray) -> Target:
    """Proportional hazards, censored at random and at the study's end, and sometimes tied."""
    hazard = np.exp(signal[:, 0].clip(-4, 4) * log_uniform(rng, 0.2, 2))
    time = rng.exponential(1 / hazard)
    end = np.quantile(time, rng.uniform(0.1, 1))
    censoring = np.minimum(rng.exponential(end * log_uniform(rng, 0.5, 20), len(time)), end)
    seen = np.minimum(time, censoring)
    if chance(rng, 0.3):
        seen = np.ceil(seen / end * log_integer(rng, 5, 100))
    return plain_target(np.column_stack([seen, time <= censoring, 0 * seen]), weight)


def _uneven(rng: Rng, signal: np.ndarray, weight: np.ndarray) -> Target:
    """Noise that may be skewed, and may grow with the signal."""
    noise = rng.standard_t(log_uniform(rng, 3, 100), len(signal))
    if chance(rng, 0.4):
        noise = np.exp(noise.clip(-5, 5) * rng.uniform(0.3, 0.9))
    noise *= np.exp(signal[:, 0].clip(-3, 3) * rng.uniform(0, 0.5) * chance(rng, 0.5))
    return plain_target(signal[:, 0] + log_uniform(rng, 0.1, 2) * noise, weight)


def _contaminated(rng: Rng, signal: np.ndarray, weight: np.ndarray) -> Target:
    noise = rng.standard_t(log_uniform(rng, 2, 30), len(signal))
    is_wild = rng.random(len(signal)) < log_uniform(rng, 0.005, 0.1)
    noise += is_wild * rng.normal(rng.normal(0, 5), log_uniform(rng, 3, 20), len(signal))
    return plain_target(signal[:, 0] + log_uniform(rng, 0.05, 2) * noise, weight)


def _overdispersed(rng: Rng, signal: np.ndarray, exposure: np.ndarray) -> Target:
    rate = np.exp(signal[:, 0].clip(-4, 4) * log_uniform(rng, 0.15, 1.2))
    shape = log_uniform(rng, 0.3, 20)
    mean = log_uniform(rng, 0.1, 50) * rate * exposure
    return _rates(rng.poisson(mean * rng.gamma(shape, 1 / shape, len(mean))), exposure)


def _successes(rng: Rng, signal: np.ndarray, weight: np.ndarray) -> Target:
    """Of a few trials a row or of hundreds. A row's trials may be alike."""
    trials = np.ceil(weight * rng.exponential(log_uniform(rng, 1, 100), len(signal)))
    log_odds = rng.normal(-0.5, 1.5) + signal[:, 0] * log_uniform(rng, 0.15, 2)
    log_odds += rng.normal(0, log_uniform(rng, 0.05, 1) * chance(rng, 0.5), len(signal))
    return _rates(rng.binomial(trials.astype(int), expit(log_odds)), trials)


def _grades(rng: Rng, signal: np.ndarray, weight: np.ndarray, n_classes: int) -> Target:
    noisy = signal[:, 0] + log_uniform(rng, 0.1, 2) * rng.logistic(size=len(signal))
    cuts = np.quantile(noisy, draw_class_shares(rng, n_classes).cumsum()[:-1])
    return plain_target(cuts.searchsorted(noisy), weight)


def _rates(counts: np.ndarray, exposure: np.ndarray) -> Target:
    return Target(counts / exposure, exposure, np.zeros(len(counts)), exposure=exposure)
