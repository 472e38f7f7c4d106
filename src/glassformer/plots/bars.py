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

_MOST_TERMS, _LONGEST_LINE = 12, 36
_MOST_TERMS = 20
_PAIR = "#7fabd9"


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
    ax = style.axes_or_new(ax, 7, 1.3 + 0.26 * len(leading))
    colours = [_PAIR if name in pairs else style.MAIN for name in leading.index]
    bars = ax.barh(range(len(leading)), leading.to_numpy(), height=0.66, color=colours)
    ax.bar_label(bars, [number(size, 3) for size in leading], padding=3, fontsize=8)
    ax.set_yticks(range(len(leading)), [style.plain(name) for name in leading.index])
    ax.set_ylim(len(leading) - 0.4, -0.6)
    ax.set_xmargin(0.12)
    label = f"Mean absolute effect on {labels.score_label(model)}"
    if len(leading) < len(importance):
        label += f"\n(the leading {len(leading)} of {len(importance):,} terms)"
    ax.set_xlabel(style.literal(label), fontsize=9)
    ax.set_title(labels.remainder_note(model), loc="right", fontsize=7.5, color=style.QUIET)
    style.tidy(ax)
    return style.figure_of(ax)
