"""A cell that `predict` reads by the fit has that score in an export. One it refuses has none."""

import sqlite3
import zipfile
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from glassformer import InputError
from glassformer.export.checking.feeding import section, typed_outputs
from glassformer.export.checking.servers import recalculate
from tests.export.differential import columns
from tests.export.engines import open_engine, skipped_if_not_installed
from tests.export.table_cases import assert_agrees, small
from tests.export.test_other_software import in_onnx

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")

HUNDREDS = np.linspace(300, 3000, 61).round()
RATES = np.linspace(1, 20, 60)


def days(first, last):
    return pd.date_range(first, last, periods=60).strftime("%d/%m/%Y").tolist()


# The cells at fit, the arguments, new cells that are read, and new cells that are refused.
CASES = {
    "hundreds": (HUNDREDS, {}, ["2.500", "-1.001", "2.5", "02.500", "999.999"], ["yes", "8%"]),
    "from zero": (HUNDREDS - 300, {}, ["7", "2.50", "12.500"], ["2.500", "1.000"]),
    "euros": (
        [f"{x:,.0f} €".replace(",", ".") for x in HUNDREDS],
        {},
        ["2.501 €", "2,501", "(1,200)", "450"],
        ["8%"],
    ),
    "small": ([f"${x:.2f}" for x in RATES], {}, ["$2,500", "2.500", "900,000"], ["8%"]),
    "rates": (
        [*(f"{x:.1f}%" for x in RATES), *["-7"] * 3],
        {"special": {"x": [-7]}},
        ["8%", "0.08", "800%", "-7", "NA"],
        ["8", "0.9"],
    ),
    "shares": ([*map(str, RATES / 20), "n.d."], {}, ["8%", "0%", "yes"], ["0.1%"]),
    "flag": ([0, 1] * 30, {}, ["yes", "FALSE"], ["maybe"]),
    "stray": ([*map(str, range(60)), "n.d."], {}, ["n.d.", "不明", "9"], ["9 kg", "½", "1-2"]),
    "stray days": (
        [*days("1940", "1999"), "soon"],
        {},
        ["15/06/50", "03/10/1973", "0000-00-00", "never"],
        ["01/13/1973", "1971-02-30", "week 3"],
    ),
    "centuries": (days("1905", "2020"), {}, ["15/06/1950"], ["15/06/50", "9-Mar-20"]),
    "stray spans": ([*(f"{k}:30" for k in range(60)), "soon"], {}, ["never"], ["2 weeks", "1:60"]),
    "names": (
        [*(f"name {k}" for k in range(9)), *["Ann", "ann", "Ann", "Bo"] * 12],
        {},
        ["name 1", "ANN", "ann", "Bo", "new", "(other)", "NA"],
        [],
    ),
}


@cache
def fitted(name):
    cells, arguments, *_ = CASES[name]
    return small(pd.DataFrame({"x": cells}), **arguments)


def rows(*cells):
    return pd.DataFrame({"x": cells})


@pytest.mark.parametrize("name", CASES)
def test_sql(engine, name):
    model, (*_, read, refused) = fitted(name), CASES[name]
    assert_agrees(engine.score(model, rows(*read)), model, rows(*read))
    for cell in refused:
        with pytest.raises(InputError):
            model.predict(rows(cell))
        with pytest.raises(Exception, match="Column x should hold"):
            engine.score(model, rows(cell))


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_sql_scores_no_awkward_cell_that_predict_refuses_or_scores_otherwise(name):
    model = fitted(name)
    query = model.to_sql("sqlite", "data")
    doubtful = [f"{x}{mark}500{end}" for x in (1, 2, 19, 300) for mark in ".," for end in ("", "%")]
    cells = [*columns.AWKWARD_NUMBERS, *doubtful, *columns.AWKWARD_DATES, "<2.500", "1:02"]
    with open_engine("sqlite") as engine:
        for cell in cells:
            engine.load(rows(cell))
            try:
                found = engine.fetch(query)
            except sqlite3.OperationalError:
                continue
            assert_agrees(found, model, rows(cell))


def test_an_earlier_model_still_takes_text_with_digits_for_missing(engine):
    for name, cells in {"stray": ["9 kg", "1-2"], "stray days": ["1971-02-30", "0"]}.items():
        model = fitted(name)
        schema = replace(model.schema_, features=(replace(model.schema_.features[0], marks=()),))
        model = model._with(replace(model._fitted, schema=schema))
        assert_agrees(engine.score(model, rows(*cells)), model, rows(*cells))


def spelled_codes():
    return small(rows(*["250.1", "250.10", "3"] * 20), categorical=["x"])


def test_sql_stops_at_a_typed_number_that_predict_refuses(engine):
    for model, read, refused in (
        (fitted("rates"), [0.08, -7], 8.0),
        (spelled_codes(), [3.0], 250.1),
    ):
        assert_agrees(engine.score(model, rows(*read)), model, rows(*read))
        with pytest.raises(Exception, match="Column x should hold"):
            engine.score(model, rows(refused))


def test_onnx(tmp_path):
    [found] = in_onnx(fitted("rates"), tmp_path, x=np.array([0.08, -7, np.inf, np.nan, 8]))
    np.testing.assert_allclose(found[:-1], fitted("rates").predict(rows(0.08, -7, np.inf, np.nan)))
    assert np.isnan(found[-1])
    names = CASES["names"][2]
    [found] = in_onnx(fitted("names"), tmp_path, x=np.array(names, object))
    np.testing.assert_allclose(found, fitted("names").predict(rows(*names)))


@pytest.mark.slow
def test_workbooks(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    cases = {
        "rates": (fitted("rates"), [0.08, -7], [8]),
        "codes": (spelled_codes(), ["250.1", 3], [250.1]),
        "names": (fitted("names"), CASES["names"][2], []),
    }
    for name, (model, read, refused) in cases.items():
        model.to_excel(path := tmp_path / f"{name}.xlsx")
        book = openpyxl.load_workbook(path)
        for number, cell in enumerate([*read, *refused]):
            sheet = book.copy_worksheet(book["Score"])
            sheet.title, section(sheet, "input")[0][1].value = f"Row ({number})", cell
        book.save(path)
    with skipped_if_not_installed():
        recalculate(list(tmp_path.iterdir()), tmp_path / "done")
    for name, (model, read, refused) in cases.items():
        found = typed_outputs(tmp_path / "done" / f"{name}.xlsx", len(read + refused))[0].tolist()
        assert found == pytest.approx([*model.predict(rows(*read)), *["#N/A"] * len(refused)])


def test_no_export_names_a_rare_level(tmp_path):
    model = fitted("names")
    model.to_excel(tmp_path / "m.xlsx")
    model.to_onnx(tmp_path / "m.onnx")
    with zipfile.ZipFile(tmp_path / "m.xlsx") as archive:
        texts = [*map(archive.read, archive.namelist()), (tmp_path / "m.onnx").read_bytes()]
    texts.append(model.to_sql("postgresql", "data").encode())
    assert not any(b"name 1" in text for text in texts)
    assert sum(b"ann" in text.lower() for text in texts) >= 3
