"""glassformer report"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from glassformer.cli.console import note, say
from glassformer.cli.file_flags import NO_FILE_FLAGS, FileFlags
from glassformer.cli.outputs import check_output
from glassformer.common.errors import InputError


def report(
    model: Path,
    /,
    *,
    out: Path,
    data: Path | None = None,
    target: str | None = None,
    sample_weight: str | None = None,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Write a model as one HTML page that works offline.

    Args:
        model: A model file that fit saved.
        out: The page to write, such as report.html.
        data: A table of test rows. It adds example rows, and test scores if it holds the target.
        target: The target's column, if it is named otherwise than at fit.
        sample_weight: The column of row weights.
    """
    if data is None and (target is not None or sample_weight is not None):
        raise InputError("--target and --sample-weight name columns of --data, so give that too.")
    check_output(out, model, data)

    from glassformer import load

    fitted = load(model)
    rows = () if data is None else _test_rows(fitted, data, target, sample_weight, file_flags)
    fitted.report(out, *rows)
    say(f"Wrote {out}")


def _test_rows(
    fitted: Any, path: Path, target: str | None, weight: str | None, file_flags: FileFlags
) -> tuple[Any, ...]:
    """X, with y and the weights if the file holds the target."""
    import pandas as pd

    from glassformer.cli.new_rows import read_new_rows
    from glassformer.cli.target_column import rows_with_target, weights_of

    frame = read_new_rows(fitted, path, file_flags)
    frame = replace(frame, index=pd.RangeIndex(1, frame.n_rows + 1))
    name = fitted.target_name_ if target is None else target
    if target is None and (name is None or name not in frame.lookup):
        advice = "Name its column with --target."
        if weight is not None:
            raise InputError(f"--sample-weight needs the target, which {path} lacks. {advice}")
        note(f"The target is not in {path}, so there are no test scores. {advice}")
        return (frame,)
    frame, y = rows_with_target(frame, name, hasattr(fitted, "classes_"))
    weights = weights_of(frame, weight)
    if not fitted.schema_.named:  # the rest are matched by position
        frame = frame.without([name] if weight is None else [name, weight])
    return frame, y, weights
