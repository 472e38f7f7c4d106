import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from glassformer.common.errors import InputError
from glassformer.data.frames.dask_frames import is_partitioned
from glassformer.estimators.partitions import by_partition
from tests.tables import mixed_table, quick

dd = pytest.importorskip("dask.dataframe")

ROLES = {"poisson": {"exposure": "years"}, "binary": {"offset": "years"}, "multiclass": {}}
CLASSIFIER_METHODS = ["predict", "predict_proba", "decision_function", "explain"]


@pytest.fixture(scope="module", params=ROLES)
def fitted(request):
    X, y = mixed_table(120, request.param)
    X = X.assign(years=np.linspace(0.5, 1, 120)).set_axis(pd.RangeIndex(500, 620, name="policy"))
    return quick("gamformer", request.param, **ROLES[request.param]).fit(X, y), X


def test_only_a_dask_frame_is_partitioned():
    X, _ = mixed_table(10)
    assert is_partitioned(dd.from_pandas(X, npartitions=2))
    assert not is_partitioned(X) and not is_partitioned(X.to_numpy())


@pytest.mark.slow
def test_a_cluster_gives_the_local_numbers_with_the_index(fitted, dask_client):
    model, X = fitted
    frame = dd.from_pandas(X, npartitions=4)
    frame, X = frame[frame["years"] > 0.7], X[X["years"] > 0.7]  # the first partition is empty
    for name in filter(lambda name: hasattr(model, name), CLASSIFIER_METHODS):
        method = getattr(model, name)
        lazy = method(frame)
        assert lazy.npartitions == 4
        scored = dask_client.compute(lazy).result()
        assert_array_equal(scored, method(X))
        pd.testing.assert_index_equal(scored.index, X.index, exact=False)
        if name == "explain":
            assert list(scored) == list(lazy.columns) == list(method(X))
        if name == "predict_proba":
            assert list(scored) == list(model.classes_)


def test_nothing_is_read_until_the_result_is_asked_for(fitted):
    model, X = fitted
    lazy = by_partition(model.predict, dd.from_pandas(X.assign(curve="bent"), npartitions=2))
    with pytest.raises(InputError, match="'bent'"):
        lazy.compute(scheduler="sync")


def test_an_absent_column_is_refused_at_once(fitted):
    model, X = fitted
    with pytest.raises(InputError, match="no column 'curve'"):
        by_partition(model.predict, dd.from_pandas(X.drop(columns="curve"), npartitions=2))
