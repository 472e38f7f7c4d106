"""A model beside each challenger. Every difference and chart runs from the challenger to it."""

from dataclasses import dataclass
from typing import Any

from glassformer.analysis import labels
from glassformer.analysis.comparison import ComparedModels, Difference
from glassformer.families.measures import HIGHER, LOWER
from glassformer.plots.comparison import plot_dislocation, plot_double_lift
from glassformer.report.affected import affected
from glassformer.report.figures import between, shown
from glassformer.report.findings.finding import Finding
from glassformer.report.given_rows import GivenRows
from glassformer.report.pictures import Picture, drawn
from glassformer.report.scores import LINEAR, Scores
from glassformer.report.text_tables import Cell, TextTable


@dataclass(frozen=True)
class Challenger:
    name: str
    differences: TextTable
    double_lift: Picture | None = None
    dislocation: Picture | None = None
    affected: tuple[TextTable, ...] = ()
    finding: Finding | None = None
    """Of those whom the change would affect."""

    @classmethod
    def of(
        cls, compared: ComparedModels, other: Any, is_given: bool = True, is_named: bool = False
    ) -> "Challenger":
        """`is_given` is false for the linear model. With `is_named`, a verdict names the better."""
        name = labels.name_label(other)
        lines = [
            [
                each.measure.title,
                shown(compared.measures.at[other, each.measure.name]),
                Cell(
                    "+" * bool(each.gap < -1e-12) + shown(-each.gap),
                    between(-each.upper, -each.lower),
                ),
                each.verdict if is_named else _verdict(each),
            ]
            for each in compared.differences(other)
            if (is_named or each.measure.better in (LOWER, HIGHER)) and shown(each.gap) != "–"
        ]
        headings = ["Measure", "The other", "Difference", "Verdict"]
        differences = TextTable(headings, lines, 1, f"Against {name}")
        if other in compared.ranks_only:
            return cls(name, differences)
        double_lift = drawn(plot_double_lift, compared, other, None)
        if not is_given:
            return cls(name, differences, double_lift)
        tables, finding = affected(compared, other, "comparisons")
        dislocation = drawn(plot_dislocation, compared, other, None)
        return cls(name, differences, double_lift, dislocation, tuple(tables), finding)


def challengers(scores: Scores, rows: GivenRows | None) -> list[Challenger]:
    found = []
    if rows is not None and (given := rows.challengers) is not None:
        found = [Challenger.of(given, name) for name in list(given.entries)[1:]]
    if scores.compared is not None and LINEAR in scores.compared.entries:
        found.append(Challenger.of(scores.compared, LINEAR, is_given=False))
    return found


def _verdict(difference: Difference) -> str:
    """On this model. The gap is the challenger's less its own."""
    if not (difference.lower > 0 or difference.upper < 0):
        return "not clear"
    return "worse" if (difference.gap > 0) == (difference.measure.better == HIGHER) else "better"
