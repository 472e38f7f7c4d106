"""The layout of a term's values on a plot, for figures and for the report alike.

A cell is a position in the term's flattened values, so a layout serves every scale and reference.
"""

import re
from dataclasses import dataclass
from math import cos, radians

import numpy as np

from glassformer.analysis import labels
from glassformer.data.grid.map_axes import surface_name
from glassformer.data.schema.coordinates import LATITUDE, LONGITUDE
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import Term
from glassformer.plots.map_cover import covered
from glassformer.plots.rulers import Ruler

_MOST_CURVES = 6


@dataclass(frozen=True, eq=False)
class Curves:
    """Series along one ruler: a main's scores, or a pair's few levels."""

    ruler: Ruler
    cells: np.ndarray
    """(entries, series)"""
    seen: np.ndarray
    """Which of those are drawn. A level's curve stops where its rows do."""
    names: list[str]
    key: str = ""
    """What the series are."""
    title: str = ""

    @classmethod
    def of_main(
        cls, model: AdditiveModel, position: int, scores: np.ndarray, most: int | None = None
    ) -> "Curves":
        term, n_scores = model.terms[position], model.family.n_scores
        ruler = Ruler.of(*term.sides[0], term.profile.rows).ranked(term.values[:, scores[0]], most)
        names = [labels.class_label(model, k) for k in scores] if n_scores > 1 else [""]
        key = f"{len(scores)} of {n_scores} classes" if len(scores) < n_scores else ""
        cells = _cells(term)[:, scores]
        return cls(ruler, cells, np.ones(cells.shape, bool), names, key)

    @classmethod
    def of_pair(cls, grid: "Grid") -> "Curves":
        ruler, levels = grid.across, grid.up.drawn
        seen = grid.rows[:, levels] > 0
        knots = seen[ruler.knots]
        seen[ruler.knots] = (knots.cumsum(axis=0) > 0) & (knots[::-1].cumsum(axis=0)[::-1] > 0)
        key = labels.name_label(grid.up.feature.name)
        names = [grid.up.names[level] for level in levels]
        return cls(ruler, grid.cells[:, levels], seen, names, key, grid.title)

    def path(self, series: int) -> tuple[np.ndarray, np.ndarray]:
        """The corners of one series' curve: their places and cells."""
        x, entries = self.ruler.path
        seen = self.seen[entries, series]
        return x[seen], self.cells[entries[seen], series]

    def points(self, series: int) -> tuple[np.ndarray, np.ndarray]:
        """One series' dots, set a little apart from the others': their places and cells."""
        ruler, count = self.ruler, len(self.names)
        shift = (
            ruler.spacing * (0.4 if ruler.is_scale else 0.6) * (series - (count - 1) / 2) / count
        )
        seen = self.seen[ruler.points, series]
        return ruler.places[seen] + shift, self.cells[ruler.points[seen], series]


@dataclass(frozen=True, eq=False)
class Grid:
    """One score of a pair, on two rulers."""

    across: Ruler
    up: Ruler
    cells: np.ndarray
    """(across entries, up entries)"""
    rows: np.ndarray
    title: str = ""

    @property
    def is_map(self) -> bool:
        return _is_map(self.across, self.up)

    @property
    def is_surface(self) -> bool:
        return surface_name([self.across.feature, self.up.feature]) is not None

    @property
    def lacks_its_shapes(self) -> bool:
        """Whether it is a pair on a map, which says little without its two mains."""
        return self.is_map and not self.is_surface

    @property
    def aspect(self) -> float | None:
        """On a map, the height of a degree over its width: a mile north is a mile east."""
        if not self.is_map:
            return None
        aspect = 1 / cos(radians(np.clip(np.median(self.up.x), -89, 89)))
        proportion = aspect * np.ptp(self.up.borders) / np.ptp(self.across.borders)
        return (
            aspect
            if (0.02 < proportion < 50 if self.is_surface else 0.2 < proportion < 5)
            else None
        )

    def turned(self) -> "Grid":
        return Grid(self.up, self.across, self.cells.T, self.rows.T, self.title)


def pair_layouts(
    model: AdditiveModel, position: int, most: int, swapped: bool = False
) -> list[Curves | Grid]:
    """A pair's only table, or those of the `most` classes that it affects most."""
    term, layouts = model.terms[position], list[Curves | Grid]()
    rows = term.profile.rows
    first, second = (Ruler.of(*side, rows.sum(axis=1 - k)) for k, side in enumerate(term.sides))
    rows = covered(term) if term.is_surface else rows
    sizes = np.tensordot(term.profile.share, np.abs(term.values), 2)
    for k in np.sort(np.argsort(-sizes, kind="stable")[:most]):
        title = f"class {labels.class_label(model, k)}" if len(sizes) > 1 else ""
        grid = Grid(first, second, _cells(term)[..., k], rows, title)
        if _must_run_across(second, first) or (swapped and not _must_run_across(first, second)):
            grid = grid.turned()
        layouts.append(Curves.of_pair(grid) if _suits_curves(grid.across, grid.up) else grid)
    return layouts


def with_both_shapes(model: AdditiveModel, position: int) -> np.ndarray:
    """A pair plus its mains at the pair's knots. Only their sum says what a place is worth."""
    term = model.terms[position]
    first, second = (
        model.tables.mains[j].on(axis)
        for j, axis in zip(term.positions, term.table.axes, strict=True)
    )
    return term.values + first[:, None] + second


def _cells(term: Term) -> np.ndarray:
    return np.arange(term.values.size).reshape(term.values.shape)


def _must_run_across(ruler: Ruler, other: Ruler) -> bool:
    return _suits_curves(ruler, other) or _is_map(ruler, other)


def _suits_curves(along: Ruler, other: Ruler) -> bool:
    """A number with a few values counts as levels, beside one with more."""
    if other.is_scale:
        return len(other.names) <= _MOST_CURVES < len(along.knots)
    return along.is_scale and len(other.points) <= _MOST_CURVES


def _is_map(across: Ruler, up: Ruler) -> bool:
    if surface_name([across.feature, up.feature]):
        return across.feature.is_longitude and across.is_scale and up.is_scale
    return _holds_degrees(across, LONGITUDE, 360) and _holds_degrees(up, LATITUDE, 90)


def _holds_degrees(ruler: Ruler, name: re.Pattern[str], most: float) -> bool:
    is_named = name.search(str(ruler.feature.name)) is not None
    return is_named and ruler.is_scale and bool(np.abs(ruler.x).max() <= most)
