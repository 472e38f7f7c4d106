import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from glassformer.common.errors import InputError, InputWarning
from glassformer.data.frames import frame as frame_module
from glassformer.data.frames.frame import as_frame
from glassformer.data.schema.schema import infer_schema
from glassformer.files import opening
from glassformer.files.options import FileOptions

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = pd.DataFrame(
    {
        "unit price": [np.nan, 1234.5, -0.25, 7.0, 12.75, 3.5, 8.0],
        "city": ["São Paulo", "Köln", "a, b; c", 'the "top"', "Köln", "None", "Köln"],
        "zip": ["02134", "10001", "00501", "02134", "10001", "00501", "02134"],
        "sold": pd.date_range("2020-03-11", periods=7),
        "count": [1000, 2, 30, 4, 5, 6, 7],
    }
)
SCHEMA, VALUES = infer_schema(as_frame(CLEAN))


def text(frame=CLEAN, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=1, startcol=1)
    return file.getvalue()


def grouped(separators):
    swap = str.maketrans(",.", separators)
    spelled = CLEAN[["unit price", "count"]].map(lambda x: f"{x:,}".translate(swap), "ignore")
    return CLEAN.assign(**spelled)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "d1.csv").write_text("wrong,file\n1,2\n")
        path = tmp_path / "d[1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return opening.read_frame(path, FileOptions(**options))

    return read


def values_of(table):
    return infer_schema(table)[1]


FORMS = {
    "plain": text(),
    "tabs": text(sep="\t"),
    "bars": text(sep="|"),
    "decimal commas with semicolons": text(sep=";", decimal=","),
    "decimal commas in quotes": text(decimal=","),
    "thousands commas": text(grouped(",.")),
    "thousands points": text(grouped(".,"), sep=";"),
    "thousands spaces": text(grouped("\u00a0,"), sep=";"),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "space after the comma": text(sep="|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "byte-order mark": text().encode("utf-8-sig"),
    "UTF-16": text(sep="\t", lineterminator="\r\n").encode("utf-16"),
    "CRLF": text(lineterminator="\r\n"),
    "CR": text(lineterminator="\r"),
    "mixed line ends": text().replace("\n", "\r\n", 3).rstrip(),
    "blank lines": "\n" + text().replace("\n", "\n\n"),
    "trailing empty columns": text().replace("\n", ",,\n"),
    "a row that begins #N/A": text(na_rep="#N/A"),
    "gzip": gzip.compress(text().encode()),
    "Parquet": CLEAN.set_axis(list("abcdefg")).to_parquet(),
    "xlsx": workbook(data=CLEAN),
    "xlsx of text": workbook(data=grouped(".,")),
}
FORMS_WITH_A_NOTE = {
    "title row": "Sales, north\n\n" + text(),
    "title rows": "Report,,,,\nExported:,2020-05-01,,,\n,,,,\n" + text(),
    "empty rows": text().replace("\n7.0", "\n,,,,\n7.0") + ",,,,\n",
    "repeated header": text(CLEAN[:3]) + text(CLEAN[3:]),
    "row of units or labels": text().replace("\n", "\nEUR,,,,pieces\n", 1),
    "row of sums": text() + "Total,,,,1054\n",
    "footnote": text() + "\nSource: the land registry\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_table(read, form):
    table = read(FORMS[form])
    assert table.names == tuple(CLEAN)
    assert_array_equal(values_of(table), VALUES)
    assert_array_equal(SCHEMA.apply(table), VALUES)


@pytest.mark.parametrize("expected", [(), ("count",)])
@pytest.mark.parametrize("form", FORMS_WITH_A_NOTE)
def test_rows_that_are_not_data_are_skipped_with_a_note(read, form, expected):
    with pytest.warns(InputWarning, match=f"Skipped .*{form}"):
        table = read(FORMS_WITH_A_NOTE[form], expected=expected)
    assert table.names == tuple(CLEAN)
    assert_array_equal(values_of(table), VALUES)


@pytest.mark.parametrize("date_format", ["%d.%m.%Y", "%m/%d/%y"])
def test_dates_show_their_order_at_fit_but_new_ones_need_it(read, date_format):
    content = text(date_format=date_format)
    assert_array_equal(values_of(read(content)), VALUES)
    assert_array_equal(SCHEMA.apply(read(content, date_format=date_format)), VALUES)
    with pytest.raises(InputError, match="--date-format"):
        SCHEMA.apply(read(content))


def test_windows_1252_is_read_with_a_sample(read):
    with pytest.warns(InputWarning, match="read as Windows-1252.*'São'.*--encoding"):
        assert_array_equal(values_of(read(text().encode("cp1252"))), VALUES)


def test_a_header_may_change_its_case_and_spaces(read):
    header = ["Unit_Price", " CITY ", "Zip", "sold ", "COUNT"]
    assert_array_equal(SCHEMA.apply(read(text(header=header))), VALUES)


def test_no_header_is_told_or_found(read):
    assert_array_equal(values_of(read(text(header=False), no_header=True)), VALUES)
    with pytest.warns(InputWarning, match="--no-header"):
        table = read(text(header=False))
    assert table.names == ("x0", "x1", "x2", "x3", "x4")
    assert_array_equal(values_of(table), VALUES)


def test_a_header_of_numbers_is_known_by_the_expected_names(read):
    assert read("0,1\n5,6\n7,8\n", expected=(0, 1)).n_rows == 2


def test_a_first_decimal_after_many_rows(read):
    values = values_of(read("a;b\n" + "1;2\n" * 60_000 + "1.7;2,5\n"))
    assert_array_equal(values[-2:], [[1, 2], [1.7, 2.5]])


def test_a_numeric_marker_covers_each_of_its_spellings(read):
    table = read("co;no\n-200;1,5\n-200,0;-200\n2,5;3\n", na=("-200",))
    assert_array_equal(values_of(table), [[np.nan, 1.5], [np.nan, np.nan], [2.5, 3]])


@pytest.mark.parametrize("delimiter", ";\t|")
def test_a_file_that_never_shows_its_decimal_mark(read, delimiter):
    content = "a;b\n1.250;5\n2.500;6\n".replace(";", delimiter)
    with pytest.raises(InputError, match=r"'a' is ambiguous.*--decimal"):
        values_of(read(content))
    assert_array_equal(values_of(read(content, decimal=","))[:, 0], [1250, 2500])
    assert_array_equal(values_of(read(content, decimal="."))[:, 0], [1.25, 2.5])


def test_a_comma_within_a_number_groups_it_where_commas_separate_cells(read):
    assert_array_equal(values_of(read('a,b\n"1,250",5\n900,6\n'))[:, 0], [1250, 900])


@pytest.mark.parametrize("n_before", [0, 3, 500])
def test_too_many_cells_is_an_error_that_gives_the_line(read, n_before):
    content = 'a,b,c\n1,"two\nlines",3\n\n' + "1,x,3\n" * n_before + "1,x,y,3\n1,x,3\n1,x,3\n"
    with pytest.raises(InputError, match=f"too many cells on line {n_before + 5}:"):
        read(content, expected=("a",))


def test_a_header_shorter_than_every_row_is_not_taken_for_a_title(read):
    with pytest.raises(InputError, match="too many cells on line 2"):
        read("a,b\n" + "r,1,2,3,4\n" * 5, expected=("b",))


def test_a_short_row_is_kept_and_reported(read):
    with pytest.warns(InputWarning, match="1 row, first on line 4"):
        assert_array_equal(values_of(read("a,b\n1,2\n3,4\n5")), [[1, 2], [3, 4], [5, np.nan]])


@pytest.mark.parametrize("rest", ["3,y\n4,z\n", '3,"y"\n4,z\n'])
def test_a_stray_quote_swallows_no_rows(read, rest):
    with pytest.raises(InputError, match="line 202 has a quotation mark"):
        read("a,b\n" + "1,w\n" * 200 + '2,"x\n' + rest)


def test_two_stray_quotes_that_pair_up_are_refused(read):
    with pytest.raises(InputError, match="whole rows from line 3 to line 5"):
        read('a,b,c\n0,w,0\n1,"x,1\n2,y,2\n3,z",3\n')
    assert read('a,b,c\n0,w,0\n1,"Main St, Flat B\nLeeds, UK",3\n').n_rows == 2


def test_a_short_row_whose_cells_have_moved_is_refused(read):
    with pytest.raises(InputError, match="line 4 has 2 cells for 3 columns"):
        read("a,b,c\n1,x,2\n3,y,4\n5,6\n7,x,8\n")


def test_a_gap_in_a_lone_column_is_not_passed_over(read):
    with pytest.raises(InputError, match="Line 3 is blank"):
        read("a\n1\n\n2\n3\n")
    assert read("a\n1\n\n2\n3\n\n", skip_rows=(range(3, 4),)).n_rows == 3
    file = io.BytesIO()
    pd.DataFrame({"a": [1, None, 2]}).to_excel(file, index=False)
    assert_array_equal(read(file.getvalue()).columns[0], [1, np.nan, 2])


def test_the_sheet_is_named_or_found(read):
    content = workbook(notes=pd.DataFrame({"about": ["text"]}), data=CLEAN)
    assert_array_equal(values_of(read(content, sheet="Data")), VALUES)
    with pytest.warns(InputWarning, match="Read the sheet 'data'. Use --sheet for 'notes'"):
        assert_array_equal(values_of(read(content, expected=("city",))), VALUES)
    with pytest.raises(InputError, match=r"no sheet 'sums'.*'notes', 'data'"):
        read(content, sheet="sums")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"a,b\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (FORMS["gzip"][:-9], "gzip data is damaged"),
        (FORMS["Parquet"][:-9], "Parquet data is damaged"),
        (FORMS["xlsx"][:-99], "damaged workbook"),
        (b"a," * 10_000 + b"a\n", "limit of 10,000"),
        (b"a,b\n" + b"1,2\n" * 200 + b"1," + b"x" * 100_001, "line 202 .*limit of 100,000"),
        (b"a,b\n1," + b"x" * 1_000_000, "line 2 .*limit of 100,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name(read, content, cause):
    with pytest.raises(InputError, match=rf"d\[1\]\.csv.*{cause}"):
        read(content)


def test_limits_on_what_a_small_file_can_unpack_to(read, monkeypatch):
    monkeypatch.setattr(opening, "MAX_FILE_BYTES", 5000)
    monkeypatch.setattr(frame_module, "MAX_CELLS", 1000)
    with pytest.raises(InputError, match=r"limit of .* GB"):
        read(gzip.compress(b"1,2\n" * 2000))
    with pytest.raises(InputError, match="limit of 1,000 cells"):
        read("a,b,c,d\n" + "1\n" * 500, expected=("a",))
