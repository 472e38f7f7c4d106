import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from glassformer.common.errors import InputError
from glassformer.data.frames.columns import Notation, Text
from glassformer.data.frames.frame import Frame
from glassformer.data.schema.schema import infer_schema
from glassformer.data.spelling.numbers import parse_numbers

pytestmark = pytest.mark.filterwarnings("error")


def table(cells, **notation):
    return Frame(("a",), (Text(pa.array(cells)),), len(cells), notation=Notation(**notation))


def read(cells, **notation):
    schema, values = infer_schema(table(cells, **notation))
    return schema.features[0].display(values[:, 0]).tolist()


@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("1.225e+006", 1_225_000),
        (" +.5 ", 0.5),
        ("0,125", 0.125),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1.234.567", 1_234_567),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("12,34,567", 1_234_567),
        ("\u22125", -5),
        ("5-", -5),
        ("($1,200.50)", -1200.5),
        ("-R$ 3,50", -3.5),
        ("3,50 €", 3.5),
        ("12.5%", 0.125),
        ("-Inf", -np.inf),
    ],
)
def test_numbers(word, value):
    assert_array_equal(read([word, "-", "#DIV/0!"], decimal=None), [value, np.nan, np.nan])


@pytest.mark.parametrize("word", ["1,2,3", "1.2.3", "12 34", "0x1F", "1_000", "1-2", "--5", "5 kg"])
def test_what_is_no_number(word):
    assert parse_numbers(Text(pa.array([word])), Notation(), "a").unread.all()


def test_an_ambiguous_number_follows_its_column_and_then_its_file():
    assert read(["1,234", "2,5"], decimal=".") == [1.234, 2.5]
    assert read(["1.234", "2.5"], decimal=",") == [1.234, 2.5]
    assert read(["1.234", "2"], decimal=",") == [1234, 2]
    assert read(["1,234", "2"], decimal=".") == [1234, 2]
    with pytest.raises(InputError, match=r"'a' is ambiguous: '1.234'.*--decimal"):
        read(["1.234", "2"], decimal=None)


@pytest.mark.parametrize(
    "word",
    [
        *["2020-03-25", "2020/3/25", "25/03/2020", "3/25/2020", "25.03.2020", "25/03/20"],
        *["25 March 2020", "25-Mar-20", "25MAR2020", "Wednesday, March 25th, 2020"],
        *[
            "20200325T000000",
            "2020-03-25T01:30:00+01:30",
            "2020-03-24 19:00-05",
            "3/25/20 12:00 AM",
        ],
    ],
)
def test_dates(word):
    assert read([word, "n/a"]) == [pd.Timestamp("2020-03-25"), pd.NaT]


def test_one_date_settles_the_order_of_its_column():
    assert read(["03/04/2020 1:05 pm", "13/04/2020"])[0] == pd.Timestamp("2020-04-03 13:05")
    assert read(["03/04/2020", "04/13/2020"])[0] == pd.Timestamp("2020-03-04")


@pytest.mark.parametrize("cells", [["03/04/2020"], ["03.04.20", "2020-01-01"], ["20-03-25"]])
def test_dates_that_leave_the_order_open_are_refused(cells):
    with pytest.raises(InputError, match=r"'a'.*--date-format"):
        read(cells)


@pytest.mark.parametrize(
    ("word", "date_format"),
    [("03/04/2020", "%d/%m/%Y"), ("04/03/2020 0:00", "%m/%d/%Y"), ("20200403", "%Y%m%d")],
)
def test_a_date_format_settles_it(word, date_format):
    assert read([word], date_format=date_format) == [pd.Timestamp("2020-04-03")]


def test_a_date_in_the_other_order_is_an_error():
    with pytest.raises(InputError, match=r"'a' mixes dates.*'04/13/2020'"):
        read(["13/04/2020", "14/04/2020", "04/13/2020"])
    with pytest.raises(InputError, match="'04/13/2020', which does not fit --date-format"):
        read(["03/04/2020", "04/13/2020"], date_format="%d/%m/%Y")


def test_durations():
    cells = ["27:30", "1:00:01.5", "2 days 03:00:00", "-0:30", "9:15 PM"]
    assert [span.total_seconds() for span in read(cells)] == [
        99_000,
        3601.5,
        183_600,
        -1800,
        76_500,
    ]


@pytest.mark.parametrize("date_format", [None, "%d.%m.%y %H:%M"])
def test_the_century_holds_with_a_format_too(date_format):
    cells = table(["29.02.32 10:30", "25.03.05 00:00", None], date_format=date_format)
    schema, values = infer_schema(cells, century=1925)
    expected = [pd.Timestamp("1932-02-29 10:30"), pd.Timestamp("2005-03-25"), pd.NaT]
    assert schema.features[0].display(values[:, 0]).tolist() == expected
    assert_array_equal(schema.apply(cells), values)
