"""Whether a model beats its yardsticks and its challengers, and whom a change would affect."""

from collections.abc import Iterator
from math import isfinite
from typing import Any

from glassformer.analysis import labels
from glassformer.analysis.comparison import ComparedModels
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.families.measures import HIGHER, LOWER
from glassformer.report.figures import figure, percent
from glassformer.report.findings.finding import Finding, Grade, unchecked
from glassformer.report.scores import BASE, MeasureList


def against_yardsticks(table: MeasureList, rows: str) -> Iterator[Finding]:
    """`rows` says where, as in "the 300 rows given"."""
    if not table.standings or 0 < table.n_rows < ROWS_FOR_ACTUAL:
        yield unchecked(f"Whether it beats the base rate: {rows} cannot show that.")
        return
    gaps = ", and ".join(
        f"{percent(abs(x.change))} {'higher' if x.change > 0 else 'lower'} than {x.yardstick}'s"
        + " (a gap that could be chance)" * (x.is_clear is False)
        for x in table.standings
    )
    words, base = f"On {rows}, the error (the deviance) is {gaps}.", table.standings[0]
    if base.change < 0 and base.is_clear is not False:
        is_beaten = any(x.change > 0 and x.is_clear for x in table.standings)
        yield Finding(Grade.NOTE if is_beaten else Grade.SOUND, words, "scores")
        return
    grade = Grade.CONCERN if base.is_clear is not False and base.yardstick == BASE else Grade.NOTE
    words += f" These rows do not show that it beats {base.yardstick}."
    yield Finding(grade, words, "scores", max(base.change / (1 + base.change), 0.0) / 10)


def against(compared: ComparedModels, other: Any, evidence: str) -> Finding:
    """By the deviance or, where the other only ranks the rows, by the first measure that it has."""
    first, name = (labels.name_label(x) for x in compared.pair_with(other))
    usable = (x for x in compared.differences(other) if x.measure.better in (LOWER, HIGHER))
    if (gap := next((x for x in usable if isfinite(x.lower)), None)) is None:
        return unchecked(f"Whether {first} beats {name}: the rows give no limits.")
    own, theirs = compared.measures[gap.measure.name].loc[list(compared.pair_with(other))]
    figures = (
        f"{gap.measure.title} is {figure(own)} against {figure(theirs)}, a difference of "
        f"{figure(-gap.gap, 3)} ({figure(-gap.upper, 3)} to {figure(-gap.lower, 3)})"
    )
    if gap.lower <= 0 <= gap.upper:
        words = f"These rows do not show that {first} beats {name}, nor that it is worse"
        return Finding(Grade.NOTE, f"{words}: {figures}.", evidence, 1.0)
    if (gap.gap > 0) == (gap.measure.better == LOWER):
        return Finding(
            Grade.SOUND, f"On these rows {first} beats {name}: {figures}.", evidence, 1.0
        )
    size = abs(gap.gap) / max(abs(own), abs(theirs))
    words = f"On these rows {first} is worse than {name}: {figures}."
    return Finding(Grade.CONCERN, words, evidence, size)
