import numpy as np
import pandas as pd
import pytest

from glassformer.analysis import reasons
from glassformer.common.errors import InputError
from tests.tables import mixed_table, quick

pytestmark = pytest.mark.slow


def fitted(method, family, **arguments):
    X, y = mixed_table(200, family)
    X = X.set_axis([f"row {k}" for k in range(200)]).assign(base=np.linspace(-1, 1, 200))
    return quick(method, family, pairs=[("curve", "colour")], **arguments).fit(X, y), X


@pytest.fixture(scope="module")
def regressor():
    return fitted("namformer", "gaussian", offset="base")


def check(found, terms, signs):
    """Against sorting each row's explanation by itself."""
    assert found.index.equals(terms.index)
    for (_, row), (_, own), sign in zip(found.iterrows(), terms.iterrows(), signs, strict=True):
        push = (sign * own.drop(["intercept", "offset"], errors="ignore")).nlargest(len(row) // 3)
        expected = push.index[push > 0]
        assert row.iloc[0::3].dropna().tolist() == expected.tolist()
        assert row.iloc[2::3].dropna().tolist() == pytest.approx(own[expected].tolist())
        assert row.iloc[3 * len(expected) :].isna().all()


@pytest.mark.parametrize(("toward", "sign"), [(None, 1), ("higher", 1), ("lower", -1)])
def test_reasons_are_the_largest_terms_that_push_one_way(regressor, toward, sign, monkeypatch):
    model, X = regressor
    monkeypatch.setattr(reasons, "_NUMBERS_AT_ONCE", 400)
    found = model.reasons(X, toward, top=8)
    check(found, model.explain(X), [sign] * len(X))
    assert {"remainder", "curve & colour"} <= set(found.filter(like="reason").to_numpy().ravel())


def test_two_classes_push_opposite_ways():
    model, X = fitted("gamformer", "binary", offset="base")
    check(model.reasons(X), model.explain(X), np.where(model.predict(X) == "yes", 1, -1))
    check(model.reasons(X, "no"), model.explain(X), [-1] * len(X))
    with pytest.raises(InputError, match="one of 'no', 'yes', not 'higher'"):
        model.reasons(X, "higher")


def test_each_of_several_classes_has_its_own_terms():
    model, X = fitted("gamformer", "multiclass")
    terms, default = model.explain(X), model.reasons(X)
    for label in model.classes_:
        found, rows = model.reasons(X, label), model.predict(X) == label
        check(found, terms[label], [1] * len(X))
        pd.testing.assert_frame_equal(default[rows], found[rows])


@pytest.mark.parametrize("as_given", [pd.DataFrame.copy, lambda X: X.to_dict("list")])
def test_values_are_the_row_s_own(regressor, as_given):
    model, X = regressor
    X = X.dropna()
    found = model.reasons(as_given(X), top=2)
    assert list(found[:0]) == ["reason_1", "value_1", "effect_1", "reason_2", "value_2", "effect_2"]
    own = X.assign(remainder=None, **{"curve & colour": list(zip(X.curve, X.colour, strict=True))})
    for k in (1, 2):
        for row, (name, value, _) in enumerate(found.filter(like=f"_{k}").to_numpy()):
            assert value == (None if name is None else own[name].iloc[row])


@pytest.mark.parametrize("arguments", [{"toward": "up"}, {"toward": 1}, {"top": 0}, {"top": 2.5}])
def test_bad_arguments_are_named(regressor, arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        regressor[0].reasons(regressor[1], **arguments)
