"""Drawing one main with its band on one set of axes, above the density of the training rows."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import pts_to_poststep
from matplotlib.collections import LineCollection, PolyCollection

from glassformer.additive.model import AdditiveModel
from glassformer.present import style
from glassformer.present.rulers import Ruler

_DENSITY_HEIGHT, _DENSITY_BARS = 0.18, 40
_MOST_MARKED_KNOTS = 12


@dataclass(frozen=True, eq=False)
class Shape:
    """What is drawn of a main. The tables are (entries, drawn scores)."""

    ruler: Ruler
    steps: bool
    rows: np.ndarray
    values: np.ndarray
    half_width: np.ndarray | None = None
    before: np.ndarray | None = None
    """The values before an edit."""

    @classmethod
    def of(cls, model: AdditiveModel, position: int, scores: np.ndarray) -> "Shape":
        estimate = model.estimate
        main, rows = estimate.tables.mains[position], estimate.profiles[position].rows
        band, half_width = estimate.uncertainty(position).band, None
        if band is not None and len(scores) <= style.MOST_COLOURS:
            half_width = band.half_width(main.values)[:, scores]
        ruler = Ruler.of(model.schema.features[position], main.axis, rows)
        return cls(ruler, main.axis.steps, rows, main.values[:, scores], half_width)

    @property
    def drawn(self) -> np.ndarray:
        """The entries that are in view."""
        return np.append(np.arange(len(self.values))[self.ruler.knots], self.ruler.points)


def draw_shape(ax: Axes, shape: Shape, longest: int = 28) -> None:
    """`longest` is how many letters a level's name may take."""
    ruler = shape.ruler
    ax.axhline(0, color=style.QUIET, linewidth=0.6, zorder=1)
    _draw_density(ax, shape)
    if ruler.is_scale:
        _draw_curves(ax, shape)
    if len(ruler.points):
        _draw_points(ax, shape)
    if ruler.is_scale and len(ruler.points):
        ax.axvline(ruler.x[-1] + ruler.spacing / 3, color=style.DENSITY, linewidth=0.8, ls=":")
    if shape.half_width is not None:
        _make_room_for_band(ax, shape, shape.half_width)
    ruler.mark(ax.xaxis, longest)
    ax.set_xlim(_limits(ruler))
    ax.set_ymargin(0.15)
    ax.set_xlabel(ruler.title(), fontsize=10)
    style.tidy(ax)


def _limits(ruler: Ruler) -> tuple[float, float]:
    if not ruler.is_scale:
        return -0.6, len(ruler.places) - 0.4
    margin = (ruler.x[-1] - ruler.x[0]) / _DENSITY_BARS
    return ruler.x[0] - margin, max([ruler.x[-1] + margin, *(ruler.places + 2.5 * margin)])


def _draw_curves(ax: Axes, shape: Shape) -> None:
    x, knots, n_scores = shape.ruler.x, shape.ruler.knots, shape.values.shape[1]
    drawstyle = "steps-post" if shape.steps else "default"
    marker = "o" if len(x) <= _MOST_MARKED_KNOTS else ""
    for k, colour in enumerate(style.score_colours(n_scores)):
        values = shape.values[knots, k]
        if shape.before is not None:
            ax.plot(x, shape.before[knots, k], "--", color=colour, lw=1, drawstyle=drawstyle)
        ax.plot(x, values, color=colour, lw=1.8, drawstyle=drawstyle, marker=marker, ms=3.5)
        if shape.half_width is not None:
            outline = _outline(x, values, shape.half_width[knots, k], shape.steps)
            alpha = 0.2 if n_scores == 1 else 0.12
            band = PolyCollection([outline], facecolor=colour, alpha=alpha, lw=0, label="_band")
            ax.add_collection(band, autolim=False)


def _outline(x: np.ndarray, values: np.ndarray, half_width: np.ndarray, steps: bool) -> np.ndarray:
    edges = x, values - half_width, values + half_width
    x, lower, upper = pts_to_poststep(*edges) if steps else edges
    return np.column_stack([np.append(x, x[::-1]), np.append(lower, upper[::-1])])


def _draw_points(ax: Axes, shape: Shape) -> None:
    """Each has its band as a bar, or a stem if it has none."""
    ruler, n_scores = shape.ruler, shape.values.shape[1]
    spread = ruler.spacing * (1 / 3 if ruler.is_scale else 0.6)
    size = 3.5 if n_scores > 1 else 6 if len(ruler.points) <= _MOST_MARKED_KNOTS else 4.5
    for k, colour in enumerate(style.score_colours(n_scores)):
        x = ruler.places + spread * (k - (n_scores - 1) / 2) / n_scores
        values = shape.values[ruler.points, k]
        if shape.before is not None:
            ax.plot(x, shape.before[ruler.points, k], "o", color=colour, ms=size + 2, mfc="none")
        elif shape.half_width is None:
            ax.vlines(x, 0, values, color=colour, linewidth=1.2)
        else:
            reach = shape.half_width[ruler.points, k]
            ends = [[(at, y - r), (at, y + r)] for at, y, r in zip(x, values, reach, strict=True)]
            bars = LineCollection(ends, color=colour, alpha=0.3, linewidth=size, label="_band")
            ax.add_collection(bars, autolim=False)
        ax.plot(x, values, "o", color=colour, markersize=size)


def _make_room_for_band(ax: Axes, shape: Shape, half_width: np.ndarray) -> None:
    """The band of a few rare rows may run out of view, or it would flatten the whole shape."""
    values, widths = shape.values[shape.drawn], half_width[shape.drawn]
    rows = shape.rows[shape.drawn] + 1e-9
    typical = np.quantile(widths.mean(axis=1), 0.5, weights=rows, method="inverted_cdf")
    widths = widths.clip(max=max(1.5 * np.ptp(values), 6 * typical))
    ax.update_datalim([(0, (values - widths).min()), (0, (values + widths).max())], updatex=False)


def _draw_density(ax: Axes, shape: Shape) -> None:
    """A strip along the foot of the axes, whatever their vertical scale."""
    ruler = shape.ruler
    places, counts, width = ruler.places, shape.rows[ruler.points], 0.7
    if ruler.is_scale:
        centres, within = _histogram(ruler.x, shape.rows[ruler.knots])
        places, counts = np.append(centres, places), np.append(within, counts)
        width = (ruler.x[-1] - ruler.x[0]) / _DENSITY_BARS
    corners = np.array([[-0.5, 0], [-0.5, 1], [0.5, 1], [0.5, 0]])
    heights = _DENSITY_HEIGHT * counts / max(counts.max(), 1)
    bars = [corners * (width, h) + (x, 0) for x, h in zip(places, heights, strict=True)]
    strip = PolyCollection(
        bars, transform=ax.get_xaxis_transform(), facecolor=style.DENSITY, linewidth=0, zorder=0
    )
    ax.add_collection(strip, autolim=False)


def _histogram(knots: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bars of equal width, from the rows nearest to each knot."""
    if len(knots) <= _DENSITY_BARS * 0.6 and np.array_equal(knots, knots.round()):
        return knots, rows
    borders = np.concatenate([knots[:1], (knots[1:] + knots[:-1]) / 2, knots[-1:]])
    edges = np.linspace(knots[0], knots[-1], _DENSITY_BARS + 1)
    counts = np.diff(np.interp(edges, borders, np.append(0, rows.cumsum())))
    return (edges[1:] + edges[:-1]) / 2, counts
