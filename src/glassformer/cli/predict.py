"""`glassformer predict`: score a file."""

import io
from pathlib import Path

from glassformer.cli.console import say, standard_output
from glassformer.cli.file_flags import (
    NO_FILE_FLAGS,
    Columns,
    FileFlags,
    Numbers,
    column_names,
    numbers,
)
from glassformer.cli.outputs import check_output
from glassformer.cli.reason_flags import NO_REASON_FLAGS, ReasonFlags, reasons_of
from glassformer.common.errors import InputError


def predict(
    model: Path,
    data: Path,
    /,
    *,
    out: Path | None = None,
    explain: bool = False,
    shap_values: bool = False,
    keep: Columns = None,
    times: Numbers = None,
    level: float | None = None,
    band: float | None = None,
    reason_flags: ReasonFlags = NO_REASON_FLAGS,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Write a prediction for each row of a table, in order.

    Args:
        model: A model file that fit saved, or a card's file.
        data: A CSV, TSV, Parquet or Excel file, gzipped or not.
        out: The .csv, .tsv, .csv.gz or .parquet file to write. The default is standard output.
        explain: Add each term's part of the score. For a card, that is its printed figure.
        shap_values: Add each feature's part of the score instead, with each pair split evenly.
        keep: A column to copy from the data, such as an ID. May be repeated.
        times: For a survival model, add the chance of surviving to each time, such as 365,730.
        level: For a model with prediction intervals, their level. The default is 0.9.
        band: Add the confidence band of each prediction, at this level, such as 0.95.
    """
    from glassformer.analysis.survival_curves import curve_times
    from glassformer.cli.new_rows import open_new_rows
    from glassformer.cli.predictions import check_band, explainer, prediction_frames
    from glassformer.common.messages import counted
    from glassformer.estimators.opening import open_to_score
    from glassformer.files.writing import check_format, is_parquet, write_csv, write_frames
    from glassformer.model.outputs import outputs_of

    if explain and shap_values:
        raise InputError("--explain and --shap-values split the same score. Choose one.")
    if out is not None:
        check_format(out)
        check_output(out, model, data)
    fitted = open_to_score(model)
    if band is not None:
        check_band(fitted, band)
    terms = explainer(fitted, shap_values) if explain or shap_values else None
    reasons = reasons_of(fitted, reason_flags)
    asked = numbers("times", times)
    followed = curve_times(fitted._fitted, asked, band)
    outputs = outputs_of(fitted._fitted, asked if followed is None else None, level)
    with open_new_rows(fitted, data, file_flags) as chunks:
        kept = column_names(keep, chunks.first)
        as_text = out is None or not is_parquet(out)
        frames = prediction_frames(
            fitted, outputs, chunks, kept, terms, as_text, band, followed, reasons
        )
        if out is None:
            with standard_output() as stream:
                if isinstance(stream, io.TextIOWrapper):
                    stream.reconfigure(encoding="utf-8")
                write_csv(frames, stream)
        else:
            write_frames(frames, out)
            say(f"Wrote {counted(chunks.n_rows, 'row')} to {out}")
