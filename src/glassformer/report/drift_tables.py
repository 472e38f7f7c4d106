"""Drift, as any page shows it: each feature's spread at fit and now, and its figures by period."""

from dataclasses import dataclass

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.alerts import Alerts
from glassformer.analysis.drift_periods import Drift
from glassformer.analysis.moves import Changes, Move, moves_of, prediction_changes
from glassformer.report.figures import column, figure, percent
from glassformer.report.findings.drifting import change_words, drifted, move_words
from glassformer.report.text_tables import Cell, TextTable

PAST_A_LIMIT = "past its limit"
_MOST_PERIODS, _MOST_LINES, _FEWEST_SPREADS, _MOST_SPREADS = 60, 5000, 3, 12


@dataclass(frozen=True)
class DriftTables:
    spreads: list[TextTable]
    periods: list[TextTable]
    """The latest first."""
    n_left_out: int
    subject: str

    @classmethod
    def of(cls, drift: Drift, alerts: Alerts | None = None) -> "DriftTables":
        has_drifted, filled = drifted(drift), np.flatnonzero(drift.grid("rows")[:, 0])[::-1]
        moves, changes = moves_of(drift, has_drifted), prediction_changes(drift)
        count = np.clip(
            sum(has_drifted[x.period, x.line] for x in moves), _FEWEST_SPREADS, _MOST_SPREADS
        )
        shown = filled[: np.clip(_MOST_LINES // len(drift.lines), 1, _MOST_PERIODS)]
        past = {(x.period, x.line, x.limit.column) for x in alerts.raised} if alerts else set()
        return cls(
            [_spread(drift, move) for move in moves[:count]],
            [
                _period(drift, changes, k, has_drifted[k], {x[1:] for x in past if x[0] == k})
                for k in shown
            ],
            len(filled) - len(shown),
            changes.subject,
        )


def _spread(drift: Drift, move: Move) -> TextTable:
    top = max(max(shares) for _, *shares in move.bands)
    lines = [[x, *(Cell(percent(y), bar=y / top) for y in shares)] for x, *shares in move.bands]
    caption = f"PSI {figure(round(move.psi, 4), 3)}. {move_words(move)}"
    now = drift.periods[move.period] if drift.has_periods else "Now"
    return TextTable(["Band", "At fit", now], lines, 1, labels.name_label(move.name), caption)


def _period(
    drift: Drift, changes: Changes, k: int, has_drifted: np.ndarray, past: set[tuple[int, str]]
) -> TextTable:
    def of(name: str) -> np.ndarray:
        return drift.grid(name)[k].astype(float)

    columns = {
        "psi": ["–" if np.isnan(x) else f"{x:.3f}" for x in of("psi")],
        "unseen": list(map(percent, of("unseen"))),
        "out_of_range": list(map(percent, of("out_of_range"))),
        "score_shift": column(changes.shifts[k], 3),
        "change": [change_words(x, changes.is_relative) for x in changes.sizes[k]],
    }

    def cell(line: int, name: str) -> Cell:
        mark = "drifted" * bool(name == "psi" and has_drifted[line])
        return Cell(columns[name][line], mark=PAST_A_LIMIT if (line, name) in past else mark)

    lines = [
        [
            labels.name_label(name) + " (past a limit)" * any((j, x) in past for x in columns),
            *(cell(j, each) for each in columns),
        ]
        for j, name in enumerate(drift.lines)
    ]
    headings = ["Feature", "PSI", "Unseen", "Out of range", "Score shift", "Prediction"]
    return TextTable(headings, lines, 1, drift.periods[k] if drift.has_periods else "")
