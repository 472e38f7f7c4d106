import re
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from glassformer.common.errors import InputError
from glassformer.export.checking.servers import recalculate
from glassformer.export.workbook import sheet
from tests.export.engines import skipped_if_not_installed
from tests.export.spelled_cases import spelled_case
from tests.export.table_cases import CASES, NAMES, WORDS, assert_agrees, case
from tests.export.target_cases import TARGETS, target_case
from tests.tables import mixed_table, quick

pytestmark = pytest.mark.slow

openpyxl = pytest.importorskip("openpyxl")
pytest.importorskip("xlsxwriter")

BAD_INPUTS = [("age", "12 years"), ("years", None), ("years", -1), ("base", None)]
TYPED_TEXT = {"money": "$1,234", "per cent": "12%", "day first": "14/03/2020"}


def part(worksheet, heading):
    """The rows of cells under a heading, down to the next gap."""
    rows = list(worksheet.iter_rows())
    starts = (k + 1 for k, row in enumerate(rows) if row[0].value == heading and row[1].font.b)
    start = next(starts)
    stop = next((k for k in range(start, len(rows)) if rows[k][0].value is None), len(rows))
    return rows[start:stop]


def values(worksheet, heading):
    return {row[0].value: row[1].value for row in part(worksheet, heading)}


def type_rows(source, target, rows):
    """Save a workbook with a copy of the Score sheet for each row, and no stored results."""
    book = openpyxl.load_workbook(source)
    for number, row in enumerate(rows.to_dict("records")):
        copy = book.copy_worksheet(book["Score"])
        copy.title = f"Row {number}"
        for name, cell, *_ in part(copy, "input"):
            value = row[name.value]
            cell.value = None if pd.isna(value) else value
            if isinstance(value, str):
                cell.data_type = "s"
    book.save(target)


def outputs(book, n_rows):
    return pd.DataFrame([values(book[f"Row {number}"], "output") for number in range(n_rows)])


def rows_to_type(name):
    """A row costs a sheet, so cases that differ only in their link or values take fewer."""
    chosen = {"poisson": slice(28), "steps": slice(24), "hostile": slice(29)}
    return case(name)[1].iloc[chosen.get(name, slice(0, 32, 6))]


def odd_rows():
    """Declared markers, values of another type, and then one row for each bad input."""
    model, rows = case("poisson")
    schema = replace(model.schema_, na=("-999", "Unknown"))
    rows = rows.head(2).assign(
        age=[-999, "N/A"],
        size=-999,
        region="unknown",
        doors=True,
        answer=[True, 0],
        base=[400, -800],
    )
    bad = [rows.head(1).assign(**{column: value}) for column, value in BAD_INPUTS]
    return model._with(replace(model._fitted, schema=schema)), pd.concat([rows, *bad])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbooks")
    for name in CASES:
        case(name)[0].to_excel(folder / f"{name}.xlsx")
    return folder


@pytest.fixture(scope="module")
def recalculated(folder):
    """LibreOffice takes seconds to start, so it does every workbook in one go."""
    typed = folder / "typed"
    typed.mkdir()
    for name in CASES:
        type_rows(folder / f"{name}.xlsx", typed / f"{name}.xlsx", rows_to_type(name))
    model, rows = odd_rows()
    model.to_excel(folder / "odd.xlsx")
    type_rows(folder / "odd.xlsx", typed / "odd.xlsx", rows)
    for name, text in TYPED_TEXT.items():
        spelled_case(name)[0].to_excel(path := typed / f"{name}.xlsx")
        type_rows(path, path, pd.DataFrame({"x": ["unknown", text]}))
    with skipped_if_not_installed():
        recalculate(list(typed.iterdir()), folder / "done")
    return {
        path.stem: openpyxl.load_workbook(path, data_only=True)
        for path in (folder / "done").glob("*.xlsx")
    }


def stored(folder, name):
    return openpyxl.load_workbook(folder / f"{name}.xlsx", data_only=True)


@pytest.mark.parametrize("name", CASES)
def test_the_formulas_agree_with_predict(recalculated, name):
    rows = rows_to_type(name)
    assert_agrees(outputs(recalculated[name], len(rows)), case(name)[0], rows)


def test_markers_other_types_and_bad_inputs(recalculated):
    model, rows = odd_rows()
    found = outputs(recalculated["odd"], len(rows))
    assert_agrees(found.head(2), model, rows.head(2))
    assert found["prediction"][2:].tolist() == ["#N/A"] * len(BAD_INPUTS)


@pytest.mark.parametrize("name", CASES)
def test_stored_results_are_what_the_formulas_give(folder, recalculated, name):
    ours, theirs = stored(folder, name)["Score"], recalculated[name]["Score"]
    for heading in ("output", "term", "working"):
        for cell in (cell for row in part(ours, heading) for cell in row):
            is_number = isinstance(cell.value, float)
            wanted = pytest.approx(cell.value, rel=1e-9, abs=1e-12) if is_number else cell.value
            assert theirs[cell.coordinate].value == wanted


@pytest.mark.parametrize("name", TYPED_TEXT)
def test_text_that_predict_can_read_is_not_taken_for_a_stray_word(recalculated, name):
    found = outputs(recalculated[name], 2)
    assert_agrees(found.head(1), spelled_case(name)[0], pd.DataFrame({"x": ["unknown"]}))
    assert found["prediction"][1] == "#N/A"


@pytest.mark.parametrize("name", TARGETS)
def test_no_formula_is_too_long_for_excel(tmp_path, name):
    model, _, wanted = target_case(name)
    model.to_excel(tmp_path / "m.xlsx", **wanted)
    score = openpyxl.load_workbook(tmp_path / "m.xlsx")["Score"]
    assert max(len(cell.value) for row in score for cell in row if cell.data_type == "f") < 8192


@pytest.mark.parametrize("name", ["poisson", "hostile"])
def test_the_example_row_is_stored_with_its_prediction(folder, name):
    score = stored(folder, name)["Score"]
    row = pd.DataFrame([values(score, "input")])
    tenure = "tenure" if name == "poisson" else NAMES["tenure"]
    row[tenure] = pd.to_timedelta(row[tenure], "D")
    assert_agrees(pd.DataFrame([values(score, "output")]), case(name)[0], row)


def test_a_term_sheet_holds_relativities_bands_rows_and_exposure(folder):
    model, _ = case("edited")
    ratios, effects = model.effect("age", scale="ratio"), model.effect("age")
    rows = [[cell.value for cell in row] for row in part(stored(folder, "edited")["age"], "age")]
    assert rows[-1][0] == "(missing)"
    found = np.array([row[1:] for row in rows], dtype=float)
    assert np.isfinite(found[:, :7]).all()
    np.testing.assert_allclose(found[:, :3], effects[["effect", "lower", "upper"]])
    np.testing.assert_allclose(found[:, 3:7], ratios)
    is_thin = (found[:, 6] > 0) & (found[:, 6] < 5)
    assert 0 < is_thin.sum() < len(found)
    exposure = np.where(is_thin, np.nan, model._fitted.profiles[0].exposure[:-1])
    np.testing.assert_allclose(found[:, 7], exposure)


@pytest.mark.parametrize(
    ("name", "ratio"), [("gaussian", None), ("poisson", "relativity"), ("binary", "odds ratio")]
)
def test_the_ratio_is_named_for_the_link(folder, name, ratio):
    words = {cell for row in stored(folder, name)["region"].values for cell in row}
    assert words & {"relativity", "odds ratio"} == {ratio} - {None}


def test_the_record_of_edits(folder):
    model, _ = case("edited")
    book = stored(folder, "edited")
    rows = list(book["Edits"].values)
    made = [row[1:3] for row in rows if row[0] is None and row[1]]
    assert made == [("region", "edit"), ("age & region", "edit"), ("debt", "monotonize up")]
    after = [row[1].value for row in part(book["Edits"], "before")]
    np.testing.assert_allclose(after[:-1], model.effect("region")["effect"])
    assert all(row[2].value is None for row in part(book["region"], "region"))  # no band


def test_names_and_levels_stay_text(folder):
    book = openpyxl.load_workbook(folder / "hostile.xlsx")
    others = (cell for s in book if s.title != "Score" for row in s for cell in row)
    assert all(re.fullmatch(r"=EXP\([A-Z]\d+\)", x.value) for x in others if x.data_type == "f")
    assert set(NAMES.values()) <= set(values(book["Score"], "input"))
    assert set(WORDS) <= {row[1] for row in book["Lookups"].values}
    cells = [cell for row in book["Score"] for cell in row if cell.data_type == "f"]
    assert min(cell.column for cell in cells) == 2
    assert max(len(cell.value) for cell in cells) < 1000


def test_sheet_names_are_valid_and_the_overview_leads_to_each(folder):
    book = stored(folder, "hostile")
    names = book.sheetnames
    assert len({name.lower() for name in names} - {"history"}) == len(names)
    assert all(re.fullmatch(r"[^][:*?/\\']{1,31}", name) for name in names)
    for term, link, *_ in part(book["Overview"], "term"):
        assert book[link.value]["A1"].value == term.value
        assert link.hyperlink.location == f"'{link.value}'!A1"


def test_a_remainder_is_refused(tmp_path):
    model = quick("namformer", epochs=1, pairs=0, bands=False).fit(*mixed_table(100))
    with pytest.raises(InputError, match="to_additive"):
        model.to_excel(tmp_path / "m.xlsx")
    assert not list(tmp_path.iterdir())


def test_without_xlsxwriter_the_message_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    with pytest.raises(InputError, match="pip install xlsxwriter"):
        case("gaussian")[0].to_excel(tmp_path / "m.xlsx")


def test_a_sheet_that_is_too_long_leaves_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, "MOST_ROWS", 30)
    (path := tmp_path / "m.xlsx").write_text("old")
    with pytest.raises(InputError, match="needs over 30 rows"):
        case("gaussian")[0].to_excel(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_column_letters():
    letters = [sheet.column_letters(column) for column in (0, 25, 26, 200)]
    assert letters == ["A", "Z", "AA", "GS"]
