"""Calibration and lift, on rows with a known target."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from glassformer.analysis import labels
from glassformer.analysis.deciles import Deciles
from glassformer.data.grid.sample import Sample
from glassformer.model.model import AdditiveModel
from glassformer.plots import style


def plot_calibration(
    model: AdditiveModel, sample: Sample, score: np.ndarray, ax: Axes | None
) -> Figure:
    """Actual against predicted. A calibrated model lies on the diagonal."""
    ax, scores = style.axes_or_new(ax, 5.2, 4.6), style.leading_scores(model)
    for column, colour in zip(scores, style.score_colours(len(scores)), strict=True):
        deciles = Deciles.of(model.family, sample, score, column)
        x, y, reach = deciles.predicted, deciles.actual, deciles.half_width
        ax.plot(x, y, "o-", color=colour, linewidth=1.2, markersize=4)
        if len(scores) == 1:
            lowest = -np.inf if model.family.link == "identity" else 0
            highest = 1 if model.family.has_classes else np.inf
            ends = np.clip([y - reach, y + reach], lowest, highest)
            ax.vlines(x, ends[0], ends[1], color=colour, alpha=0.3, linewidth=4)
    span = min(ax.dataLim.min), max(ax.dataLim.max)
    ax.plot(span, span, "--", color=style.QUIET, linewidth=0.8, zorder=1)
    ax.set_xlabel(f"Predicted {_outcome(model)}", fontsize=9)
    ax.set_ylabel(f"Actual {_outcome(model)}", fontsize=9)
    ax.locator_params(nbins=5)
    style.add_legend(ax, model, scores)
    style.tidy(ax)
    return style.figure_of(ax)


def plot_lift(model: AdditiveModel, sample: Sample, score: np.ndarray, ax: Axes | None) -> Figure:
    """Each tenth's mean as a multiple of the overall mean, where such a ratio has a meaning."""
    ax, scores = style.axes_or_new(ax), style.leading_scores(model)
    is_ratio = model.family.has_classes or (sample.target.min() >= 0 and sample.target.any())
    for column, colour in zip(scores, style.score_colours(len(scores)), strict=True):
        deciles = Deciles.of(model.family, sample, score, column)
        unit = (deciles.overall or 1.0) if is_ratio else 1.0
        middle = deciles.share.cumsum() - deciles.share / 2
        if len(scores) == 1:
            width = 0.85 * deciles.share
            ax.bar(middle, deciles.actual / unit, width, color=colour, label="actual")
            ax.plot(
                middle, deciles.predicted / unit, "o-", color=style.AGAINST, ms=4, label="predicted"
            )
            ax.legend(loc="upper left", fontsize=8, frameon=False)
        elif deciles.overall:
            ax.plot(middle, deciles.actual / unit, "o-", color=colour, linewidth=1.2, markersize=4)
    ax.axhline(1 if is_ratio else deciles.overall, color=style.QUIET, linewidth=0.8, linestyle="--")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlim(0, 1)
    ranked = "Rows" if model.schema.roles.exposure is None else "Exposure"
    ax.set_xlabel(f"{ranked}, from lowest to highest prediction", fontsize=9)
    ax.set_ylabel("Times the overall mean" if is_ratio else f"Mean {_outcome(model)}", fontsize=9)
    style.add_legend(ax, model, scores)
    style.tidy(ax)
    return style.figure_of(ax)


def _outcome(model: AdditiveModel) -> str:
    if model.classes is None:
        return style.literal(labels.target_label(model).removeprefix("the "))
    is_binary = len(model.classes) == 2
    return style.literal(f"share of {labels.class_label(model, 1) if is_binary else 'the class'}")
