"""A few targets so far from all the rest that they alone would decide the fit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from glassformer.common.messages import listing, number, warn
from glassformer.data.grid.sample import Sample, Target
from glassformer.families.base import Family
from glassformer.families.robust import weighted_quantile
from glassformer.fitting.validation import best_constant

# How many times further out than the furthest of the rest a target must be: as it stands, and
# then beside what its offset and weight lead one to expect.
_WILD, _UNEXPECTED = 25.0, 5.0
_MOST_WILD, _ROWS_FOR_EACH_WILD = 10, 20


def tamed(sample: Sample, family: Family, row_names: pd.Index) -> Sample:
    """With each wild target as far out as the furthest of the rest, and a warning."""
    target = sample.target
    rows = _far_out(target) if family.follows_wild_targets else np.empty(0, int)
    if not len(rows):
        return sample
    expected, errors = _surprises(target, family, rows)
    excess = errors[rows] / np.delete(errors, rows).max(initial=np.finfo(float).tiny)
    rows, excess = rows[excess > _UNEXPECTED], excess[excess > _UNEXPECTED]
    if not len(rows):
        return sample
    value = target.value.copy()
    value[rows] = expected[rows] + (value[rows] - expected[rows]) / excess
    _report(target, value, rows, row_names)
    return replace(sample, target=replace(target, value=value))


def _far_out(target: Target) -> np.ndarray:
    """The rows past a wide gap in distance from the median, the furthest first."""
    middle = weighted_quantile(target.value, target.weight)
    distance = np.abs(target.value / 2 - middle / 2) * (target.weight / target.weight.max())
    most = min(int(np.count_nonzero(distance)) // _ROWS_FOR_EACH_WILD, _MOST_WILD)
    rows = np.argpartition(-distance, most)[: most + 1]
    rows = rows[np.argsort(-distance[rows], kind="stable")]
    gaps = np.flatnonzero(distance[rows[:-1]] / _WILD > distance[rows[1:]])
    return rows[: gaps[-1] + 1 if len(gaps) else 0]


def _surprises(target: Target, family: Family, apart: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's expected value from a constant fitted to the other rows, and its Pearson error."""
    rest = target.take(np.delete(np.arange(len(target)), apart))
    score = target.offset[:, None] + best_constant(family, rest)
    expected = family.predict(score)[:, 0]
    as_expected = family.observed(replace(target, value=expected))
    noise = np.sqrt(family.curvature(as_expected, score) / target.weight)
    return expected, np.abs(family.gradient(family.observed(target), score)[:, 0]) / noise


def _report(target: Target, value: np.ndarray, rows: np.ndarray, row_names: pd.Index) -> None:
    exposure = 1.0 if target.exposure is None else target.exposure[rows[0]]
    given, used = (number(each[rows[0]] * exposure) for each in (target.value, value))
    where = f"row{'s' * (len(rows) > 1)} {listing(row_names[rows].tolist(), _MOST_WILD)}"
    warn(
        f"The target is wild in {where}: {given} is over {_WILD:g} times as far out as the rest. "
        f"It is fitted as {used}, and the predicted total leaves out the difference. "
        "Check the value, and if it is real, allow for it apart from the model."
    )
