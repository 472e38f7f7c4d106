"""The model beside each rival, on the rows given."""

from dataclasses import dataclass
from typing import Any

from glassformer.analysis import labels
from glassformer.analysis.contest import Contest, Difference
from glassformer.families.measures import HIGHER, LOWER
from glassformer.plots.comparison import plot_dislocation, plot_double_lift
from glassformer.report.given_rows import GivenRows
from glassformer.report.pictures import Picture, drawn
from glassformer.report.scores import LINEAR, Scores, between, shown


@dataclass(frozen=True)
class Rival:
    name: str
    is_given: bool
    """By the user. Otherwise it is the linear model."""
    lines: list[tuple[str, str, str, str, str]]
    """A measure, the rival's value, this model's less that, its limits, and the verdict."""
    double_lift: Picture | None
    dislocation: Picture | None

    @classmethod
    def of(cls, contest: Contest, name: Any, is_given: bool) -> "Rival":
        lines = [
            (
                each.measure.title,
                shown(contest.measures.at[name, each.measure.name]),
                ("+" if each.gap < -1e-12 else "") + shown(-each.gap),
                between(-each.upper, -each.lower),
                _verdict(each),
            )
            for each in contest.differences(name)
            if each.measure.better in (LOWER, HIGHER) and shown(each.gap) != "–"
        ]
        has_levels = name not in contest.ranks_only
        return cls(
            labels.name_label(name),
            is_given,
            lines,
            drawn(plot_double_lift, contest, name, None) if has_levels else None,
            drawn(plot_dislocation, contest, name, None) if has_levels and is_given else None,
        )


def rivals(scores: Scores, rows: GivenRows | None) -> list[Rival]:
    found = []
    if rows is not None and (given := rows.rivals) is not None:
        found = [Rival.of(given, name, is_given=True) for name in list(given.entries)[1:]]
    if scores.contest is not None and LINEAR in scores.contest.entries:
        found.append(Rival.of(scores.contest, LINEAR, is_given=False))
    return found


def _verdict(difference: Difference) -> str:
    """On this model. The gap is the rival's less its own."""
    if not (difference.lower > 0 or difference.upper < 0):
        return "not clear"
    return "worse" if (difference.gap > 0) == (difference.measure.better == HIGHER) else "better"
