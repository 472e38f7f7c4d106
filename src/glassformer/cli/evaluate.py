"""`glassformer evaluate`: a model's measures on a file."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from glassformer.cli.console import say, show_rows
from glassformer.cli.file_flags import NO_FILE_FLAGS, Columns, FileFlags, Numbers, numbers
from glassformer.cli.judging_flags import NO_TARGET_FLAGS, TargetFlags, read_bins, segment_columns
from glassformer.cli.pictures import check_picture, write_picture
from glassformer.cli.results import check_results, say_written, show_table, write_table
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from glassformer.analysis.given import Given
    from glassformer.families.batches import Batches


def evaluate(
    model: Path,
    data: Path,
    /,
    *,
    target_flags: TargetFlags = NO_TARGET_FLAGS,
    by: Columns = None,
    bins: Numbers = None,
    intervals: bool = False,
    one_way: str | None = None,
    fairness: Columns = None,
    threshold: Annotated[float | None, Parameter(allow_leading_hyphen=True)] = None,
    cutoff: Annotated[float | None, Parameter(allow_leading_hyphen=True)] = None,
    toward: str | None = None,
    grades: Numbers = None,
    out: Path | None = None,
    time: float | None = None,
    decision_curve: bool = False,
    plot: Path | None = None,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Score a model on a table that holds the target.

    Args:
        model: A model file that fit saved, or a card's file.
        data: A CSV, TSV, Parquet or Excel file, gzipped or not.
        by: A column whose segments are each scored. May be repeated. With --one-way, the periods.
        bins: Bands: how many; edges such as 18,25,80; or day, week, month, quarter or year.
        intervals: Add each measure's 95% limits.
        one_way: Instead, give actual against expected along this column.
        fairness: Instead, give the selection and error rates of this column's groups.
        threshold: With --fairness, the probability or prediction at which a row is selected.
        cutoff: With --fairness and a scorecard, the points at which a row is selected.
        toward: With --fairness, the class that it is good to be selected for, or higher or lower.
            A classifier needs it, and a scorecard has its own.
        grades: Instead, give a scorecard's grades between these bad rates, such as 0.02,0.05,0.1.
        out: Also write the table, as .csv, .tsv, .csv.gz or .parquet.
        time: For a survival model, add the AUC, Brier score and calibration at this time.
        decision_curve: With --time, instead give the net benefit at each threshold of risk.
        plot: Also draw --one-way or, with --time, the calibration or the decision curve, as .png,
            .svg or .pdf.
    """
    if sum(each is not None for each in (one_way or by, fairness, grades)) > 1:
        raise InputError(
            "--fairness, --grades, and --by or --one-way give different tables. Choose one."
        )
    if fairness is None and any(each is not None for each in (threshold, cutoff, toward)):
        raise InputError("--cutoff, --threshold and --toward go with --fairness.")
    if grades is not None and (bins or intervals):
        raise InputError("--grades takes its own edges, and no --bins or --intervals.")
    if time is None and (decision_curve or (plot and one_way is None)):
        raise InputError("--decision-curve and --plot need the --time by which risk is counted.")
    if (time is not None and (one_way or fairness)) or (decision_curve and (by or intervals)):
        raise InputError(
            "--time does not go with --one-way or --fairness, nor --decision-curve with --by or "
            "--intervals."
        )
    check_results(out, None, model, data)
    check_picture(plot, model, data)

    from glassformer.analysis.decision_curve import judged_at
    from glassformer.analysis.evaluation import evaluation
    from glassformer.analysis.fairness import fairness_frame
    from glassformer.analysis.one_way import OneWay
    from glassformer.analysis.segments import By
    from glassformer.cli.given_file import open_given, open_judged
    from glassformer.common.messages import counted, quote

    fitted, bands = open_judged(model), read_bins(bins)
    with open_given(fitted, data, target_flags, file_flags) as (given, target):
        given = replace(given, model=judged_at(given.model, time))
        if decision_curve:
            title, table = f"Net benefit at {time:g}", _net_benefit(given)
        elif one_way is not None:
            title = "Actual against expected"
            along = OneWay.read(given, By(one_way, one_way), bands, segment_columns(by, given))
            table = along.table
        elif grades is not None:
            title, table = "Grades", _grades(fitted, given, numbers("grades", grades))
        elif fairness is not None:
            title, groups = "Selection and errors", segment_columns(fairness, given)
            selecting = fitted._selecting(threshold, cutoff)
            table = fairness_frame(given, groups, bands, selecting, fitted._favoured(toward))
        else:
            title, table = "Scores", evaluation(given, segment_columns(by, given), bands, intervals)
        if plot is not None and one_way is not None:
            from glassformer.plots.one_way import plot_one_way

            write_picture(plot_one_way(given.model, along, None), plot)
        elif plot is not None:
            write_picture(_figure(given, decision_curve), plot)
    write_table(table, out)
    say(f"{title} for {quote(target)} on {counted(given.chunks.n_rows, 'row')}", "bold")
    if table.index.names == [None]:
        _show_whole(table, intervals)
    else:
        show_table(table)
    say_written(out)


def _grades(fitted: Any, given: "Given", edges: Any) -> "pd.DataFrame":
    from glassformer.cards.grades import grade_table, scale_of
    from glassformer.estimators.card import Card

    if not isinstance(fitted, Card):
        raise InputError("--grades is for a scorecard's file, which `glassformer card` writes.")
    scale, batches = scale_of(fitted._scorer.printed, "Grades"), _batches(given)
    table = grade_table(scale, batches.whole, edges)
    return table.assign(weight=table["weight"] * batches.unit)


def _net_benefit(given: "Given") -> "pd.DataFrame":
    from glassformer.analysis.decision_curve import decision_curve, horizon_of
    from glassformer.analysis.risk_groups import usual_time

    rows = _batches(given).whole
    return decision_curve(horizon_of(rows, usual_time(rows)))


def _figure(given: "Given", is_decision_curve: bool) -> "Figure":
    from glassformer.analysis.risk_groups import usual_time
    from glassformer.common.messages import quietly
    from glassformer.plots.survival import plot_calibration_at, plot_decision_curve

    with quietly():  # all was said for the table
        rows = _batches(given).whole
    draw = plot_decision_curve if is_decision_curve else plot_calibration_at
    return draw(given.model, rows, usual_time(rows), None)


def _batches(given: "Given") -> "Batches":
    from glassformer.families.batches import Batches

    batches = Batches(given.model.family)
    for part in given.parts():
        batches.add(part.scored(given.model))
    return batches


def _show_whole(table: "pd.DataFrame", intervals: bool) -> None:
    found = {name: column.iloc[0] for name, column in table.items()}
    if not intervals:
        show_rows(found.items())
        return
    limits = {
        name: [f"{name}_lower", f"{name}_upper"] for name in found if f"{name}_lower" in found
    }
    names = [name for name in found if not any(name in ends for ends in limits.values())]
    lines = [[x, found[x], *(found.get(end, "") for end in limits.get(x, ["", ""]))] for x in names]
    show_rows(lines, header=["", "value", "lower", "upper"])
