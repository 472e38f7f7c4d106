"""The page of `glassformer compare`."""

import os
from collections.abc import Mapping
from datetime import date
from typing import Any

from glassformer.analysis.contest import Contest
from glassformer.families.measures import MEANINGS
from glassformer.plots.comparison import plot_decision_curve, plot_dislocation, plot_double_lift
from glassformer.report.pictures import drawing, drawn
from glassformer.report.rendering import cell, write_page


def write_comparison(
    path: str | os.PathLike[str], contest: Contest, source: str, checksums: Mapping[str, str | None]
) -> None:
    """Only a model's file has a checksum."""
    (first, *others), measures = contest.entries, contest.family.measures
    has_two_classes = contest.first.prediction.shape[1] == 2
    with drawing():
        write_page(
            path,
            "comparison.html",
            first=first,
            others=others,
            facts=[
                ("Target", contest.target_label),
                ("Judged as", contest.family.title),
                ("Rows", f"{len(contest.first):,}, from {source}"),
                ("Written", date.today().isoformat()),
                *((f"Checksum of {name}", own) for name, own in checksums.items() if own),
            ],
            scores=[[m.title, m.better, *map(cell, contest.measures[m.name])] for m in measures],
            rivals=[_rival(contest, other) for other in others],
            decisions=drawn(plot_decision_curve, contest) if has_two_classes else None,
            meanings=[(m.title, MEANINGS[m.name]) for m in measures if m.name in MEANINGS],
        )


def _rival(contest: Contest, other: Any) -> dict[str, Any]:
    lines = [
        [x.measure.title, x.verdict, *(cell(end, 3) for end in (x.gap, x.lower, x.upper))]
        for x in contest.differences(other)
    ]
    has_levels = other not in contest.ranks_only
    return {
        "name": other,
        "lines": lines,
        "double_lift": drawn(plot_double_lift, contest, other, None) if has_levels else None,
        "dislocation": drawn(plot_dislocation, contest, other, None) if has_levels else None,
    }
