"""Random tables, saved in random ways, read back as the values that were written."""

import csv
import datetime
import gzip
import io
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glassformer.data.schema.schema import infer_schema
from glassformer.files.opening import read_frame
from glassformer.files.options import FileOptions

WORDS = ["São Paulo", "Köln", "a, b", "x;y", 'say "hi"', "O'Neil", "two\nlines", "None", "€ zone"]
CELLS = {
    "whole": st.integers(-(10**7), 10**7),
    "decimal": st.integers(-(10**9), 10**9).map(lambda thousandths: thousandths / 1000),
    "word": st.sampled_from(WORDS),
    "flag": st.booleans(),
    "day": st.dates(datetime.date(1970, 1, 1), datetime.date(2025, 1, 1)).map(pd.Timestamp),
}
# Each table has a row that shows its decimal mark and the order of its dates.
TELLING = {
    "whole": 7,
    "decimal": 0.5,
    "word": "Köln",
    "flag": True,
    "day": pd.Timestamp("1999-03-25"),
}
DATE_FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y"]


@dataclass
class Form:
    delimiter: str
    marks: tuple[str, str]
    date_format: str
    missing: str
    case: object
    quoting: int
    line_end: str
    encoding: str
    title: list
    empty_row_at: int | None
    empty_columns: int
    gzipped: bool


forms = st.builds(
    Form,
    delimiter=st.sampled_from(",;\t|"),
    marks=st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), ("\u00a0", ",")]),
    date_format=st.sampled_from(DATE_FORMATS),
    missing=st.sampled_from(["", "NA", "#N/A", "?", "NULL"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from([[], [["Quarterly report"]], [["Made by:", "Zoë"], []]]),
    empty_row_at=st.none() | st.integers(0, 30),
    empty_columns=st.integers(0, 2),
    gzipped=st.booleans(),
)


@st.composite
def tables(draw):
    kinds = ["decimal", *draw(st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=5))]
    row = st.tuples(CELLS["decimal"], *(st.none() | CELLS[kind] for kind in kinds[1:]))
    rows = draw(st.lists(row, max_size=25))
    rows.insert(draw(st.integers(0, len(rows))), tuple(TELLING[kind] for kind in kinds))
    return [f"{kind} {j}" for j, kind in enumerate(kinds)], rows


def spell(cell, form):
    if cell is None:
        return form.missing
    if isinstance(cell, bool):
        return form.case(str(cell))
    if isinstance(cell, pd.Timestamp):
        return form.case(cell.strftime(form.date_format))
    if isinstance(cell, int | float):
        return f"{cell:,}".translate(dict(zip(map(ord, ",."), form.marks, strict=True)))
    return cell


def saved(names, rows, form):
    lines = [[spell(cell, form) for cell in row] for row in rows]
    if form.empty_row_at is not None:
        lines.insert(form.empty_row_at, [""] * len(names))
    lines = [line + [""] * form.empty_columns for line in [list(map(form.case, names)), *lines]]
    text = io.StringIO()
    csv.writer(text, delimiter=form.delimiter, quoting=form.quoting, lineterminator="\n").writerows(
        form.title + lines
    )
    data = text.getvalue().replace("\n", form.line_end).encode(form.encoding)
    return gzip.compress(data) if form.gzipped else data


@pytest.mark.slow
@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(tables(), forms)
def test_a_table_reads_back_as_it_was_written(table, form):
    names, rows = table
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "table.csv")
        path.write_bytes(saved(names, rows, form))
        frame = read_frame(path, FileOptions(expected=(names[-1],)))
        words = [name for name in frame.names if name.lower().startswith(("word", "flag"))]
        schema, values = infer_schema(frame, categorical=words)  # so that rare levels are named
    assert list(schema.columns) == list(map(form.case, names))
    columns = [feature.display(values[:, j]).tolist() for j, feature in enumerate(schema.features)]
    read = [tuple(None if pd.isna(x) else x for x in row) for row in zip(*columns, strict=True)]
    assert read == rows
