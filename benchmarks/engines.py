"""Time the exported SQL in each engine: python -m benchmarks.engines [--rows 100000] [--spark]

Every engine has one thread, and PostgreSQL its default settings. A time runs from the query's text
to its result as a new table, and is the CPU time of the process that does the work. It fails if
DuckDB takes over 10 seconds for each 100,000 rows, if PostgreSQL takes over 3 times DuckDB's time,
if 200 classes take SQLite over 5 times as long as 50, or if a query and `predict` disagree.
"""

import argparse
import sys
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa

import glassformer as gf
from benchmarks.scoring import draw_table, fit_ours
from glassformer.export.checking.databases import Database, open_database

MOST_DUCKDB_SECONDS, MOST_POSTGRESQL_RATIO, MOST_CLASSES_RATIO = 10, 3, 5
N_CLASS_ROWS, N_CLASS_FEATURES, N_CLASS_REPEATS = 1000, 10, 3


def cpu_seconds(database: Database) -> float:
    processes = [psutil.Process()]
    if database.dialect == "postgresql":
        processes = [psutil.Process(database.connection.info.backend_pid)]
    elif database.dialect == "spark":
        processes = processes[0].children(recursive=True)
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def time_query(dialect: str, model: Any, X: pd.DataFrame, output: str, wanted: np.ndarray) -> float:
    query = model.to_sql(dialect, "data")
    make = "CACHE TABLE" if dialect == "spark" else "CREATE TABLE"
    with open_database(dialect) as database:
        if dialect == "duckdb":
            database.run("SET threads = 1")
        database.load(pa.table(X.assign(id=range(len(X)))))
        if dialect == "postgresql":
            database.run("ANALYZE data")
        started = cpu_seconds(database)
        database.run(f"{make} scored AS {query}")
        seconds = cpu_seconds(database) - started
        found = database.fetch(f"SELECT {output} FROM scored ORDER BY id")[output]
    np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-9 * wanted.std())
    return seconds


def time_wide_model(dialects: list[str], n_rows: int) -> dict[str, float]:
    model, (X, _) = fit_ours(), draw_table(n_rows, seed=1)
    seconds = {}
    for dialect in dialects:
        seconds[dialect] = time_query(dialect, model, X, "prediction", model.predict(X))
        print(f"{n_rows:,} rows in {dialect}: {seconds[dialect]:.1f} s", flush=True)
    return seconds


def time_classes(counts: list[int]) -> list[float]:
    """The best time of each. They take turns, so that a busy spell slows them alike."""
    numbers = np.random.default_rng(0).integers(0, 6, (N_CLASS_ROWS, N_CLASS_FEATURES))
    X, ranks = pd.DataFrame(numbers).add_prefix("x"), numbers.sum(axis=1).argsort().argsort()
    between_knots, runs = X * 0.8 + 0.5, []
    for count in counts:
        model = gf.GAMformerClassifier(pairs=0, bands=False, n_jobs=1, random_state=0)
        wanted = model.fit(X, ranks * count // len(X)).predict_proba(between_knots)[:, 1]
        runs.append(partial(time_query, "sqlite", model, between_knots, "probability_1", wanted))
    best = np.min([[run() for run in runs] for _ in range(N_CLASS_REPEATS)], axis=0).tolist()
    for count, seconds in zip(counts, best, strict=True):
        print(f"{count} classes and {len(X):,} rows in sqlite: {seconds:.2f} s", flush=True)
    return best


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--spark", action="store_true")
    options = parser.parse_args()

    seconds = time_wide_model(["duckdb", "postgresql", *["spark"] * options.spark], options.rows)
    few, many = time_classes([50, 200])
    servers, classes = seconds["postgresql"] / seconds["duckdb"], many / few
    print(f"PostgreSQL over DuckDB: {servers:.2f}. 200 classes over 50: {classes:.2f}.")
    is_quick = seconds["duckdb"] <= MOST_DUCKDB_SECONDS * max(1, options.rows / 100_000)
    return (
        0 if is_quick and servers <= MOST_POSTGRESQL_RATIO and classes <= MOST_CLASSES_RATIO else 1
    )


if __name__ == "__main__":
    sys.exit(main())
