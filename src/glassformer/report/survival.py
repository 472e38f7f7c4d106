"""The report's charts of a survival model, on the rows given."""

from collections.abc import Iterator
from contextlib import suppress

from glassformer.analysis.risk_groups import usual_time
from glassformer.common.errors import InputError
from glassformer.families.base import ScoredRows
from glassformer.model.model import AdditiveModel
from glassformer.plots import survival
from glassformer.report.pictures import Picture, drawn


def survival_charts(model: AdditiveModel, rows: ScoredRows) -> Iterator[tuple[str, str, Picture]]:
    """Titles, captions and pictures. One is left out if no row is followed so long."""
    time = usual_time(rows)
    charts = [
        (
            "Survival by risk group",
            "The rows in equal groups, by predicted risk. Kaplan–Meier's curve is what happened, "
            "allowing for rows that left early.",
            (survival.plot_survival, model, rows, survival.USUAL_GROUPS),
        ),
        (
            "Calibration",
            "The rows in groups, by predicted risk. On the diagonal, they came out as predicted. "
            "The curve is smoothed from all rows. Its band and the bars are 95% intervals.",
            (survival.plot_calibration_at, model, rows, time),
        ),
        (
            "Decision curve",
            "The net benefit of treating rows whose risk reaches a threshold: true positives, less "
            "false ones times its odds. The model helps where it lies above both other lines.",
            (survival.plot_decision_curve, model, rows, time),
        ),
    ]
    for title, caption, drawing in charts:
        with suppress(InputError):
            yield title, caption, drawn(*drawing, size=(4.6, 3.9))
