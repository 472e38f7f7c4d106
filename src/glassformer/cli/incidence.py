"""`glassformer incidence`: competing causes' cumulative incidence for a file."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glassformer.cli.console import say, standard_output
from glassformer.cli.file_flags import (
    NO_FILE_FLAGS,
    Columns,
    FileFlags,
    Numbers,
    column_names,
    numbers,
)
from glassformer.cli.pictures import check_picture, write_picture
from glassformer.cli.results import check_results
from glassformer.common.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Iterator

    import pandas as pd

    from glassformer.data.frames.chunks import Chunks
    from glassformer.data.frames.frame import Frame


def incidence(
    data: Path,
    /,
    *,
    cause: list[str],
    times: Numbers,
    out: Path | None = None,
    plot: Path | None = None,
    keep: Columns = None,
    file_flags: FileFlags = NO_FILE_FLAGS,
) -> None:
    """Write each row's chance of each competing cause, and of none, by some times.

    Args:
        data: A CSV, TSV, Parquet or Excel file, gzipped or not.
        cause: NAME=FILE, a cause and its survival model. Repeat it for each cause.
        times: Such as 365,730.
        out: The .csv, .tsv, .csv.gz or .parquet file to write. The default is standard output.
        plot: Also draw the rows' mean, as .png, .svg or .pdf.
        keep: A column to copy from the data, such as an ID. May be repeated.
    """
    files = _files(cause)
    check_results(out, None, data, *files.values())
    check_picture(plot, data, *files.values())

    from glassformer.cli.new_rows import open_new_rows, read_new_rows
    from glassformer.common.messages import counted, quietly
    from glassformer.estimators.incidence import checked_models, plot_cumulative_incidence
    from glassformer.estimators.opening import open_to_score
    from glassformer.files.writing import is_parquet, write_csv, write_frames

    causes = {name: open_to_score(path) for name, path in files.items()}
    family: Any = checked_models(causes)[0].family
    checked, first = family.followed_times(numbers("times", times)), next(iter(causes.values()))
    with open_new_rows(first, data, file_flags) as chunks:
        as_text = out is None or not is_parquet(out)
        frames = _frames(causes, list(dict.fromkeys(checked)), chunks, keep, as_text)
        if out is None:
            with standard_output() as stream:
                if isinstance(stream, io.TextIOWrapper):
                    stream.reconfigure(encoding="utf-8")
                write_csv(frames, stream)
        else:
            write_frames(frames, out)
            say(f"Wrote {counted(chunks.n_rows, 'row')} to {out}")
    if plot is not None:
        with quietly():  # all was said the first time
            figure = plot_cumulative_incidence(causes, read_new_rows(first, data, file_flags))
        write_picture(figure, plot)


def _files(texts: list[str]) -> dict[str, Path]:
    parts = [text.partition("=") for text in texts]
    files = {name: Path(path) for name, _, path in parts if name and path}
    if len(files) < max(len(texts), 2):
        raise InputError(
            "Give two or more causes, each with a name of its own: "
            "--cause relapse=relapse.glass --cause death=death.glass."
        )
    return files


def _frames(
    causes: dict[str, Any], times: list[float], chunks: "Chunks", keep: Columns, as_text: bool
) -> "Iterator[pd.DataFrame]":
    import pandas as pd

    from glassformer.cli.kept_columns import copiers
    from glassformer.estimators.incidence import cumulative_incidence

    copier_of = copiers(chunks, column_names(keep, chunks.first), as_text)

    def output(frame: "Frame") -> pd.DataFrame:
        found = cumulative_incidence(causes, frame, times, survival=True)
        own = {f"{name}_{time:.15g}": found[name, time].to_numpy() for name, time in found.columns}
        kept = {
            str(name) + " (input)" * (name in own): copy(frame.column(name))
            for name, copy in copier_of.items()
        }
        return pd.DataFrame(kept | own)

    return chunks.results(output)
