"""Thin levels whose rows say more than a few rows can be believed for.

A Gaussian prior follows one extreme row however far it lies. Here noise and effects both have heavy
tails, the noise's heavier: one such row is taken for noise, and two that agree for an effect.
"""

from collections.abc import Collection

import numpy as np

from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective
from glassformer.families.robust import typical_size
from glassformer.model.tables import Tables

THIN = 5  # rows, and rows' worth of weight
_NOISE_FREEDOM, _EFFECT_FREEDOM = 2.0, 4.0
_FAR_SPREADS = 3.0
_LEAST_SPREAD = 0.25  # of one row's noise
_SHARES = np.append(0, np.logspace(-4, 0, 80))


def shrink_thin_levels(
    tables: Tables, score: np.ndarray, family: Family, sample: Sample, fixed: Collection[int]
) -> Tables:
    """Special codes and the missing value count as levels."""
    if not family.follows_wild_targets:
        return tables
    objective = EmpiricalObjective.of(family, sample)
    if not objective.scale:
        return tables
    standard = (score - objective.intercept) / objective.scale
    dispersion = objective.dispersion(standard, 3 * len(tables.mains))
    noise = np.sqrt(dispersion * objective.weight.sum() / objective.curvature(standard).sum())
    for j, main in enumerate(tables.mains):
        column = sample.values[:, j]
        has_levels = not len(main.axis.knots) or main.axis.special or np.isnan(column).any()
        if j in fixed or not has_levels:
            continue
        entry, values = main.axis.locate(column)[0], main.values[:, 0] / objective.scale
        mass = np.bincount(entry, objective.weight, main.axis.size)
        rows = np.maximum(np.bincount(entry, minlength=main.axis.size), mass)
        is_thin = (rows > 0) & (rows <= THIN) & (np.arange(len(rows)) >= len(main.axis.knots))
        if not is_thin.any():
            continue
        middle = np.average(values, weights=mass * ~is_thin + 1e-9 * mass)
        spread = max(_spread(values - middle, rows), _LEAST_SPREAD * noise)
        change = np.zeros(len(values))
        for level in np.flatnonzero(is_thin & (np.abs(values - middle) > _FAR_SPREADS * spread)):
            own, effect = np.flatnonzero(entry == level), values[level] - middle
            rest = objective.take(own).shifted(standard[own] - effect)
            change[level] = _believed(rest, effect, spread, dispersion) - effect
        if change.any():
            standard = standard + change[entry, None]
            tables = tables.with_change(j, objective.scale * change[:, None], mass / mass.sum())
    return tables


def _spread(effects: np.ndarray, rows: np.ndarray) -> float:
    """How far this feature's effects lie from its middle, by its entries of more than a row."""
    worth = rows.clip(max=THIN)
    typical = typical_size(effects[rows > 0], worth[rows > 0] ** 2)
    several = (worth - 1).clip(min=0) ** 2
    return max(typical, float(np.sqrt(several @ effects**2 / (several.sum() + 1e-9))))


def _believed(rest: Objective, effect: float, spread: float, dispersion: float) -> float:
    """The likeliest part of the effect, given the level's rows and the rest of their score."""
    effects = _SHARES * effect
    losses = np.array([rest.weight * rest.family.loss(rest.y, rest.base + e) for e in effects])
    cost = _tail_cost(2 * losses / dispersion, _NOISE_FREEDOM).sum(axis=1)
    return effects[np.argmin(cost + _tail_cost((effects / spread) ** 2, _EFFECT_FREEDOM))]


def _tail_cost(squares: np.ndarray, freedom: float) -> np.ndarray:
    """Minus the log density of Student's t, up to a constant."""
    return (freedom + 1) / 2 * np.log1p(squares.clip(min=0) / freedom)
