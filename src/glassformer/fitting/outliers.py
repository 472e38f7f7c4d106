"""Winsorising the few targets so far from all the rest that they alone would decide the shapes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from glassformer.common.messages import counted, listing, number, warn
from glassformer.data.grid.sample import Sample, Target
from glassformer.families.base import Family
from glassformer.families.robust import weighted_quantile
from glassformer.fitting.validation import best_constant

# How many times further out than the furthest of the rest a target must be: as it stands, and
# then beside what its offset and weight lead one to expect.
_FAR, _UNEXPECTED = 25.0, 5.0
_MOST_OUTLIERS, _ROWS_FOR_EACH_OUTLIER = 10, 20
_BY_CHANCE = 0.01  # how often features that have no effect seem to explain an outlier


def winsorised(sample: Sample, family: Family, row_names: pd.Index) -> Sample:
    """With each outlier as far out as the furthest of the rest, and a warning.

    Shapes are fitted to this sample, and the total to the one given.
    """
    target = sample.target
    far = _far_out(target) if family.follows_outliers else []
    rows = np.array([row for each in far for row in _unexplained(sample, each)], dtype=int)
    if not len(rows := np.unique(rows)):
        return sample
    expected, errors = _surprises(target, family, rows)
    excess = errors[rows] / np.delete(errors, rows).max(initial=np.finfo(float).tiny)
    rows, excess = rows[excess > _UNEXPECTED], excess[excess > _UNEXPECTED]
    if not len(rows):
        return sample
    value = target.value.copy()
    value[rows] = expected[rows] + (value[rows] - expected[rows]) / excess
    _report(target, rows, row_names)
    return replace(sample, target=replace(target, value=value))


def _far_out(target: Target) -> list[np.ndarray]:
    """For each wide gap in the distance from the median, the rows past it."""
    middle = weighted_quantile(target.value, target.weight)
    distance = np.abs(target.value / 2 - middle / 2) * (target.weight / target.weight.max())
    most = min(int(np.count_nonzero(distance)) // _ROWS_FOR_EACH_OUTLIER, _MOST_OUTLIERS)
    rows = np.argpartition(-distance, most)[: most + 1]
    rows = rows[np.argsort(-distance[rows], kind="stable")]
    gaps = np.flatnonzero(distance[rows[:-1]] / _FAR > distance[rows[1:]])
    return [rows[: gap + 1] for gap in gaps]


def _unexplained(sample: Sample, rows: np.ndarray) -> np.ndarray:
    """Those of the rows that no feature gathers more closely than chance would."""
    chances = [
        _chance_of_gathering(column, rows, is_number=feature.kind != "levels")
        for feature, column in zip(sample.features, sample.values.T, strict=True)
    ]
    return rows[np.min(chances, axis=0) * len(chances) * len(rows) > _BY_CHANCE]


def _chance_of_gathering(column: np.ndarray, rows: np.ndarray, is_number: bool) -> np.ndarray:
    """For each of the rows, the least hypergeometric p-value of a range that holds it.

    A range runs from one of the rows to another, or to an end. A level is a range of its own.
    """
    ordered, own = np.sort(column), column[rows]
    first, past = (ordered.searchsorted(own, side) for side in ("left", "right"))
    n_known, least = np.count_nonzero(~np.isnan(column)), np.ones(len(rows))
    if is_number:
        on_line = ~np.isnan(own)
        ranges = {(a, b) for a in [0, *first[on_line]] for b in [n_known, *past[on_line]] if a < b}
    else:
        ranges = set()
    for start, stop in ranges | set(zip(first, past, strict=True)):
        inside = (first >= start) & (past <= stop)
        # Unless the range lies at an end, one of the rows only says where to look.
        given = int(not (is_number and (start == 0 or stop == n_known)))
        counts = np.array([inside.sum() - 1, len(column), len(rows), stop - start]) - given
        chance = scipy.stats.hypergeom.sf(*counts)
        least[inside] = np.minimum(least[inside], chance if given else 2 * chance)
    return least


def _surprises(target: Target, family: Family, apart: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's expected value from a constant fitted to the other rows, and its Pearson error."""
    rest = target.take(np.delete(np.arange(len(target)), apart))
    score = target.offset[:, None] + best_constant(family, rest)
    expected = family.predict(score)[:, 0]
    as_expected = family.observed(replace(target, value=expected))
    noise = np.sqrt(family.curvature(as_expected, score) / target.weight)
    return expected, np.abs(family.gradient(family.observed(target), score)[:, 0]) / noise


def _report(target: Target, rows: np.ndarray, row_names: pd.Index) -> None:
    exposure = 1.0 if target.exposure is None else target.exposure[rows[0]]
    names = listing(row_names[rows].unique().tolist(), _MOST_OUTLIERS)
    warn(
        f"In {counted(len(rows), 'row')} the target is over {_FAR:g} times as far out as the rest, "
        "and no feature explains it. The excess counts in the total, and does not bend the shapes.",
        f"Check row{'s' * (len(rows) > 1)} {names}, "
        f"where {number(target.value[rows[0]] * exposure)} is given.",
    )
