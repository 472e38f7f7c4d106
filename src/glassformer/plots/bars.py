"""Terms as bars: their importances, and the waterfall from the intercept to one row's score."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassformer.analysis import labels
from glassformer.analysis.frames import summary
from glassformer.analysis.waterfall import Waterfall
from glassformer.common.messages import number
from glassformer.model.model import AdditiveModel
from glassformer.plots import style

_MOST_TERMS, _MOST_CLASSES, _LONGEST_LINE = 20, 4, 40
_PAIR = "#7fabd9"


def plot_explanation(
    model: AdditiveModel, values: np.ndarray, offset: np.ndarray, ax: Axes | None
) -> Figure:
    """A panel for each of the likeliest classes, or on a given `ax` for the likeliest alone."""
    waterfall = Waterfall.of(model, values, offset, _MOST_TERMS, _MOST_CLASSES if ax is None else 1)
    names = [
        style.wrapped(name, _LONGEST_LINE) for name in ("intercept", *waterfall.steps, "score")
    ]
    n_panels = len(waterfall.scales)
    axes = [] if ax is None else [ax]
    if ax is None:
        figure = style.new_figure(4.5 + 3 * n_panels, 1.0 + _height(names, 0.34))
        axes = list(figure.subplots(1, n_panels, sharex=True, sharey=True, squeeze=False)[0])
    for panel, ends, scale in zip(axes, waterfall.ends.T, waterfall.scales, strict=True):
        _draw_steps(panel, ends)
        panel.set_yticks(range(len(names)), names)
        panel.set_ylim(len(names) - 0.4, -0.6)
        panel.set_xmargin(0.2)
        panel.set_xlabel(style.wrapped(scale, 45), fontsize=9)
        style.tidy(panel)
    headline = style.wrapped(waterfall.headline, 30 + 25 * n_panels)
    if n_panels == 1:
        axes[0].set_title(headline, loc="left", fontsize=11, fontweight="bold")
    else:
        style.figure_of(axes[0]).suptitle(headline, fontsize=11, fontweight="bold")
    return style.figure_of(axes[0])


def _height(names: list[str], least: float) -> float:
    """In inches, of a line for each name."""
    return len(names) * max(least, *(0.15 * len(name.splitlines()) for name in names))


def _draw_steps(ax: Axes, ends: np.ndarray) -> None:
    sizes, places = np.diff(ends), np.arange(len(ends))
    colours = [style.MAIN if size >= 0 else style.AGAINST for size in sizes]
    bars = ax.barh(places[1:], sizes, left=ends[:-1], height=0.66, color=colours)
    for bar, size in zip(bars, sizes, strict=True):
        bar.set(hatch="////" * int(size < 0), edgecolor="white", linewidth=0)
        bar.sticky_edges.x.clear()
    ax.bar_label(bars, [labels.signed(size) for size in sizes], padding=3, fontsize=8)
    ax.vlines(ends, places, places + 1, style.QUIET, linewidth=0.6)
    for place, value in ((0, ends[0]), (len(ends), ends[-1])):
        ax.plot(value, place, "D", color="black", markersize=5)
        ax.annotate(
            number(value),
            (value, place),
            (7, 0),
            textcoords="offset points",
            va="center",
            fontsize=8,
        )


def plot_importance(model: AdditiveModel, ax: Axes | None) -> Figure:
    importance = summary(model)["importance"]
    leading, pairs = importance.iloc[:_MOST_TERMS], model.term_names[len(model.schema.features) :]
    names = [style.wrapped(name, _LONGEST_LINE) for name in leading.index]
    ax = style.axes_or_new(ax, 7, 1.3 + _height(names, 0.26))
    colours = [_PAIR if name in pairs else style.MAIN for name in leading.index]
    bars = ax.barh(range(len(leading)), leading.to_numpy(), height=0.66, color=colours)
    ax.bar_label(bars, [number(size, 3) for size in leading], padding=3, fontsize=8)
    ax.set_yticks(range(len(leading)), names)
    ax.set_ylim(len(leading) - 0.4, -0.6)
    ax.set_xmargin(0.12)
    label = f"Mean absolute effect on {labels.score_label(model)}"
    if len(leading) < len(importance):
        label += f"\n(the leading {len(leading)} of {len(importance):,} terms)"
    ax.set_xlabel(style.literal(label), fontsize=9)
    ax.set_title(labels.remainder_note(model), loc="right", fontsize=7.5, color=style.QUIET)
    style.tidy(ax)
    return style.figure_of(ax)
