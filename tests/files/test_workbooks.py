import io

import openpyxl
import pytest
import xlsxwriter

from glassformer.common.errors import InputError

HEADER = ["region", "town", "size", "price"]
ROWS = [[["North", "South"][k // 6], "AB"[k % 2], 50 + k, 200 + 3 * k] for k in range(12)]


def workbook(change=lambda sheet: None, **sheets):
    """Written by openpyxl. `change` is given the last sheet."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in (sheets or {"data": [HEADER, *ROWS]}).items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(sheet)
    book.save(file := io.BytesIO())
    return file.getvalue()


def merging(*ranges):
    return lambda sheet: [sheet.merge_cells(cells) for cells in ranges]


def with_formulas(result):
    """Written by XlsxWriter, which stores 0 unless it is given the result."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for k, row in enumerate([HEADER, *ROWS]):
            sheet.write_row(k, 0, row)
            if k:
                sheet.write_formula(k, 3, f"=C{k + 1}-50", value=result(row[2] - 50))
    return file.getvalue()


def test_merged_cells_are_filled(table):
    assert table(workbook(merging("A2:A7", "A8:A13"))).equals(table(workbook()))
    assert table(workbook(merging("A2:B3")))["town"][:3].tolist() == ["North", "North", "A"]


def test_a_merged_title_and_footnote_are_no_rows(table):
    rows = [["Prices of homes"], [], HEADER, *ROWS, ["Source: the land registry"]]
    assert table(workbook(merging("A1:D2", "A16:D16"), data=rows)).equals(table(workbook()))


def test_a_header_of_two_merged_rows(table):
    rows = [["Place", None, "size", "price"], ["region", "town"], *ROWS]
    content = workbook(merging("A1:B1", "C1:C2", "D1:D2"), data=rows)
    assert table(content, expected=["price"]).equals(table(workbook()))


def test_formulas_that_were_never_calculated_are_refused(table):
    with pytest.raises(InputError, match="formula in cell D2 was never calculated"):
        table(with_formulas(lambda value: 0))
    content = workbook(lambda sheet: sheet.cell(5, 3, "=C4+1"))
    with pytest.raises(InputError, match="formula in cell C5 was never calculated"):
        table(content)
    assert len(table(content, skip_rows=["5"])) == 11


def test_formulas_with_results_are_read(table):
    assert table(with_formulas(lambda value: value))["price"].tolist() == [*map(str, range(12))]


def test_two_sheets_that_fit_are_refused(table):
    content = workbook(north=[HEADER, *ROWS[:6]], south=[["Title"], HEADER, *ROWS[6:]])
    with pytest.raises(InputError, match=r"'north', 'south'.*--sheet"):
        table(content, expected=["size"])
    assert set(table(content, sheet="south")["region"]) == {"South"}


def test_a_codebook_is_not_a_second_table(table):
    codebook = [["column", "meaning"], *([name, f"The {name}"] for name in HEADER)]
    assert len(table(workbook(codebook=codebook, data=[HEADER, *ROWS]), expected=["price"])) == 12


@pytest.mark.parametrize("cell", ["D182", "B15", "E182", "F5", "AB14"])
def test_a_stray_cell_is_named(table, cell):
    content = workbook(lambda sheet: sheet.__setitem__(cell, "check"))
    with pytest.raises(InputError, match=f"Cell {cell} holds 'check'"):
        table(content)
