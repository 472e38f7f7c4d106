"""Drift, feature by feature and period by period."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassformer.analysis import labels
from glassformer.analysis.drift import LARGE_PSI, NOTABLE_PSI, WHOLE
from glassformer.analysis.drift_periods import Drift
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.plots import style
from glassformer.plots.one_way import name_places

_MOST_CURVES, _MOST_BARS = 5, 12


def plot_psi(drift: Drift, ax: Axes) -> Figure:
    """The lines that move most: over the periods, or as bars if there is only one."""
    psi = drift.grid("psi").astype(float)
    leading = np.argsort(-np.nan_to_num(psi).max(axis=0), kind="stable")
    if len(drift.periods) == 1:
        _bars(ax, drift, psi[0], leading[:_MOST_BARS])
        ax.set_xlabel("PSI", fontsize=9)
    else:
        drawn = leading[:_MOST_CURVES]
        for line, look in zip(drawn, style.series_looks(len(drawn)), strict=True):
            label = " " + _brief(drift.lines[line])  # Matplotlib hides a name like "_a"
            ax.plot(
                psi[:, line], color=look.colour, ls=look.line, marker=look.marker, ms=3, label=label
            )
        name_places(ax, drift.periods)
        ax.legend(fontsize=8, frameon=False, handlelength=3)
        ax.set_ylabel("PSI", fontsize=9)
    for level in (NOTABLE_PSI, LARGE_PSI):
        mark = ax.axvline if len(drift.periods) == 1 else ax.axhline
        mark(level, color=style.QUIET, linestyle=":", linewidth=1)
    style.tidy(ax)
    return style.figure_of(ax)


def plot_score_shift(drift: Drift, period: int, ax: Axes) -> Figure:
    """The largest parts, and then their total, hatched."""
    shift = np.nan_to_num(drift.grid("score_shift")[period].astype(float))
    leading = np.argsort(-np.abs(shift), kind="stable")[:_MOST_BARS]
    is_total = leading >= len(shift) - drift.model.family.n_scores
    _bars(ax, drift, shift, np.append(leading[~is_total], leading[is_total]))
    for bar in list(ax.patches)[np.count_nonzero(~is_total) :]:
        bar.set(facecolor="white", edgecolor="black", hatch="///")
    ax.axvline(0, color=style.QUIET, linewidth=0.8)
    ax.set_xlabel(
        style.wrapped(f"Move of the mean score ({labels.score_label(drift.model)})", 44), fontsize=9
    )
    style.tidy(ax)
    return style.figure_of(ax)


def plot_measure(drift: Drift, name: str, ax: Axes) -> Figure:
    """Period by period with its limits, beside its value at fit."""
    shown = {
        k: x for k, x in drift.estimates.items() if k != WHOLE and x["rows"] >= ROWS_FOR_ACTUAL
    }
    value, lower, upper = (
        [x[name + end] for x in shown.values()] for end in ("", "_lower", "_upper")
    )
    ax.vlines(list(shown), lower, upper, color=style.MAIN, alpha=0.35, linewidth=3)
    ax.plot(list(shown), value, "o", color=style.MAIN, ms=4)
    if np.isfinite(at_fit := drift.model.validation_scores.get(name, np.nan)):
        ax.axhline(at_fit, color=style.QUIET, linestyle="--", linewidth=1, label="at fit")
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), fontsize=8, frameon=False)
    name_places(ax, drift.periods)
    ax.set_ylabel(next(x.title for x in drift.model.family.measures if x.name == name), fontsize=9)
    style.tidy(ax)
    return style.figure_of(ax)


def _brief(name: str) -> str:
    """On one line. Its end stays, since a class is named there."""
    return style.plain(name if len(name) <= 34 else f"{name[:19]}…{name[-14:]}")


def _bars(ax: Axes, drift: Drift, values: np.ndarray, lines: np.ndarray) -> None:
    ax.barh(range(len(lines)), values[lines], color=style.MAIN)
    ax.set_yticks(range(len(lines)), [_brief(drift.lines[k]) for k in lines])
    ax.invert_yaxis()
