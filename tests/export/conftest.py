import pytest

from tests.export.engines import POSTGRESQL, open_engine


@pytest.fixture(scope="session", params=["duckdb", "sqlite", POSTGRESQL])
def engine(request):
    """Spark takes seconds a query, so it has a few tests of its own."""
    with open_engine(request.param) as engine:
        yield engine
