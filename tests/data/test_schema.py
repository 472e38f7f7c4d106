from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from glassformer.common.errors import InputError, InputWarning
from glassformer.data.frames.columns import Notation
from glassformer.data.frames.frame import as_frame
from glassformer.data.frames.limits import MAX_CELL_LENGTH, MAX_LEVELS
from glassformer.data.schema.schema import Roles, infer_schema

pytestmark = pytest.mark.filterwarnings("error")

NAN = np.nan


def table(**columns):
    return as_frame(pd.DataFrame(columns))


def infer(cells, **options):
    schema, values = infer_schema(table(a=cells), **options)
    return schema.features[0], values[:, 0]


def fitted(cells, **options):
    return infer_schema(table(a=cells), **options)[0]


def applied(schema, cells):
    return schema.apply(table(a=cells))[:, 0]


@pytest.mark.parametrize(
    ("cells", "levels", "codes"),
    [
        (["b", " a", "a ", "?", "NA", ""], ("a", "b"), [1, 0, 0, NAN, NAN, NAN]),
        (["None", "Stone", "NA"], ("None", "Stone"), [0, 1, NAN]),
        (["None", "None"], ("None",), [0, 0]),
        (["Na", "K", "na"], ("K", "Na"), [1, 0, NAN]),
        (["+", "-"], ("+", "-"), [0, 1]),
        (["EU", "NA", "AS", ""], ("AS", "EU", "NA"), [1, 2, 0, NAN]),
        (["02134", "10001", "007", "07"], ("007", "02134", "07", "10001"), [1, 3, 0, 2]),
        (["0", "1", "2", "3+"], ("0", "1", "2", "3+"), [0, 1, 2, 3]),
        (["TRUE", "false", "True"], (False, True), [1, 0, 1]),
        (["S\u00e3o Paulo", "Sa\u0303o\u00a0Paulo"], ("São Paulo",), [0, 0]),
    ],
)
def test_levels(cells, levels, codes):
    feature, values = infer(cells * 3)
    assert feature.levels == levels
    assert_array_equal(values, codes * 3)
    assert_array_equal(applied(fitted(cells * 3), cells), codes)


def test_levels_match_loosely_only_where_one_fits():
    assert_array_equal(applied(fitted(["Oslo", "02134"] * 3), ["OSLO", "2134", 2134.0]), [1, 0, 0])
    schema = fitted(["AA", "Aa"], categorical=["a"])
    with pytest.warns(InputWarning, match="never seen at fit.*'aa'"):
        assert_array_equal(applied(schema, ["Aa", "aa"]), [1, -1])


def test_booleans_and_zero_or_one_stand_for_each_other():
    assert_array_equal(applied(fitted([True, False]), [0, 1]), [0, 1])
    assert_array_equal(applied(fitted([1, 0]), [False, True]), [0, 1])


def test_pooling_depends_on_no_row_order_and_takes_a_free_label():
    cells = np.repeat(["(other)", *(f"shop {k:03}" for k in range(400))], 3)
    with pytest.warns(
        InputWarning, match=r"'a' has 401 levels.*rarest 146, with 36.4% of the rows"
    ):
        schema = fitted(cells, capped=["a"])
        assert schema == fitted(np.random.default_rng(0).permutation(cells), capped=["a"])
    feature = schema.features[0]
    assert feature.levels[-2:] == ("shop 253", "((other))")
    assert_array_equal(applied(schema, ["(other)", "shop 399"]), [0, 255])


def test_a_few_rare_levels_are_named_only_if_declared():
    cells = ["a"] * 50 + ["b", "c"]
    assert infer(cells)[0].levels == ("a",)
    assert infer(cells, categorical=["a"])[0].levels == ("a", "b", "c")


def test_stray_text_among_numbers_is_missing_and_reported():
    with pytest.warns(InputWarning, match="'a' holds numbers.*'unknown' in row 21"):
        schema = fitted([*map(str, range(20)), "unknown"])
    with pytest.warns(InputWarning, match="'refused' in row 2"):
        assert_array_equal(applied(schema, ["4", "refused"]), [4, NAN])


def test_numbers_with_much_other_text_are_refused_unless_it_is_codes():
    numbers = [*map(str, range(20))]
    with pytest.raises(InputError, match=r"'a' is mostly numbers.*'low'.*categorical"):
        infer([*numbers, "low", "mid", "top"] * 3)
    assert infer([*numbers * 9, "V57", "V58", "E888"] * 3)[0].kind == "levels"


def test_text_where_there_were_only_numbers_is_an_error():
    with pytest.raises(InputError, match=r"'a' should hold numbers, but has 'ten' in row 2.*--na"):
        applied(fitted([1.5, 2.5]), ["3", "ten"])


@pytest.mark.parametrize(
    ("name", "is_id"),
    [("id", True), ("userID", True), ("Unnamed: 0", True), ("paid", False), ("width", False)],
)
def test_for_whole_numbers_the_name_says_what_is_an_id(name, is_id, recwarn):
    schema, _ = infer_schema(table(a=np.ones(20), **{name: np.arange(20) * 3}))
    assert list(schema.left_out) == [name] * is_id
    assert len(recwarn) == is_id


def test_an_id_is_kept_if_it_is_named_categorical():
    ids = [f"u{k}" for k in range(20)]
    assert len(infer(ids, categorical=["a"])[0].levels) == 20
    with pytest.raises(InputError, match=r"No column is left.*'a'"):
        infer(ids)


def test_special_codes_are_recorded_and_left_in_place():
    feature, values = infer([3, -8, -7], special={"a": [-7, -8]})
    assert feature.special == (-8, -7)
    assert_array_equal(values, [3, -8, -7])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"categorical": ["agee"]}, "no column 'agee'. Did you mean 'age'"),
        ({"special": {"city": [1]}}, "'city' is not one"),
        ({"special": {"age": ["x"]}}, "finite numbers"),
        ({"special": [-7]}, "must map columns"),
        ({"roles": Roles(groups="patient")}, "no column 'patient'"),
    ],
)
def test_bad_arguments(options, cause):
    with pytest.raises(InputError, match=cause):
        infer_schema(table(age=[1, 2], city=["a", "b"]), **options)


def test_a_column_in_a_role_is_no_feature_and_is_not_read():
    schema, _ = infer_schema(table(a=[1, 2], who=[7, 8]), roles=Roles(groups="who"))
    assert_array_equal(schema.apply(table(a=[5])), [[5]])
    with pytest.raises(InputError, match="the groups column"):
        schema.position("who")


def test_a_name_that_differs_in_case_never_borrows_another_feature():
    schema, _ = infer_schema(table(t=[1, 2], T=[3, 4]))
    assert_array_equal(schema.apply(table(T=[6], t=[5])), [[5, 6]])
    with pytest.raises(InputError, match="no column 'T'"):
        schema.apply(table(t=[5]))


def test_arrays_are_matched_by_position():
    schema, _ = infer_schema(as_frame([[1, 5], [2, 7]]), categorical=[1])
    assert_array_equal(schema.apply(table(b=[3], a=[7])), [[3, 1]])
    with pytest.raises(InputError, match="X has 1 features, but Model is expecting 2"):
        schema.apply(as_frame([[1]]), "Model")


def test_missing_markers_of_the_fit_hold_for_new_rows():
    schema, _ = infer_schema(replace(table(a=[1, -200]), notation=Notation(na=("-200",))))
    assert_array_equal(applied(schema, ["-200.0", "2"]), [NAN, 2])


def test_a_large_table_reads_as_its_first_rows_do():
    few = pd.DataFrame({"n": ["1.5", "NA", "2"], "w": ["b", "a", None], "d": ["2020-01-01"] * 3})
    schema, values = infer_schema(as_frame(few.iloc[np.tile([0, 1, 2], 70_000)]))
    assert schema == infer_schema(as_frame(pd.concat([few] * 20)))[0]
    assert_array_equal(values, np.tile(schema.apply(as_frame(few)), (70_000, 1)))


def test_limits():
    with pytest.raises(InputError, match="limit of 200,000"):
        infer(np.arange(MAX_LEVELS + 1).astype(str), categorical=["a"])
    with pytest.raises(InputError, match="limit of 100,000 characters"):
        infer(["x" * (MAX_CELL_LENGTH + 1), "y"])
