"""What the figures share: colours, labels and a canvas."""

from io import BytesIO

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from glassformer.additive.model import AdditiveModel
from glassformer.data.schema import Feature

MAIN, AGAINST, DENSITY, QUIET = "#1f5fa8", "#c8502d", "#c9d1db", "#5b6470"


class _Figure(Figure):
    """Needs no pyplot, so it leaves no global state, and still shows in a notebook."""

    def _repr_png_(self) -> bytes:
        png = BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()


def new_figure(width: float, height: float) -> Figure:
    figure = _Figure(figsize=(width, height), dpi=110, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def plain(text: object, longest: int = 40) -> str:
    """A user's text on one short line, with dollar signs kept from being read as mathematics."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    return (line if len(line) <= longest else line[: longest - 1] + "…").replace("$", r"\$")


def number(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"


def value_label(feature: Feature, value: float, longest: int = 40) -> str:
    """One of a feature's inner values, as the user knows it."""
    if np.isnan(value):
        return "missing"
    if feature.kind == "number":
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e12 else f"{value:.6g}"
    if feature.kind == "levels" and value < 0:
        return "an unseen level"
    shown = str(feature.display(np.array([value]))[0])
    return plain(shown if feature.kind == "levels" else shown.removesuffix(" 00:00:00"), longest)


def score_label(model: AdditiveModel) -> str:
    """What the score measures."""
    if model.classes is not None:
        is_binary = len(model.classes) == 2
        return f"log-odds of {plain(model.classes[1], 24)}" if is_binary else "class score"
    target = "the target" if model.target_name is None else plain(model.target_name, 24)
    if model.schema.roles.exposure is not None:
        target += f" per {plain(model.schema.roles.exposure, 16)}"
    return f"log of {target}" if model.family.link == "log" else target


def remainder_note(model: AdditiveModel) -> str:
    if model.estimate.remainder is None:
        return "The effects are the whole model: it has no remainder."
    share = model.estimate.remainder_share
    return f"Not shown: the remainder, {share:.1%} of the score's variance."


def score_colours(n_scores: int) -> list[ColorType]:
    if n_scores == 1:
        return [MAIN]
    if n_scores <= 10:
        return [colormaps["tab10"](k) for k in range(n_scores)]
    return [colormaps["turbo"](k / (n_scores - 1)) for k in range(n_scores)]


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(DENSITY)
    ax.tick_params(labelsize=8, color=DENSITY)
