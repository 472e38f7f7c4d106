"""The page of `glassformer monitor`."""

import os
from datetime import date

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.alerts import Alerts
from glassformer.analysis.drift_periods import Drift
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.families.measures import MEANINGS
from glassformer.plots import style
from glassformer.plots.drift import plot_psi, plot_score_shift
from glassformer.report.pictures import drawing, picture
from glassformer.report.rendering import cell, percent, write_page

_MOST_PERIODS, _MOST_ALERTS = 60, 100
_SIZE = 4.9, 3.4  # inches


def write_monitoring(
    path: str | os.PathLike[str],
    drift: Drift,
    alerts: Alerts,
    model_name: str,
    source: str,
    checksum: str | None,
) -> None:
    filled = np.flatnonzero(drift.grid("rows")[:, 0])
    measures = [] if drift.measures is None else drift.model.family.measures
    with drawing():
        write_page(
            path,
            "monitoring.html",
            model_name=model_name,
            facts=[
                ("Rows", f"{drift.n_rows:,}, from {source}"),
                ("Score", labels.score_label(drift.model)),
                ("Written", date.today().isoformat()),
                *([("Checksum", checksum)] if checksum else []),
            ],
            alerts=alerts,
            most_alerts=_MOST_ALERTS,
            drift=drift,
            latest=drift.periods[filled[-1]],
            psi=picture(plot_psi(drift, style.axes_or_new(None, *_SIZE))),
            shift=picture(plot_score_shift(drift, filled[-1], style.axes_or_new(None, *_SIZE))),
            titles=[measure.title for measure in measures],
            scores=_scores(drift),
            tables=[(drift.periods[k], _lines(drift, alerts, k)) for k in filled[-_MOST_PERIODS:]],
            n_left_out=len(filled[:-_MOST_PERIODS]),
            meanings=[(m.title, MEANINGS[m.name]) for m in measures if m.name in MEANINGS],
        )


def _scores(drift: Drift) -> list[list[str]]:
    if drift.measures is None:
        return []
    figures = drift.measures[[measure.name for measure in drift.model.family.measures]].to_numpy()
    counts = drift.measures["rows_with_target"].to_numpy()
    figures = np.where(counts[:, None] < ROWS_FOR_ACTUAL, np.nan, figures)
    lines = zip(drift.periods, counts, figures, strict=True)
    return [[period, f"{n_rows:,.0f}", *map(cell, own)] for period, n_rows, own in lines]


def _lines(drift: Drift, alerts: Alerts, period: int) -> list[list[str]]:
    psi, unseen, beyond, shift = (
        drift.grid(name)[period] for name in ("psi", "unseen", "out_of_range", "score_shift")
    )
    past = {alert.line for alert in alerts.raised if alert.period == period}
    return [
        [
            f"{name} (past a limit)" if k in past else name,
            cell(psi[k].round(4), 3),
            *(cell(x) if np.isnan(x) else percent(x) for x in (unseen[k], beyond[k])),
            cell(shift[k], 3),
        ]
        for k, name in enumerate(drift.lines)
    ]
