"""Drawing one main on one set of axes, above the density of the training rows."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, MaxNLocator

from glassformer.additive.model import AdditiveModel
from glassformer.additive.terms import Main
from glassformer.data.schema import Feature
from glassformer.present import style
from glassformer.present.values import shown_entries

_MAX_LEVELS, _LETTERS_ACROSS = 20, 48
_DENSITY_HEIGHT, _DENSITY_BARS = 0.18, 40
_SECONDS_A_DAY = 86_400
_LARGEST_DRAWN = 1e150
# A tail is cut off if it holds under this share of rows and would squash the rest to a sliver.
_TAIL_SHARE, _LONGEST_TAIL = 0.02, 3.0


def draw_shape(ax: Axes, model: AdditiveModel, position: int) -> None:
    feature, main = model.schema.features[position], model.estimate.tables.mains[position]
    rows = model.estimate.profiles[position].rows
    ax.axhline(0, color=style.QUIET, linewidth=0.6, zorder=1)
    draw = _draw_curve if len(main.axis.knots) > 2 else _draw_levels
    note = draw(ax, feature, main, rows)
    ax.set_xlabel(style.plain(feature.name) + note, fontsize=10)
    style.tidy(ax)


def _draw_levels(ax: Axes, feature: Feature, main: Main, rows: np.ndarray) -> str:
    entries, inner = shown_entries(feature, main.axis)
    commonest = np.argsort(-rows[entries], kind="stable")[:_MAX_LEVELS]
    shown = np.union1d(commonest, entries[np.isnan(inner)])
    places = np.arange(len(shown), dtype=float)
    _draw_density(ax, places, rows[shown] / rows.max(), 0.7)
    _draw_points(ax, places, main.values[shown], 0.6)
    _label_levels(ax, [style.value_label(feature, value, 28) for value in inner[shown]])
    ax.set_xlim(-0.6, len(shown) - 0.4)
    return "" if len(shown) == len(entries) else f" ({len(shown)} of {len(entries)} levels)"


def _label_levels(ax: Axes, labels: list[str]) -> None:
    """Wrapped where every word fits under its level, and slanted where not."""
    room = _LETTERS_ACROSS // len(labels)
    if all(len(word) <= room for label in labels for word in label.split()):
        ax.set_xticks(range(len(labels)), [textwrap.fill(label, room) for label in labels])
    else:
        ax.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor")


def _draw_curve(ax: Axes, feature: Feature, main: Main, rows: np.ndarray) -> str:
    n_knots = len(main.axis.knots)
    unit = 1 if feature.kind == "number" else _SECONDS_A_DAY
    knots = main.axis.knots.clip(-_LARGEST_DRAWN, _LARGEST_DRAWN) / unit
    kept = _without_long_tails(knots, rows[:n_knots])
    x, low, high = knots[kept], knots[kept][0], knots[kept][-1]
    for values, colour in zip(
        main.values[kept].T, style.score_colours(main.values.shape[1]), strict=True
    ):
        drawstyle = "steps-post" if main.axis.steps else "default"
        marker = "o" if n_knots <= 12 else ""
        ax.plot(
            x,
            values,
            color=colour,
            linewidth=1.8,
            drawstyle=drawstyle,
            marker=marker,
            markersize=3.5,
        )
    _set_ticks(ax, feature, low, high)

    entries, inner = (part[n_knots:] for part in shown_entries(feature, main.axis))
    beside = high + (high - low) * 0.15 * np.arange(1, len(entries) + 1)
    centres, counts = _histogram(x, rows[kept])
    heights = np.concatenate([counts, rows[entries]])
    width = (high - low) / _DENSITY_BARS
    _draw_density(ax, np.concatenate([centres, beside]), heights / heights.max(), width)
    if len(entries):
        _draw_points(ax, beside, main.values[entries], 2 * width)
        ax.axvline(high + 2 * width, color=style.DENSITY, linewidth=0.8, linestyle=":")
        labels = [style.value_label(feature, value) for value in inner]
        ax.set_xticks(beside, labels, minor=True, rotation=90 * (len(labels) > 1), fontsize=8)
    ax.set_xlim(low - width, max([high + width, *(beside + 2.5 * width)]))
    return (" (days)" if feature.kind == "duration" else "") + _tail_note(feature, main, kept)


def _without_long_tails(knots: np.ndarray, rows: np.ndarray) -> slice:
    cumulative = rows.cumsum() / max(rows.sum(), 1)
    first, last = cumulative.searchsorted([_TAIL_SHARE, 1 - _TAIL_SHARE]).clip(0, len(knots) - 1)
    reach = _LONGEST_TAIL * (knots[last] - knots[first])
    if reach == 0:
        return slice(0, len(knots))
    return slice(
        knots.searchsorted(knots[first] - reach), knots.searchsorted(knots[last] + reach, "right")
    )


def _tail_note(feature: Feature, main: Main, kept: slice) -> str:
    knots = main.axis.knots
    if len(knots[kept]) == len(knots):
        return ""
    low, high = (style.value_label(feature, value) for value in knots[[0, -1]])
    return f"\n(tail cut: spans {low} to {high})"


def _histogram(knots: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bars of equal width, from the rows nearest to each knot."""
    if len(knots) <= _DENSITY_BARS * 0.6 and np.array_equal(knots, knots.round()):
        return knots, rows
    borders = np.concatenate([knots[:1], (knots[1:] + knots[:-1]) / 2, knots[-1:]])
    edges = np.linspace(knots[0], knots[-1], _DENSITY_BARS + 1)
    counts = np.diff(np.interp(edges, borders, np.append(0, rows.cumsum())))
    return (edges[1:] + edges[:-1]) / 2, counts


def _set_ticks(ax: Axes, feature: Feature, low: float, high: float) -> None:
    """Ticks only where there is data, which leaves room for the missing value beside it."""
    ax.set_xlim(low, high)
    if feature.kind == "date":
        locator = AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(
            FuncFormatter(lambda x, _: f"{x:{',' if abs(x) >= 1e4 else ''}.10g}")
        )
    ax.set_xticks([tick for tick in ax.get_xticks() if low <= tick <= high])


def _draw_points(ax: Axes, places: np.ndarray, values: np.ndarray, spread: float) -> None:
    n_scores = values.shape[1]
    for k, colour in enumerate(style.score_colours(n_scores)):
        x = places + spread * (k - (n_scores - 1) / 2) / n_scores
        ax.vlines(x, 0, values[:, k], color=colour, linewidth=1.2)
        ax.plot(x, values[:, k], "o", color=colour, markersize=6 if n_scores == 1 else 3.5)


def _draw_density(ax: Axes, places: np.ndarray, heights: np.ndarray, width: float) -> None:
    """A strip along the foot of the axes, whatever their vertical scale."""
    corners = np.array([[-0.5, 0], [-0.5, 1], [0.5, 1], [0.5, 0]])
    bars = [
        corners * (width, _DENSITY_HEIGHT * h) + (x, 0)
        for x, h in zip(places, heights, strict=True)
    ]
    strip = PolyCollection(
        bars, transform=ax.get_xaxis_transform(), facecolor=style.DENSITY, linewidth=0, zorder=0
    )
    ax.add_collection(strip, autolim=False)
    ax.set_ymargin(0.15)
