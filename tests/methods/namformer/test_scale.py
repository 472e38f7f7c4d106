import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassformer import InputError, load
from tests.tables import METHODS, mixed_table, quick


@pytest.mark.slow
def test_bags_on_a_dask_cluster_give_the_local_predictions(dask_client):
    X, y = mixed_table()
    local = quick("namformer", n_bags=2, n_jobs=1).fit(X, y)

    def tasks_run():
        return sum(dask_client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = tasks_run()
    with joblib.parallel_config(backend="dask", client=dask_client):
        shared = quick("namformer", n_bags=2).fit(X, y)
    assert tasks_run() > before
    assert_allclose(shared.predict(X), local.predict(X), atol=1e-9)


@pytest.mark.slow
def test_bags_in_local_processes_or_threads_give_the_same_predictions():
    X, y = mixed_table()
    serial, in_processes = (quick("namformer", n_bags=5, n_jobs=n).fit(X, y) for n in (1, 2))
    with joblib.parallel_config(backend="threading", n_jobs=2):
        in_threads = quick("namformer", n_bags=5).fit(X, y)
    for shared in (in_processes, in_threads):
        assert_allclose(shared.attention(X), serial.attention(X), atol=1e-9)
        # The tables are solved for on `n_jobs` threads, which round differently.
        assert_allclose(shared.predict(X), serial.predict(X), atol=1e-5)


@pytest.mark.slow
def test_a_wide_table_gives_tokens_to_its_leading_features_and_mains_to_all(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 150))).add_prefix("x")
    y = np.sin(2 * X["x89"]) + 2 * X["x80"] * X["x85"] + rng.normal(0, 0.3, 500)
    model = quick("namformer", epochs=2, pairs=[("x0", "x1")], bands=False).fit(X, y)
    has_token = model.attention(X[:20]).sum() > 0
    assert 128 <= has_token.sum() <= 130 and has_token[["x89", "x80", "x85", "x0", "x1"]].all()
    assert set(X) < set(model.summary().index)
    model.save(tmp_path / "m")
    assert_allclose(load(tmp_path / "m").explain(X[:20]).sum(axis=1), model.predict(X[:20]))


@pytest.mark.parametrize("method", METHODS)
def test_auto_finds_a_device_and_an_absent_one_is_named(method):
    X, y = mixed_table(60)
    assert np.isfinite(quick(method, device="auto").fit(X, y).predict(X)).all()
    with pytest.raises(InputError, match="'cuda:99' cannot be used"):
        quick(method, device="cuda:99").fit(X, y)


def test_a_prediction_does_not_depend_on_the_rows_around_it():
    X, y = mixed_table(700)
    model = quick("namformer", bands=False).fit(X, y)
    whole, order = model.predict(X), np.random.default_rng(0).permutation(700)
    assert_allclose(model.predict(X.iloc[order]), whole[order], rtol=0, atol=1e-12)
    assert_allclose(model.predict(X[601:602]), whole[601:602], rtol=0, atol=1e-12)
