"""Bands and p-values for all mains, from one sandwich, so that each allows for the others."""

from dataclasses import replace

import numpy as np
from scipy import linalg

from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample
from glassformer.inference.many_levels import level_p_value, own_variances, shared_directions
from glassformer.inference.refit import Refit
from glassformer.inference.sandwich import Columns, LookUp, Sandwich
from glassformer.inference.significance import p_values
from glassformer.inference.validity import CONSTANT, Limits, verdict
from glassformer.model.tables import Main, Tables, centre
from glassformer.model.uncertainty import FactoredBand, Uncertainty
from glassformer.smoothing.modes import find_modes

_PROBE_KNOTS, _CURVE_PROBES, _LEVEL_PROBES = 20, 8, 24
# The noise at a level is too uncertain for it to count fully until it has about this many rows.
_ROWS_FOR_A_LEVEL = 20
_MOST_SHARED_KEPT = 16


def main_directions(refit: Refit) -> list[Columns]:
    """Each main's prior, as directions with the best informed first."""
    system, found = refit.system, {}
    matrices = zip(system.curvatures, system.smoother.precisions, strict=True)
    for block, (curvatures, precisions) in zip(system.basis.blocks, matrices, strict=True):
        if block.is_wide:
            continue
        for j, curvature, precision in zip(block.features, curvatures, precisions, strict=True):
            found[j] = _directions(refit, j, curvature, precision)
    rows, dense = system.basis.rows, list(found.values())
    for j in set(range(len(rows.axes))) - found.keys():
        found[j] = Columns(_look_up(rows, j), *shared_directions(refit, j, dense), refit.noise[j])
    return [found[j] for j in sorted(found)]


def assess_mains(
    shown: Tables, refit: Refit, directions: list[Columns], sample: Sample, limits: Limits
) -> tuple[list[Uncertainty], float]:
    """An uncertainty for each main, and the degrees of freedom that the residuals have left."""
    probes, emphases = _probes(sample, refit.residuals.objective.weight)
    count = _most_each([each.leading() for each in directions] + probes, limits.columns)
    probes = [replace(probe, vectors=probe.vectors[:, :count]) for probe in probes]
    sandwich = Sandwich([each.leading(count) for each in directions], probes, refit.residuals)
    freedom = limits.residual_freedom(refit.spare_rows, sandwich.freedom)
    tables = [main.values / refit.residuals.objective.scale for main in refit.tables.mains]
    chances = p_values(sandwich, tables, [emphasis[:count] for emphasis in emphases], freedom)
    found = []
    for j, (whole, emphasis, chance) in enumerate(zip(directions, emphases, chances, strict=True)):
        band = _band(
            shown.mains[j], refit, j, whole, sandwich.covariance(j), limits.widening(freedom)
        )
        if shown.mains[j].axis.is_wide:
            found.append(verdict(band, level_p_value(refit, j)))
        elif len(emphasis) and whole.vectors.any():
            found.append(verdict(band, chance))
        else:
            found.append(Uncertainty(band, note=CONSTANT))
    return found, freedom


def _directions(
    refit: Refit, feature: int, curvature: np.ndarray, precision: np.ndarray
) -> Columns:
    rows, objective = refit.system.basis.rows, refit.residuals.objective
    axis = rows.axes[feature]
    size = min(axis.size, len(curvature))
    curvature, precision = curvature[:size, :size], precision[:size, :size]
    information, vectors = linalg.eigh(curvature, (precision + precision.T) / 2)
    information, vectors = information[::-1].clip(min=0), vectors[:, ::-1]
    share = rows.totals(feature, objective.weight / objective.weight.sum())
    vectors = centre(np.pad(vectors, ((0, axis.size - size), (0, 0))), axis, share)
    return Columns(_look_up(rows, feature), vectors, information, refit.noise[feature])


def _probes(sample: Sample, weight: np.ndarray) -> tuple[list[Columns], list[np.ndarray]]:
    """Shapes on quantile knots, which owe nothing to the target, and how much each counts."""
    rows = bin_rows(sample.values, quantile_axes(sample.features, sample.values, _PROBE_KNOTS))
    probes, emphases = [], []
    for j, axis in enumerate(rows.axes):
        vectors = np.empty((axis.size, 0)) if axis.is_wide else find_modes(rows, j, weight).vectors
        vectors = vectors[:, : _LEVEL_PROBES if axis.n_levels else _CURVE_PROBES]
        # A shape's kurtosis says over how few rows it is spread.
        n_rows = weight.sum() / (rows.totals(j, weight / weight.sum()) @ vectors**4)
        order = 1.0 if axis.n_levels else np.arange(1, vectors.shape[1] + 1)
        probes.append(Columns(_look_up(rows, j), vectors, np.empty(0), 0.0))
        emphases.append(n_rows / (n_rows + _ROWS_FOR_A_LEVEL) / order)
    return probes, emphases


def _look_up(rows: BinnedRows, feature: int) -> LookUp:
    one = slice(feature, feature + 1)
    column = BinnedRows(rows.axes[one], rows.entry[:, one], rows.fraction[:, one])
    return lambda table, chosen: column.take(chosen).look_up(0, table)


def _most_each(parts: list[Columns], budget: int) -> int:
    """The most columns that any part may keep."""
    sizes = np.array([part.vectors.shape[1] for part in parts])
    fits = [count for count in range(1, sizes.max() + 1) if sizes.clip(max=count).sum() <= budget]
    return max(fits, default=1)


def _band(
    shown: Main, refit: Refit, feature: int, whole: Columns, covariance: np.ndarray, widening: float
) -> FactoredBand:
    """The refit's error, and the gap between it and the table that is shown."""
    residuals, count = refit.residuals, covariance.shape[1]
    sizes, rotation = np.linalg.eigh(covariance)
    resolved = whole.vectors[:, :count] @ (rotation * np.sqrt(sizes.clip(min=0))[:, None])
    rest = whole.vectors[:, count:] * np.sqrt(whole.dispersion / (1 + whole.information[count:]))
    by_score = np.linalg.norm(residuals.contrasts, axis=1)[:, None, None]
    factor = widening * np.concatenate([resolved, by_score * rest], axis=2)
    gap, unit = shown.values - refit.tables.mains[feature].values, residuals.objective.scale
    if not shown.axis.is_wide:
        return FactoredBand(factor, np.zeros(gap.shape), unit).allowing_for(gap)
    own = widening**2 * own_variances(refit, feature, whole)
    band = FactoredBand(factor * (own.T > 0)[..., None], own, unit)
    return band.compressed(_MOST_SHARED_KEPT).allowing_for(gap)
