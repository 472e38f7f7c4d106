"""The report's charts of actual against predicted, on the rows given."""

from dataclasses import dataclass

from glassformer.families.survival.family import Survival
from glassformer.model.model import AdditiveModel
from glassformer.plots.forest import plot_forest
from glassformer.plots.performance import plot_calibration, plot_lift
from glassformer.report.given_rows import GivenRows
from glassformer.report.pictures import Picture, drawn, picture
from glassformer.report.survival import survival_charts


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    picture: Picture


def outcome_charts(model: AdditiveModel, rows: GivenRows | None) -> list[Chart]:
    if rows is None or rows.scored is None:
        return []
    if isinstance(model.family, Survival):
        return [Chart(*each) for each in survival_charts(model, rows.scored)]
    return [
        Chart(
            "Calibration",
            "A smooth curve, and tenths of the rows by prediction. On the diagonal they came out "
            "as predicted. The band and the bars are 95% limits.",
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
    """The readers of a survival study or a trial look for this first."""
    roles = {feature.role for feature in model.schema.features}
    is_trial = "fixed" in roles and model.family.n_scores == 1
    if not (is_trial or isinstance(model.family, Survival)) or roles <= {"random", "spatial"}:
        return None
    return picture(plot_forest(model, None, None, None, width=5.6))
