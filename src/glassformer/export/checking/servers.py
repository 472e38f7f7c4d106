"""Running database servers for a check, each in a private temporary folder."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from glassformer.common.errors import InputError

_DEBIAN_PROGRAMS = Path("/usr/lib/postgresql")


class NotInstalled(InputError):
    """An engine that a check needs is absent."""


def installed(module: str, package: str | None = None) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise NotInstalled(
            f'The check needs {module}: pip install "{package or module}"'
        ) from error


@contextmanager
def postgresql_connection() -> Iterator[Any]:
    """To a new server with the default settings, which listens only on a socket in its folder."""
    psycopg = installed("psycopg", "psycopg[binary]")
    initdb = shutil.which("initdb") or max(_DEBIAN_PROGRAMS.glob("*/bin/initdb"), default=None)
    if initdb is None:
        raise NotInstalled("The check needs PostgreSQL's server programs: initdb was not found.")
    with tempfile.TemporaryDirectory() as folder:
        user = _unprivileged_user(folder)

        def run(program: str, *arguments: str) -> None:
            command = [str(Path(initdb).resolve().with_name(program)), "-D", "data", *arguments]
            run_program(command, user=user, cwd=folder)

        run("initdb", "-U", "checker", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        try:
            run("pg_ctl", "-o", f"-h '' -p 5432 -k '{folder}' -F", "-l", "log", "-w", "start")
            server = {"host": folder, "port": 5432, "dbname": "postgres", "user": "checker"}
            with psycopg.connect(**server, autocommit=True, prepare_threshold=None) as connection:
                yield connection
        finally:
            if Path(folder, "data", "postmaster.pid").exists():
                run("pg_ctl", "-m", "immediate", "-w", "stop")


def _unprivileged_user(folder: str) -> str | None:
    if os.name != "posix" or os.geteuid() != 0:
        return None
    try:
        shutil.chown(folder, "postgres")
    except LookupError as error:
        raise NotInstalled("PostgreSQL will not run as root, and has no user postgres.") from error
    return "postgres"


@contextmanager
def spark_session() -> Iterator[Any]:
    """On one core of this machine, and reachable from no other."""
    builder = installed("pyspark.sql", "pyspark").SparkSession.builder
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise NotInstalled("The check needs Java for Spark: java was not found.")
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "OFF",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": folder,
        }
        with builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield session


def recalculate(workbooks: list[Path], folder: Path) -> None:
    """LibreOffice saves a copy of each in the folder, with every formula's result."""
    if not (office := shutil.which("soffice") or shutil.which("libreoffice")):
        raise NotInstalled("The check needs LibreOffice: soffice was not found.")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", str(folder)]
    run_program([office, profile, *convert, *map(str, workbooks)])


def run_program(command: list[str], **options: Any) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise InputError(f"{Path(command[0]).name} failed: {done.stderr.strip()}")
