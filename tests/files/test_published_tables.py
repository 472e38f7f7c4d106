"""What a statistics office, a report or a cluster puts in a file besides its rows."""

import datetime
import io
import warnings

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from glassformer.common.errors import InputError, InputWarning
from glassformer.data.schema.schema import infer_schema
from glassformer.files import opening

pytestmark = pytest.mark.slow

NAMES_FIRST = "region,year,sales\n" + "North,2019,1.5\nNew Town,2020,2.5\nSouth,2021,4\n" * 8
NUMBERS_FIRST = "year,region,sales\n" + "2019,North,1.5\n2020,New Town,2.5\n2021,South,4\n" * 8
FOOTNOTES = [
    "Source: Office of Statistics\n",
    "Source: Office of Statistics,,\nNotes:,,\n1. Provisional,,\n",
    "Notes\nProvisional\n",
    "* provisional\n** revised\n",
    "(a) Estimated\n",
    "(24 rows affected)\n",
    "Figures may not add up because of rounding\n",
    "Figures are rounded to one place, so totals may differ\n",
    "Note: rounded, revised, weighted, adjusted, and checked\n",
    "Source: Office of Statistics, London, 2021\n",
    "---\nProvisional\nSource: Office of Statistics\n",
    '======,,\nDraft,,\n"Query date: May 1, 2021",,\n',
    "Provisional\nRevised\n",
    "---\n" + "Caveat\n" * 80,
    '"Figures are rounded to one place,\nand totals may differ"\n',
]


@pytest.fixture(params=["whole", "in chunks"])
def read(request, tmp_path, monkeypatch):
    """Each row's cells as text, and the warnings."""
    monkeypatch.setattr(opening, "_PIECE_BYTES", 61)

    def read(content):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with warnings.catch_warnings(record=True, action="always") as said:
            if request.param == "whole":
                frames = [opening.read_frame(path)]
            else:
                with opening.open_chunks(path) as chunks:
                    frames = list(chunks)
        parts = ([getattr(x, "cells", x).tolist() for x in frame.columns] for frame in frames)
        rows = [row for columns in parts for row in zip(*columns, strict=True)]
        return rows, [str(each.message) for each in said]

    return read


@pytest.mark.parametrize("table", [NAMES_FIRST, NUMBERS_FIRST], ids=["names", "numbers"])
@pytest.mark.parametrize("notes", FOOTNOTES)
def test_footnotes_are_left_out_and_their_lines_are_given(read, table, notes):
    rows, [said] = read(f"{table}\n{notes}")
    assert rows == read(table)[0] and len(rows) == 24
    last = 26 + (1 if notes.startswith('"') else notes.count("\n"))
    assert ("on line 27." if last == 27 else f"on line 27 to line {last}.") in said


def test_footnotes_below_a_row_of_sums_in_a_long_table(read):
    table = NAMES_FIRST + NAMES_FIRST.partition("\n")[2] * 5
    rows, said = read(table + "Total,,384\nNote: a, b, c, d, e\n")
    assert len(rows) == 144
    assert "footnote below the table, on line 147" in said[0] and "row of sums" in said[1]


def test_footnotes_in_a_workbook(tmp_path):
    clean = pd.read_csv(io.StringIO(NUMBERS_FIRST)).assign(year=pd.date_range("2020", periods=24))
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as book:
        clean.to_excel(book, index=False, startcol=1)
        book.sheets["Sheet1"].write_column(26, 1, ["Provisional figures", "See the annex"])
    clean.to_csv(tmp_path / "t.csv", index=False)
    with pytest.warns(InputWarning, match="2 footnotes below the table, on row 27 to row 28"):
        found = infer_schema(opening.read_frame(tmp_path / "t.xlsx"))[1]
    assert_array_equal(found, infer_schema(opening.read_frame(tmp_path / "t.csv"))[1])


@pytest.mark.parametrize(
    "content",
    [
        NAMES_FIRST + "New Zealand,,\n",
        NAMES_FIRST + "Saint Vincent and the Grenadines,2021,3\n",
        NAMES_FIRST + "Notes,2021,3\n",
        NAMES_FIRST + "Source: unknown,,\nNorth,2019,1\n",
        NAMES_FIRST + "Total loss,2021,3\n",
        NUMBERS_FIRST + "2022,,\n",
        NUMBERS_FIRST + "unknown,,\n",
        NUMBERS_FIRST + "not known,North,3\n",
        "remark\n" + "fine\n" * 24 + "a much longer remark than any before it\n",
    ],
    ids=lambda content: content.splitlines()[-1],
)
def test_an_odd_last_row_is_still_data(read, content):
    rows, said = read(content)
    assert (len(rows), said) == (content.count("\n") - 1, [])


def test_a_last_row_with_too_many_cells_is_still_an_error(read):
    with pytest.raises(InputError, match="too many cells on line 26"):
        read(NAMES_FIRST + "North,2019,1,5\nSource: Office of Statistics\n")


@pytest.mark.parametrize(
    "label", ["Total,", "TOTAL,", "Subtotal,", "South Total,", "Total for South,", "South,Total"]
)
def test_totals_within_a_table_are_left_out_and_their_lines_are_given(read, label):
    rows, [said] = read(NAMES_FIRST.replace(",4\n", f",4\n{label},8\n", 7))
    assert rows == read(NAMES_FIRST)[0]
    assert "7 totals of the rows above, on line 5, line 9, line 13, line 17, line 21 and 2" in said


def test_int96_timestamps_far_from_today(read):
    days = [
        datetime.datetime(9999, 12, 31),
        datetime.datetime(1, 1, 1),
        datetime.datetime(2020, 5, 6),
    ]
    file = io.BytesIO()
    table = pa.table({"until": pa.array(days, pa.timestamp("us"))})
    pq.write_table(table, file, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(file.getvalue()) == ([(day,) for day in days], [])


def test_a_file_that_changes_its_encoding_late_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "_PIECE_BYTES", 61)
    row = "Köln,2020,1\n"
    (tmp_path / "t").write_bytes((NAMES_FIRST + row * 20).encode() + row.encode("cp1252"))
    with pytest.raises(InputError, match="one encoding"), opening.open_chunks(tmp_path / "t"):
        pass
    with pytest.raises(InputError, match="one encoding"):
        opening.read_frame(tmp_path / "t")
