"""Winsorising the few targets so far from all the rest that they alone would decide the shapes."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from glassformer.common.messages import counted, listing, number, warn
from glassformer.data.grid.sample import Sample, Target
from glassformer.families.base import Family
from glassformer.families.robust import weighted_quantile
from glassformer.fitting.validation import best_constant
from glassformer.partitions.arrays import by_block, collected, kept, positions_of, summed

# How many times further out than the furthest of the rest a target must be: as it stands, and
# then beside what its offset and weight lead one to expect.
_FAR, _UNEXPECTED = 25.0, 5.0
_MOST_OUTLIERS, _ROWS_FOR_EACH_OUTLIER = 10, 20
_BY_CHANCE = 0.01  # how often features that have no effect seem to explain an outlier


def winsorised(sample: Sample, family: Family, row_names: Any) -> Sample:
    """With each outlier as far out as the furthest of the rest, and a warning.

    Shapes are fitted to this sample, and the total to the one given.
    """
    target, positions = sample.target, positions_of(sample.target.value)
    far = _far_out(target) if family.follows_outliers else []
    rows = [row for each in far for row in collected(positions[each])[_unexplained(sample, each)]]
    if not rows:
        return sample
    is_odd = np.isin(positions, rows)
    expected, errors = _surprises(target, family, is_odd)
    excess = errors / np.where(is_odd, 0.0, errors).max(initial=np.finfo(float).tiny)
    is_odd &= excess > _UNEXPECTED
    if not is_odd.any():
        return sample
    drawn_in = expected + (target.value - expected) / np.maximum(excess, 1)
    _report(target, is_odd, row_names)
    value = kept(np.where(is_odd, drawn_in, target.value))
    return replace(sample, target=replace(target, value=value))


def _far_out(target: Target) -> list[np.ndarray]:
    """For each wide gap in the distance from the median, a mask of the rows past it."""
    middle = weighted_quantile(target.value, target.weight)
    distance = np.abs(target.value / 2 - middle / 2) * (target.weight / target.weight.max())
    most = min(int(np.count_nonzero(distance)) // _ROWS_FOR_EACH_OUTLIER, _MOST_OUTLIERS)
    furthest = _largest(np.concatenate(by_block(_largest, distance, most + 1)), most + 1)
    return [distance >= least for least in furthest[:-1][furthest[:-1] / _FAR > furthest[1:]]]


def _largest(numbers: np.ndarray, count: int) -> np.ndarray:
    return np.sort(numbers)[::-1][:count].copy()


def _unexplained(sample: Sample, is_far: np.ndarray) -> np.ndarray:
    """For each far row, whether no feature gathers it with others more closely than by chance."""
    own = collected(sample.values[is_far])
    chances = [
        _chance_of_gathering(sample.values[:, j], own[:, j], is_number=feature.kind != "levels")
        for j, feature in enumerate(sample.features)
    ]
    return np.min(chances, axis=0) * len(chances) * len(own) > _BY_CHANCE


@summed
def _ranks(column: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """How many values lie below each of its own, how many up to it, and how many are known."""
    ordered = np.sort(column)
    first, past = ordered.searchsorted(own, "left"), ordered.searchsorted(own, "right")
    return first, past, int(np.count_nonzero(~np.isnan(column)))


def _chance_of_gathering(column: np.ndarray, own: np.ndarray, is_number: bool) -> np.ndarray:
    """For each of some rows' own values, the least hypergeometric p-value of a range that holds it.

    A range runs from one of the rows to another, or to an end. A level is a range of its own.
    """
    (first, past, n_known), least = _ranks(column, own), np.ones(len(own))
    if is_number:
        on_line = ~np.isnan(own)
        ranges = {(a, b) for a in [0, *first[on_line]] for b in [n_known, *past[on_line]] if a < b}
    else:
        ranges = set()
    for start, stop in ranges | set(zip(first, past, strict=True)):
        inside = (first >= start) & (past <= stop)
        # Unless the range lies at an end, one of the rows only says where to look.
        given = int(not (is_number and (start == 0 or stop == n_known)))
        counts = np.array([inside.sum() - 1, len(column), len(own), stop - start]) - given
        chance = scipy.stats.hypergeom.sf(*counts)
        least[inside] = np.minimum(least[inside], chance if given else 2 * chance)
    return least


def _surprises(target: Target, family: Family, apart: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's expected value from a constant fitted to the other rows, and its Pearson error."""
    rest = target.take(~apart)
    score = target.offset[:, None] + best_constant(family, rest)
    expected = family.predict(score)[:, 0]
    as_expected = family.observed(replace(target, value=expected))
    noise = np.sqrt(family.curvature(as_expected, score) / target.weight)
    return expected, np.abs(family.gradient(family.observed(target), score)[:, 0]) / noise


def _report(target: Target, is_odd: np.ndarray, row_names: Any) -> None:
    given = collected(
        (target.value * (1.0 if target.exposure is None else target.exposure))[is_odd]
    )
    names = listing(list(dict.fromkeys(row_names[is_odd])), _MOST_OUTLIERS)
    warn(
        f"In {counted(len(given), 'row')} the target is over {_FAR:g} times as far out as the "
        "rest, and no feature explains it. The excess counts in the total, and does not bend the "
        "shapes.",
        f"Check row{'s' * (len(given) > 1)} {names}, where {number(given[0])} is given.",
    )
