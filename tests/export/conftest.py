import pytest

from tests.export.engines import open_engine


@pytest.fixture(
    scope="session",
    params=["duckdb", "sqlite", "postgresql", pytest.param("spark", marks=pytest.mark.slow)],
)
def engine(request):
    with open_engine(request.param) as engine:
        yield engine
