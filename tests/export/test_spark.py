"""A local Spark takes seconds for each query, so each model here holds many kinds of column."""

import sys
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.documents import blocks
from tests.export.differential.comparing import in_sql
from tests.export.differential.models import draw_model
from tests.export.engines import open_engine
from tests.export.spelled_cases import joined_case, spelled_case
from tests.export.table_cases import WORDS, assert_agrees, case, expected, small
from tests.export.test_new_cells import CASES
from tests.tables import mixed_table, quick

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::glassformer.InputWarning")]

QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.fixture(scope="module")
def engine():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("JAVA_TOOL_OPTIONS", QUICK_START)
        with open_engine("spark") as engine:
            yield engine


def test_every_type_with_hostile_names_and_levels(engine):
    model, rows = case("hostile")
    found = engine.score(model, rows)
    assert list(found) == [*rows, *expected(model, rows)]
    assert_agrees(found, model, rows)


def test_spelled_cells(engine):
    model, rows = joined_case(["money", "day first", "years", "accents", "codes", "float32 edge"])
    assert_agrees(engine.score(model, rows), model, rows)


MOMENTS = pd.Series(pd.date_range("2020-03-01", periods=60, freq="8h"))


def test_times_are_read_as_the_fit_s_were_whatever_the_session_s_zone(engine):
    zoned = MOMENTS[::-1].reset_index(drop=True).dt.tz_localize("UTC")
    X = pd.DataFrame({"local": MOMENTS, "instant": zoned, "day": MOMENTS.dt.floor("D")})
    model, spark = small(X, calendar={"local": ["hour", "weekday"]}), engine.database.connection
    with setting(engine, "spark.sql.session.timeZone", "America/New_York"):
        rows = spark.createDataFrame(X)
        assert {kind for _, kind in rows.dtypes} == {"timestamp"}
        rows.withColumn("day", rows["day"].cast("date")).createOrReplaceTempView("moments")
        assert_agrees(engine.fetch(model.to_sql("spark", "moments")), model, X)


def test_a_model_that_does_not_know_its_zone_scores_only_unambiguous_times(engine):
    X = pd.DataFrame({"x": MOMENTS.dt.tz_localize("UTC")})
    model = small(X)
    schema = replace(model.schema_, features=(replace(model.schema_.features[0], has_zone=None),))
    model = model._with(replace(model._fitted, schema=schema))
    with pytest.raises(Exception, match="cast them to timestamp_ntz"):
        engine.score(model, X)
    with setting(engine, "spark.sql.session.timeZone", "UTC"):
        assert_agrees(engine.score(model, X), model, X)


def test_cells_that_are_read_by_the_fit(engine):
    names = ["hundreds", "euros", "rates", "stray", "names"]
    X = pd.DataFrame({name: np.resize(CASES[name][0], 63) for name in names})
    rows = pd.DataFrame({name: np.resize(CASES[name][2], 7) for name in names})
    X["codes"], rows["codes"] = ["250.1", "250.10", "3"] * 21, 3.0
    model = small(X, special={"rates": [-7]}, categorical=["codes"])
    assert_agrees(engine.score(model, rows), model, rows)


def test_levels_under_a_collation_that_ignores_case(engine):
    model, rows = spelled_case("letter case")
    assert_agrees(engine.score(model, rows, {"x": "string COLLATE UNICODE_CI_AI"}), model, rows)


def test_unreadable_text_stops_the_query(engine):
    model, rows = joined_case(["float32 code"])
    with pytest.raises(Exception, match="Column float32 code should hold numbers"):
        engine.score(model, rows.assign(**{"float32 code": "12 years"}))


@pytest.mark.parametrize("seed", range(2))
def test_a_drawn_schema(engine, seed):
    assert list(in_sql(engine, draw_model(seed))) == []


def test_the_examples_score_a_remainder_by_partition(engine, empty_folder):
    X, y = mixed_table(100)
    model = quick("namformer", epochs=1, pairs=0, bands=False).fit(X, y)
    assert model.explain(X)["remainder"].std() > 0
    engine.load(X, "policies")
    (empty_folder / "policies").mkdir()
    X[:60].to_parquet("policies/1.parquet")
    X[60:].to_parquet("policies/2.parquet")
    tables_only = model.to_additive(X, y)
    names = {"spark": engine.database.connection, "model": model, "tables_only": tables_only}
    for block in blocks("docs/spark.md", "python"):
        exec(block, names)
    assert_agrees(names["scored"].toPandas(), tables_only, X)
    for found in (names["by_partition"].toPandas(), pd.read_parquet("predictions")):
        np.testing.assert_allclose(found["prediction"], model.predict(X), atol=1e-5)


def test_string_literals_that_are_not_escaped(engine):
    levels = [*WORDS, "${x}", ":x", "t"]
    X = pd.DataFrame({"x": levels * 4, "few": np.resize(["a\\b", "it's", "u0"], len(levels) * 4)})
    X["amount"] = [f"{k * 137:,}".replace(",", "'") for k in range(len(X))]
    model, rows = small(X), X.assign(x="\t" + X["x"])
    with setting(engine, "spark.sql.parser.escapedStringLiterals", "true"):
        assert_agrees(engine.score(model, rows), model, rows)


def test_the_difference_of_two_dates_and_other_intervals(engine):
    spans = pd.to_timedelta(np.arange(60) * 9, "D")
    rows = pd.DataFrame({"days": spans, "hours": spans[::-1] / 9 + pd.Timedelta("90min")})
    model = small(rows)
    engine.load(pd.DataFrame({"n": np.arange(60) * 9, "span": rows["hours"]}), "raw")
    days = "date_add(DATE'2020-01-01', int(n)) - DATE'2020-01-01' AS days"
    hours = "CAST(span AS INTERVAL HOUR TO MINUTE) AS hours"
    engine.run(f"CREATE OR REPLACE TEMPORARY VIEW spans AS SELECT {days}, {hours} FROM raw")
    assert_agrees(engine.fetch(model.to_sql("spark", "spans")), model, rows)


@contextmanager
def setting(engine, name, value):
    settings = engine.database.connection.conf
    before = settings.get(name)
    settings.set(name, value)
    try:
        yield
    finally:
        settings.set(name, before)
