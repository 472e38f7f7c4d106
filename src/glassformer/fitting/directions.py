"""The direction that the rows support, for features whose `monotone` is "auto"."""

from dataclasses import replace

import numpy as np

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family
from glassformer.families.empirical import EmpiricalObjective
from glassformer.gam.mains import rough_mains
from glassformer.gam.structure import Structure
from glassformer.model.edits import nearest_monotone
from glassformer.model.tables import Main

UNDECIDED = 0

_KNOTS = 24
# In chi-square units: what a direction must keep of the free effect, and what it may lose.
_LEAST_KEPT, _MOST_LOST, _MOST_SHARE_LOST = 4.0, 2.0, 0.03


def with_directions(structure: Structure, sample: Sample, family: Family) -> Structure:
    """Each undecided feature gets a direction, or is left free if it is flat or turns."""
    if UNDECIDED not in structure.monotone.values():
        return structure
    objective = EmpiricalObjective.of(family, sample)
    axes = structure.table_axes(quantile_axes(sample.features, sample.values, _KNOTS))
    rows = bin_rows(sample.values, axes)
    gam = rough_mains(rows, objective)
    tables, weights = gam.tables, [gam.point.information[span] for span in gam.design.spans]
    directions = {
        j: given or _supported(Main(axes[j], tables[j]), weights[j] / gam.noise(gam.terms[j]))
        for j, given in structure.monotone.items()
    }
    return replace(structure, monotone={j: way for j, way in directions.items() if way})


def _supported(main: Main, information: np.ndarray) -> int:
    ordinary = slice(main.axis.n_ordinary)
    free, weight = main.values[ordinary, 0], information[ordinary] + 1e-15
    whole = weight @ (free - np.average(free, weights=weight)) ** 2
    lost, direction = min(
        (weight @ (free - nearest_monotone(main, information, way).values[ordinary, 0]) ** 2, way)
        for way in (1, -1)
    )
    is_kept = whole - lost > _LEAST_KEPT
    return direction if is_kept and lost < _MOST_LOST + _MOST_SHARE_LOST * whole else UNDECIDED
