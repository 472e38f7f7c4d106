"""A forest plot: a line for each of a few values of each feature, with its contrast and band."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassformer.analysis import labels
from glassformer.analysis.contrasts import Contrasts
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, number, quote
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import count_terms
from glassformer.plots import style, ticks
from glassformer.plots.choosing import Chosen, find_terms, leading_mains, references_by_term
from glassformer.plots.views import View

_INCHES_A_LINE, _LETTERS = 0.2, 36


def plot_forest(
    model: AdditiveModel, names: Any, reference: Any, ax: Axes | None, width: float = 6.8
) -> Figure:
    groups = _contrasts(model, names, reference)
    view = View(np.empty(0), is_ratio=model.family.link.ratio is not None)
    lines = [line for group in groups for line in _lines(group, view)]
    heights = np.array([1 + 0.6 * name.count("\n") for name, _ in lines])
    places = heights.cumsum() - heights / 2
    ax = style.axes_or_new(ax, width, 1.3 + _INCHES_A_LINE * heights.sum())
    if view.is_ratio:
        ax.set_xscale("log")
        ticks.mark_ratios(ax.xaxis)
    ax.axvline(float(view.shown(0.0)), color=style.QUIET, linewidth=0.6)
    titles = np.cumsum([0, *(1 + len(group.names) for group in groups[:-1])])
    for title, group in zip(titles, groups, strict=True):
        _draw(ax, group, places[title + 1 :][: len(group.names)], view)
    ax.set_ylim(heights.sum(), 0)
    _write(ax, places, lines, titles)
    ax.set_xlabel(style.wrapped(view.title(model) + ", with its 95% band", 50), fontsize=9)
    ax.set_title(_footnote(model, len(groups)), loc="left", fontsize=7.5, color=style.QUIET)
    return style.figure_of(ax)


def _contrasts(model: AdditiveModel, names: Any, reference: Any) -> list[Contrasts]:
    if model.family.n_scores > 1:
        raise InputError(
            "A forest plot has one ratio a line, and this model has one for each class. "
            'Use `plot(..., scale="ratio")`.'
        )
    chosen = _leading(model) if names is None else find_terms(model, names)
    if pairs := [model.terms[k].name for k, _ in chosen if model.terms[k].is_pair]:
        raise InputError(f"A forest plot lists features, and {quote(pairs[0])} is a pair.")
    references = references_by_term(model, chosen, reference)
    return [Contrasts.of(model, position, references.get(position)) for position, _ in chosen]


def _leading(model: AdditiveModel) -> list[Chosen]:
    """A random term's levels are a sample of groups, whose contrasts answer no question."""
    leading = leading_mains(model)
    return [x for x in leading if model.terms[x[0]].features[0].role != "random"] or leading


def _lines(group: Contrasts, view: View) -> list[tuple[str, str]]:
    """What stands to the left and to the right: the feature's title, and then each value's."""
    p_value, title = group.term.uncertainty.p_value, labels.name_label(group.term.name)
    if group.n_left_out:
        title += f" ({group.n_left_out:,} rarer ones not shown)"
    lines = [(title, "" if np.isnan(p_value) else labels.p_value(p_value))]
    numbers = view.shown([group.effect, group.lower, group.upper]).T
    for name, is_reference, each in zip(group.names, group.is_reference, numbers, strict=True):
        effect, lower, upper = (_figure(x, view) for x in each)
        band = "" if np.isnan(each[1]) else f" ({lower} to {upper})"
        lines.append((name, "reference" if is_reference else effect + band))
    return [(style.wrapped(name, _LETTERS), words) for name, words in lines]


def _figure(value: float, view: View) -> str:
    return f"{value:.2f}" if view.is_ratio and 0.1 <= value < 100 else number(value, 3)


def _draw(ax: Axes, group: Contrasts, places: np.ndarray, view: View) -> None:
    effect, lower, upper = view.shown([group.effect, group.lower, group.upper])
    own, has_band = ~group.is_reference, ~group.is_reference & ~np.isnan(lower)
    ax.hlines(places[has_band], lower[has_band], upper[has_band], style.MAIN, label="_band")
    ax.plot(effect[own], places[own], "s", color=style.MAIN, markersize=4.5)
    ax.plot(effect[~own], places[~own], "s", color=style.QUIET, mfc="white", markersize=4.5)


def _write(ax: Axes, places: np.ndarray, lines: list[tuple[str, str]], titles: np.ndarray) -> None:
    ax.set_yticks(places, [name for name, _ in lines])
    style.tidy(ax)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    for k, (label, (_, words)) in enumerate(zip(ax.get_yticklabels(), lines, strict=True)):
        label.set_fontweight("bold" if k in titles else "normal")
        ax.annotate(
            words,
            (1, places[k]),
            (6, 0),
            xycoords=("axes fraction", "data"),
            textcoords="offset points",
            va="center",
            fontsize=8,
            color=style.QUIET if k in titles else "black",
        )


def _footnote(model: AdditiveModel, n_drawn: int) -> str:
    n_features, n_pairs = count_terms(model.terms)
    hidden = {"feature": n_features - n_drawn, "pair": n_pairs}
    parts = [counted(count, noun) for noun, count in hidden.items() if count > 0]
    parts += ["the remainder"] * (model.remainder is not None)
    return f"Not shown: {', '.join(parts)}." if parts else ""
