"""Bands and p-values for all mains, from one sandwich, so that each allows for the others."""

from dataclasses import replace

import numpy as np
from scipy import linalg

from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample
from glassformer.inference.refit import Refit
from glassformer.inference.sandwich import Columns, LookUp, Sandwich
from glassformer.inference.significance import p_values
from glassformer.inference.validity import CONSTANT, Limits, verdict
from glassformer.model.tables import centre
from glassformer.model.uncertainty import Band, Uncertainty
from glassformer.smoothing.modes import find_modes

_PROBE_KNOTS, _CURVE_PROBES, _LEVEL_PROBES = 20, 8, 24
# The noise at a level is too uncertain for it to count fully until it has about this many rows.
_ROWS_FOR_A_LEVEL = 20


def main_directions(refit: Refit) -> list[Columns]:
    """Each main's prior, as directions with the best informed first."""
    system, found = refit.system, {}
    matrices = zip(system.curvatures, system.smoother.precisions, strict=True)
    for block, (curvatures, precisions) in zip(system.basis.blocks, matrices, strict=True):
        for j, curvature, precision in zip(block.features, curvatures, precisions, strict=True):
            found[j] = _directions(refit, j, curvature, precision)
    return [found[j] for j in sorted(found)]


def assess_mains(
    refit: Refit, directions: list[Columns], sample: Sample, limits: Limits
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
        band = _band(refit, j, whole, sandwich.covariance(j), limits.widening(freedom))
        varies = len(emphasis) and whole.vectors.any()
        found.append(verdict(band, chance) if varies else Uncertainty(band, note=CONSTANT))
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
        vectors = find_modes(rows, j, weight).vectors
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
    refit: Refit, feature: int, whole: Columns, covariance: np.ndarray, widening: float
) -> Band:
    residuals, count = refit.residuals, covariance.shape[1]
    leading, rest = whole.vectors[:, :count], whole.vectors[:, count:]
    unresolved = (rest * whole.dispersion / (1 + whole.information[count:])) @ rest.T
    by_score = (residuals.contrasts**2).sum(axis=1)[:, None, None]
    spread = widening**2 * (leading @ covariance @ leading.T + by_score * unresolved)
    return Band(refit.tables.mains[feature].values, spread, residuals.objective.scale)
