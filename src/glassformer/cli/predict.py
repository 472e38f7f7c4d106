"""glassformer predict"""

import io
import sys
from pathlib import Path

from glassformer.cli.console import say
from glassformer.cli.file_flags import NO_FILE_FLAGS, Columns, FileFlags, column_names
from glassformer.cli.outputs import check_output


def predict(
    model: Path,
    data: Path,
    /,
    *,
    out: Path | None = None,
    explain: bool = False,
    keep: Columns = None,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Write a prediction for each row of a table, in order.

    Args:
        model: A model file that fit saved.
        data: A CSV, TSV, Parquet or Excel file, gzipped or not.
        out: The .csv, .tsv, .csv.gz or .parquet file to write. The default is standard output.
        explain: Add each term's part of the score.
        keep: A column to copy from the data, such as an ID. May be repeated.
    """
    from glassformer import load
    from glassformer.cli.new_rows import read_new_rows
    from glassformer.cli.predictions import prediction_frame
    from glassformer.data.files.writing import check_format, write_csv, write_frame
    from glassformer.data.messages import counted

    if out is not None:
        check_format(out)
        check_output(out, model, data)
    fitted = load(model)
    table = read_new_rows(fitted, data, file_flags)
    frame = prediction_frame(fitted, table, column_names(keep, table), explain)
    if out is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        write_csv(frame, sys.stdout)
    else:
        write_frame(frame, out)
        say(f"Wrote {counted(len(frame), 'row')} to {out}")
