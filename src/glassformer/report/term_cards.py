"""A card for each term, with its charts and numbers, for as many terms as the page has room."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from glassformer.analysis import labels
from glassformer.model.model import AdditiveModel
from glassformer.plots import style
from glassformer.plots.heat_map import least_limit
from glassformer.plots.layouts import Curves, Grid, pair_layouts
from glassformer.plots.views import View
from glassformer.report import numbers, pictures
from glassformer.report.charts import RULES, CurveChart, MapChart
from glassformer.report.rendering import render
from glassformer.report.terms import TermLine
from glassformer.report.value_tables import MOST_LEVELS, ValueTable, fixed, n_decimals

# Shares of the room. What the cards leave of it goes to the bands of contrasts.
_FOR_CARDS, _FOR_TABLES = 0.88, 0.3
_BYTES_A_LINE, _FEWEST_LINES = 100, 20
_MOST_PANELS = 4


@dataclass(frozen=True)
class TermCard:
    term: TermLine
    body: Markup
    band: dict[str, Any] | None


@dataclass(frozen=True)
class TermCards:
    shapes: list[TermCard]
    pairs: list[TermCard]
    drawn: set[int]
    settings: dict[str, Any]
    """What the script needs to know of the whole model."""
    n_scores: int
    n_scores_drawn: int

    @classmethod
    def of(cls, model: AdditiveModel, lines: list[TermLine], room: int) -> "TermCards":
        """The lines come from the most important down. The room is in bytes."""
        bodies, size = list[Markup](), 0
        most_lines = _most_lines(model, _FOR_TABLES * room / _BYTES_A_LINE)
        for line in lines:
            body = _body(model, line, most_lines)
            if bodies and size + len(body.encode()) > _FOR_CARDS * room:
                break
            bodies.append(body)
            size += len(body.encode())
        lines = lines[: len(bodies)]
        bands = numbers.bands([model.terms[x.position] for x in lines], room - size)
        cards = list(map(TermCard, lines, bodies, bands))
        pairs = [x for x in cards if x.term.is_pair and not model.terms[x.term.position].is_surface]
        return cls(
            [card for card in cards if card not in pairs],
            pairs,
            {line.position for line in lines},
            _settings(model),
            model.family.n_scores,
            len(style.leading_scores(model)),
        )


def _most_lines(model: AdditiveModel, in_all: float) -> int:
    """The length at which to stop the longest tables, so that they have so many lines in all."""
    sizes = np.array([term.values.size for term in model.terms])
    most = MOST_LEVELS
    while most > _FEWEST_LINES and sizes.clip(max=most).sum() > in_all:
        most = int(0.9 * most)
    return most


def _body(model: AdditiveModel, line: TermLine, most_lines: int) -> Markup:
    position, scores = line.position, style.leading_scores(model)
    view, least, whole_map = View.of(model, position), least_limit(model), None
    if line.is_pair:
        layouts = pair_layouts(model, position, _MOST_PANELS)
    else:
        layouts = [Curves.of_main(model, position, scores, MOST_LEVELS // len(scores))]
    charts = [
        MapChart.of(x, view, least) if isinstance(x, Grid) else CurveChart.of(x, view, 3 * least)
        for x in layouts
    ]
    if isinstance(layouts[0], Grid) and layouts[0].lacks_its_shapes and len(scores) == 1:
        whole_map = pictures.whole_map(model, position, layouts[0])
    table, decimals = ValueTable.of(model, position, view, scores, most_lines), n_decimals(model)
    data = numbers.term_numbers(model.terms[position], view)
    html = render(
        "term_card.html",
        term=line,
        charts=charts,
        table=table,
        whole_map=whole_map,
        scale=labels.effect_label(model),
        fixed=lambda value: fixed(value, decimals),
        data=data | {"lines": table.cells, "charts": [chart.places for chart in charts]},
    )
    return Markup(html)


def _settings(model: AdditiveModel) -> dict[str, Any]:
    has_ratio = model.family.link.ratio is not None
    return RULES | {
        "decimals": n_decimals(model),
        "effect": labels.effect_label(model),
        "ratio": labels.effect_label(model, is_ratio=True) if has_ratio else None,
        "classes": [str(label) for label in model.family.score_labels],
    }
