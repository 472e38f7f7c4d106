"""A card's figures: a line a band, with its limits, and a bar for its weight."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassformer.cards import words
from glassformer.cards.scorer import Scorer
from glassformer.common.errors import InputError
from glassformer.data.frames.names import Name, NameIndex
from glassformer.plots import style

_MOST_PANELS, _MOST_BANDS, _MOST_LETTERS, _LINE_LETTERS = 12, 40, 150, 26
_LINE, _PANEL_FRAME, _PANEL_WIDTH = 0.2, 0.75, 5.4  # in inches
_RATIOS = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100])


def plot_card(scorer: Scorer, term: Name | None, ax: Axes | None) -> Figure:
    terms = leading_terms(scorer)
    if term is not None:
        name = terms[NameIndex(terms, "term").position(term)]
        return plot_term(scorer, name, ax, titled=True)
    if ax is not None:
        raise InputError("An `ax` holds one term, so name the term.")
    shown = terms[:_MOST_PANELS]
    columns = _in_columns(scorer, shown, 1 if len(shown) < 3 else 2 if len(shown) < 9 else 3)
    tallest = max(sum(_height(scorer, name) for name in column) for column in columns)
    figure = style.new_figure(max(_PANEL_WIDTH * len(columns), 7), tallest + 0.9)
    for part, column in zip(
        figure.subfigures(1, len(columns), squeeze=False)[0], columns, strict=True
    ):
        heights = [_height(scorer, name) for name in column]
        ratios = [*(height - _PANEL_FRAME for height in heights), tallest - sum(heights) + 1e-3]
        grid = part.add_gridspec(len(ratios), height_ratios=ratios, hspace=0)
        for k, name in enumerate(column):
            plot_term(scorer, name, part.add_subplot(grid[k]), titled=True)
    cut = f": the leading {len(shown)} of {len(terms)} terms" * (len(shown) < len(terms))
    figure.suptitle(style.plain(f"{scorer.printed.title}{cut}", 80), fontweight="bold")
    figure.supxlabel(style.wrapped(key(scorer), 80 * len(columns)), fontsize=9, color=style.QUIET)
    return figure


def plot_term(
    scorer: Scorer, name: str, ax: Axes | None = None, *, titled: bool, width: float = 6.0
) -> Figure:
    ax = style.axes_or_new(ax, width, _height(scorer, name))
    bands, labels = _bands(scorer, name)
    heights = np.array([_lines_in(label) for label in labels])
    places = heights.cumsum() - heights / 2
    _scale(ax, scorer)
    shares = bands["weight"].fillna(0) / (bands["weight"].sum() or 1)
    across = ax.get_yaxis_transform()
    ax.barh(places, shares, height=0.7, color=style.DENSITY, alpha=0.6, transform=across)
    ax.hlines(places, bands["lower"], bands["upper"], style.MAIN, linewidth=1.4)
    ax.plot(bands["value"], places, "o", color=style.MAIN, markersize=4.5)
    texts = words.as_text(scorer)["value"][bands.index]
    if "changed" in bands:
        fitted = bands["fitted"].where(bands["changed"])
        ax.plot(fitted, places, "o", color=style.MAIN, markerfacecolor="white", markersize=4.5)
        texts = texts.mask(bands["changed"], texts + "*")
    for place, text in zip(places, texts, strict=True):
        ax.text(1.02, place, text, transform=across, va="center", fontsize=8, fontweight="bold")
    ax.set_yticks(places, labels)
    ax.set_ylim(heights.sum() + 0.1, -0.1)
    style.tidy(ax)
    if titled:
        n_bands = len(scorer.printed.by_term()[name])
        cut = f" (the heaviest {len(bands)} of {n_bands:,} bands)" * (len(bands) < n_bands)
        ax.set_title(style.wrapped(name + cut, 44), loc="left", fontsize=10, fontweight="bold")
    return style.figure_of(ax)


def key(scorer: Scorer) -> str:
    printed = scorer.printed
    marks = " * was changed by hand. A ring is its fitted figure, and the limits are the ring's."
    return (
        f"A dot is a band's {printed.unit}, and a line its 95% limits. "
        f"Grey is its share of the {words.weight_words(printed)}."
    ) + marks * any(line.is_changed for line in printed.lines)


def leading_terms(scorer: Scorer) -> list[str]:
    sizes = [-profile.importance for profile in scorer.model.profiles]
    return [scorer.binnings[k].name for k in np.argsort(sizes, kind="stable")]


def _bands(scorer: Scorer, name: str) -> tuple[pd.DataFrame, list[str]]:
    bands = scorer.table().iloc[scorer.printed.by_term()[name]]
    bands = bands.loc[bands["weight"].fillna(0).nlargest(_MOST_BANDS).index.sort_values()]
    return bands, [style.wrapped(_shortened(label), _LINE_LETTERS) for label in bands["band"]]


def _shortened(label: str) -> str:
    """A long list of levels loses its last ones, and never a part of one."""
    parts = label.split(", ")
    n_shown = max(int((np.cumsum([len(part) + 2 for part in parts]) <= _MOST_LETTERS).sum()), 1)
    rest = len(parts) - n_shown
    return ", ".join(parts[:n_shown]) + f" and {rest:,} more" * (rest > 0)


def _lines_in(label: str) -> float:
    return 1 + 0.65 * label.count("\n")


def _height(scorer: Scorer, name: str) -> float:
    return _PANEL_FRAME + _LINE * sum(map(_lines_in, _bands(scorer, name)[1]))


def _in_columns(scorer: Scorer, names: Sequence[str], n_columns: int) -> list[list[str]]:
    """Each goes below the column that is shortest so far."""
    columns: list[list[str]] = [[] for _ in range(n_columns)]
    for name in names:
        min(columns, key=lambda column: sum(_height(scorer, x) for x in column)).append(name)
    return columns


def _scale(ax: Axes, scorer: Scorer) -> None:
    """The same for every term. A very wide limit runs off the end, to leave room for the rest."""
    is_ratio = scorer.printed.scale is None
    with np.errstate(divide="ignore"):
        figures = np.array(
            [(x.value, x.fitted, x.lower, x.upper) for x in scorer.printed.lines], float
        )
        figures = np.log(figures) if is_ratio else figures
    low, high = np.nanmin(figures[:, :2]), np.nanmax(figures[:, :2])
    span = high - low or 1.0
    ends = np.clip([np.nanmin(figures), np.nanmax(figures)], low - span / 3, high + span / 3)
    ends += span * np.array([-0.05, 0.05])
    if not is_ratio:
        ax.set_xlim(*ends)
        return
    ax.set_xscale("log")
    ax.set_xlim(*np.exp(ends))
    is_wide = ends[1] - ends[0] > 2
    ax.xaxis.set_major_locator(
        ticker.FixedLocator(_RATIOS.tolist()) if is_wide else ticker.MaxNLocator(5, steps=[1, 2, 5])
    )
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(ticker.NullLocator())
    ax.axvline(1, color=style.QUIET, linewidth=0.6)
