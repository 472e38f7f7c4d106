"""The best card of a few terms."""

import numpy as np
import pandas as pd
import pytest

from glassformer import InputError
from tests.tables import quick


def twins(n_rows=3000):
    """`a` and its twin share the largest effect, so either makes the other needless."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=["a", "b", "c", "d"])
    X["twin"] = X["a"] + rng.normal(0, 0.15, n_rows)
    return X, X["a"] + X["twin"] + 0.6 * X["b"] + 0.3 * X["c"] + rng.normal(size=n_rows)


def terms(model):
    return set(model.summary().index)


@pytest.mark.parametrize("method", ["gamformer", pytest.param("namformer", marks=pytest.mark.slow)])
@pytest.mark.parametrize("drop", [True, False])
def test_one_of_two_twins_stays_and_takes_over_the_other(method, drop):
    X, y = twins()
    simple = quick(method, pairs=0).fit(X, y).simplify(X, y, max_terms=2, drop=drop)
    [twin] = terms(simple) - {"b"}
    assert "b" in terms(simple)
    assert np.polyfit(X[twin], simple.explain(X)[twin], 1)[0] > 1.8


def test_a_pair_needs_room_for_both_of_its_features():
    X, y = twins()
    y = y + 3 * np.sign(X["c"]) * np.sign(X["d"]) + 0.3 * X["d"]
    model = quick("gamformer", pairs=[("c", "d")]).fit(X, y)
    assert terms(model.simplify(X, y, max_terms=3)) == {"c", "d", "c & d"}
    assert "b" in terms(model.simplify(X, y, max_terms=2))


def test_fixed_terms_stay_and_a_feature_with_knots_need_not():
    X, y = twins()
    X = X.assign(c=X["c"] > 0, d=X["d"] > 0)
    model = quick("gamformer", pairs=0, fixed=["c", "d"], knots={"b": [-1, 0, 1]}).fit(X, y)
    assert terms(model.simplify(X, y, max_terms=3)) - {"a", "twin"} == {"c", "d"}
    assert terms(model.simplify(X, y, max_terms=2)) == {"c", "d"}
    with pytest.raises(InputError, match=r"too few.*'c'"):
        model.simplify(X, y, max_terms=1)
    with pytest.raises(InputError, match="`max_terms` must be a whole number"):
        model.simplify(X, y, max_terms=0)


def test_room_to_spare_leaves_the_terms():
    X, y = twins()
    model = quick("gamformer", pairs=0).fit(X, y)
    assert terms(model.simplify(X, y, max_terms=50)) == terms(model.simplify(X, y))
