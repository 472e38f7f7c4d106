"""Drawing curves and levels with their bands, above the volume of the training rows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from glassformer.plots import style, ticks
from glassformer.plots.layouts import Curves
from glassformer.plots.rulers import Ruler
from glassformer.plots.views import View

VOLUME_HEIGHT = 0.15
_MOST_MARKED_KNOTS = 12


def draw_curves(ax: Axes, curves: Curves, view: View) -> None:
    """Every band is whole and in view."""
    ruler = curves.ruler
    if view.is_ratio:
        ax.set_yscale("log")
        ticks.mark_ratios(ax.yaxis)
    ax.axhline(float(view.shown(0.0)), color=style.QUIET, linewidth=0.6, zorder=1)
    _draw_volume(ax, ruler)
    for series, look in enumerate(style.series_looks(len(curves.names))):
        if ruler.is_scale:
            _draw_curve(ax, curves, series, view, look)
        if len(ruler.points):
            _draw_points(ax, curves, series, view, look)
    if ruler.is_scale and len(ruler.points):
        ax.axvline(ruler.end + 0.3 * ruler.spacing, color=style.DENSITY, linewidth=0.8, ls=":")
    ticks.mark(ax.xaxis, ruler, style.inches(ax)[0])
    ax.set_xlim(ruler.span)
    ax.set_ymargin(0.2)
    ax.set_xlabel(style.wrapped(ruler.feature.name) + style.literal(ruler.note), fontsize=10)
    style.tidy(ax)


def draw_before(ax: Axes, curves: Curves, before: np.ndarray) -> None:
    """The values before an edit, faint and dashed or hollow."""
    for series, look in enumerate(style.series_looks(len(curves.names))):
        x, cells = curves.path(series)
        ax.plot(x, before.take(cells), "--", color=look.colour, lw=0.9, alpha=0.7)
        x, cells = curves.points(series)
        ax.plot(x, before.take(cells), look.marker, color=look.colour, ms=8, mfc="none")


def _limits(ax: Axes, curves: Curves, view: View, cells: np.ndarray) -> np.ndarray | None:
    """The band at some cells, with room made for it."""
    if view.limits is None or len(curves.names) > style.MOST_COLOURS or not len(cells):
        return None
    limits = view.shown(view.limits.reshape(2, -1)[:, cells])
    ax.update_datalim([(0, np.nanmin(limits)), (0, np.nanmax(limits))], updatex=False)
    return limits


def _draw_curve(ax: Axes, curves: Curves, series: int, view: View, look: style.Look) -> None:
    x, cells = curves.path(series)
    marker = look.marker if len(x) <= _MOST_MARKED_KNOTS and not curves.ruler.steps else ""
    values = view.shown(view.values.take(cells))
    ax.plot(x, values, color=look.colour, lw=1.8, ls=look.line, marker=marker, ms=3.5)
    if (limits := _limits(ax, curves, view, cells)) is not None:
        outline = np.column_stack([np.append(x, x[::-1]), np.append(limits[0], limits[1, ::-1])])
        alpha = 0.2 if len(curves.names) == 1 else 0.12
        band = PolyCollection([outline], facecolor=look.colour, alpha=alpha, lw=0, label="_band")
        ax.add_collection(band, autolim=False)


def _draw_points(ax: Axes, curves: Curves, series: int, view: View, look: style.Look) -> None:
    """Each has its band as a bar, or a stem if it has none."""
    (x, cells), ruler = curves.points(series), curves.ruler
    size = 4 if len(curves.names) > 1 or len(x) > _MOST_MARKED_KNOTS else 6
    size, values = 1 if ruler.is_crowded else size, view.shown(view.values.take(cells))
    if (limits := _limits(ax, curves, view, cells)) is not None:
        ends = np.stack(np.broadcast_arrays(x[:, None], limits.T), axis=2)
        alpha = 0.3 * min(1, 500 / len(x)) + 0.02
        bars = LineCollection(list(ends), color=look.colour, alpha=alpha, lw=size, label="_band")
        ax.add_collection(bars, autolim=False)
    elif not ruler.is_crowded:
        ax.vlines(x, view.shown(0.0), values, color=look.colour, linewidth=1.2)
    ax.plot(x, values, look.marker, color=look.colour, markersize=size)


def _draw_volume(ax: Axes, ruler: Ruler) -> None:
    """A strip along the foot of the axes, whatever their vertical scale."""
    centres, widths, counts = ruler.volume
    corners = np.array([[-0.5, 0], [-0.5, 1], [0.5, 1], [0.5, 0]])
    sizes = np.column_stack([widths, VOLUME_HEIGHT * counts / max(counts.max(), 1)])
    bars = corners * sizes[:, None] + np.column_stack([centres, 0 * centres])[:, None]
    strip = PolyCollection(
        list(bars), transform=ax.get_xaxis_transform(), facecolor=style.DENSITY, lw=0, zorder=0
    )
    ax.add_collection(strip, autolim=False)
