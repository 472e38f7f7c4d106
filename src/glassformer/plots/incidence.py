"""Competing causes' cumulative incidence, stacked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassformer.model.model import AdditiveModel
from glassformer.plots import style
from glassformer.plots.survival import label_time_axes

_HATCHES = ("", "//", "..", "\\\\", "xx")


def plot_incidence(
    model: AdditiveModel,
    causes: Sequence[Any],
    times: np.ndarray,
    chances: np.ndarray,
    is_mean: bool,
    ax: Axes | None,
) -> Figure:
    """`chances` is (causes, times). The space above them is the chance of none."""
    ax = style.axes_or_new(ax)
    areas = ax.stackplot(times, chances, colors=style.score_colours(len(causes)), step="post")
    for k, area in enumerate(areas):
        area.set(alpha=0.7, edgecolor="white", linewidth=0.5, hatch=_HATCHES[k % len(_HATCHES)])
    names = [" " + style.wrapped(cause, 28) for cause in causes]  # or "_a" would be hidden
    ax.legend(areas[::-1], names[::-1], loc="upper left", fontsize=8, frameon=False)
    ax.set(xlim=(0, times[-1] or 1.0), ylim=(0, 1))
    label_time_axes(ax, model, ("Mean cumulative" if is_mean else "Cumulative") + " incidence")
    return style.figure_of(ax)
