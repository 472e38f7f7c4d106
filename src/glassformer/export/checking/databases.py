"""Loading rows into each SQL engine as a user would, and running a query on them."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa

from glassformer.export.checking.servers import installed, postgresql_connection, spark_session
from glassformer.export.sql.query import DIALECTS


class Database(ABC):
    dialect: ClassVar[str]

    def __init__(self, connection: Any) -> None:
        self.connection = connection
        self._sql = DIALECTS[self.dialect]

    def run(self, statement: str) -> None:
        self.connection.execute(statement)

    def load(
        self, rows: pa.Table, table: str = "data", types: Mapping[str, str] | None = None
    ) -> None:
        """Each column gets the type that suits it, unless `types` gives one."""
        kinds = {field.name: self._type(field.type) for field in rows.schema} | dict(types or {})
        columns = ", ".join(f"{self._sql.identifier(name)} {kind}" for name, kind in kinds.items())
        self.run(f"DROP TABLE IF EXISTS {table}")
        self.run(f"CREATE TABLE {table} ({columns})")
        self._insert(rows, table)

    def fetch(self, query: str) -> pd.DataFrame:
        cursor = self.connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])

    @abstractmethod
    def _insert(self, rows: pa.Table, table: str) -> None: ...

    def _type(self, kind: pa.DataType) -> str:
        if pa.types.is_timestamp(kind):
            return "timestamptz" if kind.tz else "timestamp"
        if pa.types.is_floating(kind):
            return "real" if kind == pa.float32() else "float8"
        if pa.types.is_integer(kind):
            return "bigint"
        if pa.types.is_duration(kind):
            return "interval"
        return "boolean" if pa.types.is_boolean(kind) else "text"


class _DuckDB(Database):
    dialect = "duckdb"

    def fetch(self, query: str) -> pd.DataFrame:
        return _as_frame(self.connection.sql(query).to_arrow_table())

    def _insert(self, rows: pa.Table, table: str) -> None:
        frame = rows.rename_columns(list(map(str, range(rows.num_columns))))
        self.connection.register("loaded", frame.to_pandas(integer_object_nulls=True))
        self.run(f"INSERT INTO {table} SELECT * FROM loaded")


class _SQLite(Database):
    dialect = "sqlite"

    def _type(self, kind: pa.DataType) -> str:
        usual = super()._type(kind)
        return {"interval": "real", "timestamp": "text", "timestamptz": "text"}.get(usual, usual)

    def _insert(self, rows: pa.Table, table: str) -> None:
        marks = ", ".join("?" * rows.num_columns)
        cells = ([self._cell(cell) for cell in row] for row in _records(rows))
        self.connection.executemany(f"INSERT INTO {table} VALUES ({marks})", cells)

    def _cell(self, cell: Any) -> Any:
        if isinstance(cell, timedelta):
            return cell / timedelta(seconds=1)
        return cell.isoformat() if isinstance(cell, datetime) else cell


class _PostgreSQL(Database):
    dialect = "postgresql"

    def _insert(self, rows: pa.Table, table: str) -> None:
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in _records(rows):
                copy.write_row(row)


class _Spark(Database):
    dialect = "spark"

    def run(self, statement: str) -> None:
        self.connection.sql(statement)

    def load(
        self, rows: pa.Table, table: str = "data", types: Mapping[str, str] | None = None
    ) -> None:
        self._insert(rows, "loaded")
        names = {name: self._sql.identifier(name) for name in rows.column_names}
        casts = {name: f"CAST({names[name]} AS {kind})" for name, kind in (types or {}).items()}
        columns = ", ".join(f"{casts.get(name, own)} AS {own}" for name, own in names.items())
        self.run(f"CREATE OR REPLACE TEMPORARY VIEW {table} AS SELECT {columns} FROM loaded")

    def fetch(self, query: str) -> pd.DataFrame:
        return _as_frame(self.connection.sql(query).toArrow())

    def _insert(self, rows: pa.Table, table: str) -> None:
        # Spark would otherwise take a time with no zone for one in the session's.
        schema = installed("pyspark.sql.pandas.types").from_arrow_schema(rows.schema)
        self.connection.createDataFrame(rows, schema).createOrReplaceTempView(table)


@contextmanager
def open_database(dialect: str) -> Iterator[Database]:
    """An empty one, which is gone afterwards."""
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
            yield _SQLite(connection)
    elif dialect == "duckdb":
        with installed("duckdb").connect(config={"autoinstall_known_extensions": False}) as own:
            yield _DuckDB(own)
    elif dialect == "postgresql":
        with postgresql_connection() as own:
            yield _PostgreSQL(own)
    else:
        with spark_session() as own:
            yield _Spark(own)


def _records(rows: pa.Table) -> Iterator[tuple]:
    for batch in rows.to_batches(10_000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _as_frame(table: pa.Table) -> pd.DataFrame:
    """Two columns may have one name."""
    numbered = table.rename_columns(list(map(str, range(table.num_columns))))
    return numbered.to_pandas().set_axis(table.column_names, axis=1)
