"""The page of `glassformer compare`."""

import os
from collections.abc import Mapping
from datetime import date
from typing import Any

from glassformer.analysis.comparison import ComparedModels
from glassformer.analysis.movers import leading_movers, movers_frame
from glassformer.families.measures import MEANINGS
from glassformer.plots.comparison import plot_decision_curve, plot_dislocation, plot_double_lift
from glassformer.report.pictures import drawing, drawn
from glassformer.report.rendering import cell, write_page


def write_comparison(
    path: str | os.PathLike[str],
    compared: ComparedModels,
    source: str,
    checksums: Mapping[str, str | None],
) -> None:
    """Only a model's file has a checksum."""
    (first, *others), measures = compared.entries, compared.family.measures
    has_two_classes = compared.first.prediction.shape[1] == 2
    with drawing():
        write_page(
            path,
            "comparison.html",
            first=first,
            is_rebalanced=compared.is_rebalanced,
            others=others,
            facts=[
                ("Target", compared.target_label),
                ("Judged as", compared.family.title),
                ("Rows", f"{len(compared.first):,}, from {source}"),
                ("Written", date.today().isoformat()),
                *((f"Checksum of {name}", own) for name, own in checksums.items() if own),
            ],
            scores=[[m.title, m.better, *map(cell, compared.measures[m.name])] for m in measures],
            challengers=[_challenger(compared, other) for other in others],
            decisions=drawn(plot_decision_curve, compared) if has_two_classes else None,
            meanings=[(m.title, MEANINGS[m.name]) for m in measures if m.name in MEANINGS],
        )


def _movers(compared: ComparedModels, other: Any) -> tuple[list[str], list[list[str]]]:
    table = leading_movers(movers_frame(compared, None, other)).drop(columns="weight").reset_index()
    lines = [
        [cell(x, 3) if isinstance(x, float) else str(x) for x in line]
        for line in table.itertuples(index=False)
    ]
    headings = [x if ":" in x else x.replace("_", " ") for x in table.columns]
    return [x[0].upper() + x[1:] for x in headings], lines


def _challenger(compared: ComparedModels, other: Any) -> dict[str, Any]:
    lines = [
        [x.measure.title, x.verdict, *(cell(end, 3) for end in (x.gap, x.lower, x.upper))]
        for x in compared.differences(other)
    ]
    has_levels = other not in compared.ranks_only
    return {
        "name": other,
        "lines": lines,
        "movers": _movers(compared, other) if has_levels else None,
        "double_lift": drawn(plot_double_lift, compared, other, None) if has_levels else None,
        "dislocation": drawn(plot_dislocation, compared, other, None) if has_levels else None,
    }
