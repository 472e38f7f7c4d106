"""Drawing one main with its band on one set of axes, above the density of the training rows."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import pts_to_poststep
from matplotlib.collections import LineCollection, PolyCollection

from glassformer.model.model import AdditiveModel
from glassformer.plots import style
from glassformer.plots.rulers import Ruler

_DENSITY_HEIGHT, _DENSITY_BARS = 0.18, 40
_MOST_MARKED_KNOTS = 12


@dataclass(frozen=True, eq=False)
class MainPanel:
    """What is drawn of a main. The tables are (entries, drawn scores)."""

    ruler: Ruler
    rows: np.ndarray
    values: np.ndarray
    limits: np.ndarray | None = None
    """The band's lower and upper tables."""
    before: np.ndarray | None = None
    """The values before an edit."""

    @classmethod
    def of(cls, model: AdditiveModel, position: int, scores: np.ndarray) -> "MainPanel":
        term, limits = model.terms[position], None
        if term.uncertainty.band is not None and len(scores) <= style.MOST_COLOURS:
            limits = np.array(term.limits())[..., scores]
        ruler = Ruler.of(*term.sides[0], term.profile.rows)
        return cls(ruler, term.profile.rows, term.values[:, scores], limits)

    @property
    def drawn(self) -> np.ndarray:
        """The entries that are in view."""
        return np.append(np.arange(len(self.values))[self.ruler.knots], self.ruler.points)


def draw_main(ax: Axes, panel: MainPanel, longest: int = 28) -> None:
    """`longest` is how many letters a level's name may take."""
    ruler = panel.ruler
    ax.axhline(0, color=style.QUIET, linewidth=0.6, zorder=1)
    _draw_density(ax, panel)
    if ruler.is_scale:
        _draw_curves(ax, panel)
    if len(ruler.points):
        _draw_points(ax, panel)
    if ruler.is_scale and len(ruler.points):
        ax.axvline(
            (2 * ruler.end + ruler.places[0]) / 3, color=style.DENSITY, linewidth=0.8, ls=":"
        )
    if panel.limits is not None:
        _make_room_for_band(ax, panel, panel.limits)
    ruler.mark(ax.xaxis, longest)
    ax.set_xlim(_span(ruler))
    ax.set_ymargin(0.15)
    ax.set_xlabel(ruler.title(), fontsize=10)
    style.tidy(ax)


def _span(ruler: Ruler) -> tuple[float, float]:
    if not ruler.is_scale:
        return -0.6, len(ruler.places) - 0.4
    margin = (ruler.x[-1] - ruler.x[0]) / _DENSITY_BARS
    return ruler.x[0] - margin, max([ruler.end + margin, *(ruler.places + 2.5 * margin)])


def _draw_curves(ax: Axes, panel: MainPanel) -> None:
    ruler, n_scores = panel.ruler, panel.values.shape[1]
    x, knots = ruler.x, panel.drawn[: len(ruler.x)]
    if ruler.steps:
        x, knots = np.append(x, ruler.end), np.append(knots, knots[-1])
    drawstyle = "steps-post" if ruler.steps else "default"
    marker = "o" if len(x) <= _MOST_MARKED_KNOTS and not ruler.steps else ""
    for k, colour in enumerate(style.score_colours(n_scores)):
        values = panel.values[knots, k]
        if panel.before is not None:
            ax.plot(x, panel.before[knots, k], "--", color=colour, lw=1, drawstyle=drawstyle)
        ax.plot(x, values, color=colour, lw=1.8, drawstyle=drawstyle, marker=marker, ms=3.5)
        if panel.limits is not None:
            outline = _outline(x, panel.limits[:, knots, k], ruler.steps)
            alpha = 0.2 if n_scores == 1 else 0.12
            band = PolyCollection([outline], facecolor=colour, alpha=alpha, lw=0, label="_band")
            ax.add_collection(band, autolim=False)


def _outline(x: np.ndarray, limits: np.ndarray, steps: bool) -> np.ndarray:
    x, lower, upper = pts_to_poststep(x, *limits) if steps else (x, *limits)
    return np.column_stack([np.append(x, x[::-1]), np.append(lower, upper[::-1])])


def _draw_points(ax: Axes, panel: MainPanel) -> None:
    """Each has its band as a bar, or a stem if it has none."""
    ruler, n_scores = panel.ruler, panel.values.shape[1]
    spread = ruler.spacing * (1 / 3 if ruler.is_scale else 0.6)
    size = 3.5 if n_scores > 1 else 6 if len(ruler.points) <= _MOST_MARKED_KNOTS else 4.5
    for k, colour in enumerate(style.score_colours(n_scores)):
        x = ruler.places + spread * (k - (n_scores - 1) / 2) / n_scores
        values = panel.values[ruler.points, k]
        if panel.before is not None:
            ax.plot(x, panel.before[ruler.points, k], "o", color=colour, ms=size + 2, mfc="none")
        elif panel.limits is None:
            ax.vlines(x, 0, values, color=colour, linewidth=1.2)
        else:
            limits = panel.limits[:, ruler.points, k].T
            ends = [[(at, low), (at, high)] for at, (low, high) in zip(x, limits, strict=True)]
            bars = LineCollection(ends, color=colour, alpha=0.3, linewidth=size, label="_band")
            ax.add_collection(bars, autolim=False)
        ax.plot(x, values, "o", color=colour, markersize=size)


def _make_room_for_band(ax: Axes, panel: MainPanel, limits: np.ndarray) -> None:
    """The band of a few rare rows may run out of view, or it would flatten the whole curve."""
    values, (lower, upper) = panel.values[panel.drawn], limits[:, panel.drawn]
    widths, rows = (upper - lower).mean(axis=1), panel.rows[panel.drawn] + 1e-9
    typical = np.quantile(widths, 0.5, weights=rows, method="inverted_cdf")
    reach = max(1.5 * np.ptp(values), 3 * typical)
    low, high = np.maximum(lower, values - reach).min(), np.minimum(upper, values + reach).max()
    ax.update_datalim([(0, low), (0, high)], updatex=False)


def _draw_density(ax: Axes, panel: MainPanel) -> None:
    """A strip along the foot of the axes, whatever their vertical scale."""
    ruler = panel.ruler
    places, counts, width = ruler.places, panel.rows[ruler.points], 0.7
    if ruler.is_scale:
        centres, within = _histogram(ruler, panel.rows[ruler.knots])
        places, counts = np.append(centres, places), np.append(within, counts)
        width = (ruler.end - ruler.x[0]) / _DENSITY_BARS
    corners = np.array([[-0.5, 0], [-0.5, 1], [0.5, 1], [0.5, 0]])
    heights = _DENSITY_HEIGHT * counts / max(counts.max(), 1)
    bars = [corners * (width, h) + (x, 0) for x, h in zip(places, heights, strict=True)]
    strip = PolyCollection(
        bars, transform=ax.get_xaxis_transform(), facecolor=style.DENSITY, linewidth=0, zorder=0
    )
    ax.add_collection(strip, autolim=False)


def _histogram(ruler: Ruler, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bars of equal width, from the rows nearest to each knot, or on each step."""
    knots = ruler.x
    if ruler.steps:
        borders = np.append(knots, ruler.end)
    elif len(knots) <= _DENSITY_BARS * 0.6 and np.array_equal(knots, knots.round()):
        return knots, rows
    else:
        borders = np.concatenate([knots[:1], (knots[1:] + knots[:-1]) / 2, knots[-1:]])
    edges = np.linspace(knots[0], ruler.end, _DENSITY_BARS + 1)
    counts = np.diff(np.interp(edges, borders, np.append(0, rows.cumsum())))
    return (edges[1:] + edges[:-1]) / 2, counts
