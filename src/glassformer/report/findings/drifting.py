"""What has drifted, and in which periods the outcomes went astray."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glassformer.analysis.alerts import Alerts
from glassformer.analysis.drift import FIGURES, NOTABLE_PSI, WHOLE
from glassformer.analysis.drift_periods import Drift
from glassformer.analysis.moves import Move, moves_of, prediction_changes
from glassformer.common.messages import counted, short
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.report.figures import figure, signed, signed_percent
from glassformer.report.findings.evidence import Caution, n_fitted
from glassformer.report.findings.finding import Finding, Grade, named, note, unchecked
from glassformer.report.findings.outcomes import outcome_findings

_LEVEL, _LEAST_CHANGE = 0.01, 0.05
_MOST_FEATURES = 8
_SIZE_OF_AN_ALERT = 0.2


def drifted(drift: Drift) -> np.ndarray:
    """(periods, lines): where a move is beyond chance, and large in itself or in its effect."""
    change, psi = prediction_changes(drift), drift.grid("psi").astype(float)
    is_large = (psi >= NOTABLE_PSI) | (change.is_relative & (np.abs(change.sizes) > _LEAST_CHANGE))
    n_looks = np.isfinite(drift.p_values).sum() / drift.model.family.n_scores
    return is_large & (drift.p_values < _LEVEL / max(n_looks, 1))


def change_words(size: float, is_relative: bool) -> str:
    return signed_percent(size) if is_relative else signed(size) if np.isfinite(size) else "–"


def move_words(move: Move) -> str:
    if not np.isfinite(move.change):
        return move.words
    change = change_words(move.change, move.is_relative)
    return f"{move.words} That moves {move.subject} by {change}."


def drift_findings(drift: Drift) -> Iterator[Finding]:
    has_drifted = drifted(drift)
    moves = moves_of(drift, has_drifted)
    moved = [x for x in moves if has_drifted[x.period, x.line]]
    moved = [x for x in moved if not x.is_score] or moved[:1]  # the score follows its features
    for move in moved[:_MOST_FEATURES]:
        yield _of_move(drift, move, int(has_drifted[:, move.line].sum()))
    if others := moved[_MOST_FEATURES:]:
        yield note(f"These have drifted too: {named(x.name for x in others)}.", "drift")
    if not moves:
        yield unchecked("Drift: the model holds no counts to set the rows against.")
    elif not moved:
        largest = float(np.nanmax(drift.grid("psi").astype(float)))
        words = f"No feature has clearly drifted. The largest PSI is {figure(round(largest, 4), 3)}"
        yield Finding(
            Grade.SOUND, words + ", which chance can give" * (largest >= NOTABLE_PSI) + ".", "drift"
        )


def _of_move(drift: Drift, move: Move, n_periods: int) -> Finding:
    place = f" in {_name(drift, move.period)}" * drift.has_periods
    words = f"{short(move.name, 120)} has drifted{place} (PSI {figure(move.psi, 3)}). "
    words += move_words(move)
    if n_periods > 1:
        words += f" It has drifted in {counted(n_periods - 1, 'other period')} too."
    if move.is_time:
        return note(f"{words} New rows are bound to have other dates.", "drift")
    size = max(min(move.psi, 1.0) / 4, min(abs(np.nan_to_num(move.change)), 1) * move.is_relative)
    return Finding(Grade.CONCERN, words, "drift", size)


def by_period(drift: Drift) -> dict[int, list[Finding]]:
    """For each period with enough outcomes, and for the `WHOLE` of them."""
    found = {}
    known = {k: x for k, x in drift.estimates.items() if x["rows"] >= ROWS_FOR_ACTUAL}
    for k, measures in known.items():
        caution = Caution.of(measures["rows"], n_fitted(drift.model))
        if len(known) > 1:  # the whole and the periods each get half of the false alarms
            caution = caution.among(2 if k == WHOLE else 2 * (len(known) - 1))
        found[k] = outcome_findings(drift.model, measures, int(measures["rows"]), caution)
    return found


def period_findings(drift: Drift, found: dict[int, list[Finding]]) -> Iterator[Finding]:
    """Each kind of concern once, in its worst period. What is sound is said of all the rows."""
    if not found:
        yield unchecked("Calibration and accuracy: too few rows have a target.")
        return
    concerns = [(k, x) for k, own in found.items() for x in own if x.grade is Grade.CONCERN]
    said = set[str]()
    for k, worst in sorted(concerns, key=lambda each: (each[0] == WHOLE, -each[1].size)):
        if said.isdisjoint(worst.about):
            said.update(worst.about)
            alike = [j for j, x in concerns if j not in (k, WHOLE) and {*x.about} & {*worst.about}]
            more = f" It is astray in {named(_name(drift, j) for j in alike)} too." * bool(alike)
            yield replace(worst, words=worst.words + more).placed(_place(drift, k))
    k = WHOLE if WHOLE in found else next(iter(found))
    yield from (x for x in found[k] if x.grade is Grade.UNCHECKED)
    if not said:
        yield from (x.placed(_place(drift, k)) for x in found[k] if x.grade is not Grade.UNCHECKED)


def alert_findings(drift: Drift, alerts: Alerts) -> Iterator[Finding]:
    for limit in alerts.limits:
        if own := [alert for alert in alerts.raised if alert.limit is limit]:
            worst = max(
                own, key=lambda x: abs(drift.grid(limit.column)[x.period, x.line] - limit.value)
            )
            more = f" The tables mark {counted(len(own) - 1, 'more figure')}." * (len(own) > 1)
            words = f"A stated limit is passed: {worst.words}.{more}"
            evidence = "drift" if limit.column in FIGURES else "scores"
            yield Finding(Grade.CONCERN, words, evidence, _SIZE_OF_AN_ALERT)
    if alerts.limits and not alerts.raised:
        yield Finding(Grade.SOUND, f"No stated limit is passed ({alerts.stated}).", "drift")
    yield from map(unchecked, alerts.unchecked)


def _place(drift: Drift, period: int) -> str:
    if not drift.has_periods:
        return ""
    return "In all periods together" if period == WHOLE else f"In {_name(drift, period)}"


def _name(drift: Drift, period: int) -> str:
    """A bare count would not read as a period."""
    name = drift.periods[period]
    return f"period {name}" if name.isdigit() and len(name) < 4 else name
