"""The report's parts for a survival model: its strata, and its charts on the rows given."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import numpy as np
from matplotlib.ticker import MaxNLocator

from glassformer.analysis import labels
from glassformer.analysis.risk_groups import usual_time
from glassformer.common.errors import InputError
from glassformer.families.base import ScoredRows
from glassformer.families.survival.curves import Baseline
from glassformer.families.survival.family import Survival
from glassformer.model.model import AdditiveModel
from glassformer.plots import survival
from glassformer.report.figures import figure, percent
from glassformer.report.pictures import Picture, drawn
from glassformer.report.text_tables import TextTable

_MOST_STRATA = 200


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


def round_times(family: Survival) -> list[float]:
    """A few within the follow-up."""
    if (end := family.baselines.end) <= 0:
        return []
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, end)
    chosen = {float(f"{x:.6g}") for x in ticks if 0 < x <= end} | {family.horizon or 0.0}
    return sorted(chosen - {0.0})


def shown_strata(family: Survival) -> list[tuple[str, Baseline]]:
    """Those that have a baseline. A model with no strata has one."""
    strata = family.baselines
    named = zip(strata.levels or [""], strata.baselines, strict=False)
    return [(labels.name_label(x), own) for x, own in named if own != Baseline()][:_MOST_STRATA]


def hazards_at(baseline: Baseline, times: list[float]) -> np.ndarray:
    """Cumulative, and NaN past its follow-up."""
    return np.where(np.less_equal(times, baseline.end), baseline.at(np.array(times)), np.nan)


def strata_table(model: AdditiveModel) -> TextTable:
    family = cast(Survival, model.family)
    times, shown = round_times(family), shown_strata(family)
    lines = [
        [name, figure(own.end), *map(percent, np.exp(-hazards_at(own, times)))]
        for name, own in shown
    ]
    n_strata = len(family.baselines.levels) + family.baselines.n_unnamed
    caption = (
        "Rows are compared only within a stratum. Each has its own chance that a row with a hazard "
        f"ratio of one is still free of the event. Listed: {len(shown):,} of {n_strata:,}."
    )
    headings = [
        labels.name_label(family.baselines.column),
        "Followed to",
        *(f"At {x:g}" for x in times),
    ]
    return TextTable(headings, lines, 1, "Strata", caption)
