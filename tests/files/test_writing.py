import csv

import pandas as pd
import pytest

from glassformer.common.errors import InputError
from glassformer.files.writing import write_frame

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", " =1", "\t=1", "-cmd|' /C calc'!A0", "＝1"]
HARMLESS = ["-3", "-1.5e-3", "+7", "-1,234.50", "-5%", "+", "-", "++", "A+", "<=50K", "a=b"]


def written(tmp_path, frame):
    write_frame(frame, tmp_path / "p.csv")
    with (tmp_path / "p.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_formulas_become_text_and_nothing_else_changes(tmp_path, dtype):
    frame = pd.DataFrame({"=name": pd.Series(FORMULAS + HARMLESS, dtype=dtype), "-": -0.5})
    header, *rows = written(tmp_path, frame)
    assert header == ["'=name", "-"]
    assert rows == [[cell, "-0.5"] for cell in ["'" + text for text in FORMULAS] + HARMLESS]


def test_a_carriage_return_starts_no_new_row(tmp_path):
    assert written(tmp_path, pd.DataFrame({"a": ["x\r=1+1"]})) == [["a"], ["x\n=1+1"]]


@pytest.mark.parametrize(
    ("name", "read"),
    [("p.csv.gz", pd.read_csv), ("p.TSV", pd.read_table), ("p.parquet", pd.read_parquet)],
)
def test_the_name_chooses_the_format(tmp_path, name, read):
    frame = pd.DataFrame({"id": ["a", "b"], "prediction": [0.25, -1.0]})
    write_frame(frame, tmp_path / name)
    pd.testing.assert_frame_equal(read(tmp_path / name), frame)


def test_a_workbook_is_not_written_as_csv(tmp_path):
    with pytest.raises(InputError, match=r"choose \.csv"):
        write_frame(pd.DataFrame({"a": [1]}), tmp_path / "p.xlsx")
