"""The page of `glassformer monitor`."""

import os
from datetime import date
from math import isfinite, nan

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.alerts import Alerts
from glassformer.analysis.class_calibration import SURPRISE, ratio_name
from glassformer.analysis.drift import WHOLE
from glassformer.analysis.drift_periods import Drift
from glassformer.common.notes import kept_notes
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.families.measures import MEANINGS
from glassformer.plots.drift import plot_measure, plot_psi, plot_score_shift
from glassformer.report.drift_tables import PAST_A_LIMIT, DriftTables
from glassformer.report.figures import between, shown
from glassformer.report.findings import drifting
from glassformer.report.findings.finding import Finding, Findings, note, warnings
from glassformer.report.pictures import drawing, drawn
from glassformer.report.rendering import write_page
from glassformer.report.text_tables import Cell, TextTable

_SIZE = 4.9, 3.4  # inches
_CHARTED = (
    ("actual_over_expected", "share_below", "calibration_intercept"),
    ("auc", "concordance", "gini", "deviance"),
)
_MOST_CLASSES = 10


def write_monitoring(
    path: str | os.PathLike[str],
    drift: Drift,
    alerts: Alerts,
    model_name: str,
    source: str,
    checksum: str | None,
) -> None:
    latest, by_period = np.flatnonzero(drift.grid("rows")[:, 0])[-1], drifting.by_period(drift)
    measures = drift.model.family.measures if drift.estimates else ()
    found = [
        *drifting.period_findings(drift, by_period),
        *drifting.drift_findings(drift),
        *drifting.alert_findings(drift, alerts),
        *warnings(kept_notes()),
    ]
    if drift.notes:
        found.append(note("Some figures are empty, or need care in reading.", "notes"))
    with drawing():
        write_page(
            path,
            "monitoring.html",
            model_name=model_name,
            findings=Findings.of(found, bool(by_period)),
            facts=[
                ("Rows", f"{drift.n_rows:,}, from {source}"),
                ("Score", labels.score_label(drift.model)),
                ("Written", date.today().isoformat()),
                *([("Checksum", checksum)] if checksum else []),
            ],
            notes=drift.notes,
            latest=f" in {drift.periods[latest]}" * drift.has_periods,
            psi=drawn(plot_psi, drift, size=_SIZE),
            shift=drawn(plot_score_shift, drift, latest, size=_SIZE),
            scores=_scores(drift, alerts, by_period) if drift.estimates else None,
            charts=[
                (x, drawn(plot_measure, drift, name, size=_SIZE)) for name, x in _charted(drift)
            ],
            drift=DriftTables.of(drift, alerts),
            meanings=[(m.title, MEANINGS[m.name]) for m in measures if m.name in MEANINGS],
        )


def _titles(drift: Drift) -> dict[str, str]:
    """Of the measures that some period has."""
    family = drift.model.family
    titles = {measure.name: measure.title for measure in family.measures}
    for k, label in enumerate(family.score_labels[:_MOST_CLASSES]):
        titles[ratio_name(k)] = f"Actual / expected, {labels.class_words(label)}"
    titles[SURPRISE] = "Log loss / foretold"
    known = drift.estimates.values()
    return {k: x for k, x in titles.items() if any(isfinite(own.get(k, nan)) for own in known)}


def _charted(drift: Drift) -> list[tuple[str, str]]:
    titles = _titles(drift) if WHOLE in drift.estimates else {}
    chosen = (next((name for name in names if name in titles), None) for names in _CHARTED)
    return [(name, titles[name]) for name in chosen if name]


def _scores(drift: Drift, alerts: Alerts, by_period: dict[int, list[Finding]]) -> TextTable:
    model, titles = drift.model, _titles(drift)
    marks = {(k, name): "astray" for k, own in by_period.items() for x in own for name in x.about}
    marks |= {(x.period, x.limit.column): PAST_A_LIMIT for x in alerts.raised}
    counts = {"rows": "Rows with a target", "events": "Events"}
    counts = {k: x for k, x in counts.items() if k in next(iter(drift.estimates.values()))}

    def line(period: int, own: dict[str, float]) -> list[str | Cell]:
        own = own if own["rows"] >= ROWS_FOR_ACTUAL else {"rows": own["rows"]}
        cells = [
            Cell(f"{own[x]:,.0f}" if x in own else "–", mark=marks.get((period, x), ""))
            for x in counts
        ]
        for name in titles:
            value, *limits = (own.get(name + end, nan) for end in ("", "_lower", "_upper"))
            cells.append(Cell(shown(value), between(*limits), mark=marks.get((period, name), "")))
        return ["All periods" if period == WHOLE else drift.periods[period], *cells]

    lines = [line(k, own) for k, own in drift.estimates.items()]
    if model.validation_scores:
        at_fit = {**model.validation_scores, "rows": max(model.n_validation_rows, ROWS_FOR_ACTUAL)}
        cells = line(0, at_fit)[1:]
        cells[0] = f"{model.n_validation_rows:,}" if model.n_validation_rows else "–"
        lines.insert(0, ["At fit", *(x if isinstance(x, str) else x.text for x in cells)])
    return TextTable(["Period", *counts.values(), *titles.values()], lines)
