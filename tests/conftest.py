import pytest

from tests.clusters import loopback_client


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """The test runs in it."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def dask_client():
    with loopback_client() as client:
        yield client
