import numpy as np
import pandas as pd
import pyarrow as pa

import glassformer as gf
from glassformer.fitting.problem import read_problem


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"load": rng.normal(size=200), "area": rng.choice(list("abc"), 200)})
    X["day"] = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 900, 200), "D")
    X["doors"] = rng.integers(2, 6, 200)
    X.loc[::9, "load"] = np.nan
    return X, pd.Series(rng.normal(size=200))


def checksum(X, y, weight=None, **arguments):
    recipe = gf.GAMformerRegressor(**arguments)._recipe()
    return read_problem(X, y, weight, recipe).history[0].checksum


def test_it_is_the_same_however_the_rows_were_read(tmp_path):
    X, y = table()
    X.to_csv(tmp_path / "rows.csv", index=False)
    found = {
        checksum(X, y),
        checksum(pd.read_csv(tmp_path / "rows.csv"), y),
        checksum(pd.read_csv(tmp_path / "rows.csv", dtype=str), y),
        checksum(pa.table(X), y.to_numpy()),
        checksum(X.iloc[::-1, ::-1], y[::-1]),
        checksum(X.astype({"area": pd.CategoricalDtype(list("cba")), "doors": float}), y),
        checksum(X, y, np.full(200, 3.0), categorical=["doors"], calendar={"day": "month"}, cap=1),
    }
    assert len(found) == 1


def test_any_change_to_the_rows_changes_it():
    X, y = table()
    is_first = X.index == 1
    found = [
        checksum(X, y),
        checksum(X[1:], y[1:]),
        checksum(X, y + 1e-4 * is_first),
        checksum(X, y, 1.0 + is_first),
        checksum(X, y.to_numpy()[::-1]),
        checksum(X.assign(load=X["load"].mask(is_first)), y),
        checksum(X.assign(area=X["area"].replace("c", "d")), y),
        checksum(X.assign(day=X["day"] + pd.to_timedelta(is_first * 1, "s")), y),
        checksum(X.assign(doors=X["doors"].to_numpy()[::-1]), y),
    ]
    assert len(set(found)) == len(found)
