import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from glassformer.common.errors import InputError
from glassformer.data.frames.frame import as_frame
from glassformer.data.frames.limits import MAX_COLUMNS
from glassformer.data.schema.schema import infer_schema

DAY = 86_400
RECORDS = {
    "whole": [1, None, 3],
    "exact": [decimal.Decimal("1.5"), None, decimal.Decimal("2.5")],
    "flag": [True, None, False],
    "word": ["b", None, "a"],
    "day": [datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 3)],
    "moment": [datetime.datetime(1970, 1, 1, 1, 0, 0, 250_000, datetime.UTC), None, None],
    "span": [datetime.timedelta(hours=2), None, datetime.timedelta(days=-1)],
    "clock": [datetime.time(0, 1), None, datetime.time(23, 0)],
    "nothing": [None, None, None],
}
KINDS = ["number", "number", "levels", "levels", "date", "date", "duration", "duration", "empty"]
VALUES = [
    [1, 1.5, 1, 1, DAY, 3600.25, 7200, 60, np.nan],
    [np.nan] * 9,
    [3, 2.5, 0, 0, 2 * DAY, np.nan, -DAY, 23 * 3600, np.nan],
]


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pd.DataFrame,
        lambda records: pd.DataFrame(records).convert_dtypes(),
        lambda records: pa.table(records).to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        lambda records: [list(row) for row in zip(*records.values(), strict=True)],
    ],
)
def test_each_type_reads_the_same_from_every_library(make):
    frame = as_frame(make(RECORDS))
    schema, values = infer_schema(frame, categorical=[frame.names[3]])
    assert [feature.kind for feature in schema.features] == KINDS
    assert_array_equal(values, VALUES)


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"a": pd.Categorical(["7", None, "5"], categories=["9", "7", "5"])}),
        pl.DataFrame({"a": pl.Series(["7", None, "5"], dtype=pl.Enum(["9", "5", "7"]))}),
        pa.table(
            {"a": pa.chunked_array([pa.array(x).dictionary_encode() for x in ([7, None], [5])])}
        ),
    ],
)
def test_a_categorical_type_is_levels_whatever_its_codes(X):
    schema, values = infer_schema(as_frame(X))
    assert schema.features[0].levels == (5, 7)
    assert_array_equal(values[:, 0], [1, np.nan, 0])


def test_a_time_zone_does_not_change_a_moment():
    moments = pd.Series(pd.date_range("2020-01-01", periods=2, tz="UTC"))
    X = pd.DataFrame({"utc": moments, "tokyo": moments.dt.tz_convert("Asia/Tokyo")})
    _, values = infer_schema(as_frame(X.assign(text=X["tokyo"].astype(str))))
    assert_array_equal(values, [[1577836800] * 3, [1577836800 + DAY] * 3])


def test_long_codes_stay_apart_beside_a_missing_one():
    X = pa.table({"code": [2**60, 2**60 + 1, None]})
    assert infer_schema(as_frame(X), categorical=["code"])[0].features[0].levels == (
        2**60,
        2**60 + 1,
    )


def test_masked_cells_are_missing():
    _, values = infer_schema(as_frame(np.ma.masked_equal([[1.0], [-9.0]], -9)))
    assert_array_equal(values, [[1], [np.nan]])


def test_take_keeps_the_index_in_step():
    table = as_frame(pd.DataFrame({"a": [1, 2, 3], "b": list("xyz")}, index=[7, 8, 9])).take([2, 0])
    assert table.index.tolist() == [9, 7]
    assert_array_equal(infer_schema(table, categorical=["b"])[1], [[3, 1], [1, 0]])


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (scipy.sparse.eye(3), "Sparse"),
        (np.ones((2, 2), complex), "Complex"),
        (np.ones(3), "Reshape your data"),
        (np.ones((0, 2)), "no rows"),
        (np.ones((2, 0)), "0 feature"),
        ([[1, 2], [3]], "differ in length"),
        ("data.csv", "not str"),
        (np.ones((1, MAX_COLUMNS + 1)), "limit of 10,000"),
    ],
)
def test_what_is_no_table_is_refused(X, cause):
    with pytest.raises(InputError, match=cause):
        as_frame(X)
