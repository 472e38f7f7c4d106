"""Calibration and lift, on rows with a known target."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from matplotlib.typing import ColorType

from glassformer.analysis import labels
from glassformer.analysis.calibration_curve import CalibrationCurve
from glassformer.analysis.deciles import Deciles
from glassformer.families.base import ScoredRows
from glassformer.families.quantile import Pinball
from glassformer.model.model import AdditiveModel
from glassformer.plots import style


def plot_calibration(model: AdditiveModel, rows: ScoredRows, ax: Axes | None) -> Figure:
    """Actual against predicted, as a curve and in tenths. On the diagonal it is calibrated."""
    ax, scores = style.axes_or_new(ax, 5.2, 4.6), style.leading_scores(model)
    curves = [CalibrationCurve.of(rows, column) for column in scores]
    for column, curve, look in zip(scores, curves, style.series_looks(len(scores)), strict=True):
        deciles = Deciles.of(rows, column)
        line = _line(look)
        if curve is not None:
            line["ls"] = "none"
        ax.plot(deciles.predicted, deciles.actual, **line)
        if len(scores) == 1:
            ax.vlines(deciles.predicted, *deciles.limits, color=look.colour, alpha=0.5, linewidth=1)
    span = np.array([min(ax.dataLim.min), max(ax.dataLim.max)])
    for curve, look in zip(curves, style.series_looks(len(scores)), strict=True):
        if curve is not None:
            span = np.array([min(span[0], curve.predicted[0]), max(span[1], curve.predicted[-1])])
            draw_curve(ax, curve, look.colour, look.line, 0.16 / len(scores) ** 0.5)
    ax.plot(span, span, "--", color=style.QUIET, linewidth=0.8, zorder=1)
    keep_near(ax, span)
    ax.set_xlabel(f"Predicted {_outcome(model)}", fontsize=9)
    ax.set_ylabel(f"Actual {_outcome(model)}", fontsize=9)
    ax.locator_params(nbins=5)
    style.add_legend(ax, model, scores)
    style.tidy(ax)
    return style.figure_of(ax)


def draw_curve(
    ax: Axes, curve: CalibrationCurve, colour: ColorType, line: Any = "-", alpha: float = 0.16
) -> None:
    ax.plot(curve.predicted, curve.actual, color=colour, linestyle=line, linewidth=1.4)
    ax.fill_between(curve.predicted, *curve.limits, color=colour, alpha=alpha, linewidth=0)


def keep_near(ax: Axes, span: np.ndarray) -> None:
    """A band that is very wide at one end must not squeeze the diagonal flat."""
    if margin := np.ptp(span) / 2:
        low, high = ax.get_ylim()
        ax.set_ylim(max(low, span[0] - margin), min(high, span[1] + margin))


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
