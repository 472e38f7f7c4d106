"""The data sets of Stata, SPSS and SAS, with their value labels."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from glassformer.common.arguments import require_extra
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, one_line, quote, warn
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Column, cell_text, from_pandas
from glassformer.data.frames.frame import Frame, check_size
from glassformer.data.frames.names import loose_name
from glassformer.data.spelling.levels import loose_level
from glassformer.files.options import FileOptions

_SIGNATURES = {
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sav": rb"\$FL[23]@\(#\)",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_NO_ANSWER = re.compile(
    r"refus|declin|missing|unknown|n.?t (know|ascertain|appl|ask|answer|stated|recorded)"
    r"|no (answer|response)|inapplicable|^(dk|n/?a|iap)\b",
    re.IGNORECASE,
)

_Labels = Mapping[Any, str]


def statistical_format(start: bytes) -> str | None:
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, start)), None)


def read_statistical(data: bytes, path: Path, options: FileOptions) -> Chunks:
    require_extra("stats", "pyreadstat", "Reading a Stata, SPSS or SAS file")
    import pyreadstat

    kind = statistical_format(data)
    read = getattr(pyreadstat, f"read_{kind}")
    try:
        about = read(io.BytesIO(data), metadataonly=True, encoding=options.encoding)[1]
        check_size(about.number_rows or 0, about.number_columns or 0)
        table, about = read(io.BytesIO(data), encoding=options.encoding)
        labels = about.variable_value_labels
        if kind in ("sas7bdat", "xport") and (catalog := _catalog_beside(path)):
            sets = pyreadstat.read_sas7bcat(catalog, encoding=options.encoding)[1].value_labels
            formats = about.variable_to_label.items()  # each may end in a width, as SEXF6. does
            labels = {name: sets.get(used.rstrip("0123456789."), {}) for name, used in formats}
    except (InputError, MemoryError):
        raise
    except Exception as error:  # whatever a damaged value raises as it is converted
        raise InputError(
            f"It is a damaged Stata, SPSS or SAS file, or it needs --encoding: {one_line(error)}"
        ) from error
    columns = tuple(
        _column(values, labels.get(name, {}), about, options) for name, values in table.items()
    )
    frame = Frame(tuple(table.columns), columns, len(table))
    return Chunks.of(lambda: [frame], frame.n_rows)


def _catalog_beside(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    names = path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")
    return next(filter(Path.is_file, names), None)


def _column(values: pd.Series, labels: _Labels, about: Any, options: FileOptions) -> Column:
    if not labels:
        return from_pandas(values)
    labels = {code: label for code, label in labels.items() if label.strip()}
    if not _holds_levels(values, labels, options):
        return from_pandas(_without_non_answers(values, labels))
    codes = sorted(values.dropna().unique())
    words = {code: labels.get(code, cell_text(code)) for code in codes}
    is_ordered = about.variable_measure.get(values.name) == "ordinal"
    levels = pd.CategoricalDtype(list(dict.fromkeys(words.values())), is_ordered)
    return from_pandas(values.map(words).astype(levels))


def _holds_levels(values: pd.Series, labels: _Labels, options: FileOptions) -> bool:
    """As the model has the column, or else if most of its values have a label. Ages do not."""
    known = {loose_name(name): levels for name, levels in options.levels.items()}
    if (levels := known.get(loose_name(values.name))) is not None:
        fitted = {loose_level(cell_text(level)) for level in levels}
        codes = (loose_level(cell_text(code)) for code in labels)
        words = (loose_level(label.strip()) for label in labels.values())
        return len(fitted.intersection(words)) > len(fitted.intersection(codes))
    distinct = values.dropna().unique()
    return 2 * sum(code in labels for code in distinct) > len(distinct)


def _without_non_answers(values: pd.Series, labels: _Labels) -> pd.Series:
    """Among ages, a 99 that is labelled "Refused" is no age."""
    rows = values.isin([code for code, label in labels.items() if _NO_ANSWER.search(label)])
    if rows.any():
        warn(
            f"Column {quote(values.name)} is missing in {counted(int(rows.sum()), 'row')} "
            "whose value is labelled as no answer.",
            f"One is {quote(labels[values[rows].iloc[0]])}.",
        )
    return values.mask(rows) if rows.any() else values
