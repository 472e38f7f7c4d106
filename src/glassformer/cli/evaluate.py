"""glassformer evaluate"""

from pathlib import Path

from glassformer.cli.console import say, show_rows
from glassformer.cli.file_flags import NO_FILE_FLAGS, FileFlags
from glassformer.common.errors import InputError


def evaluate(
    model: Path,
    data: Path,
    /,
    *,
    target: str | None = None,
    sample_weight: str | None = None,
    by: str | None = None,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Score a model on a table that holds the target.

    Args:
        model: A model file that fit saved.
        data: A CSV, TSV, Parquet or Excel file, gzipped or not.
        target: The target's column, if it is named otherwise than at fit.
        sample_weight: The column of row weights.
        by: A column whose groups are each scored.
    """
    from glassformer import load
    from glassformer.cli.new_rows import open_new_rows
    from glassformer.cli.target_column import rows_with_target, weights_of
    from glassformer.common.messages import counted, quote
    from glassformer.estimators.chunked import evaluate_chunks

    fitted = load(model)
    name = fitted.target_name_ if target is None else target
    if name is None:
        raise InputError("The model's target had no name. Give its column with --target.")
    names = [name] if sample_weight is None else [name, sample_weight]
    with open_new_rows(fitted, data, file_flags) as chunks:
        frame, y = rows_with_target(chunks.gather(names), name, hasattr(fitted, "classes_"))
        weights = weights_of(frame, sample_weight)
        if not fitted.schema_.named:  # the rest are matched by position
            chunks = chunks.changed(lambda chunk: chunk.without(names))
        scores = evaluate_chunks(fitted, chunks.at(frame.index), y, weights, by)
    say(f"Scores for {quote(y.name)} on {counted(frame.n_rows, 'row')}", "bold")
    if by is None:
        show_rows((measure, column.iloc[0]) for measure, column in scores.items())
    else:
        show_rows(scores.itertuples(), header=[by, *scores.columns])
