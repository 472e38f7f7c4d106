"""A waterfall from the intercept to one row's score."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassformer.additive.model import AdditiveModel
from glassformer.data.names import Name
from glassformer.present import style
from glassformer.present.frames import term_values
from glassformer.present.names import term_names

_MAX_FEATURES = 12


def plot_explanation(
    model: AdditiveModel, values: np.ndarray, offset: np.ndarray, ax: Axes | None
) -> Figure:
    """With more than two classes it explains the most probable one."""
    terms = {name: term[0] for name, term in term_values(model, values, offset).items()}
    score = np.sum(list(terms.values()), axis=0)
    column = int(score.argmax())
    start = terms.pop("intercept")[column]
    steps = _steps(model, values[0], {name: term[column] for name, term in terms.items()})
    ax = style.new_figure(7.5, 1.6 + 0.32 * len(steps)).add_subplot() if ax is None else ax
    _draw_waterfall(ax, start, steps)
    ax.set_title(_headline(model, score), loc="left", fontsize=11, fontweight="bold")
    label = style.score_label(model)
    if model.classes is not None and len(score) > 1:
        label = f"score of {style.plain(model.classes[column])}"
    ax.set_xlabel(label, fontsize=9)
    return cast(Figure, ax.get_figure(root=True))


def _steps(
    model: AdditiveModel, values: np.ndarray, terms: dict[Name, float]
) -> list[tuple[str, float]]:
    """The offset, the features from the largest effect down, and the remainder."""
    mains = [
        (f"{style.plain(name, 30)} = {style.value_label(feature, value, 24)}", terms[name])
        for name, feature, value in zip(
            term_names(model), model.schema.features, values, strict=False
        )
    ]
    mains.sort(key=lambda step: -abs(step[1]))
    if len(mains) > _MAX_FEATURES + 1:
        rest = mains[_MAX_FEATURES:]
        mains[_MAX_FEATURES:] = [(f"{len(rest)} other features", sum(size for _, size in rest))]
    first, last = (
        [(name, terms[name])] if name in terms else [] for name in ("offset", "remainder")
    )
    return first + mains + last


def _draw_waterfall(ax: Axes, start: float, steps: list[tuple[str, float]]) -> None:
    sizes = np.array([size for _, size in steps])
    ends = start + np.append(0, sizes.cumsum())
    places = np.arange(1, len(steps) + 1)
    colours = [style.MAIN if size >= 0 else style.AGAINST for size in sizes]
    bars = ax.barh(places, sizes, left=ends[:-1], height=0.66, color=colours)
    for bar in bars:
        bar.sticky_edges.x.clear()
    ax.bar_label(
        bars, [("+" if s >= 0 else "") + style.number(s, 3) for s in sizes], padding=3, fontsize=8
    )
    ax.vlines(ends, np.arange(len(ends)), np.arange(len(ends)) + 1, style.QUIET, linewidth=0.6)
    for place, value in ((0, start), (len(ends), ends[-1])):
        ax.plot(value, place, "D", color="black", markersize=5)
        ax.annotate(
            style.number(value),
            (value, place),
            (7, 0),
            textcoords="offset points",
            va="center",
            fontsize=8,
        )
    ax.set_yticks(range(len(ends) + 1), ["intercept", *(label for label, _ in steps), "score"])
    ax.set_ylim(len(ends) + 0.6, -0.6)
    ax.set_xmargin(0.15)
    style.tidy(ax)


def _headline(model: AdditiveModel, score: np.ndarray) -> str:
    mean = model.family.mean(score[None])[0]
    if model.classes is None:
        kind = "Prediction" if model.schema.roles.exposure is None else "Predicted rate"
        return f"{kind}: {style.number(mean[0])}"
    shown = 1 if len(mean) == 2 else mean.argmax()
    return f"Probability of {style.plain(model.classes[shown])}: {mean[shown]:.1%}"
