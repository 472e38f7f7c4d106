"""Converting a frame to each export's documented input, and its outputs back."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from glassformer.data.frames.columns import Column, Text, as_text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.data.spelling.durations import DAY
from glassformer.data.spelling.levels import loose_level
from glassformer.data.spelling.serial_days import SERIAL_DAY_OF_1970
from glassformer.export.checking.databases import Database
from glassformer.export.checking.servers import installed


def input_columns(schema: Schema) -> dict[Name, Feature]:
    """Each column that an export reads, in the order of the workbook's inputs."""
    roles = schema.roles.at_predict.given().values()
    features = [*(f.origin for f in schema.features), *(Feature(name, "number") for name in roles)]
    return {feature.column: feature for feature in features}


def run_query(
    database: Database, query: str, schema: Schema, frame: Frame, n_outputs: int
) -> pd.DataFrame:
    """The query reads the table `data`, which holds the cells as they are: text stays text."""
    columns = {str(name): _in_arrow(frame.column(name)) for name in input_columns(schema)}
    order = "row"
    while order in map(str.lower, columns):
        order += "_"
    database.load(pa.table({order: np.arange(frame.n_rows), **columns}))
    found = database.fetch(query)
    return found.iloc[np.argsort(found.iloc[:, 0].to_numpy()), -n_outputs:]


def run_graph(path: Path, schema: Schema, frame: Frame) -> pd.DataFrame:
    from glassformer.export.onnx.columns import input_names

    session = installed("onnxruntime").InferenceSession(path, providers=["CPUExecutionProvider"])
    names = input_names(schema, [output.name for output in session.get_outputs()])
    features, inputs = {names[name]: x for name, x in input_columns(schema).items()}, {}
    for given in session.get_inputs():
        feature = features[given.name]
        if given.type == "tensor(string)":
            cells = as_text(frame.column(feature.column)).cells
            inputs[given.name] = cells.fill_null("").to_numpy(zero_copy_only=False)
        else:
            inputs[given.name] = _as_numbers(feature, frame)
    return pd.DataFrame(dict(enumerate(session.run(None, inputs))))


def type_rows(
    source: Path, target: Path, schema: Schema, frame: Frame, most_rows: int | None = None
) -> None:
    """Save the workbook with a copy of its Score sheet for each row, and no stored results."""
    book = installed("openpyxl").load_workbook(source)
    columns = [_as_typed(feature, frame) for feature in input_columns(schema).values()]
    for number, row in enumerate(islice(zip(*columns, strict=True), most_rows)):
        sheet = book.copy_worksheet(book["Score"])
        sheet.title = f"Row ({number})"
        for cells, value in zip(section(sheet, "input"), row, strict=True):
            cells[1].value = None if pd.isna(value) else value
            if isinstance(value, str):
                cells[1].data_type = "s"
    book.save(target)


def typed_outputs(path: Path, n_rows: int) -> pd.DataFrame:
    """From a workbook of `type_rows` that has been recalculated."""
    book = installed("openpyxl").load_workbook(path, data_only=True)
    sheets = (book[f"Row ({number})"] for number in range(n_rows))
    return pd.DataFrame([[row[1].value for row in section(sheet, "output")] for sheet in sheets])


def section(sheet: Any, heading: str) -> list[Sequence[Any]]:
    """The rows of cells under a heading, down to the next gap."""
    rows = list(sheet.iter_rows())
    start = next(k + 1 for k, row in enumerate(rows) if row[0].value == heading and row[0].font.b)
    ends = (k for k in range(start, len(rows)) if all(x.value is None for x in rows[k]))
    return rows[start : next(ends, len(rows))]


def _in_arrow(column: Column) -> pa.Array:
    if isinstance(column, Text):
        return column.cells.cast(pa.string())
    unit = {"M": "M8[us]", "m": "m8[us]"}.get(column.dtype.kind, column.dtype)
    return pa.array(column.astype(unit), from_pandas=True)


def _as_numbers(feature: Feature, frame: Frame) -> np.ndarray:
    """Dates and durations are seconds. Codes are left for the export to find."""
    column = frame.column(feature.column)
    if feature.kind == "empty":
        return np.full(len(column), np.nan)
    if not isinstance(column, Text) and feature.kind in ("number", "levels"):
        return column.astype(float)
    if feature.kind != "levels":
        return feature.read(column, frame.notation)
    words, rows = as_text(column).distinct
    is_missing = np.isnan(feature.read(Text(words), frame.notation))
    others = np.where(is_missing, np.nan, np.inf)  # no level is infinite, so a word is unseen
    meanings = zip(map(loose_level, words.to_pylist()), others, strict=True)
    return np.array([other if isinstance(x, str) else x for x, other in meanings], float)[rows]


def _as_typed(feature: Feature, frame: Frame) -> list[Any]:
    """A spreadsheet makes its own numbers of what is typed for a quantity."""
    if feature.kind == "levels":
        column = frame.column(feature.column)
        is_small = not isinstance(column, Text) and column.dtype.kind in "bf"
        return column.tolist() if is_small else as_text(column).cells.to_pylist()  # type: ignore[union-attr]
    numbers = _as_numbers(feature, frame).clip(-1e307, 1e307)
    if feature.kind == "date":  # as openpyxl does to the dated knots when it copies the workbook
        numbers = numbers.round(3)
    if feature.kind in ("date", "duration"):
        numbers = numbers / DAY + SERIAL_DAY_OF_1970 * (feature.kind == "date")
    return numbers.tolist()
