"""Running a query on a frame in each SQL engine."""

from contextlib import contextmanager

import pyarrow as pa
import pytest

from glassformer.export.checking.databases import open_database
from glassformer.export.checking.servers import NotInstalled
from glassformer.export.sql.query import DIALECTS

POSTGRESQL = pytest.param("postgresql", marks=pytest.mark.slow)
"""It needs a server."""


class Engine:
    """A database that takes pandas frames."""

    def __init__(self, database):
        self.database, self.dialect = database, database.dialect
        self.run, self.fetch = database.run, database.fetch
        self.quoted = DIALECTS[self.dialect].identifier

    def load(self, frame, table="data", types=None):
        columns = {str(name): _in_arrow(column) for name, column in frame.items()}
        self.database.load(pa.table(columns), table, types)

    def score(self, model, frame, types=None, **wanted):
        self.load(frame, types=types)
        return self.fetch(model.to_sql(self.dialect, "data", **wanted))


@contextmanager
def open_engine(dialect):
    """Sessions are not in UTC, so a query that depends on the zone fails."""
    with skipped_if_not_installed(), open_database(dialect) as database:
        if dialect != "sqlite":
            database.run("SET TIME ZONE 'Asia/Tokyo'")
        if dialect == "duckdb":
            database.run("SET threads = 1")
        yield Engine(database)


@contextmanager
def skipped_if_not_installed():
    try:
        yield
    except NotInstalled as error:
        pytest.skip(str(error))


def _in_arrow(column):
    cells = pa.array(column, from_pandas=True)
    if pa.types.is_null(cells.type) or pa.types.is_large_string(cells.type):
        return cells.cast(pa.string())
    if pa.types.is_timestamp(cells.type):
        return cells.cast(pa.timestamp("us", cells.type.tz))
    return cells.cast(pa.duration("us")) if pa.types.is_duration(cells.type) else cells
