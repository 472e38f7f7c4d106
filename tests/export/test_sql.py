from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from glassformer.common.errors import InputError, InputWarning
from tests.export.table_cases import CASES, assert_agrees, case, expected, small
from tests.tables import mixed_table, quick

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")


@pytest.fixture(scope="module")
def line():
    return small(pd.DataFrame({"x": [np.nan, *np.linspace(0, 3, 40)]}))


@pytest.mark.parametrize("name", CASES)
def test_the_query_gives_the_table_and_what_predict_gives(engine, name):
    model, rows = case(name)
    rows = rows.assign(id=range(len(rows)), value_1="mine", scored=1, value=2, number=3, true=0)
    found = engine.score(model, rows)
    assert list(found) == [*rows, *expected(model, rows)]
    pd.testing.assert_frame_equal(found[list(rows)], engine.fetch("SELECT * FROM data"))
    assert_agrees(found, model, rows)


def test_other_column_types(engine):
    model, rows = case("poisson")
    rows = rows.assign(
        age=rows["age"].astype("float32"),
        doors=rows["doors"] > 3,
        answer=rows["answer"] == "yes",
        owner=rows["owner"].astype(int),
        years=2,
    )
    types = {"since": "date", "debt": "decimal(9, 1)", "size": "decimal(5, 2)", "years": "smallint"}
    assert_agrees(engine.score(model, rows, types), model, rows)


@pytest.mark.parametrize("shape", ["linear", "steps"])
def test_times_with_zones_and_fractions_of_a_second(engine, shape):
    microseconds = np.random.default_rng(0).integers(0, 10**13, 60)
    X = pd.DataFrame({"at": pd.Timestamp("2021") + pd.to_timedelta(microseconds, "us")})
    model = small(X, shape=shape)
    rows = pd.concat([X, X - pd.Timedelta(microseconds=2), X + pd.Timedelta(hours=1)])
    zoned = rows.assign(at=rows["at"].dt.tz_localize("UTC").dt.tz_convert("America/Lima"))
    for given in (rows, zoned, rows.astype(str), zoned.astype(str)):
        assert_agrees(engine.score(model, given), model, rows)


def test_numbers_held_as_text(engine, line):
    rows = pd.DataFrame({"x": ["1.5", " 2 ", "1e-1", "", "NA", "n/a", "NaN", "none", None]})
    assert_agrees(engine.score(line, rows), line, rows)
    rows = pd.DataFrame({"x": ["yes", "FALSE", "1", "?"]})
    flag = small(pd.DataFrame({"x": [0, 1] * 20}))
    assert_agrees(engine.score(flag, rows), flag, rows)


def test_nan_infinity_and_tiny_numbers(engine, line):
    rows = pd.DataFrame({"x": [np.inf, -np.inf, 1e308, 5e-324, 1e-300, 7]})
    engine.load(rows)
    engine.run(
        f"UPDATE data SET x = {'NULL' if engine.dialect == 'sqlite' else repr('NaN')} WHERE x = 7"
    )
    assert_agrees(engine.fetch(line.to_sql(engine.dialect, "data")), line, rows.replace(7, np.nan))


def test_knots_whose_gap_overflows(engine, line):
    fitted = line._fitted
    [main] = fitted.tables.mains
    wide = replace(main, axis=replace(main.axis, knots=np.array([-1.5e308, 1.5e308])))
    tables = replace(fitted.tables, mains=(wide,))
    model = line._with(replace(fitted, tables=tables))
    rows = pd.DataFrame({"x": [0, 1e308, -1e307]})
    assert_agrees(engine.score(model, rows), model, rows)


def test_values_on_many_steps(engine):
    X = pd.DataFrame({"x": np.random.default_rng(0).lognormal(0, 30, 250)})
    model = small(X, shape="steps", knots={"x": X["x"].tolist()})
    rows = pd.concat([X, np.nextafter(X, 0)])
    assert_agrees(engine.score(model, rows), model, rows)


@pytest.mark.parametrize(("column", "text"), [("age", "12 years"), ("since", "01/02/1970")])
def test_unreadable_text_stops_the_query(engine, column, text):
    model, rows = case("steps")
    with pytest.raises(Exception, match=f"Column {column} should hold .* but has: {text}"):
        engine.score(model, rows.assign(**{column: text}))


def test_stray_text_is_missing_if_it_was_at_fit(engine):
    X = pd.DataFrame({"x": ["unknown", *map(str, range(300))]})
    model = small(X)
    assert model.schema_.features[0].has_stray_text
    assert_agrees(engine.score(model, X.head()), model, X.head())


def test_declared_missing_markers(engine):
    model, rows = case("poisson")
    schema = replace(model.schema_, na=("-999", "Unknown"))
    model = model._with(replace(model._fitted, schema=schema))
    rows = rows.assign(age=-999.0, size=-999.0, region="unknown", debt="UNKNOWN")
    assert_agrees(engine.score(model, rows), model, rows)


def test_levels_as_they_were_spelled_at_fit(engine):
    words = ["a\u00a0b", "Zu\u0308rich", " padded\t", "NA", "EU"]
    X = pd.DataFrame(
        {"word": words * 8, "area": ["NA", "EU", "AS", None] * 10, "id": [2**60, 2**60 + 1] * 20}
    )
    model = small(X, categorical=["id"])
    assert_agrees(engine.score(model, X), model, X)


@pytest.mark.parametrize("name", ["poisson", "binary"])
def test_scores_too_large_for_exp(engine, name):
    model, rows = case(name)
    rows = rows.head(6).assign(base=[-1e6, -746, -600, 400, 800, 1e300])
    assert_agrees(engine.score(model, rows), model, rows)


@pytest.mark.parametrize(
    ("name", "column", "value"),
    [
        ("poisson", "years", -1.0),
        ("poisson", "years", np.nan),
        ("poisson", "base", np.nan),
        ("binary", "base", np.inf),
    ],
)
def test_a_bad_exposure_or_offset_gives_null(engine, name, column, value):
    model, rows = case(name)
    found = engine.score(model, rows.head(2).assign(**{column: [value, 1.0]}))
    outputs = found.iloc[:, rows.shape[1] :]
    assert outputs.iloc[0].isna().all()
    assert outputs.iloc[1].notna().all()


def test_more_classes_than_a_function_takes_arguments(engine):
    X = pd.DataFrame({"x": np.tile([0.0, 1, 2], 130)})
    model = small(X, "multiclass", np.repeat(np.arange(130.0), 3))
    assert_agrees(engine.score(model, X.head(3)), model, X.head(3))


@pytest.mark.parametrize(
    "parts", [("pricing", "Rows"), ("a.b", 'c"; --'), ("model_values",), ("source",), ("scored",)]
)
def test_table_names(engine, line, parts):
    if len(parts) == 2:
        verb = "ATTACH ':memory:' AS" if engine.dialect == "sqlite" else "CREATE SCHEMA"
        engine.run(f"{verb} {engine.quoted(parts[0])}")
    rows = pd.DataFrame({"x": [0.5, 2]})
    engine.load(rows, ".".join(map(engine.quoted, parts)))
    table = parts if "." in parts[0] else ".".join(parts)
    assert_agrees(engine.fetch(line.to_sql(engine.dialect, table)), line, rows)


def test_it_reads_a_view_and_serves_as_one(engine):
    model, rows = case("multiclass")
    engine.load(rows, "kept")
    engine.run("CREATE VIEW twice AS SELECT * FROM kept UNION ALL SELECT * FROM kept")
    engine.run(f"CREATE VIEW rated AS {model.to_sql(engine.dialect, 'twice')}")
    assert_agrees(engine.fetch("SELECT * FROM rated"), model, pd.concat([rows, rows]))


def test_an_absent_column_is_an_error(engine, line):
    with pytest.raises(Exception, match=r"(?i)column"):
        engine.score(line, pd.DataFrame({"other": [1.0]}))


def test_a_feature_named_like_an_output(engine):
    X = pd.DataFrame({"prediction": np.linspace(0, 1, 30)})
    model = small(X)
    with pytest.warns(InputWarning, match="output_prediction"):
        found = engine.score(model, X)
    assert found["prediction"].tolist() == X["prediction"].tolist()
    np.testing.assert_allclose(found["output_prediction"], model.predict(X), rtol=1e-9)


def test_another_column_named_like_an_output_stays_before_it(engine, line):
    rows = pd.DataFrame({"x": [0.5, 2], "prediction": [7.0, 8]})
    found = engine.score(line, rows)
    assert found.iloc[:, 1].tolist() == [7, 8]
    np.testing.assert_allclose(found.iloc[:, 2], line.predict(rows), rtol=1e-9)


def test_a_model_fitted_on_an_array_reads_x0_and_so_on(engine):
    X = np.random.default_rng(0).normal(size=(40, 20))
    model = small(X)
    assert_agrees(engine.score(model, pd.DataFrame(X).add_prefix("x")), model, X)


@pytest.mark.slow
def test_a_remainder_is_refused_until_it_is_dropped(engine):
    X, y = mixed_table(100)
    model = quick("namformer", epochs=1, pairs=0, bands=False).fit(X, y)
    with pytest.raises(InputError, match="to_additive"):
        model.to_sql(engine.dialect, "data")
    tables = model.to_additive(X, y)
    assert_agrees(engine.score(tables, X), tables, X)


def test_dialect_names(line):
    assert line.to_sql("Postgres", "t") == line.to_sql("POSTGRESQL", "t")
    for wrong in ("oracle", None):
        with pytest.raises(InputError, match="'duckdb', 'sqlite', 'postgresql'"):
            line.to_sql(wrong, "t")


@pytest.mark.parametrize("table", ["", "a..b", "a.b.c.d", None, (), ("a", 1), "a\0"])
def test_bad_table_names(line, table):
    with pytest.raises(InputError, match=r"`table`|NUL"):
        line.to_sql("duckdb", table)


@pytest.mark.parametrize(
    ("names", "refusing", "accepting"),
    [(["age", "AGE"], "sqlite", "postgresql"), (["x" * 64, "x" * 65], "postgresql", "duckdb")],
)
def test_names_that_an_engine_cannot_tell_apart(names, refusing, accepting):
    model = small(pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=names))
    assert all(f'"{name}"' in model.to_sql(accepting, "t") for name in names)
    with pytest.raises(InputError, match="cannot tell the columns"):
        model.to_sql(refusing, "t")


def test_a_model_too_wide_for_the_engine(line):
    fitted, width = line._fitted, 900
    features = tuple(replace(fitted.schema.features[0], name=f"x{j}") for j in range(width))
    tables = replace(fitted.tables, mains=fitted.tables.mains * width)
    wide = replace(
        fitted,
        schema=replace(fitted.schema, features=features),
        tables=tables,
        profiles=fitted.profiles * width,
        uncertainties=fitted.uncertainties * width,
    )
    with pytest.raises(InputError, match="1,800 working columns, and PostgreSQL allows 1,664"):
        line._with(wide).to_sql("postgresql", "t")
