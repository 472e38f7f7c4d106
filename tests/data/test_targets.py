import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import DataConversionWarning

from glassformer.common.errors import InputError
from glassformer.data.frames.frame import as_frame
from glassformer.data.frames.limits import MAX_CLASSES
from glassformer.data.schema import targets


@pytest.mark.parametrize(
    "hold", [list, np.array, pd.Series, pd.Categorical, pd.array, pl.Series, pa.array]
)
@pytest.mark.parametrize(("low", "high"), [("NA", "b"), (False, True), (5, 7)])
def test_labels_keep_their_type(hold, low, high):
    classes, codes = targets.read_labels(hold([high, low, high]), 3)
    assert [(type(label), label) for label in classes.tolist()] == [
        (type(x), x) for x in (low, high)
    ]
    assert_array_equal(codes, [1, 0, 1])


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (None, "y is None"),
        (["a", np.nan], "missing .* row 2"),
        ([0.5, 1], "continuous"),
        (["a", 1], "Unknown label type"),
        ([[1, 2], [3, 4]], "1d array"),
        ([1, 2, 3], "2 rows, but y has 3"),
    ],
)
def test_bad_labels(y, cause):
    with pytest.raises(InputError, match=cause):
        targets.read_labels(y, 2)


def test_too_many_classes():
    with pytest.raises(InputError, match="limit of 200"):
        targets.read_labels(np.arange(MAX_CLASSES + 1), MAX_CLASSES + 1)


def test_known_labels_match_however_they_are_held():
    for y in ([1, 0], [1.0, 0.0], ["1", "0.0"], [True, False]):
        assert_array_equal(targets.code_labels(y, np.array([0, 1])), [1, 0])
    with pytest.raises(InputError, match="holds 2, but the model's classes are 0, 1"):
        targets.code_labels([2], np.array([0, 1]))


def test_a_target_may_be_text_or_a_column_vector():
    assert_array_equal(targets.read_target(["1.5", "2"], 2), [1.5, 2])
    with pytest.warns(DataConversionWarning):
        assert_array_equal(targets.read_target(np.array([[1], [2]]), 2), [1, 2])
    with pytest.raises(InputError, match="'many' in row 2"):
        targets.read_target(["1", "many"], 2)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [([1, -1], "negative"), ([0, 0], "zero"), ([1, np.inf], "infinite"), ([1], "shape")],
)
def test_bad_weights(weights, cause):
    with pytest.raises(InputError, match=cause):
        targets.read_weights(weights, 2)


def test_columns_in_a_role():
    table = as_frame(
        {"years": ["0.5", "2", "1"], "when": ["2 Jan 1970"] * 3, "who": ["b", None, "a"]}
    )
    assert_array_equal(targets.role_numbers(table, "years"), [0.5, 2, 1])
    assert_array_equal(targets.role_order(table, "when"), [86_400] * 3)
    codes, labels = targets.role_groups(table, "who")
    assert [labels[code] for code in codes] == ["b", None, "a"]
    assert labels == ["a", "b", None]
    for read in (targets.role_numbers, targets.role_order):
        with pytest.raises(InputError, match="'who' should hold"):
            read(table, "who")
