"""`glassformer monitor`: measure drift, and raise alerts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from glassformer.cli.console import note, say
from glassformer.cli.file_flags import NO_FILE_FLAGS, Columns, FileFlags, Numbers
from glassformer.cli.judging_flags import NO_TARGET_FLAGS, TargetFlags, read_bins, segment_columns
from glassformer.cli.results import (
    check_results,
    say_written,
    show_table,
    table_and_page,
    write_table,
)
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    from glassformer.analysis.alerts import Limit
    from glassformer.analysis.drift_periods import Drift

_LIMIT_PASSED = 3
_MOST_ALERTS_SHOWN = 20


def monitor(
    model: Path,
    data: Path,
    /,
    *,
    by: Columns = None,
    bins: Numbers = None,
    max_psi: float | None = None,
    at_most: Annotated[Columns, Parameter(name="--max")] = None,
    at_least: Annotated[Columns, Parameter(name="--min")] = None,
    target_flags: TargetFlags = NO_TARGET_FLAGS,
    out: Path | None = None,
    report: Path | None = None,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> int:
    """Measure how far new rows have moved from the training rows. Exit with 3 past a limit.

    Args:
        model: A model file that fit saved, or a card's file.
        data: The new rows, of any length. If they hold the target, the measures are added.
        by: A column that gives the periods. May be repeated.
        bins: Bands for it: day, week, month, quarter or year; how many; or edges.
        max_psi: The limit for the PSI of every feature and the score, such as 0.25.
        at_most: An upper limit for any column of the table, such as unseen=0.01. May be repeated.
        at_least: A lower limit, such as auc=0.7. May be repeated.
        out: Write the table, as .csv, .tsv, .csv.gz or .parquet.
        report: Write a page, such as drift.html.
    """
    out, report = table_and_page(out, report)
    check_results(out, report, model, data)

    from glassformer.analysis.alerts import Alerts, check_limits
    from glassformer.analysis.drift_periods import Drift
    from glassformer.cli.given_file import open_given, open_judged

    psi = [] if max_psi is None else [f"psi={max_psi}"]
    limits = _limits("max", [*psi, *(at_most or ())]) + _limits("min", at_least or [])
    fitted, bands = open_judged(model), read_bins(bins)
    with open_given(fitted, data, target_flags, file_flags, for_drift=True) as (given, _):
        check_limits(limits, given)
        drift = Drift.of(given, segment_columns(by, given), bands, with_limits=report is not None)
    alerts = Alerts.of(drift, limits)
    write_table(drift.table, out)
    if report is not None:
        from glassformer.report.monitoring import write_monitoring

        write_monitoring(report, drift, alerts, model.name, data.name, fitted._file_checksum)
    _show(drift)
    say_written(out, report)
    for gap in alerts.unchecked:
        note(gap)
    if limits:
        say(alerts.verdict, "bold")
    for alert in alerts.raised[:_MOST_ALERTS_SHOWN]:
        say(f"  {alert.words}")
    return _LIMIT_PASSED if alerts.raised else 0


def _limits(flag: str, texts: list[str]) -> list["Limit"]:
    from glassformer.analysis.alerts import Limit

    limits = []
    for text in texts:
        name, _, value = text.rpartition("=")
        try:
            limits.append(Limit(name.strip(), float(value), is_upper=flag == "max"))
        except ValueError as error:
            raise InputError(
                f"--{flag} takes a column and a finite number, such as psi=0.25, not {text!r}."
            ) from error
    return limits


def _show(drift: "Drift") -> None:
    from glassformer.common.messages import counted

    say(f"Drift in {counted(drift.n_rows, 'row')}", "bold")
    show_table(drift.table.loc[:, :"rows"])
    if drift.measures is not None:
        say()
        say("Scores", "bold")
        show_table(drift.measures)
    for words in drift.notes:
        note(words)
