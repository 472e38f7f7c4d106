"""Figures of one term's effect, or of several together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassformer.analysis import labels
from glassformer.common.errors import InputError
from glassformer.common.messages import counted
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import count_terms
from glassformer.plots import style
from glassformer.plots.canvas import new_axes
from glassformer.plots.choosing import (
    Chosen,
    find_terms,
    leading_shapes,
    references_by_term,
    strong_pairs,
)
from glassformer.plots.curves import draw_curves
from glassformer.plots.heat_map import draw_heat_maps, least_limit
from glassformer.plots.layouts import Curves, Grid, pair_layouts, with_both_shapes
from glassformer.plots.views import View

Panel = tuple[Curves | Grid, View]

_MOST_CLASS_PANELS = 6
_MAP_KEY = "+ raises the score and − lowers it. Grey has no training rows."


def plot_effects(
    model: AdditiveModel, names: Any, ax: Axes | None, scale: str = "link", reference: Any = None
) -> Figure:
    if names is None:
        chosen = leading_shapes(model) + (pairs := strong_pairs(model))
    else:
        chosen = _with_their_pair(model, names, ax is not None)
    is_one = names is not None and len(chosen) == 1
    if ax is not None and not is_one:
        raise InputError("An `ax` holds one feature's effect, so name the feature.")
    references = references_by_term(model, chosen, reference)
    views = [View.of(model, *term, scale, references.get(term[0])) for term in chosen]
    if is_one:
        return _plot_one(model, _panels(model, chosen[0], views[0], _MOST_CLASS_PANELS), ax, chosen)
    panels = [
        panel
        for term, view in zip(chosen, views, strict=True)
        for panel in _panels(model, term, view, 1 if names is None and term in pairs else 3)
    ]
    n_drawn, n_features = len(leading_shapes(model)), count_terms(model.terms)[0]
    is_cut = names is None and n_drawn < n_features
    cut = f": the leading {n_drawn} of {n_features:,} features" if is_cut else ""
    return _plot_several(model, panels, cut)


def _with_their_pair(model: AdditiveModel, names: Any, has_ax: bool) -> list[Chosen]:
    """A list of two features has always drawn their pair, so it still does."""
    chosen = find_terms(model, names)
    positions = sorted(position for position, _ in chosen)
    if any(term.is_pair and sorted(term.positions) == positions for term in model.terms):
        return [*([] if has_ax else chosen), model.find_term(list(names))]
    return chosen


def _panels(model: AdditiveModel, term: Chosen, view: View, most: int = 3) -> list[Panel]:
    position, swapped = term
    if model.terms[position].is_pair:
        return [(layout, view) for layout in pair_layouts(model, position, most, swapped)]
    return [(Curves.of_main(model, position, np.arange(model.family.n_scores)), view)]


def _plot_one(
    model: AdditiveModel, panels: list[Panel], ax: Axes | None, chosen: list[Chosen]
) -> Figure:
    (first, view), (position, _) = panels[0], chosen[0]
    if ax is not None and len(panels) > 1:
        raise InputError("This pair needs a panel for each class, so it cannot go on one `ax`.")
    notes = [_MAP_KEY] if isinstance(first, Grid) else []
    if 1 < len(panels) < model.family.n_scores:
        notes.append(f"The {len(panels)} classes most affected, of {model.family.n_scores}.")
    if model.remainder is not None:
        notes.append(labels.remainder_note(model))
    is_plain = ax is None and len(panels) == 1 and view.reference is None
    if is_plain and isinstance(first, Grid) and first.lacks_its_shapes:
        whole = replace(view, values=with_both_shapes(model, position), limits=None)
        panels = [
            (replace(first, title="The pair alone"), view),
            (replace(first, title="With both shapes"), whole),
        ]
    layouts, height = [layout for layout, _ in panels], 4.4 if isinstance(first, Grid) else 3.5
    size = (6.4, height) if len(panels) == 1 else (4.6, 0.85 * height)
    axes = [ax] if ax is not None else new_axes(layouts, _n_columns(len(panels)), *size)
    draw_panels(model, axes, panels, view.title(model))
    if len(axes) == 1:
        axes[0].set_title("\n".join(notes), loc="right", fontsize=7.5, color=style.QUIET)
    else:
        style.figure_of(axes[0]).supxlabel(" ".join(notes), fontsize=9, color=style.QUIET)
    return style.figure_of(axes[0])


def draw_panels(
    model: AdditiveModel, axes: Sequence[Axes], panels: Sequence[Panel], label: str
) -> None:
    """One term's panels, on one scale."""
    if maps := [(layout, view) for layout, view in panels if isinstance(layout, Grid)]:
        draw_heat_maps(axes, maps, least_limit(model), label)
    for ax, (layout, view) in zip(axes, panels, strict=True):
        if isinstance(layout, Curves):
            draw_curves(ax, layout, view)
            ax.set_title(style.wrapped(layout.title), fontsize=9)
            ax.set_ylabel(style.wrapped(label, 45), fontsize=9)
            style.add_key(ax, layout.names, layout.key)
    if not maps:
        _share_scale(axes)


def _plot_several(model: AdditiveModel, panels: list[Panel], cut: str) -> Figure:
    """The curves share their vertical scale, so that sizes can be compared."""
    n_columns = _n_columns(len(panels))
    axes = new_axes([layout for layout, _ in panels], n_columns, max(4.0, 7 / n_columns), 2.7)
    figure, score = style.figure_of(axes[0]), replace(panels[0][1], reference=None).title(model)
    scores = np.arange(model.family.n_scores)
    for ax, (layout, view) in zip(axes, panels, strict=True):
        if isinstance(layout, Grid):
            draw_heat_maps([ax], [(layout, view)], least_limit(model), view.against.lstrip(", "))
            continue
        draw_curves(ax, layout, view)
        title = (layout.title + view.against).lstrip(", ")
        ax.set_title(style.wrapped(title), fontsize=9, color=style.QUIET)
        if layout.title or len(scores) == 1:  # the figure's own key names the classes
            style.add_key(ax, layout.names, layout.key)
    _share_scale([ax for ax in axes if not ax.images])
    figure.suptitle(style.literal(score) + cut, fontweight="bold")
    figure.supxlabel(_footnote(model, panels), fontsize=9, color=style.QUIET)
    style.add_legend(figure, model, scores, "outside right upper")
    return figure


def _n_columns(n_panels: int) -> int:
    return 2 if n_panels == 4 else min(n_panels, 3)


def _share_scale(axes: Sequence[Axes]) -> None:
    for ax in axes[1:]:
        ax.sharey(axes[0])
    for ax in axes[:1]:
        ax.autoscale(axis="y")


def _footnote(model: AdditiveModel, panels: list[Panel]) -> str:
    has_bands = any(isinstance(x, Curves) and view.limits is not None for x, view in panels)
    key = "Shading is the 95% band. " * has_bands + "Grey bars show where the training rows lie."
    if n_pairs := count_terms(model.terms)[1]:
        key += f" The model has {counted(n_pairs, 'pair')}."
    if any(isinstance(layout, Grid) for layout, _ in panels):
        key += f"\nIn a heat map, {_MAP_KEY}"
    return f"{key}\n{labels.remainder_note(model)}"
