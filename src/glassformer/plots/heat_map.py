"""A pair as a heat map, grey wherever no training row lies."""

import re
from dataclasses import dataclass
from math import ceil, cos, radians
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from glassformer.analysis import labels
from glassformer.common.errors import InputError
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.cells import Cells
from glassformer.model.model import AdditiveModel
from glassformer.plots import style
from glassformer.plots.rulers import Ruler

EMPTY = "#c6c6c6"
_COLOURS = LinearSegmentedColormap.from_list(
    "effect", ["#8f2f14", "#e58a63", "#fdfcf9", "#6fa3d8", "#16467e"]
).with_extremes(bad=EMPTY)
Panels = list[tuple[str, np.ndarray]]
"""Titles, each with one score's table."""
_PIXELS, _MOST_PANELS, _LEAST_LIMIT = 200, 6, 0.25
_LATITUDE = re.compile(r"(?i:(?<![a-z])lat(?![a-z])|latitude)|Lat(?![a-z])")
_LONGITUDE = re.compile(r"(?i:(?<![a-z])(lon|long|lng)(?![a-z])|longitude)|(Long?|Lng)(?![a-z])")


@dataclass(frozen=True, eq=False)
class _Side:
    """One side of the picture: each pixel's entry, and its fraction of the way to the next."""

    ruler: Ruler
    entry: np.ndarray
    fraction: np.ndarray
    ends: tuple[float, float]

    @classmethod
    def of(cls, ruler: Ruler) -> "_Side":
        n_points = len(ruler.points)
        if not ruler.is_scale:
            return cls(ruler, ruler.points, np.zeros(n_points), (-0.5, n_points - 0.5))
        x, spacing = ruler.x, ruler.spacing
        ends = x[0], ruler.places[-1] + spacing / 2 if n_points else ruler.end
        centres = np.linspace(*ends, 2 * _PIXELS + 1)[1::2]
        entry, fraction = Axis(x, steps=ruler.steps).locate(centres)
        entry += ruler.knots.start
        for point, place in zip(ruler.points, ruler.places, strict=True):
            entry[centres > place - spacing / 2] = point
        return cls(ruler, entry, fraction, ends)


@dataclass(frozen=True, eq=False)
class HeatMap:
    """How one pair's tables are laid out."""

    across: _Side
    up: _Side
    rows: np.ndarray
    swapped: bool
    """Whether the pair's second feature runs across."""
    least_limit: float
    """The colour scale reaches this far, so that a negligible pair looks faint."""

    @classmethod
    def of(cls, model: AdditiveModel, position: int, swapped: bool = False) -> "HeatMap":
        rows = model.terms[position].profile.rows
        sides = [
            _Side.of(Ruler.of(feature, axis, rows.sum(axis=1 - k)))
            for k, (feature, axis) in enumerate(model.terms[position].sides)
        ]
        swapped = _is_map(sides[1], sides[0]) or (swapped and not _is_map(*sides))
        least_limit = _LEAST_LIMIT * max(profile.importance for profile in model.profiles)
        return cls(sides[swapped], sides[not swapped], rows, swapped, least_limit)

    @property
    def is_map(self) -> bool:
        return _is_map(self.across, self.up)

    def picture(self, table: np.ndarray) -> np.ma.MaskedArray:
        """(up, across) pixels of one score's table, masked where the nearest cell has no rows."""
        table, rows = (table.T, self.rows.T) if self.swapped else (table, self.rows)
        up, across = np.indices((len(self.up.entry), len(self.across.entry)))
        sides = (self.across, across.ravel()), (self.up, up.ravel())
        first, second = ((side.entry[at], side.fraction[at]) for side, at in sides)
        values = Cells(first, second, table.shape).look_up(table.reshape(-1, 1))
        nearest = tuple(entry + (fraction > 0.5) for entry, fraction in (first, second))
        return np.ma.masked_where(rows[nearest] == 0, values[:, 0]).reshape(up.shape)

    def draw(self, axes: list[Axes], tables: Panels, longest: int) -> AxesImage:
        """A titled table on each of the axes, all on one colour scale."""
        pictures = [self.picture(table) for _, table in tables]
        limit = max(self.least_limit, *(np.abs(p.filled(0)).max() for p in pictures)) or 1.0
        for ax, (title, _), picture in zip(axes, tables, pictures, strict=True):
            image = ax.imshow(
                picture,
                _COLOURS,
                vmin=-limit,
                vmax=limit,
                extent=(*self.across.ends, *self.up.ends),
                origin="lower",
                interpolation="none",
                aspect=self._aspect(),
            )
            ax.set_title(style.literal(title), fontsize=9)
            self._label(ax, longest)
        return image

    def _aspect(self) -> float | Literal["auto"]:
        """On a map, a mile north is as long as a mile east."""
        if not self.is_map:
            return "auto"
        aspect = 1 / cos(radians(np.clip(np.median(self.up.ruler.x), -80, 80)))
        proportion = aspect * np.ptp(self.up.ends) / np.ptp(self.across.ends)
        return aspect if 0.2 < proportion < 5 else "auto"

    def _label(self, ax: Axes, longest: int) -> None:
        for side, edge, line in (
            (self.across, ax.xaxis, ax.axvline),
            (self.up, ax.yaxis, ax.axhline),
        ):
            side.ruler.mark(edge, longest, letters=longest + 12)
            edge.set_label_text(side.ruler.title(longest + 12), fontsize=9)
            for place in side.ruler.places[0 if side.ruler.is_scale else 1 :]:
                line(place - side.ruler.spacing / 2, color="white", linewidth=1.5)
        ax.set(xlim=self.across.ends, ylim=self.up.ends)
        style.tidy(ax)


def plot_pair(model: AdditiveModel, position: int, swapped: bool, ax: Axes | None) -> Figure:
    if ax is not None and model.family.n_scores > 1:
        raise InputError("This pair needs a panel for each class, so it cannot go on one `ax`.")
    tables = pair_panels(model, position, _MOST_PANELS)
    if ax is not None or len(tables) == 1:
        axes, tables = [style.axes_or_new(ax, 6.4, 5.2)], [("", tables[0][1])]
    else:
        axes = new_panels(len(tables), 2 if len(tables) in (2, 4) else 3, 4.6, 4.4)
    image = HeatMap.of(model, position, swapped).draw(axes, tables, longest=24)
    add_colour_bar(image, axes, f"Effect on {labels.score_label(model)}")
    notes = ["Grey has no training rows."]
    if len(tables) < model.family.n_scores:
        notes.append(f"The {len(tables)} classes most affected, of {model.family.n_scores}.")
    if model.remainder is not None:
        notes.append(labels.remainder_note(model))
    if len(tables) == 1:
        axes[0].set_title("\n".join(notes), loc="right", fontsize=7.5, color=style.QUIET)
    else:
        style.figure_of(axes[0]).supxlabel(" ".join(notes), fontsize=9, color=style.QUIET)
    return style.figure_of(axes[0])


def pair_panels(model: AdditiveModel, position: int, most: int) -> Panels:
    """A pair's only table, or those of the classes that it affects most."""
    values = model.terms[position].values
    if model.family.n_scores == 1:
        if not HeatMap.of(model, position).is_map:
            return [("", values[..., 0])]
        return [("The pair alone", values[..., 0]), ("With both shapes", _whole(model, position))]
    sizes = np.tensordot(model.terms[position].profile.share, np.abs(values), 2)
    leading = np.sort(np.argsort(-sizes, kind="stable")[:most])
    return [(f"class {labels.class_label(model, k)}", values[..., k]) for k in leading]


def _whole(model: AdditiveModel, position: int) -> np.ndarray:
    """A pair plus its mains at the pair's knots. Only their sum says what a place is worth."""
    tables = model.tables
    pair = tables.pairs[position - len(tables.mains)]
    first, second = (
        tables.mains[j].on(axis)[:, 0] for j, axis in zip(pair.features, pair.axes, strict=True)
    )
    return pair.values[..., 0] + first[:, None] + second


def new_panels(count: int, n_columns: int, width: float, height: float) -> list[Axes]:
    """The size is each panel's."""
    n_rows = ceil(count / n_columns)
    figure = style.new_figure(width * n_columns, height * n_rows)
    return [figure.add_subplot(n_rows, n_columns, k + 1) for k in range(count)]


def add_colour_bar(image: AxesImage, axes: list[Axes], label: str = "") -> None:
    bar = style.figure_of(axes[0]).colorbar(image, ax=axes, shrink=0.85, aspect=28, pad=0.03)
    bar.set_label(style.literal(label), fontsize=9)
    bar.ax.tick_params(labelsize=8, color=style.DENSITY)
    bar.ax.yaxis.get_offset_text().set_fontsize(8)
    bar.ax.spines["outline"].set_visible(False)


def _is_map(across: _Side, up: _Side) -> bool:
    return _holds_degrees(across.ruler, _LONGITUDE, 360) and _holds_degrees(up.ruler, _LATITUDE, 90)


def _holds_degrees(ruler: Ruler, name: re.Pattern[str], most: float) -> bool:
    is_named = name.search(str(ruler.feature.name)) is not None
    return is_named and ruler.is_scale and bool(np.abs(ruler.x).max() <= most)
