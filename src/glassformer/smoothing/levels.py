"""Well-filled levels whose rows contradict the effect that a method gave them.

A network that stops early leaves small effects short. Where the rows' pull on a feature's levels is
more than noise, each moves by the share that is not noise, as in the James-Stein estimate.
"""

from collections.abc import Sequence

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective
from glassformer.model.tables import Tables

_WELL_FILLED = 30  # rows' worth of information
# Among many features some pull is always larger than usual, so half as much again is still noise.
_NOISE = 1.5


def correct_levels(
    tables: Tables, score: np.ndarray, family: Family, sample: Sample, features: Sequence[int]
) -> Tables:
    """Special codes and the missing value count as levels, and so do all the knots together."""
    objective = EmpiricalObjective.of(family, sample)
    features = [j for j in features if _has_levels(tables.mains[j].axis, sample.values[:, j])]
    if not features or not objective.scale:
        return tables
    standard = (score - objective.intercept) / objective.scale
    dispersion = objective.dispersion(standard, 3 * len(tables.mains))
    for j in features:
        rows = bin_rows(sample.values[:, [j]], [tables.mains[j].axis])
        noise = dispersion * objective.design_effects(rows, standard)[0]
        change = _change(rows, objective, standard, noise)
        if not change.any():
            continue
        moved = standard + rows.look_up(0, change)
        if objective.loss(moved) < objective.loss(standard):
            share = rows.totals(0, objective.weight / objective.weight.sum())
            standard, tables = moved, tables.with_change(j, objective.scale * change, share)
    return tables


def _has_levels(axis: Axis, column: np.ndarray) -> bool:
    return len(axis.places) <= 2 or bool(axis.special) or bool(np.isnan(column).any())


def _change(rows: BinnedRows, objective: Objective, score: np.ndarray, noise: float) -> np.ndarray:
    """(entries, scores): a share of one Newton step, with the other terms held fixed."""
    curvature = objective.curvature(score)
    level = np.arange(rows.axes[0].size)
    if (n_places := len(rows.axes[0].places)) > 2:
        level[:n_places] = 0

    def totals(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(level, rows.totals(0, amounts), len(level))

    information = totals(curvature)
    change = np.zeros((len(information), score.shape[1]))
    one_row = 0.25 if objective.family.has_known_dispersion else curvature.mean()
    filled = np.flatnonzero(information > _WELL_FILLED * one_row)
    if len(filled) < 2:
        return change
    pull = np.column_stack([-totals(each)[filled] for each in objective.gradient(score).T])
    information = information[filled]
    step = pull / information[:, None] - pull.sum(axis=0) / information.sum()
    by_chance = _NOISE * noise * (len(filled) - 1) * max(score.shape[1] - 1, 1)
    change[filled] = step * (1 - by_chance / max((information @ step**2).sum(), by_chance))
    return change[level]
