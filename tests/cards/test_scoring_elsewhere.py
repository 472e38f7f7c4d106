"""SQL and a spreadsheet give a card's own scores, on every edge, gap and unseen level."""

import shutil
import subprocess

import numpy as np
import pytest

import glassformer as gf
from tests.cards.books import AWKWARD, awkward, card, edge_rows, quietly
from tests.export.engines import open_engine
from tests.export.test_workbook import outputs, type_rows

openpyxl = pytest.importorskip("openpyxl")

CASES = ("tariff", "points", "awkward")
AS_SHOWN = "csv:Text - txt - csv (StarCalc):59,34,76,1,,0,,,true"  # with semicolons
CHANGES = {"B3": "< 25", "B4": ">= 25", "C3": 3.5}  # the tariff's first term is age


def case(name):
    if name != "awkward":
        return card(name), edge_rows(name)
    made, X = awkward()
    return made, X.head(len(AWKWARD) + 1).assign(**{"=name": [*AWKWARD, "new"]})


def assert_agrees(found, made, X):
    if made.base_rate is None:
        assert found["points"].tolist() == quietly(made.score, X).tolist()
    else:
        np.testing.assert_allclose(found["prediction"], quietly(made.score, X), rtol=1e-9)


@pytest.mark.parametrize(
    "dialect", ["duckdb", "sqlite", pytest.param("postgresql", marks=pytest.mark.slow)]
)
def test_sql(dialect):
    with open_engine(dialect) as engine:
        for made, X in map(case, CASES):
            assert_agrees(engine.score(made, X), made, X)


def convert(folder, kind, out, *paths):
    if not (office := shutil.which("soffice") or shutil.which("libreoffice")):
        pytest.skip("LibreOffice is not installed: soffice was not found.")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [office, profile, "--headless", "--convert-to", kind, "--outdir", folder / out]
    subprocess.run([*command, *paths], check=True, timeout=600)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`done` holds what LibreOffice saved: workbooks with rows typed in, and each CSV as one."""
    folder = tmp_path_factory.mktemp("cards")
    for name in CASES:
        made, X = case(name)
        made.to_csv(folder / f"{name}-text.csv")
        made.to_excel(folder / f"{name}.xlsx")
        type_rows(folder / f"{name}.xlsx", folder / f"{name}.xlsx", X)
    for name, changes in {"moved": CHANGES, "gap": {"B3": "< 25"}}.items():
        book = openpyxl.load_workbook(folder / "tariff.xlsx")
        for cell, value in changes.items():
            book["Card"][cell] = value
        book.save(folder / f"{name}.xlsx")
    convert(folder, "xlsx", "done", *folder.iterdir())
    return folder


def recalculated(folder, name, X):
    return outputs(openpyxl.load_workbook(folder / "done" / f"{name}.xlsx", data_only=True), len(X))


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_the_calculator(folder, name):
    made, X = case(name)
    assert_agrees(recalculated(folder, name, X), made, X)


@pytest.mark.slow
def test_the_calculator_follows_a_change_or_stops(folder):
    X, moved = edge_rows("tariff"), quietly(gf.Card.read, folder / "done" / "moved.xlsx")
    assert moved.table.loc[0, ["band", "value"]].tolist() == ["< 25", 3.5]
    assert_agrees(recalculated(folder, "moved", X), moved, X)
    assert set(recalculated(folder, "gap", X)["prediction"]) == {"#N/A"}


@pytest.mark.slow
@pytest.mark.filterwarnings("error::glassformer.InputWarning")
@pytest.mark.parametrize("kind", ["ods", AS_SHOWN], ids=["ods", "csv"])
def test_what_libreoffice_saves_comes_back(folder, kind):
    saved = [folder / "done" / f"{name}{form}.xlsx" for name in CASES for form in ("", "-text")]
    convert(folder, kind, kind[:3], saved[0], saved[-1])
    for path in [*saved, *(folder / kind[:3]).iterdir()]:
        made, X = case(path.stem.removesuffix("-text"))
        found = gf.Card.read(path)
        assert found.table["band"].tolist() == made.table["band"].tolist()
        np.testing.assert_array_equal(quietly(found.score, X), quietly(made.score, X))
