"""A folder of Parquet or CSV files, as one table in pieces."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from glassformer.common.errors import InputError, NoRows
from glassformer.common.messages import counted, listing, warn
from glassformer.data.frames.columns import Text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.sources import Chunk, Piece, Source
from glassformer.files.opening import open_chunks
from glassformer.files.options import FileOptions

_TABLE = re.compile(r"(?i)\.(parquet|parq|pq|csv|tsv|part)(\.gz)?$")
_PARQUET = re.compile(r"(?i)\.(parquet|parq|pq)$")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def folder_source(folder: Path, options: FileOptions) -> Source:
    """Its subfolders count too. One named as year=2024 gives its files that column."""
    folder = folder.absolute()  # a worker's own folder is another
    paths = sorted(
        path
        for path in folder.rglob("*")
        if not path.is_dir() and not any(x[0] in "._" for x in path.relative_to(folder).parts)
    )
    tables = [path for path in paths if _TABLE.search(path.name)]
    if not tables:
        raise InputError(f"The folder {folder} holds no .parquet, .csv or .tsv file.")
    if others := [path.name for path in paths if not _TABLE.search(path.name)]:
        warn(
            f"Left out {counted(len(others), 'file')} with no table's ending.",
            f"See {listing(others)}.",
        )
    return Source([Piece(str(path), path) for path in tables], partial(_chunks, folder, options))


def _chunks(folder: Path, options: FileOptions, path: Path) -> Iterator[Chunk]:
    keys = dict(x.split("=", 1) for x in path.relative_to(folder).parent.parts if "=" in x)
    try:
        with open_chunks(path, options) as chunks:
            for frame in chunks:
                yield Chunk(_with_keys(frame, keys))
    except NoRows as error:  # the stump of a Parquet file would pass for a header of text
        if _PARQUET.search(path.name) and not path.read_bytes().endswith(b"PAR1"):
            raise InputError(f"Cannot read {path}. It is not a whole Parquet file.") from error


def _with_keys(frame: Frame, keys: dict[str, str]) -> Frame:
    for key, value in keys.items():
        if (name := unquote(key)) not in frame.names:
            cell = pa.scalar(None if value == _NO_VALUE else unquote(value), pa.large_string())
            column = Text(pa.repeat(cell, frame.n_rows))
            frame = replace(frame, names=(*frame.names, name), columns=(*frame.columns, column))
    return frame
