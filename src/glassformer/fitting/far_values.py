"""Rows with a feature's value so far from all the rest that it would be a lever on its curve."""

from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from glassformer.common.messages import counted, listing, quote, warn
from glassformer.common.parallel import map_columns
from glassformer.data.grid.knots import bulk, quantile_axes
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.sketch import sketch
from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS
from glassformer.data.privacy.round_figures import RoundFigures
from glassformer.data.schema.feature import Feature
from glassformer.partitions.arrays import kept, partitions_of, side_by_side, with_column


def with_ends_drawn_in(sample: Sample) -> Sample:
    """With a lone far value at the end of the rest, for a target whose rows say little each.

    A class or a censored time cannot hold a curve back, so its trend would run on without support.
    """
    values, columns = sample.values, list(zip(sample.features, sample.values.T, strict=True))
    ends = list(map_columns(lambda x: _ends(*x), columns, len(sample)))
    if any(ends) and not partitions_of(values):
        values = values.copy(order="K")
    for j, ((feature, column), drawn_in) in enumerate(zip(columns, ends, strict=True)):
        if drawn_in:
            is_code = np.isin(column, feature.special)
            values = with_column(values, j, np.where(is_code, column, column.clip(*drawn_in)))
    return replace(sample, values=values)


def without_strays(sample: Sample, row_names: Any) -> tuple[Sample, Any]:
    """Less the few rows with a value past the table's end, such as a mistyped 88888.

    Such a row would be fitted as the nearest end, and would bend the curve there.
    """
    strays, has_infinity = [], np.isinf(sample.values).any(axis=0)
    for feature, column, is_endless in zip(
        sample.features, sample.values.T, has_infinity, strict=True
    ):
        if not _has_ends(feature):
            continue
        distinct = sketch(feature.kind, column, feature.special).distinct
        if len(distinct) and (is_endless or len(distinct[bulk(distinct)]) < len(distinct)):
            [axis] = quantile_axes([feature], side_by_side([column]), 2)
            is_past = (column < axis.knots[0]) | (column > axis.knots[-1])
            is_stray = is_past & ~np.isin(column, feature.special)
            if count := np.count_nonzero(is_stray):
                strays.append(is_stray)
                warn(
                    f"Column {quote(feature.name)} is far from all its other values in "
                    f"{counted(int(count), 'row')}, which the fit leaves out.",
                    f"Check {listing(row_names[is_stray])}.",
                )
    if not strays or (is_kept := kept(~reduce(or_, strays))).mean() < 0.5:
        return sample, row_names
    return sample.take(is_kept), row_names[is_kept]


def _has_ends(feature: Feature) -> bool:
    """A cycle has none, and a line or a map holds for a far value too."""
    is_quantity = feature.kind not in ("levels", "empty")
    return is_quantity and feature.period is None and not feature.is_line and not feature.surface


def _ends(feature: Feature, column: np.ndarray) -> tuple[float, float] | None:
    """None if no value lies past them."""
    if not _has_ends(feature):
        return None
    figures = sketch(feature.kind, column, feature.special)
    if figures.counts.sum() <= 4 * SEVERAL_ROWS:
        return None
    ends = np.array([_last_supported(figures, way) for way in (-1, 1)])
    if (ends == figures.distinct[[0, -1]]).all():
        return None
    # One row's own value would become a shared one, and so a knot.
    low, high = figures.outward(ends, np.array([-1, 1]))
    return low, high


def _last_supported(figures: RoundFigures, way: int) -> float:
    """The furthest that way, unless a gap of half the others' range parts it from them."""
    top = way * figures.tail(-way, SEVERAL_ROWS)[::-1]
    halves, least = top / 2, way * figures.distinct[::way][0] / 2
    is_gap = (np.diff(halves) > (halves[:-1] - least) / 2) & (halves[:-1] > least)
    return way * float(top[is_gap.argmax() if is_gap.any() else -1])
