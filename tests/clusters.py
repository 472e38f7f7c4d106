from contextlib import contextmanager

import pytest


@contextmanager
def loopback_client():
    """Two worker processes on loopback. It is not Dask's default client, so name it."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
        distributed.Client(cluster, set_as_default=False, timeout=120) as client,
    ):
        yield client
