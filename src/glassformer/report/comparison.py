"""The page of `glassformer compare`."""

import os
from collections.abc import Mapping
from datetime import date
from typing import Any

from glassformer.analysis.comparison import ComparedModels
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


def _challenger(compared: ComparedModels, other: Any) -> dict[str, Any]:
    lines = [
        [x.measure.title, x.verdict, *(cell(end, 3) for end in (x.gap, x.lower, x.upper))]
        for x in compared.differences(other)
    ]
    has_levels = other not in compared.ranks_only
    return {
        "name": other,
        "lines": lines,
        "double_lift": drawn(plot_double_lift, compared, other, None) if has_levels else None,
        "dislocation": drawn(plot_dislocation, compared, other, None) if has_levels else None,
    }
