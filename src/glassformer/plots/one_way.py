"""Actual against expected along one column."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassformer.analysis import labels
from glassformer.analysis.one_way import OneWay
from glassformer.model.model import AdditiveModel
from glassformer.plots import style

_MOST_DRAWN = 40
_BAR_HEIGHT = 0.22  # of the axes
_LETTERS_AN_INCH, _INCHES_A_LINE = 13, 0.125


def plot_one_way(model: AdditiveModel, one_way: OneWay, ax: Axes | None) -> Figure:
    weight = one_way.of_score(0)["weight"].to_numpy().reshape(len(one_way.labels), -1).sum(axis=1)
    drawn = np.arange(len(weight))
    if len(drawn) > _MOST_DRAWN and not one_way.in_order.any():
        drawn = np.sort(np.argsort(-weight, kind="stable")[:_MOST_DRAWN])
    ax, scores = style.axes_or_new(ax, *size_for(one_way, 6.4, 3.6)), style.leading_scores(model)
    outcome = model.family.outcome_words(labels.target_label(model))
    if one_way.periods:
        measure, least = _draw_periods(ax, model, one_way, drawn), -np.inf
    else:
        measure, least = labels.mean_label(outcome), model.family.valid_range[0]
        nudges = _nudges(len(scores))
        for column, nudge, look in zip(
            scores, nudges, style.series_looks(len(scores)), strict=True
        ):
            table = one_way.of_score(column).iloc[drawn]
            _draw(ax, table, one_way.in_order[drawn], look, nudge, is_alone=len(scores) == 1)
    heights = _BAR_HEIGHT * weight[drawn] / weight[drawn].max()
    along = ax.get_xaxis_transform()
    basis = "weight" if model.schema.roles.exposure is None else "exposure"
    ax.bar(
        range(len(drawn)), heights, 0.8, label=basis, transform=along, color=style.DENSITY, zorder=0
    )
    low, high = ax.get_ylim()
    ax.set_ylim(low - (high - low) * _BAR_HEIGHT / (1 - _BAR_HEIGHT), high)
    ax.set_yticks([y for y in ax.get_yticks() if max(low, least) <= y <= high])
    name_places(ax, [one_way.labels[k] for k in drawn])
    left_out = f"\n(the {len(drawn)} heaviest of {len(weight):,})" * (len(drawn) < len(weight))
    ax.set_xlabel(style.wrapped(one_way.name) + left_out, fontsize=9)
    ax.set_ylabel(style.wrapped(measure, 36), fontsize=9)
    if one_way.periods:
        _name_periods(ax, one_way)
    elif len(scores) == 1:
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, fontsize=8, frameon=False)
    else:
        ax.set_title("Markers are actual, and lines expected", loc="left", fontsize=8)
        style.add_legend(ax, model, scores)
    style.tidy(ax)
    return style.figure_of(ax)


def size_for(one_way: OneWay, least_width: float, least_height: float) -> tuple[float, float]:
    """In inches, with room for names that stand upright."""
    count = min(len(one_way.labels), _MOST_DRAWN)
    width = least_width if _INCHES_A_LINE * count < 0.85 * least_width else 7.4
    names = _wrapped(one_way.labels, 0.775 * width * len(one_way.labels) / count)
    longest = max((len(line) for name in names for line in name.splitlines()), default=0)
    return width, least_height + 0.8 * longest / _LETTERS_AN_INCH


def _wrapped(names: list[str], inches: float) -> list[str]:
    """On no more lines than each has room for, along so many inches."""
    n_lines, longest = int(inches / len(names) / _INCHES_A_LINE), max(map(len, names))
    letters = longest if n_lines < 2 else int(1.3 * longest / n_lines)
    return [style.wrapped(name, max(letters, 30)) for name in names]


def name_places(ax: Axes, names: list[str]) -> None:
    """Name 0, 1, 2 and so on along the x axis: upright if the names would touch."""
    width = style.inches(ax)[0]
    places = range(0, len(names), int(np.ceil(len(names) / _MOST_DRAWN)))
    shown = _wrapped([names[k] for k in places], width)
    is_crowded = (max(map(len, shown)) + 1) * len(shown) > _LETTERS_AN_INCH * width
    ax.set_xticks(places, shown, rotation=90 if is_crowded else 0)
    ax.set_xlim(-0.6, len(names) - 0.4)


def _nudges(count: int) -> np.ndarray:
    """So that several series' bars stand side by side."""
    return (np.arange(count) - (count - 1) / 2) * 0.5 / count


def _draw_periods(ax: Axes, model: AdditiveModel, one_way: OneWay, drawn: np.ndarray) -> str:
    """The latest periods side by side, for the last of several classes. Gives the axis's label."""
    column, n_periods = model.family.n_scores - 1, len(one_way.periods)
    table = one_way.of_score(column)
    is_ratio = not (table["expected"] <= 0).any()
    latest = range(n_periods)[-style.MOST_COLOURS :]
    nudges = _nudges(len(latest))
    for k, nudge, look in zip(latest, nudges, style.series_looks(len(latest)), strict=True):
        own, places = table.iloc[k::n_periods].iloc[drawn], np.arange(len(drawn)) + nudge
        miss = own["ratio"] if is_ratio else own["actual"] - own["expected"]
        if is_ratio:
            ax.vlines(places, own["lower"], own["upper"], color=look.colour, alpha=0.3, linewidth=2)
        ax.plot(places, miss, look.marker, color=look.colour, ms=4, zorder=3)
        ax.plot(places, miss.where(one_way.in_order[drawn]), color=look.colour, lw=1, ls=look.line)
    ax.axhline(float(is_ratio), color=style.QUIET, linewidth=0.8)
    of_class = f" for {labels.class_label(model, column)}" if column else ""
    return f"Actual {'over' if is_ratio else 'less'} expected{of_class}"


def _name_periods(ax: Axes, one_way: OneWay) -> None:
    names = list(one_way.periods[-style.MOST_COLOURS :])
    cut = f" (the last {len(names)} of {len(one_way.periods)})" * (names != one_way.periods)
    style.add_key(ax, names, f"{one_way.period_name}{cut}")
    if (legend := ax.get_legend()) is not None:  # the limits leave no room inside
        legend.set_loc("upper left")
        legend.set_bbox_to_anchor((1, 1))


def _draw(
    ax: Axes,
    table: pd.DataFrame,
    in_order: np.ndarray,
    look: style.Look,
    nudge: float,
    is_alone: bool,
) -> None:
    places, actual, expected = np.arange(len(table)) + nudge, table["actual"], table["expected"]
    colour = style.AGAINST if is_alone else look.colour
    ends = table["lower"] * expected, table["upper"] * expected
    ax.vlines(places, *ends, color=look.colour, alpha=0.3, linewidth=4 if is_alone else 2)
    ax.plot(places, actual, look.marker, color=look.colour, ms=4, label="actual", zorder=3)
    ax.plot(places, expected, "_", color=colour, ms=12, mew=1.5, label="expected")
    ax.plot(places, expected.where(in_order), color=colour, linewidth=1, linestyle=look.line)
