"""The report's figures, as SVG images that the page holds inside itself."""

import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO

import matplotlib.style
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from glassformer.analysis import labels
from glassformer.model.model import AdditiveModel, Edit
from glassformer.plots import style
from glassformer.plots.heat_map import (
    HeatMap,
    Panels,
    add_colour_bar,
    new_panels,
    pair_panels,
)
from glassformer.plots.main_panel import MainPanel, draw_main
from glassformer.plots.performance import plot_calibration, plot_lift
from glassformer.report.given_rows import GivenRows
from glassformer.report.terms import TermLine

# These keep the page to a few megabytes. Every term still has its line in the table.
_MOST_SHAPES, _MOST_CURVES, _MOST_MAPS = 100, 400, 30
_MOST_PANELS = 4
# In inches: about the width of a phone, so that text is drawn at the size it is read.
_WIDTH, _HEIGHT, _LONGEST_LEVEL = 3.7, 2.5, 18
_LEAST_SPAN = 0.2
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "", "font.sans-serif": ["DejaVu Sans"]}


@dataclass(frozen=True)
class Picture:
    source: str
    width: int
    height: int


@dataclass(frozen=True)
class Cards:
    shapes: list[tuple[TermLine, Picture]]
    pairs: list[tuple[TermLine, Picture]]
    drawn: set[int]
    classes: list[tuple[str, str]]
    """The name and colour of each class that the shapes show, if there are more than two."""
    n_scores: int
    has_bands: bool


@contextmanager
def drawing() -> Iterator[None]:
    """The user's Matplotlib style is set aside. A browser has fonts that Matplotlib lacks."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def term_cards(model: AdditiveModel, lines: list[TermLine]) -> Cards:
    scores = style.leading_scores(model)
    most_shapes = min(_MOST_SHAPES, _MOST_CURVES // len(scores))
    mains = [line for line in lines if not line.is_pair][:most_shapes]
    pairs = [line for line in lines if line.is_pair][: _MOST_MAPS // min(len(scores), _MOST_PANELS)]
    shapes = [MainPanel.of(model, line.position, scores) for line in mains]
    span = _LEAST_SPAN * np.ptp(shapes[0].values[shapes[0].drawn])
    return Cards(
        [(line, _shape(panel, span)) for line, panel in zip(mains, shapes, strict=True)],
        [(line, _pair(model, line.position)) for line in pairs],
        {line.position for line in mains + pairs},
        _class_key(model, scores),
        model.family.n_scores,
        any(panel.limits is not None for panel in shapes),
    )


def performance(model: AdditiveModel, rows: GivenRows | None) -> dict[str, Picture]:
    if rows is None or rows.scored is None:
        return {}
    found = {}
    for name, plot in (("calibration", plot_calibration), ("lift", plot_lift)):
        ax = style.axes_or_new(None, 4.2, 3.1)
        plot(model, rows.scored, ax)
        found[name] = picture(style.figure_of(ax))
    return found


def before_and_after(model: AdditiveModel, edit: Edit) -> Picture:
    if edit.position < len(model.schema.features):
        scores = style.leading_scores(model)
        panel, before = MainPanel.of(model, edit.position, scores), edit.before[:, scores]
        return _shape(replace(panel, values=edit.after[:, scores], limits=None, before=before))
    k = int(np.abs(edit.after - edit.before).max(axis=(0, 1)).argmax())
    of_class = f" ({labels.class_label(model, k, 12)})" if model.family.n_scores > 1 else ""
    panels = [(f"before{of_class}", edit.before[..., k]), (f"after{of_class}", edit.after[..., k])]
    return _maps(model, edit.position, panels)


def _shape(panel: MainPanel, least_span: float = 0.0) -> Picture:
    """`least_span` keeps a slight effect from looking like a large one."""
    ax = style.axes_or_new(None, _WIDTH, _HEIGHT)
    draw_main(ax, panel, _LONGEST_LEVEL)
    ax.update_datalim([(0, -least_span / 2), (0, least_span / 2)], updatex=False)
    ax.autoscale(axis="y")
    ax.locator_params(axis="y", nbins=5)
    ax.yaxis.get_offset_text().set_fontsize(8)
    ax.set_xlabel(panel.ruler.note.strip(), fontsize=8, color=style.QUIET)
    return picture(style.figure_of(ax))


def _pair(model: AdditiveModel, position: int) -> Picture:
    return _maps(model, position, pair_panels(model, position, _MOST_PANELS))


def _maps(model: AdditiveModel, position: int, panels: Panels) -> Picture:
    """One above another, so that they stay readable on a phone."""
    axes = new_panels(len(panels), 1, _WIDTH, 3.0 if len(panels) == 1 else 2.5)
    add_colour_bar(HeatMap.of(model, position).draw(axes, panels, longest=13), axes)
    return picture(style.figure_of(axes[0]))


def _class_key(model: AdditiveModel, scores: np.ndarray) -> list[tuple[str, str]]:
    colours = map(to_hex, style.score_colours(len(scores)))
    names = (labels.class_label(model, k, 40) for k in scores)
    return list(zip(names, colours, strict=True)) if len(scores) > 1 else []


def picture(figure: Figure) -> Picture:
    """Draw the figure and call this inside `drawing()`."""
    svg = BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    width, height = (round(96 * inches) for inches in figure.get_size_inches())
    return Picture(f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}", width, height)
