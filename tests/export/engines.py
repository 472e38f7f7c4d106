"""Running a query on a frame in each SQL engine."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd
import pytest

DIALECTS = ("duckdb", "sqlite", "postgresql")


def quoted(name):
    return '"' + str(name).replace('"', '""') + '"'


class Engine:
    """A connection. `load` gives each column the type that a user would."""

    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def run(self, statement):
        self.connection.execute(statement)

    def load(self, frame, table="data", types=None):
        kinds = {name: self._type(frame[name]) for name in frame} | (types or {})
        self.run(f"DROP TABLE IF EXISTS {table}")
        self.run(f"CREATE TABLE {table} ({', '.join(f'{quoted(n)} {kinds[n]}' for n in frame)})")
        rows = [[self._value(x) for x in row] for row in frame.astype(object).to_numpy()]
        if self.dialect == "postgresql":
            with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        elif self.dialect == "duckdb":
            self.connection.register("loaded", frame.set_axis(range(frame.shape[1]), axis=1))
            self.run(f"INSERT INTO {table} SELECT * FROM loaded")
        else:
            marks = ", ".join("?" * frame.shape[1])
            self.connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)

    def fetch(self, query):
        if self.dialect == "duckdb":  # its own Python values for zoned times need pytz
            table = self.connection.sql(query).to_arrow_table()
            rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
            return pd.DataFrame(list(rows), columns=table.column_names)
        cursor = self.connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])

    def score(self, model, frame, types=None):
        self.load(frame, types=types)
        return self.fetch(model.to_sql(self.dialect, "data"))

    def _type(self, column):
        kind = column.dtype.kind
        if self.dialect == "sqlite":
            return {"f": "real", "i": "integer", "b": "integer", "m": "real"}.get(kind, "text")
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            return "timestamptz"
        if column.dtype == "float32":
            return "real"
        types = {"f": "float8", "i": "bigint", "b": "boolean", "M": "timestamp", "m": "interval"}
        return types.get(kind, "text")

    def _value(self, value):
        if pd.isna(value):
            return None
        if self.dialect == "sqlite" and isinstance(value, pd.Timestamp):
            return value.isoformat()
        if isinstance(value, pd.Timedelta):
            return value / pd.Timedelta(seconds=1) if self.dialect == "sqlite" else value
        return value


@contextmanager
def open_engine(dialect):
    """Sessions are not in UTC, so a query that depends on the zone fails."""
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
            yield Engine(dialect, connection)
    elif dialect == "duckdb":
        offline = {"autoinstall_known_extensions": False, "threads": 1}
        with pytest.importorskip("duckdb").connect(config=offline) as connection:
            connection.execute("SET TimeZone = 'Asia/Tokyo'")
            yield Engine(dialect, connection)
    else:
        psycopg = pytest.importorskip("psycopg")
        with _postgresql() as settings, psycopg.connect(**settings, autocommit=True) as connection:
            connection.execute("SET TimeZone = 'Asia/Tokyo'")
            yield Engine(dialect, connection)


@contextmanager
def _postgresql():
    """A server of our own on loopback, in a folder that is then removed."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (installed and installed[-1])
    if not initdb:
        pytest.skip("PostgreSQL is not installed: initdb was not found.")
    programs, user = Path(initdb).resolve().parent, "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            try:
                shutil.chown(folder, user)
            except LookupError:
                pytest.skip("PostgreSQL will not run as root, and there is no user postgres.")

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        password, port = os.urandom(16).hex(), _free_port()
        Path(folder, "password").write_text(password)
        Path(folder, "password").chmod(0o644)
        login = ["-U", "tester", "-A", "scram-sha-256", "--pwfile", "password"]
        run("initdb", *login, "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {folder} -F"
        run("pg_ctl", "-o", options, "-l", f"{folder}/log", "-w", "start")
        try:
            server = {"host": "127.0.0.1", "port": port, "dbname": "postgres"}
            yield server | {"user": "tester", "password": password}
        finally:
            run("pg_ctl", "-m", "immediate", "-w", "stop")


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
