"""The grid of a spatial term: round degrees, which lie closer together where rows are dense."""

import heapq
from collections.abc import Sequence
from math import floor, log10

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.sketch import sketch
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.data.schema.feature import Feature

# 32 knots a side draw a few hills well. At 80 a side, the table and its band take 6 MB.
_FEWEST_CELLS, _MOST_CELLS, _MOST_KNOTS = 32**2, 80**2, 256
_FINEST = 0.001  # degrees: about a hundred metres, so that no cell is one address
_EVEN_PARTS = 12  # of the longer side, which even empty land gets


def surface_name(features: Sequence[Feature]) -> str | None:
    """That of the spatial term whose two coordinates these are, if they are."""
    is_one = len(features) == 2 and features[0].surface == features[1].surface
    return features[0].surface if is_one else None


def map_axes(coordinates: Sequence[Feature], values: np.ndarray) -> tuple[Axis, Axis]:
    """For a latitude and a longitude, and their (rows, 2) values.

    The strip with the most rows times width is halved, again and again. So the knots owe nothing
    to any one row's position, and a few far rows take only a few of them.
    """
    found = [sketch(x.kind, own, x.special) for x, own in zip(coordinates, values.T, strict=True)]
    columns, before = [x.distinct for x in found], [np.append(0, x.counts.cumsum()) for x in found]
    ends = _ends(columns[0], -90.0, 90.0), _ends(columns[1], -np.inf, np.inf)
    scales = 1.0, float(np.average(np.cos(np.radians(columns[0])), weights=found[0].counts)) + 1e-9
    longest = max((high - low) * scale for (low, high), scale in zip(ends, scales, strict=True))
    knots, strips = [list(each) for each in ends], list[tuple[bool, float, int, float, float]]()

    def offer(side: int, low: float, high: float) -> None:
        start, stop = columns[side].searchsorted(low), columns[side].searchsorted(high, "right")
        n_rows = before[side][stop] - before[side][start]
        width = (high - low) * scales[side]
        is_wide = width > longest / _EVEN_PARTS
        if high - low >= 2 * _FINEST and (is_wide or n_rows >= ROWS_FOR_ACTUAL):
            heapq.heappush(strips, (not is_wide, -n_rows * width, side, low, high))

    for side, (low, high) in enumerate(ends):
        offer(side, low, high)
    n_cells = np.clip(len(values), _FEWEST_CELLS, _MOST_CELLS)
    while strips and len(knots[0]) * len(knots[1]) < n_cells:
        *_, side, low, high = heapq.heappop(strips)
        if len(knots[side]) < _MOST_KNOTS:
            middle = round((low + high) / 2, -floor(log10(max((high - low) / 4, _FINEST))))
            knots[side].append(middle)
            offer(side, low, middle)
            offer(side, middle, high)
    first, second = (
        Axis.of(x, np.unique(k) + 0.0) for x, k in zip(coordinates, knots, strict=True)
    )
    return first, second


def _ends(column: np.ndarray, least: float, most: float) -> tuple[float, float]:
    """Rounded outward, by up to a tenth of the range."""
    decimals = -floor(log10(max((column[-1] - column[0]) / 10, 10 * _FINEST)))
    unit = 10.0**decimals
    low, high = np.floor(column[0] * unit) / unit, np.ceil(column[-1] * unit) / unit
    return max(float(low), least), min(float(high), most)


def flattened(coordinates: Sequence[Feature], axes: Sequence[Axis]) -> list[np.ndarray]:
    """Both axes' knots in one unit of length, as it is at the middle latitude."""
    latitudes = axes[coordinates[0].is_longitude].knots
    east = np.cos(np.radians(np.median(latitudes)))
    return [
        a.knots * (east if x.is_longitude else 1) for x, a in zip(coordinates, axes, strict=True)
    ]
