"""What the figures share: colours, safe text and a canvas."""

from io import BytesIO
from typing import Literal, cast

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from glassformer.analysis import labels
from glassformer.common.messages import short
from glassformer.model.model import AdditiveModel

MAIN, AGAINST, DENSITY, QUIET = "#1f5fa8", "#c8502d", "#c9d1db", "#5b6470"
MOST_COLOURS = 10
_MOST_LEGEND_ENTRIES = 30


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


def axes_or_new(ax: Axes | None, width: float = 6.4, height: float = 4.2) -> Axes:
    return new_figure(width, height).add_subplot() if ax is None else ax


def figure_of(ax: Axes) -> Figure:
    return cast(Figure, ax.get_figure(root=True))


def literal(label: str) -> str:
    """With dollar signs kept from being read as mathematics."""
    return label.replace("$", r"\$")


def plain(text: object, longest: int = 40) -> str:
    """A user's text, ready to be drawn."""
    return literal(short(text, longest))


def score_colours(n_scores: int) -> list[ColorType]:
    if n_scores == 1:
        return [MAIN]
    if n_scores <= MOST_COLOURS:
        return [colormaps["tab10"](k) for k in range(n_scores)]
    return [colormaps["turbo"](k / (n_scores - 1)) for k in range(n_scores)]


def leading_scores(model: AdditiveModel) -> np.ndarray:
    """As many scores as colours can tell apart: the classes likeliest for an average row."""
    return np.sort(np.argsort(-model.tables.intercept, kind="stable")[:MOST_COLOURS])


def add_legend(
    owner: Axes | Figure,
    model: AdditiveModel,
    scores: np.ndarray,
    place: Literal["best", "outside right upper"] = "best",
) -> None:
    """Name the classes whose scores are drawn, if there are several."""
    if 1 < len(scores) <= _MOST_LEGEND_ENTRIES:
        lines = [Line2D([], [], color=colour) for colour in score_colours(len(scores))]
        names = [" " + literal(labels.class_label(model, k, 20)) for k in scores]
        title = f"{len(scores)} of {model.family.n_scores} classes"
        is_cut = len(scores) < model.family.n_scores
        look = {"fontsize": 8, "title_fontsize": 8, "frameon": False}
        owner.legend(lines, names, loc=place, title=title if is_cut else None, **look)


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(DENSITY)
    ax.tick_params(labelsize=8, color=DENSITY)
