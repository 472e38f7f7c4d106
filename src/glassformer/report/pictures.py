"""Figures as SVG images that a page holds inside itself."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from glassformer.analysis import labels
from glassformer.model.model import AdditiveModel, Edit
from glassformer.plots import style
from glassformer.plots.canvas import new_axes
from glassformer.plots.curves import draw_before, draw_curves
from glassformer.plots.effects import Panel, draw_panels
from glassformer.plots.layouts import Curves, Grid, pair_layouts, with_both_shapes
from glassformer.plots.views import View

# In inches: about the width of a phone, so that text is drawn at the size it is read.
_WIDTH, _HEIGHT, _MOST_LEVELS = 3.7, 2.0, 200
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "", "font.sans-serif": ["DejaVu Sans"]}
_NO_GLYPH = "Glyph .* missing from|Matplotlib currently does not"


@dataclass(frozen=True)
class Picture:
    source: str
    width: int
    height: int


@contextmanager
def drawing() -> Iterator[None]:
    """The user's Matplotlib style is set aside. A browser has fonts that Matplotlib lacks."""
    # The filter stays, since taking one back is not safe among threads. It is for pages alone.
    warnings.filterwarnings("ignore", _NO_GLYPH, module=r"glassformer\.report\.")
    with matplotlib.style.context(["default", _SETTINGS]):
        yield


def drawn(
    plot: Callable[..., Figure], *arguments: Any, size: tuple[float, float] = (4.6, 3.2)
) -> Picture:
    """A plot whose last argument is its axes, at a size in inches."""
    return picture(plot(*arguments, style.axes_or_new(None, *size)))


def before_and_after(model: AdditiveModel, edit: Edit) -> Picture:
    if not model.terms[edit.position].is_pair:
        curves = Curves.of_main(model, edit.position, style.leading_scores(model), _MOST_LEVELS)
        [ax] = new_axes([curves], 1, _WIDTH, _HEIGHT)
        draw_before(ax, curves, edit.before)
        draw_curves(ax, curves, View(edit.after))
        style.add_key(ax, curves.names, curves.key)
        return picture(style.figure_of(ax))
    moved = np.abs(edit.after - edit.before).max(axis=(0, 1)).argmax()
    layout = pair_layouts(model, edit.position, model.family.n_scores)[moved]
    of_class = f" ({layout.title})" if layout.title else ""
    states = {"before": edit.before, "after": edit.after}
    panels = [(replace(layout, title=when + of_class), View(x)) for when, x in states.items()]
    return _stacked(model, panels)


def whole_map(model: AdditiveModel, position: int, grid: Grid) -> Picture:
    panel = replace(grid, title="With both shapes"), View(with_both_shapes(model, position))
    return _stacked(model, [panel], labels.effect_label(model))


def _stacked(model: AdditiveModel, panels: list[Panel], label: str = "") -> Picture:
    """One above another, so that they stay readable on a phone."""
    axes = new_axes([layout for layout, _ in panels], 1, _WIDTH, 1.2 * _HEIGHT)
    draw_panels(model, axes, panels, label)
    return picture(style.figure_of(axes[0]))


def picture(figure: Figure) -> Picture:
    """Draw the figure and call this inside `drawing()`."""
    svg = BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    width, height = (round(96 * inches) for inches in figure.get_size_inches())
    return Picture(f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}", width, height)
