"""An export gives the score that `predict` gives on the same rows, or fails and says why."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pytest

from glassformer import InputWarning
from tests.export.differential import columns
from tests.export.differential.comparing import in_sql
from tests.export.differential.models import Drawn, awkward_batches
from tests.export.engines import POSTGRESQL, open_engine
from tests.export.spelled_cases import SPELLED, spelled_case
from tests.export.table_cases import assert_agrees, case, expected, small

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")


@pytest.mark.parametrize("name", SPELLED)
def test_cells_are_read_as_predict_reads_them(engine, name):
    model, rows = spelled_case(name)
    assert expected(model, rows)["prediction"].nunique() > 2
    assert_agrees(engine.score(model, rows), model, rows)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("money", columns.AWKWARD_NUMBERS),
        ("day first", columns.AWKWARD_DATES),
        ("duration text", columns.AWKWARD_DURATIONS),
    ],
)
@pytest.mark.slow
def test_an_awkward_cell_is_read_or_stops_the_query(name, cells):
    model, rows = spelled_case(name)
    batches = list(awkward_batches(model, {}, rows, [("x", cell) for cell in cells]))
    assert len(batches) > len(cells) / 2
    with open_engine("sqlite") as engine:
        assert list(in_sql(engine, Drawn(0, model, {}, batches))) == []


def test_a_spelling_that_sql_cannot_follow_is_not_taken_for_missing(engine):
    model, rows = spelled_case("day first")
    with pytest.raises(Exception, match=r"Column x should hold dates .* 3rd March 2020"):
        engine.score(model, rows.assign(x="3rd March 2020"))


def test_a_word_for_missing_in_other_letters_is_a_level(engine):
    X = pd.DataFrame({"x": ["Na", "K", "Ca", None] * 10})
    model, rows = small(X), pd.DataFrame({"x": ["Na", "NA", "Ｎａ", "ＮＵＬＬ", "null", "Ｋ"]})
    assert_agrees(engine.score(model, rows), model, rows)


def test_levels_under_a_collation_that_ignores_case(engine):
    model, rows = spelled_case("letter case")
    if engine.dialect == "postgresql":
        settings = "provider = icu, locale = 'und-u-ks-level1', deterministic = false"
        engine.run(f"CREATE COLLATION IF NOT EXISTS nocase ({settings})")
    assert_agrees(engine.score(model, rows, {"x": "text COLLATE nocase"}), model, rows)


def test_outputs_whose_names_differ_only_in_case_or_after_63_bytes(engine):
    labels = ["a", "A", "é" * 40 + "x", "é" * 40 + "y"]
    X = pd.DataFrame({"x": np.arange(40.0)})
    model = small(X, "multiclass", pd.Series(np.resize(labels, 40), dtype="category"))
    engine.load(X)
    with pytest.warns(InputWarning, match="cannot tell the output"):
        query = model.to_sql(engine.dialect, "data")
    engine.run(f"CREATE TABLE named AS {query}")
    found = engine.fetch("SELECT * FROM named")
    assert not [name for name in found if ":" in name]  # an engine's own mark on a clash
    assert found.columns.is_unique
    np.testing.assert_allclose(found.iloc[:, 2:], model.predict_proba(X), rtol=1e-9)


@pytest.mark.parametrize("engine", [POSTGRESQL], indirect=True)
@pytest.mark.parametrize(
    "setting",
    [
        "DateStyle = 'SQL, DMY'",
        "DateStyle = 'German'",
        "IntervalStyle = 'sql_standard'",
        "extra_float_digits = -12",
    ],
)
def test_postgresql_with_other_settings(engine, setting):
    model, rows = case("poisson")
    engine.load(rows)
    engine.run(f"SET {setting}")
    try:
        engine.run(f"CREATE TABLE scored_thus AS {model.to_sql('postgresql', 'data')}")
    finally:
        engine.run(f"RESET {setting.split()[0]}")
    found = engine.fetch("SELECT * FROM scored_thus")
    engine.run("DROP TABLE scored_thus")
    assert_agrees(found, model, rows)


@pytest.mark.parametrize("engine", [POSTGRESQL], indirect=True)
def test_postgresql_finds_the_query_too_cheap_to_compile(engine):
    model, rows = case("poisson")
    engine.load(rows, "many")
    engine.run("INSERT INTO many SELECT many.* FROM many, generate_series(1, 1250)")
    engine.run("ANALYZE many")
    plan = engine.fetch(f"EXPLAIN {model.to_sql('postgresql', 'many')}").iloc[0, 0]
    threshold = engine.fetch("SHOW jit_above_cost").iloc[0, 0]
    assert float(re.search(r"\.\.([\d.]+) rows=100\d\d\d ", plan)[1]) < float(threshold)


def test_sqlite_builds_no_more_indexes_for_more_classes():
    X = pd.DataFrame({"x": np.tile([0.0, 1, 2], 40)})
    with open_engine("sqlite") as engine:
        engine.load(X)
        models = (small(X, "multiclass", np.arange(120) % n) for n in (4, 40))
        plans = (engine.fetch(f"EXPLAIN {model.to_sql('sqlite', 'data')}") for model in models)
        few, many = ((plan["opcode"] == "OpenAutoindex").sum() for plan in plans)
    assert 0 < few == many


def test_no_line_break_but_the_query_s_own():
    """An editor or Git may change them."""
    query = spelled_case("accents")[0].to_sql("duckdb", "data")
    assert {x for x in query if unicodedata.category(x) in ("Cc", "Zl", "Zp")} == {"\n"}
