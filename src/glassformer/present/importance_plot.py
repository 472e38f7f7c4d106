"""The leading terms as bars."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassformer.additive.model import AdditiveModel
from glassformer.present import labels, style
from glassformer.present.frames import summary
from glassformer.present.names import term_names

_MOST_TERMS = 20
_PAIR = "#7fabd9"


def plot_importance(model: AdditiveModel, ax: Axes | None) -> Figure:
    importance = summary(model)["importance"]
    leading, pairs = importance.iloc[:_MOST_TERMS], term_names(model)[len(model.schema.features) :]
    ax = style.axes_or_new(ax, 7, 1.3 + 0.26 * len(leading))
    colours = [_PAIR if name in pairs else style.MAIN for name in leading.index]
    bars = ax.barh(range(len(leading)), leading.to_numpy(), height=0.66, color=colours)
    ax.bar_label(bars, [labels.number(size, 3) for size in leading], padding=3, fontsize=8)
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
