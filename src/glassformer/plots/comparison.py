"""Two or more models on the same rows: double lift, dislocation and decision curves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from glassformer.analysis import labels
from glassformer.analysis.comparison import ComparedModels, Disagreement, net_benefit, net_benefits
from glassformer.common.errors import InputError
from glassformer.common.messages import number, quote
from glassformer.model.histograms import tenths
from glassformer.plots import style
from glassformer.plots.one_way import name_places

_TAIL = 0.01  # of the weight may lie in each open-ended bar
_LEGEND = {"fontsize": 8, "frameon": False, "handlelength": 3}


def plot_double_lift(compared: ComparedModels, other: Any, toward: Any, ax: Axes | None) -> Figure:
    """The better model's line stays nearer to what happened, above all at the ends."""
    gap = Disagreement.of(compared, other, toward)
    if lacking := [name for name in gap.names if name in compared.ranks_only]:
        raise InputError(
            f"A double lift needs expected events, and {quote(lacking[0])} gives only a ranking."
        )
    ax, weight = style.axes_or_new(ax), compared.first.weight / compared.first.weight.sum()
    group = tenths(gap.change, weight)

    def means(values: np.ndarray) -> np.ndarray:
        return np.bincount(group, weight * values) / np.bincount(group, weight)

    actual, expected = zip(*(rows.outcome(gap.column) for rows in gap.entries), strict=True)
    common, name, own = actual[0], "actual", expected
    if not np.array_equal(*actual):  # as for a quantile, where the aim is what they share
        common, name, own = expected[0], "aim", actual
    ax.plot(means(common), "D", color="black", ms=5, label=name, zorder=3)
    for entry, values, look in zip(gap.names, own, style.series_looks(2), strict=True):
        _series(ax, np.arange(group.max() + 1), means(values), look, entry)
    name_places(ax, [_change_text(gap, change) for change in means(gap.change)])
    ax.set_xlabel(_named(f"Tenths of the rows, by the {_change_words(compared, gap)}"), fontsize=9)
    ax.set_ylabel(style.wrapped(labels.mean_label(_outcome_words(compared, gap)), 36), fontsize=9)
    ax.legend(**_LEGEND)
    style.tidy(ax)
    return style.figure_of(ax)


def plot_dislocation(compared: ComparedModels, other: Any, toward: Any, ax: Axes | None) -> Figure:
    gap, ax = Disagreement.of(compared, other, toward), style.axes_or_new(ax)
    weight = compared.first.weight / compared.first.weight.sum()
    ends = np.quantile(gap.change, [_TAIL, 1 - _TAIL], weights=weight, method="inverted_cdf")
    least = 0.01 if gap.is_ratio else np.abs(ends).max() / 100 or 1.0
    locator = MaxNLocator(24, steps=[1, 2, 5, 10])
    edges = np.array(locator.tick_values(min(ends[0], -least), max(ends[1], least)))
    # Rounded, so that a change of exactly 10% does not fall on both sides of that edge.
    step = edges[1] - edges[0]
    place = np.floor(np.round((gap.change - edges[0]) / step, 9)).clip(-1, len(edges) - 1)
    shares = np.bincount(place.astype(int) + 1, weight, len(edges) + 1)
    lefts = np.append(edges[0] - step, edges)
    is_open = np.isin(np.arange(len(lefts)), [0, len(edges)])
    hatches = np.where(is_open, "///", "")
    ax.bar(lefts, shares, step, align="edge", color=style.MAIN, edgecolor="white", hatch=hatches)
    ax.axvline(0, color=style.QUIET, linewidth=0.8)
    if gap.is_ratio:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    up, down = weight @ (gap.change > 1e-12), weight @ (gap.change < -1e-12)
    rest = " Hatched: all beyond." * bool(shares[is_open].any())
    ax.set_title(f"{down:.0%} fall and {up:.0%} rise.{rest}", loc="left", fontsize=8)
    words = _change_words(compared, gap)
    ax.set_xlabel(_named(words[0].upper() + words[1:]), fontsize=9)
    basis = "weight" if compared.first.target.exposure is None else "exposure"
    ax.set_ylabel(f"Share of the {basis}", fontsize=9)
    style.tidy(ax)
    return style.figure_of(ax)


def plot_decision_curve(compared: ComparedModels, ax: Axes | None) -> Figure:
    """Up to the threshold that hardly any row reaches."""
    highest = max(np.quantile(rows.prediction[:, -1], 0.995) for rows in compared.entries.values())
    thresholds = np.linspace(0, 1, 101)[1:] * np.clip(1.1 * highest, 1e-6, 0.99)
    benefits, ax = net_benefits(compared, thresholds), style.axes_or_new(ax)
    for (name, benefit), look in zip(
        benefits.items(), style.series_looks(len(benefits)), strict=True
    ):
        _series(ax, thresholds, benefit, look, name, markevery=10)
    everyone = net_benefit(compared.first, np.ones(len(compared.first)), thresholds)
    ax.plot(thresholds, everyone, ":", color=style.QUIET, linewidth=1.2, label="act on all")
    ax.plot(thresholds, 0 * thresholds, color="black", linewidth=0.8, label="act on none")
    top = max(everyone[0], *(benefit.max() for benefit in benefits.values()), 1e-6)
    ax.set_ylim(-0.15 * top, 1.1 * top)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel(
        _named(f"Act if the probability of {compared.family.value_words(1)} reaches"), fontsize=9
    )
    ax.set_ylabel("Net benefit, in true positives a row", fontsize=9)
    ax.legend(**_LEGEND)
    style.tidy(ax)
    return style.figure_of(ax)


def _series(
    ax: Axes, x: np.ndarray, y: np.ndarray, look: style.Look, name: Any, **more: Any
) -> None:
    label = " " + style.wrapped(name, 28)  # Matplotlib hides a name like "_a"
    ax.plot(x, y, color=look.colour, ls=look.line, marker=look.marker, ms=4, label=label, **more)


def _named(words: str) -> str:
    return style.wrapped(words, 50)


def _change_words(compared: ComparedModels, gap: Disagreement) -> str:
    what = "hazard" if compared.family.ties_rows else f"predicted {_outcome_words(compared, gap)}"
    unit = f"% of the {what}" if gap.is_ratio else f"the {what}"
    return f"change from {gap.names[1]} to {gap.names[0]}, in {unit}"


def _change_text(gap: Disagreement, change: float) -> str:
    if not gap.is_ratio:
        return number(change, 3)
    return f"{change:+z.0%}" if abs(change) >= 0.02 else f"{change:+z.1%}"


def _outcome_words(compared: ComparedModels, gap: Disagreement) -> str:
    if classes := compared.family.score_labels:
        return f"share of {labels.class_words(classes[gap.column])}"
    return compared.family.outcome_words(compared.target_label)
