"""Figures of one term's effect, or of the leading features' together."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassformer.analysis import labels
from glassformer.common.errors import InputError
from glassformer.common.messages import counted
from glassformer.data.frames.names import Name
from glassformer.model.model import AdditiveModel
from glassformer.plots import style
from glassformer.plots.heat_map import plot_pair
from glassformer.plots.main_panel import MainPanel, draw_main

_MOST_PANELS = 12


def plot_effects(
    model: AdditiveModel, term: Name | Sequence[Name] | None, ax: Axes | None
) -> Figure:
    if term is None:
        if ax is not None:
            raise InputError("An `ax` holds one feature's effect, so name the feature.")
        return _plot_leading(model)
    position, swapped = model.find_term(term)
    if position < len(model.schema.features):
        return _plot_main(model, position, style.axes_or_new(ax))
    return plot_pair(model, position, swapped, ax)


def _plot_main(model: AdditiveModel, position: int, ax: Axes) -> Figure:
    scores = np.arange(model.family.n_scores)
    draw_main(ax, MainPanel.of(model, position, scores))
    ax.set_ylabel(style.literal(f"Effect on {labels.score_label(model)}"), fontsize=9)
    if model.remainder is not None:
        ax.set_title(labels.remainder_note(model), loc="right", fontsize=7.5, color=style.QUIET)
    style.add_legend(ax, model, scores)
    return style.figure_of(ax)


def _plot_leading(model: AdditiveModel) -> Figure:
    """The panels share their vertical scale, so that sizes can be compared."""
    n_features, scores = len(model.schema.features), np.arange(model.family.n_scores)
    importance = np.array([profile.importance for profile in model.profiles[:n_features]])
    leading = np.argsort(-importance, kind="stable")[:_MOST_PANELS]
    panels = [MainPanel.of(model, position, scores) for position in leading]
    n_columns = 2 if len(panels) == 4 else min(len(panels), 3)
    n_rows, score = ceil(len(panels) / n_columns), style.literal(labels.score_label(model))
    figure = style.new_figure(max(4.0 * n_columns, 7), 2.9 * n_rows + 0.8)
    for k, panel in enumerate(panels):
        ax = figure.add_subplot(n_rows, n_columns, k + 1, sharey=figure.axes[0] if k else None)
        draw_main(ax, panel)
        if k % n_columns == 0:
            ax.set_ylabel(score, fontsize=9)
    cut = f": the leading {len(panels)} of {n_features:,} features"
    figure.suptitle(f"Effects on {score}{cut * (len(panels) < n_features)}", fontweight="bold")
    figure.supxlabel(_footnote(model, panels), fontsize=9, color=style.QUIET)
    style.add_legend(figure, model, scores, "outside right upper")
    return figure


def _footnote(model: AdditiveModel, panels: list[MainPanel]) -> str:
    has_bands = any(panel.limits is not None for panel in panels)
    key = "Shading is the 95% band. " * has_bands + "Grey shows where the training rows lie."
    if n_pairs := len(model.tables.pairs):
        key += f" The model also has {counted(n_pairs, 'pair')}."
    return f"{key}\n{labels.remainder_note(model)}"
