"""The page of `glassformer compare`."""

import os
from collections.abc import Iterator, Mapping
from datetime import date

from glassformer.analysis import labels
from glassformer.analysis.comparison import ComparedModels
from glassformer.common.notes import kept_notes
from glassformer.families.measures import MEANINGS
from glassformer.model.model import AdditiveModel
from glassformer.plots.comparison import plot_decision_curve
from glassformer.report.challengers import Challenger
from glassformer.report.figures import column
from glassformer.report.findings.contests import against
from glassformer.report.findings.evidence import Caution, n_fitted
from glassformer.report.findings.finding import Finding, Findings, unchecked, warnings
from glassformer.report.findings.outcomes import calibration
from glassformer.report.pictures import drawing, drawn
from glassformer.report.rendering import write_page
from glassformer.report.scores import measured
from glassformer.report.text_tables import Cell, TextTable


def write_comparison(
    path: str | os.PathLike[str],
    compared: ComparedModels,
    source: str,
    checksums: Mapping[str, str | None],
    model: AdditiveModel,
) -> None:
    """Only a model's file has a checksum. `model` is the first entry's."""
    (first, *others), measures = compared.entries, compared.family.measures
    has_two_classes = compared.first.prediction.shape[1] == 2
    lines = [[Cell(m.title, m.better), *column(compared.measures[m.name])] for m in measures]
    with drawing():
        challengers = [Challenger.of(compared, other, is_named=True) for other in others]
        write_page(
            path,
            "comparison.html",
            first=first,
            others=others,
            findings=Findings.of(_findings(compared, challengers, model), True),
            is_rebalanced=compared.is_rebalanced,
            facts=[
                ("Target", compared.target_label),
                ("Judged as", compared.family.title),
                ("Rows", f"{len(compared.first):,}, from {source}"),
                ("Written", date.today().isoformat()),
                *((f"Checksum of {name}", own) for name, own in checksums.items() if own),
            ],
            scores=TextTable(["Measure", *map(labels.name_label, compared.entries)], lines),
            challengers=challengers,
            decisions=drawn(plot_decision_curve, compared) if has_two_classes else None,
            meanings=[(m.title, MEANINGS[m.name]) for m in measures if m.name in MEANINGS],
        )


def _findings(
    compared: ComparedModels, challengers: list[Challenger], model: AdditiveModel
) -> Iterator[Finding]:
    first, *others = compared.entries
    yield from (against(compared, other, "comparisons") for other in others)
    yield from (each.finding for each in challengers if each.finding)
    rows = compared.first
    found = calibration(rows.family, measured(rows), Caution.of(len(rows), n_fitted(model)))
    yield from (each.placed(f"For {labels.name_label(first)}") for each in found)
    if compared.is_rebalanced:
        yield unchecked("The overall level: each entry was first rebalanced to the actual total.")
    yield unchecked("Whether any entry was fitted on these rows, which would flatter it.")
    yield from warnings(kept_notes())
