"""Rows with a feature's value so far from all the rest that it would be a lever on its curve."""

from dataclasses import replace

import numpy as np
import pandas as pd

from glassformer.common.messages import counted, listing, quote, warn
from glassformer.common.parallel import map_columns
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample, at_most
from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS
from glassformer.data.privacy.round_figures import RoundFigures
from glassformer.data.schema.feature import Feature


def with_ends_drawn_in(sample: Sample) -> Sample:
    """With a lone far value at the end of the rest, for a target whose rows say little each.

    A class or a censored time cannot hold a curve back, so its trend would run on without support.
    """
    values = sample.values
    ends = list(
        map_columns(lambda x: _ends(*x), zip(sample.features, values.T, strict=True), len(sample))
    )
    for j, (feature, drawn_in) in enumerate(zip(sample.features, ends, strict=True)):
        if drawn_in:
            values = values.copy(order="K") if values is sample.values else values
            column = values[:, j]
            values[:, j] = np.where(
                np.isin(column, feature.special), column, column.clip(*drawn_in)
            )
    return replace(sample, values=values)


def without_strays(sample: Sample, row_names: pd.Index) -> tuple[Sample, pd.Index]:
    """Less the few rows with a value past the table's end, such as a mistyped 88888.

    Such a row would be fitted as the nearest end, and would bend the curve there.
    """
    is_kept = np.ones(len(sample), dtype=bool)
    for feature, column in zip(sample.features, sample.values.T, strict=True):
        if _has_ends(feature) and _has_a_long_reach(feature, column):
            [axis] = quantile_axes([feature], column[:, None], 2)
            is_past = _is_ordinary(feature, column) & (column != column.clip(*axis.knots[[0, -1]]))
            is_stray = is_past | np.isinf(column) & ~np.isin(column, feature.special)
            if is_stray.any():
                warn(
                    f"Column {quote(feature.name)} is far from all its other values in "
                    f"{counted(int(is_stray.sum()), 'row')}, which the fit leaves out.",
                    f"Check {listing(row_names[is_stray].tolist())}.",
                )
            is_kept &= ~is_stray
    if is_kept.all() or is_kept.mean() < 0.5:
        return sample, row_names
    return sample.take(np.flatnonzero(is_kept)), row_names[is_kept]


def _has_ends(feature: Feature) -> bool:
    """A cycle has none, and a line or a map holds for a far value too."""
    return feature.period is None and not feature.is_line and feature.surface is None


def _is_ordinary(feature: Feature, column: np.ndarray) -> np.ndarray:
    if feature.kind in ("levels", "empty"):
        return np.zeros(len(column), dtype=bool)
    return np.isfinite(column) & ~np.isin(column, feature.special)


def _ends(feature: Feature, column: np.ndarray) -> tuple[float, float] | None:
    """None if no value lies past them."""
    numbers = column[_is_ordinary(feature, column)]
    if not _has_ends(feature) or len(numbers) <= 4 * SEVERAL_ROWS:
        return None
    low, high = -_last_supported(-numbers), _last_supported(numbers)
    if low == numbers.min() and high == numbers.max():
        return None
    # One row's own value would become a shared one, and so a knot.
    low, high = RoundFigures.of(feature.kind, numbers).outward(
        np.array([low, high]), np.array([-1, 1])
    )
    return low, high


def _last_supported(numbers: np.ndarray) -> float:
    """The largest, unless a gap of half the others' range parts it from them."""
    top = np.sort(np.partition(numbers, -SEVERAL_ROWS)[-SEVERAL_ROWS:])
    halves, least = top / 2, numbers.min() / 2
    is_gap = (np.diff(halves) > (halves[:-1] - least) / 2) & (halves[:-1] > least)
    return float(top[is_gap.argmax() if is_gap.any() else -1])


def _has_a_long_reach(feature: Feature, column: np.ndarray) -> bool:
    """A quick look, which spares most columns a sort."""
    halves = column[_is_ordinary(feature, column)] / 2
    if not len(halves):
        return False
    low, high = np.quantile(halves[at_most(1000, len(halves))], [0.3, 0.7])
    return bool(np.ptp(halves) / 50 > high - low or np.isinf(column).any())
