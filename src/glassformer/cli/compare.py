"""`glassformer compare`: compare models on the same rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glassformer.cli.console import say, show_rows
from glassformer.cli.file_flags import NO_FILE_FLAGS, Columns, FileFlags
from glassformer.cli.judging_flags import NO_TARGET_FLAGS, TargetFlags
from glassformer.cli.results import (
    check_results,
    say_written,
    show_table,
    table_and_page,
    write_table,
)
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    from glassformer.analysis.comparison import ComparedModels


def compare(
    *files: Path,
    data: Path | None = None,
    predictions: Columns = None,
    rebalance: bool = False,
    movers: bool = False,
    by: str | None = None,
    threshold: float | None = None,
    target_flags: TargetFlags = NO_TARGET_FLAGS,
    out: Path | None = None,
    report: Path | None = None,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Set a model beside others, or beside predictions made elsewhere, on the same rows.

    The first model gives the family and the exposure, and the others are set against it.

    Args:
        files: Models' or cards' files, and last a table that holds the target.
        data: The table, if it is not given last.
        predictions: A column of other predictions, or one a class as a,b,c. May be repeated.
        rebalance: First scale each entry to the actual total, so that a loading is not an error.
        movers: Add the segments whose predictions change most from the second entry to the first.
        by: Add the movers along this one column.
        threshold: With --by and two classes, the second's probability at which a decision turns.
        out: Write the measures, or any movers, as .csv, .tsv, .csv.gz or .parquet.
        report: Write a page with the measures and charts, such as comparison.html.
    """
    models = files if data is not None else files[:-1]
    if not models or len(models) + len(predictions or ()) < 2:
        raise InputError(
            "Give two models and then the table, as in: compare new.glass old.glass test.csv. "
            "Or give one model, the table, and --predictions COLUMN."
        )
    if threshold is not None and by is None:
        raise InputError("--threshold goes with --by.")
    data = data or files[-1]
    out, report = table_and_page(out, report)
    check_results(out, report, *models, data)

    from glassformer.analysis.movers import leading_movers, movers_along, movers_frame
    from glassformer.cli.comparison_file import not_segments, read_entries
    from glassformer.cli.given_file import open_judged
    from glassformer.estimators.entries import compare_entries

    fitted = {name: open_judged(path) for name, path in _by_name(models).items()}
    rows = read_entries(fitted, data, predictions or (), target_flags, file_flags)
    judged, moved = compare_entries(*rows, rebalance), None
    compared = judged.compared
    if movers or report:
        compared = judged.with_segments(
            but=not_segments(fitted, rows[1], predictions, target_flags)
        )
    if by is not None:
        moved = movers_along(compared, judged.frame, judged.schema, by, None, threshold)
    elif movers:
        moved = movers_frame(compared, None, None)
    write_table(compared.measures if moved is None else moved, out)
    if report is not None:
        from glassformer.report.comparison import write_comparison

        checksums = {name: each._file_checksum for name, each in fitted.items()}
        first = next(iter(fitted.values()))._fitted
        write_comparison(report, compared, data.name, checksums, first)
    _show(compared)
    if moved is not None:
        say()
        say("Movers from {1} to {0}".format(*compared.pair_with(None)), "bold")
        show_table(moved if by is not None else leading_movers(moved))
    say_written(out, report)


def _by_name(models: Sequence[Path]) -> dict[str, Path]:
    """By the shortest form of their paths that tells them apart."""
    for names in ([x.stem for x in models], [x.name for x in models], list(map(str, models))):
        if len(set(names)) == len(models):
            return dict(zip(names, models, strict=True))
    raise InputError("A model is given twice.")


def _show(compared: "ComparedModels") -> None:
    from glassformer.common.messages import counted

    table, (first, *others) = compared.measures, compared.entries
    names = [measure.name for measure in compared.family.measures]
    said = ", each entry rebalanced to the actual total" * compared.is_rebalanced
    say(f"Scores on {counted(len(compared.first), 'row')}{said}", "bold")
    show_rows(table[names].T.itertuples(), header=["", *compared.entries])
    for other in others:
        say()
        say(f"{other} less {first}, with paired 95% limits", "bold")
        lines: list[Any] = [
            (each.measure.name, each.gap, each.lower, each.upper, each.verdict)
            for each in compared.differences(other)
        ]
        show_rows(lines, header=["", "difference", "lower", "upper", ""])
