import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glassformer
from tests.programs import imports_torch
from tests.tables import mixed_table, quick

X, Y = mixed_table(100)


@pytest.fixture(scope="module")
def model():
    return quick("gamformer", pairs=[("curve", "colour")]).fit(X, Y)


@pytest.fixture(autouse=True)
def _saved(model, tmp_path):
    model.save(tmp_path / "m.glass")


def test_sql_scores_the_named_table(run, model):
    run("export m.glass --format sql --out query.txt --dialect sqlite --table homes")
    with closing(sqlite3.connect(":memory:")) as connection:
        X.to_sql("homes", connection, index=False)
        found = pd.read_sql(Path("query.txt").read_text(), connection)
    np.testing.assert_allclose(found["prediction"], model.predict(X), rtol=1e-9)


def test_the_suffix_gives_the_format(run, model):
    run("export m.glass --out m.SQL")
    assert Path("m.SQL").read_text() == model.to_sql("duckdb", "data") + "\n"
    run("export m.glass --out m.xlsx")
    assert "curve & colour" in pd.read_excel("m.xlsx", sheet_name=None, engine="calamine")
    run("export m.glass --out m.onnx")
    assert [x.name for x in pytest.importorskip("onnx").load("m.onnx").graph.output] == [
        "prediction"
    ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--out m.txt", "Add --format"),
        ("--format sql", "Give --out"),
        ("--out m.sql --check absent.csv", "absent.csv"),
        ("--out m.sql --times 5", "for a survival model"),
        ("--out m.sql --format xlsx", "ends in .sql"),
        ("--out m.xlsx --table t", "are for SQL"),
        ("--out m.sql --dialect oracle", "'duckdb', 'sqlite', 'postgresql'"),
        ("--out m.sql --table a..b", "must be a name"),
        ("--out m.glass --format sql", "also an input"),
        ("--out nowhere/m.sql", "does not exist"),
    ],
)
def test_mistakes_write_nothing(refuse, model, flags, words):
    assert words in refuse(f"export m.glass {flags}")
    assert [path.name for path in Path().iterdir()] == ["m.glass"]
    np.testing.assert_array_equal(glassformer.load("m.glass").predict(X), model.predict(X))


def test_a_remainder_is_refused_and_the_old_file_stays(refuse):
    quick("namformer", epochs=1, pairs=0, bands=False).fit(X, Y).save("m.glass")
    for out in (Path("m.sql"), Path("m.xlsx")):
        out.write_text("old")
        assert "to_additive" in refuse(f"export m.glass --out {out}")
        assert out.read_text() == "old"


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("", "100 rows in DuckDB"),
        ("--dialect sqlite --out m.sql --table pricing.homes", "100 rows in SQLite"),
        ("--out m.onnx", "100 rows in ONNX Runtime"),
        pytest.param("--dialect postgresql", "100 rows in PostgreSQL", marks=pytest.mark.slow),
        pytest.param("--format xlsx", "50 of 100 rows in LibreOffice", marks=pytest.mark.slow),
    ],
)
def test_check_reports_the_largest_difference(attempt, flags, said):
    X.rename(columns=str.upper).to_csv("rows.csv", index=False, sep=";")
    result = attempt(f"export m.glass --check rows.csv {flags}")
    if "The check needs" in result.err:
        pytest.skip(result.err)
    assert result.status == 0, result.err
    assert said in result.out
    assert float(re.search(r"difference from predict is (\S+)", result.out)[1]) < 1e-9
    assert len(list(Path().iterdir())) == 2 + ("--out" in flags)


def test_check_names_the_row_that_disagrees(refuse):
    rows = X.assign(colour=np.resize(["office", "home"], len(X)))
    quick("gamformer", pairs=0).fit(rows, Y).save("own.glass")
    rows.assign(colour=[*rows["colour"][:-1], "oﬃce"]).to_csv("rows.csv", index=False)
    assert "In row 100, prediction is" in refuse("export own.glass --check rows.csv --format onnx")


def test_check_names_the_column_that_stops_the_query(refuse):
    X.assign(curve="$1.5").to_csv("rows.csv", index=False)
    assert "Column curve should hold numbers" in refuse("export m.glass --check rows.csv")


def test_check_says_what_to_install(refuse, monkeypatch):
    X.to_csv("rows.csv", index=False)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert 'pip install "onnxruntime"' in refuse("export m.glass --check rows.csv --format onnx")


@pytest.mark.slow
def test_a_remainder_is_checked_in_onnx(run):
    quick("namformer", epochs=1, pairs=0, bands=False).fit(X, Y).save("m.glass")
    X.to_parquet("rows.parquet")
    assert "in ONNX Runtime" in run("export m.glass --check rows.parquet").out


@pytest.mark.slow
def test_tables_are_exported_without_torch(tmp_path):
    program = (
        "from glassformer.cli import main\n"
        "for out in sys.argv[2:]:\n"
        "    assert main(['export', sys.argv[1], '--out', out]) == 0"
    )
    paths = (tmp_path / f"m.{suffix}" for suffix in ("glass", "sql", "xlsx", "onnx"))
    assert not imports_torch(program, *paths)
