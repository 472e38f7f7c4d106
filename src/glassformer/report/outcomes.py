"""The report's charts of actual against predicted, on the rows given."""

from dataclasses import dataclass

from glassformer.analysis.risk_groups import usual_time
from glassformer.families.base import ScoredRows
from glassformer.families.survival.family import Survival
from glassformer.model.model import AdditiveModel
from glassformer.plots.forest import plot_forest
from glassformer.plots.performance import plot_calibration, plot_lift
from glassformer.plots.survival import USUAL_GROUPS, plot_calibration_at, plot_survival
from glassformer.report.given_rows import GivenRows
from glassformer.report.pictures import Picture, drawn, picture


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    picture: Picture


def outcome_charts(model: AdditiveModel, rows: GivenRows | None) -> list[Chart]:
    if rows is None or rows.scored is None:
        return []
    if isinstance(model.family, Survival):
        return _of_survival(model, rows.scored)
    bars = " Bars are 95% intervals." * (model.family.n_scores == 1)
    return [
        Chart(
            "Calibration",
            f"Tenths of the rows, by prediction. On the diagonal they came out as predicted.{bars}",
            drawn(plot_calibration, model, rows.scored),
        ),
        Chart(
            "Lift",
            "The same tenths against their overall level. The steeper the rise, the better the "
            "model tells rows apart.",
            drawn(plot_lift, model, rows.scored),
        ),
    ]


def forest(model: AdditiveModel) -> Picture | None:
    """A survival study's readers look for this first."""
    if not isinstance(model.family, Survival):
        return None
    return picture(plot_forest(model, None, None, None, width=5.6))


def _of_survival(model: AdditiveModel, rows: ScoredRows) -> list[Chart]:
    return [
        Chart(
            "Survival by risk group",
            "The rows in equal groups, by predicted risk. Kaplan–Meier's curve is what happened, "
            "allowing for rows that left early.",
            drawn(plot_survival, model, rows, USUAL_GROUPS, size=(4.6, 3.9)),
        ),
        Chart(
            "Calibration",
            "The rows in groups, by predicted risk. On the diagonal, they came out as predicted. "
            "Bars are 95% intervals.",
            drawn(plot_calibration_at, model, rows, usual_time(rows), size=(4.6, 3.9)),
        ),
    ]
