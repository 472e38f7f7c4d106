import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassformer import InputError, InputWarning
from tests.tables import mixed_table, quick

LIMITS = ["effect", "lower", "upper"]


@pytest.fixture(scope="module")
def fitted():
    X, y = mixed_table(800, "poisson")
    return quick("gamformer", "poisson", pairs=[("curve", "colour")]).fit(X, y), X


def test_at_the_tables_own_values_it_is_the_table(fitted):
    for name in ("line", "colour"):
        whole = fitted[0].effect(name)
        pd.testing.assert_frame_equal(fitted[0].effect(name, at=whole.index), whole)


def test_between_knots_it_is_what_explain_gives(fitted):
    model, X = fitted
    at = [0.123, -1.5, 0.123]
    found = model.effect("curve", at=at)
    assert list(found.index) == at
    assert_allclose(found["effect"], model.explain(X[:3].assign(curve=at))["curve"])


def test_a_contrast_and_its_reverse_have_mirrored_bands(fitted):
    """Limits that were interpolated between knots would not, nor close at the reference."""
    there = fitted[0].effect("curve", at=[0.3, 1.01], reference=0.3, scale="ratio")
    back = fitted[0].effect("curve", at=0.3, reference=1.01, scale="ratio")
    assert_allclose(there.loc[0.3, LIMITS], 1)
    assert_allclose(there.loc[1.01, LIMITS], 1 / back.loc[0.3, ["effect", "upper", "lower"]])
    assert there.loc[1.01, "lower"] < there.loc[1.01, "effect"] < there.loc[1.01, "upper"]


def test_only_values_beyond_the_fitted_range_warn(fitted):
    model, X = fitted
    with warnings.catch_warnings(action="error"):
        model.effect("curve", at=[X["curve"].min(), X["curve"].max()])
        end = model.effect("curve", at=[2])["effect"].iloc[0]  # the greatest value, rounded up
    with pytest.warns(InputWarning, match="99.*beyond the range that 'curve' had"):
        assert model.effect("curve", at=[99])["effect"].iloc[0] == pytest.approx(end)


def test_a_pair_is_read_at_points_or_on_a_grid_in_either_order(fitted):
    model, X = fitted
    grid = model.effect("colour", "curve", at={"curve": [0.1, 1.2], "colour": ["red", "blue"]})
    assert list(grid.index) == [("red", 0.1), ("red", 1.2), ("blue", 0.1), ("blue", 1.2)]
    rows = X[:4].assign(**grid.index.to_frame(index=False))
    assert_allclose(grid["effect"], model.explain(rows)["curve & colour"])
    points = model.effect("curve", "colour", at=[(0.1, "red"), (1.2, "blue")])
    assert_allclose(points, grid.iloc[[0, 3]])
    assert_allclose(model.effect("colour", "curve", at=(["red", "blue"], [0.1, 1.2])), grid)


def test_a_pairs_reference_is_taken_from_every_cell(fitted):
    model = fitted[0]
    base = model.effect("curve", "colour", at=[(0.1, "red")])["effect"].iloc[0]
    contrasts = model.effect("colour", "curve", reference=("red", 0.1))["effect"]
    assert_allclose(contrasts, model.effect("colour", "curve")["effect"] - base, atol=1e-12)


@pytest.mark.parametrize(
    ("names", "arguments", "message"),
    [
        (["colour"], {"at": ["red", "pink"]}, "'pink' is not a value of 'colour'"),
        (["curve"], {"at": [np.nan]}, "nan is not a value"),
        (["curve"], {"at": []}, "one or more"),
        (["curve"], {"at": [1, "high"]}, "high"),
        (["curve", "colour"], {"at": [1, 2]}, "list of .first, second. points"),
        (["curve", "colour"], {"reference": 1}, "a value of each feature"),
    ],
)
def test_a_value_that_the_fit_cannot_speak_of_is_refused(fitted, names, arguments, message):
    with pytest.raises(InputError, match=message):
        fitted[0].effect(*names, **arguments)


def test_several_classes_have_a_row_each_at_every_value():
    X, y = mixed_table(300, "multiclass")
    model = quick("gamformer", "multiclass", pairs=0).fit(X, y)
    found = model.effect("curve", at=[0.5, 1.0])["effect"]
    assert found[1.0, "top"] == pytest.approx(model.explain(X[:1].assign(curve=1.0)).top.curve[0])
    assert_allclose(model.shap_values(X)["top"].sum(axis=1), model.decision_function(X)[:, 2])


def test_shap_values_split_each_pair_evenly_and_add_up(fitted):
    model, X = fitted
    shap, terms = model.shap_values(X), model.explain(X)
    assert list(shap.columns) == ["intercept", *X.columns]
    assert_allclose(shap["colour"], terms["colour"] + terms["curve & colour"] / 2)
    assert_allclose(shap.sum(axis=1), np.log(model.predict(X)))


def test_importances_line_up_with_the_columns_of_x():
    X, y = mixed_table(300, "poisson")
    X.insert(1, "years", 1.0)
    model = quick("gamformer", "poisson", exposure="years", pairs=0).fit(X, y)
    sizes = model.summary()["importance"].reindex(X.columns, fill_value=0)
    assert_allclose(model.feature_importances_, sizes / sizes.sum())
    assert not hasattr(quick("gamformer"), "feature_importances_")
