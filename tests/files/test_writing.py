import csv
import io

import numpy as np
import pandas as pd
import pytest

from glassformer.common.errors import InputError
from glassformer.files.writing import write_csv, write_frame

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


@pytest.mark.parametrize(
    "names", [["x"], ["word"], ["x", "n", "word"], ["x", "quoted"], ["x", "flag", "maybe"]]
)
def test_rows_are_written_as_pandas_writes_them(names):
    random = np.random.default_rng(0)
    x = random.normal(size=400) * 10.0 ** random.integers(-20, 20, 400)
    x[:8] = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, 1e-4, 123456789.5]
    frame = pd.DataFrame({"x": x, "n": np.arange(400), "flag": x > 0}).assign(
        word=["a b", "é", None, ""] * 100,
        quoted=['a "b"', "c,d"] * 200,
        maybe=pd.array([1, None] * 200, dtype="Int64"),
    )[names]
    file = io.StringIO()
    write_csv([frame[:1], frame[1:]], file)
    assert file.getvalue() == frame.to_csv(index=False, lineterminator="\n")
