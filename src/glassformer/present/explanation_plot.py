"""A waterfall from the intercept to one row's score."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassformer.additive.model import AdditiveModel
from glassformer.present import labels, style
from glassformer.present.waterfall import Waterfall

_MOST_TERMS, _LONGEST_LINE = 12, 36


def plot_explanation(
    model: AdditiveModel, values: np.ndarray, offset: np.ndarray, ax: Axes | None
) -> Figure:
    waterfall = Waterfall.of(model, values, offset, _MOST_TERMS)
    ax = style.axes_or_new(ax, 7.5, 1.6 + 0.34 * len(waterfall.steps))
    _draw_steps(ax, waterfall.ends)
    names = ["intercept", *(_folded(label) for label, _ in waterfall.steps), "score"]
    ax.set_yticks(range(len(names)), [style.literal(name) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.set_xmargin(0.15)
    ax.set_title(style.literal(waterfall.headline), loc="left", fontsize=11, fontweight="bold")
    ax.set_xlabel(style.literal(waterfall.scale), fontsize=9)
    style.tidy(ax)
    return style.figure_of(ax)


def _folded(label: str) -> str:
    return label if len(label) <= _LONGEST_LINE else label.replace(" & ", "\n& ", 1)


def _draw_steps(ax: Axes, ends: np.ndarray) -> None:
    sizes, places = np.diff(ends), np.arange(len(ends))
    colours = [style.MAIN if size >= 0 else style.AGAINST for size in sizes]
    bars = ax.barh(places[1:], sizes, left=ends[:-1], height=0.66, color=colours)
    for bar in bars:
        bar.sticky_edges.x.clear()
    ax.bar_label(bars, [labels.signed(size) for size in sizes], padding=3, fontsize=8)
    ax.vlines(ends, places, places + 1, style.QUIET, linewidth=0.6)
    for place, value in ((0, ends[0]), (len(ends), ends[-1])):
        ax.plot(value, place, "D", color="black", markersize=5)
        ax.annotate(
            labels.number(value),
            (value, place),
            (7, 0),
            textcoords="offset points",
            va="center",
            fontsize=8,
        )
