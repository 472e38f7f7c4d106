"""A table in partitions gives the model that it gives in memory."""

import subprocess
import sys
import threading
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from glassformer.common.errors import InputError
from glassformer.fitting import partitioned
from glassformer.partitions.runner import Runner
from tests.clusters import loopback_client
from tests.tables import draw_target, mixed_table, quick, true_score

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")

N_ROWS = 210_000  # a smaller table is gathered
slow = pytest.mark.slow
CASES = {
    "gaussian": ("gaussian", {}),
    "poisson": ("poisson", {"exposure": "years"}),
    "gamma": ("gamma", {}),
    "tweedie": ("tweedie", {}),
    "negative_binomial": ("poisson", {"family": "negative_binomial"}),
    "binomial": ("poisson", {"family": "binomial", "exposure": "trials"}),
    "huber": ("gaussian", {"family": "huber"}),
    "quantile": ("gaussian", {"family": gf.Quantile(0.8)}),
    "binary": ("binary", {}),
    "multiclass": ("multiclass", {}),
    "ordinal": ("multiclass", {"family": "ordinal"}),
    "capped, with intervals": ("gamma", {"cap": 10.0, "intervals": True}),
    "designed": ("gaussian", {"fixed": ["colour"], "monotone": {"line": 1}, "offset": "years"}),
}


@cache
def table(target="gaussian"):
    X, _ = mixed_table(N_ROWS)
    rng = np.random.default_rng(1)
    y = draw_target(rng, true_score(X) + 0.2 * X["curve"] * (X["colour"] == "red"), target)
    X.loc[5::4000, "colour"] = "teal"  # which a sample may miss
    return X.assign(years=rng.uniform(0.5, 1, N_ROWS), trials=60.0, y=np.asarray(y))


def in_partitions(rows, cuts=(0, 7, 30_000, 31_000, 80_000)):
    """Sorted by the target, and cut unevenly. The first is empty."""
    rows = rows.sort_values(["y", "curve"])
    parts = [rows.iloc[a:b] for a, b in zip((0, *cuts), (*cuts, None), strict=True)]
    return dd.from_delayed([dask.delayed(x) for x in parts], meta=rows.iloc[:0], verify_meta=False)


def fitted(rows, method="gamformer", family="gaussian", **arguments):
    unused = {"years", "trials"} - {arguments.get("exposure"), arguments.get("offset")}
    return quick(method, family, **arguments).fit(rows.drop(columns=["y", *unused]), rows["y"])


@cache
def in_memory(target="gaussian"):
    return fitted(table(target), family=target)


def assert_same_tables(found, wanted):
    """Within a fiftieth of a standard error."""
    assert list(found.summary().index) == list(wanted.summary().index)
    for name in wanted.summary().index:
        own, other = found.effect(name), wanted.effect(name)
        error = np.nan_to_num((other["upper"] - other["lower"]) / 4) if "upper" in other else 0
        assert (abs(own["effect"] - other["effect"]) <= error / 50 + 1e-5).all(), name
        numbers = other.select_dtypes("number").columns
        assert_allclose(own[numbers].astype(float), other[numbers].astype(float), 1e-3, 1e-4)
    scores = pytest.approx(wanted.validation_scores_, rel=1e-4, abs=1e-5, nan_ok=True)
    assert found.validation_scores_ == scores
    assert found.history[["rows", "checksum"]].equals(wanted.history[["rows", "checksum"]])


@pytest.mark.parametrize("case", [pytest.param(x, marks=slow) for x in CASES if x != "gaussian"])
def test_each_family_gives_the_fit_in_memory(case):
    target, arguments = CASES[case]
    arguments, rows = {"family": target} | arguments, table(target)
    if case == "ordinal":
        rows = rows.assign(y=rows["y"].map({"low": 1, "mid": 2, "top": 3}))
    assert_same_tables(fitted(in_partitions(rows), **arguments), fitted(rows, **arguments))


def test_sorted_and_uneven_partitions_give_the_fit_in_memory():
    found = fitted(in_partitions(table()))
    assert_same_tables(found, in_memory())
    assert "teal" in found.effect("colour").index
    assert "curve & colour" in found.summary().index


@slow
def test_the_networks_see_some_rows_and_the_tables_all():
    training = gf.Training(max_epochs=2, max_rows=3000)
    found, wanted = (
        fitted(rows, "namformer", training=training) for rows in (in_partitions(table()), table())
    )
    assert "networks saw 3,000 of the rows, and the tables all 210,000" in found.history["note"][1]
    assert found.effect("colour")["rows"].sum() == N_ROWS
    X = table()[list(found.feature_names_in_)].head(2000)
    assert_allclose(found.predict(X), wanted.predict(X), atol=1e-3)


@slow
def test_a_worker_that_is_killed_changes_nothing(monkeypatch):
    psutil = pytest.importorskip("psutil")
    frame, passes, run = in_partitions(table()), [], Runner.run

    def kill_in_mid_fit(*given):
        passes.append(None)
        if len(passes) == 60:
            threading.Timer(0.01, victim.kill).start()
        return run(*given)

    with loopback_client() as client, dask.config.set(scheduler=client):
        victim = psutil.Process(client.cluster.workers[0].pid)
        calm = fitted(frame)
        monkeypatch.setattr(Runner, "run", kill_in_mid_fit)
        shaken = fitted(frame)
        assert not victim.is_running()
    assert_same_tables(calm, in_memory())
    X = table()[list(calm.feature_names_in_)]
    assert (shaken.predict(X) == calm.predict(X)).all()


@slow
def test_measures_drift_and_a_card_are_those_of_the_rows_in_memory():
    model, rows = in_memory("binary"), table("binary").drop(columns=["years", "trials"])
    both = [(x.drop(columns="y"), x["y"]) for x in (in_partitions(rows), rows)]
    pd.testing.assert_frame_equal(*(model.evaluate(*each) for each in both))
    pd.testing.assert_frame_equal(*(model.drift(X) for X, _ in both))
    found, wanted = (model.simplify(*each) for each in both)
    assert_allclose(found.predict_proba(both[1][0]), wanted.predict_proba(both[1][0]), atol=1e-6)


def test_a_small_frame_is_gathered_and_so_takes_any_design():
    X, y = mixed_table(300)
    rows = X.assign(y=y, clinic=np.arange(300) % 30)
    found, wanted = (
        quick("gamformer", groups="clinic").fit(x.drop(columns="y"), x["y"])
        for x in (dd.from_pandas(rows, npartitions=3), rows)
    )
    assert_allclose(found.predict(X), wanted.predict(X))


@pytest.mark.parametrize("design", ["groups", "random", "time"])
def test_tied_rows_are_refused_past_the_limit(design, monkeypatch):
    monkeypatch.setattr(partitioned, "MOST_GATHERED_CELLS", 1000)
    arguments = {design: ["colour"] if design == "random" else "noise"}
    with pytest.raises(InputError, match=f"With `{design}`.*does not add up over partitions"):
        fitted(in_partitions(table()), **arguments)


def test_an_interrupted_fit_leaves_no_file(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(partitioned, "row_hashes", interrupt)  # once the rows are stored
    with pytest.raises(KeyboardInterrupt):
        fitted(in_partitions(table()))
    assert not list(tmp_path.iterdir())


@slow
def test_a_fit_in_memory_does_not_import_dask():
    program = (
        "import sys; from tests.tables import mixed_table, quick; "
        "quick('gamformer').fit(*mixed_table()); sys.exit('dask' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
