"""Predicted survival beside Kaplan–Meier's: over time by risk group, and at one time."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from glassformer.analysis.calibration_curve import smooth_calibration
from glassformer.analysis.decision_curve import decision_curve, horizon_of
from glassformer.analysis.risk_groups import RiskGroup, followed, risk_groups, usual_time
from glassformer.analysis.survival_curves import Curves
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, number, short
from glassformer.families.base import ScoredRows
from glassformer.families.survival.family import Survival
from glassformer.families.survival.horizon import Horizon
from glassformer.model.model import AdditiveModel
from glassformer.plots import style
from glassformer.plots.performance import draw_curve, keep_near

USUAL_GROUPS = 4
_MOST_STEPS, _N_PREDICTED = 400, 120
_FIRST_COUNT, _POINTS_A_LINE = 34, 11  # beneath the axes


def plot_survival(model: AdditiveModel, rows: ScoredRows, n_groups: int, ax: Axes | None) -> Figure:
    rows = followed(rows)
    groups = risk_groups(rows, usual_time(rows), n_groups)
    ax, looks = (
        style.axes_or_new(ax, 6.4, 4.3 + 0.15 * len(groups)),
        style.series_looks(len(groups)),
    )
    for group, look in zip(groups, looks, strict=True):
        _draw_group(ax, group, look, cast(Survival, model.family).baselines.end)
    end = max(group.end for group in groups) or 1.0
    ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, end))
    ax.set_xticks(ticks[ticks <= end])
    ax.set(xlim=(-0.03 * end, 1.02 * end), ylim=(0, 1.02))
    label_time_axes(ax, model, "Free of the event")
    names = _names(len(groups))
    keys = [Line2D([], [], color=x.colour, marker=x.marker, ms=4) for x in looks]
    ax.legend(keys, names, loc="lower left", fontsize=8, frameon=False)
    title = "Solid: Kaplan–Meier, with 95% limits. Dashed: predicted."
    ax.set_title(title, loc="left", fontsize=8, color=style.QUIET)
    _write_counts(ax, groups, names, ticks[ticks <= end])
    return style.figure_of(ax)


def plot_curves(curves: Curves, ax: Axes | None) -> Figure:
    """Each row's own, with its band if the model has them."""
    model, frame = curves.model, curves.rows.frame
    if frame.n_rows > style.MOST_COLOURS:
        raise InputError(
            f"{counted(frame.n_rows, 'row')} are too many curves to tell apart. Give up to "
            f"{style.MOST_COLOURS}, or give y too for curves by risk group."
        )
    end = curves.family.one_time(max(curves.ends.max(), 0))
    ax, times = style.axes_or_new(ax), np.linspace(0, end, _MOST_STEPS)
    has_bands = model.posterior is not None and bool(curves.family.errors)
    found = curves.with_bands(times) if has_bands else curves.survival(times)[:, :, None]
    for (survival, *limits), look in zip(
        found.swapaxes(1, 2), style.series_looks(len(found)), strict=True
    ):
        ax.plot(times, survival, drawstyle="steps-post", color=look.colour, ls=look.line, lw=1.4)
        if has_bands:
            ax.fill_between(
                times, limits[0], limits[1], step="post", color=look.colour, alpha=0.15, lw=0
            )
    names = range(frame.n_rows) if frame.index is None else frame.index
    style.add_key(ax, [str(name) for name in names], "row")
    ax.set(xlim=(0, end or 1.0), ylim=(0, 1.02))
    title = "Predicted, with 95% bands." if has_bands else "Predicted. This model has no bands."
    ax.set_title(title, loc="left", fontsize=8, color=style.QUIET)
    label_time_axes(ax, model, "Free of the event")
    return style.figure_of(ax)


def plot_calibration_at(
    model: AdditiveModel, rows: ScoredRows, time: float, ax: Axes | None
) -> Figure:
    """The risk of the event by that time. A calibrated model lies on the diagonal."""
    groups = risk_groups(followed(rows, time), time)
    ax, times = style.axes_or_new(ax, 5.2, 4.6), np.array([time])
    risks = 1 - np.hstack([[x.predicted(times), *x.observed(times)] for x in groups])
    predicted, actual, upper, lower = risks[:, ~np.isnan(risks[1])]
    known = Horizon.of(rows, cast(Survival, rows.family).baselines, time)
    curve = smooth_calibration(known.risk, 1.0 * known.happened, known.weight, rows.target.groups)
    ax.plot(predicted, actual, "o", color=style.MAIN, markersize=4)
    ax.vlines(predicted, lower, upper, color=style.MAIN, alpha=0.3, linewidth=4)
    span = 0, max(np.nanmax(risks), 1e-3)
    ax.plot(span, span, "--", color=style.QUIET, linewidth=0.8, zorder=1)
    if curve is not None:
        draw_curve(ax, curve, style.MAIN)
        keep_near(ax, np.array(span))
    ax.set_xlabel(style.wrapped(f"Predicted risk by {_when(model, time)}"), fontsize=9)
    ax.set_ylabel("Actual risk (Kaplan–Meier)", fontsize=9)
    if n_unknown := len(groups) - len(actual):
        note = f"Left out: {counted(n_unknown, 'group')} not followed so long."
        ax.set_title(note, loc="left", fontsize=8, color=style.QUIET)
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    for side in (ax.xaxis, ax.yaxis):
        side.set_major_formatter(PercentFormatter(1))
    style.tidy(ax)
    return style.figure_of(ax)


def plot_decision_curve(
    model: AdditiveModel, rows: ScoredRows, time: float, ax: Axes | None
) -> Figure:
    """Up to a little past the threshold from which the model treats next to nobody."""
    horizon = horizon_of(rows, time)
    highest = np.quantile(horizon.risk[horizon.entered > 0], 0.99)
    curve = decision_curve(horizon, np.linspace(0, np.clip(1.1 * highest, 0.01, 0.95), 100))
    ax, names = style.axes_or_new(ax, 5.6, 4.2), ["by the model", "treat all", "treat none"]
    for column, look in zip(curve, style.series_looks(len(names)), strict=True):
        ax.plot(curve.index, curve[column], color=look.colour, ls=look.line, linewidth=1.4)
    ax.legend(names, loc="upper right", fontsize=8, frameon=False)
    top = max(curve.to_numpy().max(), 1e-3)
    ax.set(xlim=(0, curve.index[-1]), ylim=(-0.15 * top, 1.05 * top))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel(style.wrapped(f"Threshold of risk by {_when(model, time)}"), fontsize=9)
    ax.set_ylabel("Net benefit", fontsize=9)
    style.tidy(ax)
    return style.figure_of(ax)


def label_time_axes(ax: Axes, model: AdditiveModel, chance: str) -> None:
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel(style.wrapped(_clock(model)), fontsize=9)
    ax.set_ylabel(chance, fontsize=9)
    style.tidy(ax)


def _draw_group(ax: Axes, group: RiskGroup, look: style.Look, fit_end: float) -> None:
    steps = group.curve.times[1:]
    if len(steps) > _MOST_STEPS:
        steps = steps[np.linspace(0, len(steps) - 1, _MOST_STEPS).astype(int)]
    times = np.array([0, *steps, group.end])
    survival, lower, upper = group.observed(times)
    [line] = ax.plot(times, survival, drawstyle="steps-post", color=look.colour, lw=1.4)
    line.set(marker=look.marker, markersize=4, markevery=0.2)
    ax.fill_between(times, lower, upper, step="post", color=look.colour, alpha=0.12, linewidth=0)
    times = np.linspace(0, min(group.end, fit_end), _N_PREDICTED)
    ax.plot(times, group.predicted(times), "--", color=look.colour, linewidth=1.2)


def _write_counts(ax: Axes, groups: list[RiskGroup], names: list[str], times: np.ndarray) -> None:
    def write(words: str, time: float, line: int, is_name: bool = False) -> None:
        ax.annotate(
            words,
            (time, 0),
            (-16 * is_name, -_FIRST_COUNT - _POINTS_A_LINE * line),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            ha="right" if is_name else "center",
            fontsize=7.5,
            fontweight="normal" if line else "bold",
            annotation_clip=False,
        )

    write("Rows at risk", 0, 0, is_name=True)
    for line, (group, name) in enumerate(zip(groups, names, strict=True), start=1):
        write(name, 0, line, is_name=True)
        for time, count in zip(times, group.at_risk(times), strict=True):
            write(f"{count:,.0f}", time, line)


def _names(count: int) -> list[str]:
    if count == 1:
        return ["all rows"]
    return ["lowest risk", *(f"group {k}" for k in range(2, count)), "highest risk"]


def _when(model: AdditiveModel, time: float) -> str:
    return f"{_clock(model)} = {number(time, 6)}"


def _clock(model: AdditiveModel) -> str:
    return "time" if model.target_name is None else short(model.target_name, 60)
