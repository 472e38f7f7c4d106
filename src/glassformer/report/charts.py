"""A term's charts as the page draws them: SVG paths in a square, with HTML labels around it.

The page shows them without a script. chart.js draws them again for ratios or a reference, by
the same rules and from the same `places`.
"""

from dataclasses import dataclass
from itertools import groupby
from math import ceil, floor, log10
from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from glassformer.analysis import labels
from glassformer.plots import style
from glassformer.plots.heat_map import COLOURS, EMPTY, LEAST_SIGNED, SIGNS_A_SIDE
from glassformer.plots.layouts import Curves, Grid
from glassformer.plots.rulers import Ruler
from glassformer.plots.ticks import point_ticks, scale_ticks
from glassformer.plots.views import View
from glassformer.report.figures import figure

SIDE = 1000
_VOLUME, _LOWEST, _HIGHEST = 130, 160, 975
_N_SHADES, _SIGN = 6, 10
_LETTERS_ACROSS = 40
SHADES = [to_hex(COLOURS(x)) for x in np.linspace(0.1, 0.9, 2 * _N_SHADES + 1)]
RULES = {
    "side": SIDE,
    "lowest": _LOWEST,
    "highest": _HIGHEST,
    "shades": _N_SHADES,
    "sign": _SIGN,
    "leastSigned": LEAST_SIGNED,
}
"""What chart.js shares with this module."""

Ticks = list[tuple[int, str]]


@dataclass(frozen=True)
class Edge:
    """A ruler along one side of the square."""

    title: str
    ticks: Ticks
    is_list: bool
    """Whether the ticks name evenly spaced levels, all of them."""
    n_points: int
    """How many of the last ticks stand beyond a scale."""

    @classmethod
    def of(cls, ruler: Ruler, span: tuple[float, float]) -> "Edge":
        places, names = point_ticks(ruler, 2 if ruler.is_crowded else len(ruler.points))
        if ruler.is_scale:
            ticks, words = scale_ticks(ruler, 4)
            places, names = np.append(ticks, places), words + names
        title = labels.name_label(ruler.feature.name) + ruler.note.replace("\n", " ")
        is_list = not ruler.is_scale and not ruler.is_crowded
        ticks_along = list(zip(_along(places, span), names, strict=True))
        return cls(title, ticks_along, is_list, ruler.is_scale * len(ruler.points))

    @property
    def fits_across(self) -> bool:
        names = [name for _, name in self.ticks]
        return not self.is_list or len(names) * (1 + max(map(len, names))) <= _LETTERS_ACROSS


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    dashes: str
    paths: dict[str, str]
    """By their class in the page."""


@dataclass(frozen=True)
class CurveChart:
    title: str
    key: str
    edge: Edge
    is_crowded: bool
    volume: str
    ticks: Ticks
    series: list[Series]
    places: dict[str, Any]
    is_map = False

    @classmethod
    def of(cls, curves: Curves, view: View, least_span: float) -> "CurveChart":
        """`least_span` keeps a slight effect from looking like a large one."""
        ruler, span = curves.ruler, curves.ruler.span
        marks = [
            [(_along(x, span), cells.tolist()) for x, cells in (curves.path(k), curves.points(k))]
            for k in range(len(curves.names))
        ]
        limits = [] if view.limits is None else list(view.limits)
        tables = np.reshape([view.values, *limits], (1 + len(limits), -1))
        shown = tables[:, [cell for each in marks for _, cells in each for cell in cells]]
        low = min(np.nanmin(shown, initial=0), -least_span / 2)
        high = max(np.nanmax(shown, initial=0), least_span / 2)
        heights = _height(tables, low, high)
        looks = style.series_looks(len(marks))
        series = [
            Series(name, to_hex(look.colour), _dashes(look), _paths(curve, dots, heights))
            for name, look, (curve, dots) in zip(curves.names, looks, marks, strict=True)
        ]
        ticks = [(int(_height(x, low, high)), figure(x)) for x in _round_values(low, high)]
        places = {
            "along": _slots(ruler, span, curves.cells[:, 0]),
            "other": {"cells": (curves.cells[0] - curves.cells[0, 0]).tolist()},
            "marks": marks,
            "least": least_span / 2,
        }
        edge, volume = Edge.of(ruler, span), _volume(ruler)
        return cls(curves.title, curves.key, edge, ruler.is_crowded, volume, ticks, series, places)


@dataclass(frozen=True)
class MapChart:
    title: str
    across: Edge
    up: Edge
    shades: list[tuple[str, str]]
    """Each colour with its path. The last is for cells with no rows."""
    signs: str
    limit: float
    proportion: float | None
    places: dict[str, Any]
    is_map = True

    @classmethod
    def of(cls, grid: Grid, view: View, least: float) -> "MapChart":
        if _letters(grid.across) > _letters(grid.up):  # names read best down the side
            grid = grid.turned()
        spans = [(ruler.borders[0], ruler.borders[-1]) for ruler in (grid.across, grid.up)]
        along = _slots(grid.across, spans[0], grid.cells[:, 0])
        other = _slots(grid.up, spans[1], grid.cells[0] - grid.cells[0, 0])
        drawn = np.ix_(grid.across.drawn, grid.up.drawn)
        has_rows = grid.rows[drawn] > 0
        values = view.values.take(grid.cells[drawn]) * has_rows
        limit = max(least, np.abs(values).max())
        shade = np.where(has_rows, np.floor(_N_SHADES * (1 + values / limit) + 0.5), len(SHADES))
        paths = _patches(shade.astype(int), along["borders"], other["borders"])
        for side in (along, other):
            side["signed"] = _lattice(side["borders"])
        signs = "".join(
            _sign(x, y, values[i, j] / limit)
            for x, i in along["signed"]
            for y, j in other["signed"]
        )
        ratio = grid.aspect and np.ptp(spans[0]) / np.ptp(spans[1]) / grid.aspect
        edges = Edge.of(grid.across, spans[0]), Edge.of(grid.up, spans[1])
        shades = list(zip([*SHADES, EMPTY], paths, strict=True))
        places = {"along": along, "other": other, "least": least}
        return cls(grid.title, *edges, shades, signs, limit, ratio, places)


def _along(places: np.ndarray, span: tuple[float, float]) -> list[int]:
    return np.round(SIDE * (places - span[0]) / (span[1] - span[0])).astype(int).tolist()


def _height(values: Any, low: float, high: float) -> np.ndarray:
    return np.round(_LOWEST + (_HIGHEST - _LOWEST) * (values - low) / (high - low))


def _round_values(low: float, high: float) -> list[float]:
    power = 10.0 ** floor(log10((high - low) / 5))
    step = next(k * power for k in (1, 2, 5, 10, 20) if (high - low) / (k * power) <= 5.5)
    return [k * step for k in range(ceil(low / step), floor(high / step) + 1)]


def _slots(ruler: Ruler, span: tuple[float, float], cells: np.ndarray) -> dict[str, Any]:
    """What a pointer or a key can choose along a ruler."""
    borders, centres = _along(ruler.borders, span), _along(ruler.centres, span)
    return {"cells": cells[ruler.drawn].tolist(), "borders": borders, "centres": centres}


def _paths(curve: tuple[list, list], points: tuple[list, list], heights: np.ndarray) -> dict:
    """`heights` holds the effects', and then those of the band's limits if there is one."""
    corners, dots = (
        [[f"{x} {y:.0f}" for x, y in zip(xs, each[cells], strict=True)] for each in heights]
        for xs, cells in (curve, points)
    )
    paths = {"band": "", "bars": ""}
    if len(heights) > 1:
        paths["band"] = _through(corners[1] + corners[2][::-1])
        paths["bars"] = "".join(map(_through, zip(dots[1], dots[2], strict=True)))
    return paths | {"line": _through(corners[0]), "dots": "".join(f"M{at}h0" for at in dots[0])}


def _through(corners: Any) -> str:
    return "M" + " ".join(corners) if corners else ""


def _dashes(look: style.Look) -> str:
    return " ".join(f"{2 * length:g}" for length in look.dashes) or "none"


def _volume(ruler: Ruler) -> str:
    centres, widths, counts = ruler.volume
    starts, ends = (_along(centres + way * widths / 2, ruler.span) for way in (-1, 1))
    heights = np.ceil(_VOLUME * counts / max(counts.max(), 1))
    bars = zip(starts, ends, heights, strict=True)
    return "".join(f"M{start} 0V{top:.0f}H{max(end, start + 1)}V0" for start, end, top in bars)


def _letters(ruler: Ruler) -> int:
    return 0 if ruler.is_scale else sum(map(len, ruler.point_names))


def _patches(shade: np.ndarray, across: list[int], up: list[int]) -> list[str]:
    """A path for each shade, with neighbours of one shade joined."""
    paths = [""] * (len(SHADES) + 1)
    for j, line in enumerate(shade.T):
        start = 0
        for each, run in groupby(line):
            end = start + len(list(run))
            paths[each] += f"M{across[start]} {up[j]}H{across[end]}V{up[j + 1]}H{across[start]}"
            start = end
    return paths


def _lattice(borders: list[int]) -> list[tuple[int, int]]:
    """Places for signs, each with its slot: the middle of every one that is wide, or even steps."""
    middles = np.convolve(borders, [0.5, 0.5], "valid")
    if np.diff(borders).min() < 3 * _SIGN:
        middles = np.linspace(0, SIDE, 2 * SIGNS_A_SIDE + 1)[1::2]
    return [(int(x), int(np.searchsorted(borders, x, "right") - 1)) for x in middles]


def _sign(x: int, y: int, strength: float) -> str:
    """So that the direction can be read without colour."""
    if abs(strength) <= LEAST_SIGNED:
        return ""
    return f"M{x - _SIGN} {y}h{2 * _SIGN}" + f"M{x} {y - _SIGN}v{2 * _SIGN}" * int(strength > 0)
