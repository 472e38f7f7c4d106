"""The findings of a card's page."""

from collections.abc import Iterator

import pandas as pd

from glassformer.analysis.drift_periods import Drift
from glassformer.cards.band_tests import UNSTABLE
from glassformer.cards.marks import AGAINST
from glassformer.cards.printed import Printed
from glassformer.cards.scorer import Scorer
from glassformer.common.messages import counted
from glassformer.report.findings.contests import against_yardsticks
from glassformer.report.findings.drifting import drift_findings
from glassformer.report.findings.evidence import Caution, n_fitted
from glassformer.report.findings.finding import (
    Finding,
    Findings,
    Grade,
    named,
    note,
    unchecked,
    warnings,
)
from glassformer.report.findings.outcomes import calibration
from glassformer.report.scores import MeasureList

_SIZE_OF_A_BAND = 0.04  # less than any clear fault in the whole card


def card_findings(
    scorer: Scorer,
    checked: pd.DataFrame,
    test: MeasureList | None,
    drift: Drift | None,
    notes: tuple[str, ...],
) -> Findings:
    found = [*_marks(checked), *_changes(scorer.printed), *warnings(dict.fromkeys(notes))]
    if test is None:
        found.append(unchecked("Calibration, accuracy and drift: no test rows were given."))
    else:
        # The tests of its bands take some of the false alarms.
        caution = Caution.of(test.n_rows, n_fitted(scorer.model)).among(1.5)
        found += calibration(scorer.model.family, test.measures, caution)
        found += against_yardsticks(test, f"the {counted(test.n_rows, 'row')} given")
        found += [] if drift is None else drift_findings(drift)
    found.append(unchecked("Whether it beats the card in use: a comparison of the two says that."))
    return Findings.of(found, test is not None)


def _marks(table: pd.DataFrame) -> Iterator[Finding]:
    def marked(word: str) -> pd.DataFrame:
        return table[table["mark"].str.contains(word)]

    def bands(lines: pd.DataFrame) -> str:
        return f"{counted(len(lines), 'band')}: {named(lines['term'] + ' ' + lines['band'])}."

    if len(lines := marked(AGAINST)):
        words = f"Figures go against experience in {bands(lines)}"
        yield Finding(Grade.CONCERN, words, "checks", _SIZE_OF_A_BAND)
    else:
        yield Finding(Grade.SOUND, "No band goes against experience.", "checks")
    if len(lines := marked(UNSTABLE)):
        words = f"Effects differ from period to period in: {named(lines['term'])}."
        yield Finding(Grade.CONCERN, words, "checks", _SIZE_OF_A_BAND)
    elif "period_p_value" not in table:
        yield unchecked("Changes over time: that takes rows and their periods.")
    if len(lines := marked("thin")):
        yield note(f"Few events stand behind {bands(lines)}", "checks")


def _changes(printed: Printed) -> Iterator[Finding]:
    by_hand = [f"{x.term} {x.band}" for x in printed.lines if x.is_changed]
    by_hand += [term.strip("()") for term in printed.changed]
    if by_hand:
        yield note(f"Changed by hand: {named(by_hand)}.", "history")
    earlier = [x.term or x.action for x in printed.history if x.action in ("edit", "hand change")]
    if earlier and not by_hand:
        yield note(f"Changed by hand in an earlier step: {named(earlier)}.", "history")
    if not by_hand and not earlier:
        yield Finding(Grade.SOUND, "No change by hand is on record.", "history")
    if printed.monotone:
        yield note(f"Constrained to run one way: {named(printed.monotone)}.", "card")
