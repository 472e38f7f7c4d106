import numpy as np
import pandas as pd
import pytest

from tests.tables import METHODS, mixed_table, quick


def people(n_rows=500):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 80, n_rows), "height": rng.normal(size=n_rows)})
    return X, X["age"] / 20 + rng.normal(size=n_rows), rng


@pytest.mark.parametrize("method", METHODS)
def test_age_and_the_year_of_birth_name_each_other(method):
    X, y, _ = people()
    notes = quick(method, pairs=0).fit(X.assign(born=2024 - X["age"]), y).summary()["note"]
    assert "'age' and 'born' can stand in for each other" in notes["age"]
    assert "'born' and 'age'" in notes["born"] and notes["height"] == ""


@pytest.mark.parametrize(
    "twin",
    [
        lambda age, rng: 2024 - age - rng.integers(0, 2, len(age)),
        lambda age, rng: np.exp(age / 10),
        lambda age, rng: (age // 10).map("decade {}".format),
    ],
)
def test_a_near_copy_on_any_scale_is_named(twin):
    X, y, rng = people()
    notes = quick("gamformer", pairs=0).fit(X.assign(twin=twin(X["age"], rng)), y).summary()["note"]
    assert "'twin'" in notes["age"] and "'age'" in notes["twin"]


def test_features_that_are_only_correlated_get_no_note():
    X, y = mixed_table(300)
    X["related"] = X["curve"] + np.random.default_rng(1).normal(size=300)
    assert (quick("gamformer", pairs=0).fit(X, y).summary()["note"] == "").all()
