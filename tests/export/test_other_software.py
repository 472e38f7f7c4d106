"""Exports give `predict`'s score however the other program is set up, or else give none."""

import unicodedata
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from glassformer import InputError
from glassformer.export.checking.servers import recalculate
from tests.export.engines import POSTGRESQL, skipped_if_not_installed
from tests.export.spelled_cases import joined_case
from tests.export.table_cases import assert_agrees, case, small

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")

only_postgresql = pytest.mark.parametrize("engine", [POSTGRESQL], indirect=True)


def placeholder_case():
    """The query holds patterns for dates and numbers, and a user's text that looks like more."""
    _, rows = joined_case(["money", "day first", "duration text"])
    levels = ["100%", "%s", "%(x)s", ":x", "a :b", "\\:c", ":$1", "?", *"defghij"]
    rows = pd.concat([rows.assign(level=np.resize(levels, len(rows)))] * 4, ignore_index=True)
    return small(rows), rows


@only_postgresql
@pytest.mark.parametrize("as_text", [False, True])
def test_postgresql_through_sqlalchemy(engine, as_text):
    sqlalchemy = pytest.importorskip("sqlalchemy")
    _, rows = placeholder_case()
    rows = rows.rename(columns={"level": "% of :x\\"})
    model, own = small(rows), engine.database.connection.info
    engine.load(rows)
    server = {"host": own.host, "port": own.port, "user": own.user, "dbname": own.dbname}
    database = sqlalchemy.create_engine(
        "postgresql+psycopg://", connect_args=server, poolclass=sqlalchemy.NullPool
    )
    query = model.to_sql("postgresql", "data")
    assert_agrees(pd.read_sql(sqlalchemy.text(query) if as_text else query, database), model, rows)


def test_no_dialect_holds_what_sqlalchemy_takes_for_a_parameter(engine):
    sqlalchemy = pytest.importorskip("sqlalchemy")
    model, rows = placeholder_case()
    query = model.to_sql(engine.dialect, "data")
    compiled = sqlalchemy.text(query).compile()
    assert not compiled.params
    assert str(compiled) == query
    assert_agrees(engine.score(model, rows), model, rows)


@only_postgresql
def test_postgresql_domains_under_another_date_style(engine):
    days = pd.Series(pd.date_range("2020-01-01", periods=60, freq="5D"))
    rows = pd.DataFrame({"day": days, "moment": days[::-1].to_numpy(), "wait": days - days[0]})
    model, kinds = small(rows), {"day": "date", "moment": "timestamptz", "wait": "interval"}
    for kind in kinds.values():
        engine.run(f"CREATE DOMAIN base_{kind} AS {kind}; CREATE DOMAIN own_{kind} AS base_{kind}")
    engine.run("SET DateStyle = 'SQL, DMY'; SET IntervalStyle = 'iso_8601'")
    try:
        types = {name: f"own_{kind}" for name, kind in kinds.items()}
        engine.load(rows.assign(moment=rows["moment"].dt.tz_localize("UTC")), types=types)
        found = engine.fetch(f"SELECT prediction FROM ({model.to_sql('postgresql', 'data')}) AS s")
    finally:
        engine.run("RESET DateStyle; RESET IntervalStyle")
    assert_agrees(found, model, rows)


@pytest.mark.parametrize("engine", ["duckdb", POSTGRESQL], indirect=True)
def test_an_interval_in_years_is_as_long_as_in_python(engine):
    model = small(pd.DataFrame({"x": pd.to_timedelta(np.arange(60) * 50, "D")}))
    spans = "(INTERVAL '4 years 2 months 3 days'), (INTERVAL '14 months'), (INTERVAL '400 days')"
    engine.run(f"CREATE TEMPORARY VIEW spans AS SELECT * FROM (VALUES {spans}) AS v(x)")
    cursor = engine.database.connection.execute(model.to_sql(engine.dialect, "spans"))
    found = pd.DataFrame(cursor.fetchall(), columns=["x", "prediction"])
    assert_agrees(found, model, found[["x"]])


def in_onnx(model, folder, **inputs):
    onnxruntime = pytest.importorskip("onnxruntime")
    model.to_onnx(folder / "m.onnx")
    return onnxruntime.InferenceSession(folder / "m.onnx").run(None, inputs)


@pytest.mark.parametrize(
    ("levels", "cells"),
    [
        (
            ["diesel", "petrol"],
            ["dIeSeL", "   PetroL" + " " * 20, "ｄｉｅｓｅｌ", "gas", "nULl", " "],
        ),
        (
            ["São Paulo", "Straße"],
            ["sÃo \t pAULO", "Sa\u0303o paulo", "STRASSe", " straße", "Gießen"],
        ),
        (["O'Neil (a-z)*", "x.y", "\\d"], ["o’neiL (A–Z)*", "X.y ", "xzy", "\\D", "1"]),
        (["007", "1.5", "x", "0"], ["+0000000007", "7,000", "01.500", "-.0", "70", "15", "."]),
        (["Na", "K", "yes"], ["  Na  ", "nA", "Ｎａ", "tRUE", "1.0", "k"]),
        (
            ["Αθήνα", "Москва", "서울", "İzmir"],
            ["αΘΉνΑ", "мОсКвА", " İZMIR", unicodedata.normalize("NFD", "서울")],
        ),
        ([f"zone {k}x" for k in range(400)], [f" zOnE  {k}X" for k in range(410)]),
    ],
    ids=["case", "accents", "punctuation", "numbers", "markers", "scripts", "many"],
)
def test_onnx_matches_levels_as_predict_does(tmp_path, levels, cells):
    model = small(pd.DataFrame({"x": levels * 12}), categorical=["x"])
    [found] = in_onnx(model, tmp_path, x=np.array(cells, object))
    np.testing.assert_allclose(found, model.predict(pd.DataFrame({"x": cells})), rtol=1e-12)


def test_onnx_gives_no_score_where_it_cannot_tell_the_level(tmp_path):
    model = small(pd.DataFrame({"x": ["office", "100", "home"] * 12}), categorical=["x"])
    [found] = in_onnx(model, tmp_path, x=np.array(["oﬃce", "1e2", "shop"], object))
    assert np.isnan(found).tolist() == [True, True, False]


@pytest.mark.parametrize("labels", [["bad", "good"], [0, 1], [0.0, 1.0], [False, True]])
def test_onnx_gives_no_class_for_a_row_that_predict_refuses(tmp_path, labels):
    X = pd.DataFrame({"x": np.arange(40.0), "shift": 0.1})
    model = small(X, "binary", np.resize(labels, 40), offset="shift")
    inputs = {"x": np.ones(3), "shift": np.array([0, np.nan, np.inf])}
    if isinstance(labels[0], bool):
        with pytest.raises(Exception, match="out of data bounds"):
            in_onnx(model, tmp_path, **inputs)
    else:
        found, *shares = in_onnx(model, tmp_path, **inputs)
        assert [label in labels for label in found] == [True, False, False]
        assert np.isnan(shares).tolist() == [[False, True, True]] * 2


def test_a_relativity_is_a_locked_formula_of_the_effect(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    case("poisson")[0].to_excel(tmp_path / "m.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "m.xlsx")["region"]
    [row] = (row for row in sheet if row[0].value == "north")
    assert row[4].value == f"=EXP({row[1].coordinate})"
    assert sheet.protection.sheet
    assert [cell for cell in row if not cell.protection.locked] == [row[1]]


@pytest.mark.parametrize("word", ["a\x01b", "a\x0bb", "a\uffffb", "a_x0041_b"])
def test_a_control_character_leaves_a_workbook_valid(tmp_path, word):
    X = pd.DataFrame({word: [word, word, "plain"] * 20})
    model = small(X, "binary", np.resize([word, word + "c"], 60))
    model.to_excel(tmp_path / "model.xlsx")
    model.simplify(X, np.resize(model.classes_, 60)).scorecard(toward=word).to_excel(
        tmp_path / "c.xlsx"
    )
    for name in ("model.xlsx", "c.xlsx"):
        with zipfile.ZipFile(tmp_path / name) as archive:
            for part in archive.namelist():
                ElementTree.fromstring(archive.read(part))


@pytest.mark.slow
def test_a_level_with_a_control_character_is_found(tmp_path):
    X = pd.DataFrame({"x": ["a\x01b", "a\x01b", "ab"] * 20})
    model = small(X)
    model.to_excel(tmp_path / "m.xlsx")
    book = pytest.importorskip("openpyxl").load_workbook(tmp_path / "m.xlsx")
    book.save(tmp_path / "m.xlsx")  # without its stored results
    with skipped_if_not_installed():
        recalculate([tmp_path / "m.xlsx"], tmp_path / "done")
    score = pd.read_excel(tmp_path / "done" / "m.xlsx", "Score", index_col=0, engine="calamine")
    assert score.loc["prediction"].iloc[0] == pytest.approx(model.predict(X)[0])


def test_a_level_too_long_for_a_cell_is_refused(tmp_path):
    with pytest.raises(InputError, match="32,767 characters"):
        small(pd.DataFrame({"x": ["a" * 40_000, "b"] * 20})).to_excel(tmp_path / "m.xlsx")


def test_a_workbook_does_not_give_a_lone_row_s_exposure(tmp_path):
    X = pd.DataFrame({"x": [*[1.0, 2.0] * 30, np.nan], "years": [*[1.0] * 60, 0.7315]})
    small(X, "poisson", np.arange(61) % 3, exposure="years").to_excel(tmp_path / "m.xlsx")
    sheet = pd.read_excel(tmp_path / "m.xlsx", "x", engine="calamine")
    assert sheet.iloc[-3:, -1].tolist() == pytest.approx([30, 30, np.nan], nan_ok=True)
