"""`glassformer report`: write a model's HTML report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from glassformer.cli.console import caution, say
from glassformer.cli.file_flags import NO_FILE_FLAGS, Columns, FileFlags
from glassformer.cli.judging_flags import NO_TARGET_FLAGS, TargetFlags
from glassformer.cli.outputs import check_output
from glassformer.common.errors import InputError


def report(
    model: Path,
    /,
    *,
    out: Path,
    data: Path | None = None,
    target_flags: TargetFlags = NO_TARGET_FLAGS,
    compare: list[Path] | None = None,
    predictions: Columns = None,
    examples: int = 0,
    time: float | None = None,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Write a model as one HTML page that works offline.

    Args:
        model: A model file that fit saved.
        out: The page to write, such as report.html.
        data: A table of test rows. If it holds the target, it adds test scores and one-way charts.
        compare: Another model's or a card's file, to set beside this one. May be repeated.
        predictions: A column of the table that holds another model's predictions, as for compare.
        examples: How many rows of the table to explain. The page then holds their values.
        time: For a survival model, the time of its calibration, decision curve and further scores.
    """
    if data is None and (target_flags != NO_TARGET_FLAGS or compare or predictions or examples):
        raise InputError(
            "--target, --event, --sample-weight, --compare, --predictions and --examples need the "
            "rows of --data, so give that too."
        )
    check_output(out, model, data, *compare or ())

    from glassformer import load

    fitted = load(model)
    if data is None:
        fitted.report(out, time=time)
    else:
        rows = _test_rows(fitted, data, compare or (), predictions or (), target_flags, file_flags)
        fitted.report(out, **rows, examples=examples, time=time)
    say(f"Wrote {out}")


def _test_rows(
    fitted: Any,
    path: Path,
    challengers: Sequence[Path],
    predictions: Sequence[str],
    flags: TargetFlags,
    file_flags: FileFlags,
) -> dict[str, Any]:
    """X, with y, the weights and the challengers if the file holds the target."""
    from glassformer.cli.comparison_file import read_entries
    from glassformer.cli.given_file import open_judged

    models = {"": fitted} | {str(file): open_judged(file) for file in challengers}
    entries, frame, y, weights = read_entries(
        models, path, predictions, flags, file_flags, needs_target=bool(challengers or predictions)
    )
    if y is None:
        advice = "Name its column with --target."
        if flags.sample_weight is not None:
            raise InputError(f"--sample-weight needs the target, which {path} lacks. {advice}")
        caution(f"The target is not in {path}, so there are no test scores. {advice}")
    del entries[""]
    numbered = replace(frame, index=cast(Any, frame.index) + 1)  # as a person counts rows
    return {"X": numbered, "y": y, "sample_weight": weights, "compare": entries}
