"""Drawing a pair as a heat map, grey wherever no training row lies."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.image import AxesImage

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.cells import Cells, Location
from glassformer.model.model import AdditiveModel
from glassformer.plots import style, ticks
from glassformer.plots.layouts import Grid
from glassformer.plots.rulers import Ruler
from glassformer.plots.views import View

EMPTY = "#c6c6c6"
COLOURS = LinearSegmentedColormap.from_list(
    "effect", ["#8f2f14", "#e58a63", "#fdfcf9", "#6fa3d8", "#16467e"]
).with_extremes(bad=EMPTY)
SIGNS_A_SIDE, LEAST_SIGNED = 12, 0.1
_PIXELS, _LEAST_LIMIT = 200, 0.25


def least_limit(model: AdditiveModel) -> float:
    """A colour scale reaches at least this far, so that a negligible pair looks faint."""
    return _LEAST_LIMIT * max(profile.importance for profile in model.profiles) or 1.0


def draw_heat_maps(
    axes: Sequence[Axes], maps: Sequence[tuple[Grid, View]], least: float, label: str = ""
) -> None:
    """One on each of the axes, all on one colour scale."""
    pictures = [_picture(grid, view.values) for grid, view in maps]
    limit = max(least, *(np.abs(picture.filled(0)).max() for picture in pictures))
    view = maps[0][1]
    norm = (LogNorm if view.is_ratio else Normalize)(*view.shown([-limit, limit]))
    for ax, (grid, _), picture in zip(axes, maps, pictures, strict=True):
        image = ax.imshow(
            np.ma.masked_array(view.shown(picture.data), picture.mask),
            COLOURS,
            norm,
            extent=(*grid.across.borders[[0, -1]], *grid.up.borders[[0, -1]]),
            origin="lower",
            interpolation="none",
            aspect=grid.aspect or "auto",
        )
        _draw_signs(ax, image, picture.filled(0) / limit)
        _label(ax, grid)
    bar = style.figure_of(axes[0]).colorbar(image, ax=list(axes), shrink=0.85, aspect=28, pad=0.03)
    if view.is_ratio:
        ticks.mark_ratios(bar.ax.yaxis)
    bar.set_label(style.wrapped(label, 50), fontsize=9)
    bar.ax.tick_params(labelsize=8)
    bar.ax.spines["outline"].set_visible(False)


def _pixels(ruler: Ruler) -> Location:
    """Along one side: each pixel's entry, and its fraction of the way to the next."""
    if not ruler.is_scale:
        return ruler.points, np.zeros(len(ruler.points))
    centres = np.linspace(ruler.borders[0], ruler.borders[-1], 2 * _PIXELS + 1)[1::2]
    entry, fraction = Axis(ruler.x, steps=ruler.steps).locate(centres)
    entry += ruler.knots[0]
    for point, start in zip(ruler.points, ruler.borders[len(ruler.x) :], strict=False):
        entry[centres > start] = point
    return entry, fraction


def _picture(grid: Grid, values: np.ndarray) -> np.ma.MaskedArray:
    """(up, across) pixels, masked where the nearest cell has no rows."""
    sides = _pixels(grid.across), _pixels(grid.up)
    up, across = np.indices((len(sides[1][0]), len(sides[0][0])))
    first, second = (
        (entry[at.ravel()], fraction[at.ravel()])
        for (entry, fraction), at in zip(sides, (across, up), strict=True)
    )
    table = values.take(grid.cells)
    found = Cells(first, second, table.shape).look_up(table.reshape(-1, 1))
    nearest = tuple(entry + (fraction > 0.5) for entry, fraction in (first, second))
    return np.ma.masked_array(found[:, 0], grid.rows[nearest] == 0).reshape(up.shape)


def _draw_signs(ax: Axes, image: AxesImage, strength: np.ndarray) -> None:
    """Plus and minus, so that the direction can be read without colour."""
    lattice = (
        np.arange(size) if size <= 2 * SIGNS_A_SIDE else np.linspace(0, size, 25)[1::2].astype(int)
        for size in strength.shape
    )
    up, across = (each.ravel() for each in np.meshgrid(*lattice))
    left, right, bottom, top = image.get_extent()
    x = left + (right - left) * (across + 0.5) / strength.shape[1]
    y = bottom + (top - bottom) * (up + 0.5) / strength.shape[0]
    for sign, marker in ((1, "+"), (-1, "_")):
        size = sign * strength[up, across]
        shown = size > LEAST_SIGNED
        colours = np.where(size[shown] > 0.6, "white", "black").tolist()
        ax.scatter(x[shown], y[shown], 16, colours, marker=marker, linewidths=0.7, label="_sign")


def _label(ax: Axes, grid: Grid) -> None:
    sides = (grid.across, ax.xaxis, ax.axvline), (grid.up, ax.yaxis, ax.axhline)
    for (ruler, side, line), inches in zip(sides, style.inches(ax), strict=True):
        ticks.mark(side, ruler, 0.8 * inches)
        title = style.wrapped(ruler.feature.name) + style.literal(ruler.note)
        side.set_label_text(title, fontsize=9)
        for border in [] if ruler.is_crowded else ruler.borders[max(len(ruler.x), 1) : -1]:
            line(border, color="white", linewidth=1.5)
    ax.set(xlim=grid.across.borders[[0, -1]], ylim=grid.up.borders[[0, -1]])
    ax.set_title(style.wrapped(grid.title), fontsize=9)
    style.tidy(ax)
