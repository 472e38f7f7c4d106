import pytest

from tests.export.engines import open_engine


@pytest.fixture(scope="session", params=["duckdb", "sqlite", "postgresql"])
def engine(request):
    """Spark takes seconds a query, so it has a few tests of its own."""
    with open_engine(request.param) as engine:
        yield engine
