"""`glassformer evaluate`: a model's measures on a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from glassformer.cli.console import say, show_rows
from glassformer.cli.file_flags import NO_FILE_FLAGS, Columns, FileFlags, Numbers
from glassformer.cli.judging_flags import NO_TARGET_FLAGS, TargetFlags, read_bins, segment_columns
from glassformer.cli.results import check_results, say_written, show_table, write_table
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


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
    toward: str | None = None,
    out: Path | None = None,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Score a model on a table that holds the target.

    Args:
        model: A model file that fit saved, or a card's file.
        data: A CSV, TSV, Parquet or Excel file, gzipped or not.
        by: A column whose segments are each scored. May be repeated.
        bins: Bands: how many; edges such as 18,25,80; or day, week, month, quarter or year.
        intervals: Add each measure's 95% limits.
        one_way: Instead, give actual against expected along this column.
        fairness: Instead, give the selection and error rates of this column's groups.
        threshold: With --fairness, the probability or prediction at which a row is selected.
        toward: With --fairness, the class that it is good to be selected for, or higher or lower.
            A classifier needs it, and a scorecard has its own.
        out: Also write the table, as .csv, .tsv, .csv.gz or .parquet.
    """
    if sum(each is not None for each in (by, one_way, fairness)) > 1:
        raise InputError("--by, --one-way and --fairness give different tables. Choose one.")
    if fairness is None and (threshold is not None or toward is not None):
        raise InputError("--threshold and --toward go with --fairness.")
    check_results(out, None, model, data)

    from glassformer.analysis.evaluation import evaluation
    from glassformer.analysis.fairness import fairness_frame
    from glassformer.analysis.one_way import OneWay
    from glassformer.analysis.segments import By
    from glassformer.cli.given_file import open_given, open_judged
    from glassformer.common.messages import counted, quote

    fitted, bands = open_judged(model), read_bins(bins)
    with open_given(fitted, data, target_flags, file_flags) as (given, target):
        if one_way is not None:
            title = "Actual against expected"
            table = OneWay.read(given, By(one_way, one_way), bands).table
        elif fairness is not None:
            title, groups = "Selection and errors", segment_columns(fairness, given)
            table = fairness_frame(given, groups, bands, threshold, fitted._favoured(toward))
        else:
            title, table = "Scores", evaluation(given, segment_columns(by, given), bands, intervals)
    write_table(table, out)
    say(f"{title} for {quote(target)} on {counted(given.chunks.n_rows, 'row')}", "bold")
    if table.index.names == [None]:
        _show_whole(table, intervals)
    else:
        show_table(table)
    say_written(out)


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
