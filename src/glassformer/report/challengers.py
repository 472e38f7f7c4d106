"""The model beside each challenger, on the rows given."""

from dataclasses import dataclass
from typing import Any

from glassformer.analysis import labels
from glassformer.analysis.comparison import ComparedModels, Difference
from glassformer.families.measures import HIGHER, LOWER
from glassformer.plots.comparison import plot_dislocation, plot_double_lift
from glassformer.report.given_rows import GivenRows
from glassformer.report.pictures import Picture, drawn
from glassformer.report.scores import LINEAR, Scores, between, shown


@dataclass(frozen=True)
class Challenger:
    name: str
    is_given: bool
    """By the user. Otherwise it is the linear model."""
    lines: list[tuple[str, str, str, str, str]]
    """A measure, the challenger's value, this model's less that, its limits, and the verdict."""
    double_lift: Picture | None
    dislocation: Picture | None

    @classmethod
    def of(cls, compared: ComparedModels, name: Any, is_given: bool) -> "Challenger":
        lines = [
            (
                each.measure.title,
                shown(compared.measures.at[name, each.measure.name]),
                ("+" if each.gap < -1e-12 else "") + shown(-each.gap),
                between(-each.upper, -each.lower),
                _verdict(each),
            )
            for each in compared.differences(name)
            if each.measure.better in (LOWER, HIGHER) and shown(each.gap) != "–"
        ]
        has_levels = name not in compared.ranks_only
        return cls(
            labels.name_label(name),
            is_given,
            lines,
            drawn(plot_double_lift, compared, name, None) if has_levels else None,
            drawn(plot_dislocation, compared, name, None) if has_levels and is_given else None,
        )


def challengers(scores: Scores, rows: GivenRows | None) -> list[Challenger]:
    found = []
    if rows is not None and (given := rows.challengers) is not None:
        found = [Challenger.of(given, name, is_given=True) for name in list(given.entries)[1:]]
    if scores.compared is not None and LINEAR in scores.compared.entries:
        found.append(Challenger.of(scores.compared, LINEAR, is_given=False))
    return found


def _verdict(difference: Difference) -> str:
    """On this model. The gap is the challenger's less its own."""
    if not (difference.lower > 0 or difference.upper < 0):
        return "not clear"
    return "worse" if (difference.gap > 0) == (difference.measure.better == HIGHER) else "better"
