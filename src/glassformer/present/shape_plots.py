"""Figures of one feature's effect, or of the leading features' together."""

from math import ceil
from typing import Literal, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from glassformer.additive.model import AdditiveModel
from glassformer.data.names import Name
from glassformer.errors import InputError
from glassformer.present import style
from glassformer.present.names import find_term
from glassformer.present.shape_panel import draw_shape

MAX_PANELS = 12
_MAX_LEGEND_ENTRIES = 30


def plot_shapes(model: AdditiveModel, feature: Name | None, ax: Axes | None) -> Figure:
    if feature is not None:
        return _plot_one(model, find_term(model, feature)[0], ax)
    if ax is not None:
        raise InputError("An `ax` holds one feature's effect, so name the feature.")
    return _plot_leading(model)


def _plot_one(model: AdditiveModel, position: int, ax: Axes | None) -> Figure:
    ax = style.new_figure(6.4, 4.2).add_subplot() if ax is None else ax
    draw_shape(ax, model, position)
    ax.set_ylabel(f"Effect on {style.score_label(model)}", fontsize=9)
    if model.estimate.remainder is not None:
        ax.set_title(style.remainder_note(model), loc="right", fontsize=7.5, color=style.QUIET)
    _add_legend(ax, model, "best")
    return cast(Figure, ax.get_figure(root=True))


def _plot_leading(model: AdditiveModel) -> Figure:
    """The panels share their vertical scale, so that sizes can be compared."""
    importance = np.array(
        [profile.importance for profile in model.estimate.profiles[: len(model.schema.features)]]
    )
    leading = np.argsort(-importance, kind="stable")[:MAX_PANELS]
    n_columns = 2 if len(leading) == 4 else min(len(leading), 3)
    n_rows = ceil(len(leading) / n_columns)
    figure = style.new_figure(max(4.0 * n_columns, 7), 2.9 * n_rows + 0.7)
    for k, position in enumerate(leading):
        ax = figure.add_subplot(n_rows, n_columns, k + 1, sharey=figure.axes[0] if k else None)
        draw_shape(ax, model, position)
        if k % n_columns == 0:
            ax.set_ylabel(style.score_label(model), fontsize=9)
    title = f"Effects on {style.score_label(model)}"
    if len(leading) < len(importance):
        title += f": the leading {len(leading)} of {len(importance):,} features"
    figure.suptitle(title, fontweight="bold")
    footnote = f"Grey shows where the training rows lie. {style.remainder_note(model)}"
    figure.supxlabel(footnote, fontsize=9, color=style.QUIET)
    _add_legend(figure, model, "outside right upper")
    return figure


def _add_legend(
    owner: Axes | Figure, model: AdditiveModel, place: Literal["best", "outside right upper"]
) -> None:
    if model.classes is not None and 2 < len(model.classes) <= _MAX_LEGEND_ENTRIES:
        lines = [Line2D([], [], color=c) for c in style.score_colours(len(model.classes))]
        labels = [" " + style.plain(label, 20) for label in model.classes]
        owner.legend(lines, labels, loc=place, fontsize=8, frameon=False)
