"""Calibration and lift, on rows with a known target."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from glassformer.analysis import labels
from glassformer.analysis.deciles import Deciles
from glassformer.families.base import ScoredRows
from glassformer.families.quantile import Pinball
from glassformer.model.model import AdditiveModel
from glassformer.plots import style


def plot_calibration(model: AdditiveModel, rows: ScoredRows, ax: Axes | None) -> Figure:
    """Actual against predicted. A calibrated model lies on the diagonal."""
    ax, scores = style.axes_or_new(ax, 5.2, 4.6), style.leading_scores(model)
    for column, look in zip(scores, style.series_looks(len(scores)), strict=True):
        deciles = Deciles.of(rows, column)
        ax.plot(deciles.predicted, deciles.actual, **_line(look))
        if len(scores) == 1:
            ax.vlines(deciles.predicted, *deciles.limits, color=look.colour, alpha=0.3, linewidth=4)
    span = min(ax.dataLim.min), max(ax.dataLim.max)
    ax.plot(span, span, "--", color=style.QUIET, linewidth=0.8, zorder=1)
    ax.set_xlabel(f"Predicted {_outcome(model)}", fontsize=9)
    ax.set_ylabel(f"Actual {_outcome(model)}", fontsize=9)
    ax.locator_params(nbins=5)
    style.add_legend(ax, model, scores)
    style.tidy(ax)
    return style.figure_of(ax)


def plot_lift(model: AdditiveModel, rows: ScoredRows, ax: Axes | None) -> Figure:
    """Each tenth's mean as a multiple of the overall mean, where such a ratio has a meaning."""
    ax, scores = style.axes_or_new(ax), style.leading_scores(model)
    actual, is_mean = rows.outcome()[0], not isinstance(model.family, Pinball)
    is_share = model.family.valid_range == (0, 1)
    is_ratio = is_mean and (is_share or (actual.min() >= 0 and actual.any()))
    for column, look in zip(scores, style.series_looks(len(scores)), strict=True):
        deciles = Deciles.of(rows, column)
        unit = (deciles.overall or 1.0) if is_ratio else 1.0
        middle = deciles.share.cumsum() - deciles.share / 2
        if len(scores) == 1:
            width = 0.85 * deciles.share
            ax.bar(middle, deciles.actual / unit, width, color=look.colour, label="actual")
            ax.plot(
                middle, deciles.predicted / unit, "o-", color=style.AGAINST, ms=4, label="predicted"
            )
            ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize=8, frameon=False)
        elif deciles.overall:
            ax.plot(middle, deciles.actual / unit, **_line(look))
    ax.axhline(1 if is_ratio else deciles.overall, color=style.QUIET, linewidth=0.8, linestyle="--")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlim(0, 1)
    ranked = "Rows" if model.schema.roles.exposure is None else "Exposure"
    ax.set_xlabel(f"{ranked}, from lowest to highest prediction", fontsize=9)
    plain = labels.mean_label(_outcome(model)) if is_mean else _outcome(model)
    ax.set_ylabel("Times the overall mean" if is_ratio else plain, fontsize=9)
    style.add_legend(ax, model, scores)
    style.tidy(ax)
    return style.figure_of(ax)


def _line(look: style.Look) -> dict[str, Any]:
    return {"color": look.colour, "ls": look.line, "marker": look.marker, "lw": 1.2, "ms": 4}


def _outcome(model: AdditiveModel) -> str:
    family = model.family
    words = family.score_words if isinstance(family, Pinball) else family.outcome_words
    return style.wrapped(words(labels.target_label(model)), 32)
