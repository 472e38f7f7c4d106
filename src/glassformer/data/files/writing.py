"""Writing results so that no text in them can run as a spreadsheet formula."""

import gzip
import re
from pathlib import Path
from typing import IO

import pandas as pd

from glassformer.errors import InputError
from glassformer.storage.atomic import replacing

_FORMULA = re.compile(r"[\s\ufeff]*[=+\-@＝＋－＠]|[\t\r]")
_HARMLESS = re.compile(r" *([+-]+|[=@]|[+-][$€£]?[.,]?\d[\d.,' \u00a0]*([eE][+-]?\d+)?[%€]?) *")
_WORKBOOKS = (".xlsx", ".xls", ".ods")


def check_format(path: Path) -> None:
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f"Cannot write {path}: choose .csv, .tsv, .csv.gz or .parquet.")


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    """Write Parquet, TSV or gzip if the name says so, and otherwise CSV."""
    check_format(path)
    name = path.name.lower()
    with replacing(path) as temporary:
        if name.endswith(".parquet"):
            frame.to_parquet(temporary, index=False)
            return
        delimiter = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
        opener = gzip.open if name.endswith(".gz") else open
        with opener(temporary, "wt", encoding="utf-8", newline="") as file:
            write_csv(frame, file, delimiter)


def write_csv(frame: pd.DataFrame, file: IO[str], delimiter: str = ",") -> None:
    safe = frame.copy(deep=False)
    for j, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufMm":
            safe.isetitem(j, frame.iloc[:, j].map(as_plain_text, na_action="ignore"))
    header = [as_plain_text(str(name)) for name in frame.columns]
    safe.to_csv(file, sep=delimiter, header=header, index=False, lineterminator="\n")


def as_plain_text(cell: object) -> object:
    """An apostrophe goes before text that could be a formula. Numbers and bare signs stay."""
    if not isinstance(cell, str):
        return cell
    is_risky = _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)
    # The csv module may leave a carriage return unquoted, which would start a new row.
    return ("'" if is_risky else "") + cell.replace("\r\n", "\n").replace("\r", "\n")
