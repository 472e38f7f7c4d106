"""What the figures share: colours, safe text and a canvas."""

import textwrap
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Literal, cast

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
DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.2, 2.2), (8, 2), (4, 1, 1, 1, 1, 1))
_MARKERS = "os^DvPX<>*"
_MOST_LEGEND_ENTRIES, _LONGEST_TEXT = 30, 400

LegendLocation = Literal["best", "outside right upper"]


@dataclass(frozen=True)
class Look:
    """How one series differs from the others: never by colour alone."""

    colour: ColorType
    dashes: tuple[float, ...]
    marker: str

    @property
    def line(self) -> Any:
        return (0, self.dashes) if self.dashes else "-"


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


def wrapped(text: object, width: int = 40) -> str:
    """A user's name or level, whole, on lines of about that many letters."""
    return literal(textwrap.fill(short(text, _LONGEST_TEXT), width))


def inches(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes, before any layout moves them."""
    dpi = figure_of(ax).dpi
    return ax.bbox.width / dpi, ax.bbox.height / dpi


def score_colours(n_scores: int) -> list[ColorType]:
    if n_scores == 1:
        return [MAIN]
    if n_scores <= MOST_COLOURS:
        return [colormaps["tab10"](k) for k in range(n_scores)]
    return [colormaps["turbo"](k / (n_scores - 1)) for k in range(n_scores)]


def series_looks(count: int) -> list[Look]:
    return [
        Look(colour, DASHES[k % len(DASHES)], _MARKERS[k % len(_MARKERS)])
        for k, colour in enumerate(score_colours(count))
    ]


def leading_scores(model: AdditiveModel) -> np.ndarray:
    """As many scores as colours can tell apart: the classes likeliest for an average row."""
    return np.sort(np.argsort(-model.tables.intercept, kind="stable")[:MOST_COLOURS])


def add_legend(
    owner: Axes | Figure, model: AdditiveModel, scores: np.ndarray, place: LegendLocation = "best"
) -> None:
    """Name the classes whose scores are drawn, if there are several."""
    if len(scores) > 1:
        n_scores = model.family.n_scores
        title = f"{len(scores)} of {n_scores} classes" if len(scores) < n_scores else ""
        add_key(owner, [labels.class_label(model, k) for k in scores], title, place)


def add_key(
    owner: Axes | Figure, names: list[str], title: str = "", place: LegendLocation = "best"
) -> None:
    """Name the series that were drawn with `series_looks`, if there are several."""
    if 1 < len(names) <= _MOST_LEGEND_ENTRIES:
        lines = [
            Line2D([], [], color=look.colour, ls=look.line, marker=look.marker, ms=4)
            for look in series_looks(len(names))
        ]
        shown = [" " + wrapped(name, 28) for name in names]  # Matplotlib hides a name like "_a"
        font = {"fontsize": 8, "title_fontsize": 8, "frameon": False, "handlelength": 3.5}
        owner.legend(lines, shown, loc=place, title=wrapped(title, 28) or None, **font)


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(DENSITY)
    ax.tick_params(labelsize=8, color=DENSITY)
