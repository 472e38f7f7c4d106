"""New values beyond those of the fit, which must be pointed out, and like them, which must not."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import glassformer as gf
from glassformer.cli import main
from glassformer.files import opening

pytestmark = pytest.mark.filterwarnings("error::glassformer.InputWarning")


def table(n_rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "day": pd.Timestamp("2020") + pd.to_timedelta(random.integers(0, 1461, n_rows), "D"),
            "grade": random.integers(0, 6, n_rows),
            "cost": random.lognormal(5, 2, n_rows),
            "claims": random.poisson(0.1, n_rows),
            "score": random.standard_t(3, n_rows),
        }
    )


def fit(X, **settings):
    y = X["grade"].clip(upper=5) + X["day"].dt.year + np.random.default_rng(0).normal(size=len(X))
    return gf.GAMformerRegressor(pairs=0, bands=False, **settings).fit(X, y)


@pytest.fixture(scope="module")
def model():
    return fit(table(1000, 0))


def with_code(X, code, n_rows):
    return X.assign(grade=X["grade"].mask(X.index < n_rows, code))


def test_rows_like_the_training_rows_get_no_warning(model):
    for seed in range(1, 20):
        assert np.isfinite(model.predict(table(300, seed))).all()


def test_a_forecast_is_told_that_its_trend_is_frozen(model):
    X = table(50, 1)
    with pytest.warns(
        gf.InputWarning, match=r"'day' is far beyond.*2020-01-01 to 2024-01-01.*50 rows"
    ) as said:
        later = model.predict(X.assign(day=pd.date_range("2024-06-01", periods=50)))
    assert len(said) == 1
    assert_array_equal(later, model.predict(X.assign(day=pd.Timestamp("2024-01-01"))))


@pytest.mark.parametrize(("code", "end"), [(99, 5), (-1, 0)])
@pytest.mark.parametrize("n_rows", [1, 200])
def test_an_unknown_code_is_pointed_out(model, code, end, n_rows):
    X = table(n_rows, 1)
    with pytest.warns(gf.InputWarning, match=r"'grade' is far beyond.*\(0 to 5\)") as said:
        scores = model.predict(with_code(X, code, 10))
    assert len(said) == 1
    assert_array_equal(scores, model.predict(with_code(X, end, 10)))


def test_a_code_in_few_of_many_rows_is_pointed_out():
    model = fit(table(5000, 0))
    model.predict(table(50_000, 1))
    with pytest.warns(gf.InputWarning, match=r"'grade' is far beyond.* in 20 rows"):
        model.predict(with_code(table(5000, 1), 9, 20))


def test_a_stray_value_at_fit_hides_no_code_later():
    with warnings.catch_warnings(action="ignore"):
        model = fit(with_code(table(1000, 0), 9999, 1))
    model.predict(with_code(table(200, 1), 9999, 1))
    with pytest.warns(gf.InputWarning, match=r"'grade' is far beyond.*\(0 to 5\) in 1 row"):
        model.predict(with_code(table(200, 1), 99, 1))


def test_a_code_that_was_declared_gets_no_warning():
    model = fit(with_code(table(300, 0), 99, 30), special={"grade": [99]})
    assert model.schema_.features[1].span == (0, 5)
    model.predict(with_code(table(50, 1), 99, 50))


def test_the_command_line_counts_them_over_all_chunks(model, empty_folder, monkeypatch, capsys):
    monkeypatch.setattr(opening, "_PIECE_BYTES", 2000)
    model.save("m.glass")
    with_code(table(200, 1), 99, 70).to_csv("new.csv", index=False)
    assert main(["predict", "m.glass", "new.csv"]) == 0
    [note] = capsys.readouterr().err.splitlines()
    assert "'grade' is far beyond its range at fit (0 to 5) in 70 rows" in note
