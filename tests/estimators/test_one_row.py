"""One row, as a dict or a Series, is scored as it is in a table."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.rows import NewRows

N_ROWS = 400
SETTINGS = {"special": {"debt": [-7, 0.35]}, "bands": False, "random_state": 0}
ODD_CELLS = [
    *(None, np.nan, pd.NA, np.inf, -7, 0.35, np.float32(0.35), float(np.float32(0.35))),
    *(1e9, -1, 0, 2, 2.0, True, 10**400, np.int64(3), "3", "1,5", "8%", "", "n/a", "a", " a", "B"),
    *("new", "top", pd.Timestamp("2020-01-01")),
]


@pytest.fixture(scope="module")
def X():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": random.uniform(18, 80, N_ROWS),
            "debt": random.choice([-7, 0.35, np.nan, *np.arange(1.0, 12)], N_ROWS),
            "region": random.choice(np.array(["a", "b", "c", None]), N_ROWS),
            "zone": random.integers(4, size=N_ROWS),
            "owner": random.random(N_ROWS) < 0.5,
            "grade": random.choice(["low", "high"], N_ROWS),
            "years": random.uniform(0.5, 2, N_ROWS),
            "known": random.normal(0, 0.1, N_ROWS),
        }
    )


@pytest.fixture(scope="module")
def calls(X):
    random = np.random.default_rng(1)
    score = (X["age"] - 50) / 30 * (1 + (X["region"] == "a")) + X["owner"] + (X["debt"] > 5)
    claims, noisy = random.poisson(np.exp(score / 2)), score + random.logistic(size=N_ROWS)
    settings = SETTINGS | {"categorical": ["zone"], "ordered": {"grade": ["low", "high", "top"]}}
    pairs = [("age", "debt"), ("age", "region")]
    roles = {"family": "poisson", "exposure": "years", "offset": "known"}
    counts = gf.GAMformerRegressor(pairs=pairs, **roles, **settings).fit(X, claims)
    two = gf.GAMformerClassifier(pairs=0, **settings).fit(X, noisy > 1)
    three = gf.GAMformerClassifier(pairs=pairs[:1], **settings).fit(X, np.digitize(noisy, [0, 2]))
    card = two.simplify(X, noisy > 1, drop=False).scorecard(True)
    return {
        "counts": counts.predict,
        "labels": two.predict,
        "log-odds": two.decision_function,
        "classes": three.predict_proba,
        "tariff": counts.simplify(X, claims, drop=False).rating_table().score,
        "points": card.score,
        "card's odds": card.predict_proba,
    }


def outcome(call, rows):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call(rows).tolist()
        except (gf.InputError, OverflowError) as error:
            result = repr(error)
    return result, [str(each.message) for each in caught]


@pytest.mark.slow
def test_a_row_has_the_score_that_it_has_in_a_batch(X, calls):
    rows = X.iloc[:60]
    for name, call in calls.items():
        for given in (rows.to_dict("records"), [row for _, row in rows.iterrows()]):
            alone = np.concatenate([call(row) for row in given])
            np.testing.assert_allclose(alone, call(rows), rtol=1e-14, err_msg=name)
            assert alone.dtype == call(rows).dtype


@pytest.mark.slow
@pytest.mark.parametrize("name", ["counts", "classes", "tariff", "points"])
def test_odd_cells_give_a_tables_scores_warnings_and_errors(X, calls, name):
    random, call, records = np.random.default_rng(2), calls[name], X.to_dict("records")
    for column in X:
        for cell in ODD_CELLS:
            row = records[random.integers(N_ROWS)] | {column: cell}
            found = outcome(call, row)
            assert found == outcome(call, [row]), (column, cell)
            if not isinstance(found[0], str):  # two rows take no shortcut through the tables
                twice = outcome(call, [row, row])[0]
                np.testing.assert_allclose(found[0], twice[:1], rtol=1e-14)


@pytest.mark.slow
def test_plain_rows_need_no_frame(X, calls):
    schema = calls["counts"].__self__.schema_
    assert all(callable(NewRows.of(row, schema, "").source) for row in X.to_dict("records"))


@pytest.mark.slow
def test_names_and_shapes(X, calls):
    predict, row = calls["counts"], X.iloc[7].to_dict()
    model, expected = predict.__self__, predict(X.iloc[[7]])
    assert predict({name.upper(): cell for name, cell in row.items()}) == expected
    assert predict(row | {"id": "x"}) == expected
    assert predict(row | {"age": [30, 40]}).shape == (2,)
    assert pickle.loads(pickle.dumps(model)).predict(row) == expected
    pd.testing.assert_frame_equal(model.explain(X.iloc[7]), model.explain(X.iloc[[7]]))
    assert len(model.reasons(row)) == len(calls["points"].__self__.reasons(row)) == 1
    with pytest.raises(gf.InputError, match="no column 'age'"):
        predict({name: cell for name, cell in row.items() if name != "age"})
    with pytest.raises(gf.InputError, match="named twice"):
        predict(pd.concat([X.iloc[7], X.iloc[7][["age"]]]))
    with pytest.raises(gf.InputError, match="Reshape your data"):
        predict(X["age"])


@pytest.mark.parametrize("steps", [False, True])
@pytest.mark.parametrize("n_knots", [0, 1, 2, 9])
def test_one_value_lies_where_it_does_among_many(steps, n_knots):
    random = np.random.default_rng(n_knots)
    knots = np.sort(random.normal(size=n_knots)).round(3)
    axis = Axis(knots, 0 if n_knots else 3, (-7.0, 0.35), steps)
    odd = [np.nan, np.inf, -np.inf, -7, 0.35, -1, 0, 1, 2, 3]
    values = np.concatenate([odd, knots, knots.astype(np.float32), random.normal(size=50)])
    expected = list(zip(*axis.locate(values), strict=True))
    assert [axis.locate_one(value) for value in values.tolist()] == expected
