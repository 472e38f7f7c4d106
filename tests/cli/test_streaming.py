"""A file that is read in many chunks gives what it gives when read in one."""

import gzip
import os
import threading
import warnings
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import glassformer
from glassformer.cli.file_flags import NO_FILE_FLAGS
from glassformer.cli.new_rows import read_new_rows
from glassformer.common.errors import InputError
from glassformer.data.frames import frame as frame_module
from glassformer.data.frames import tally
from glassformer.files import blocks, opening, parquet, spill

HEADER = "size,city,day,flag,years,claims\n"
ROW = "80,Oslo,2020-03-04,1,1,2\n"
PREDICT = "predict m.glass new --explain --keep city"


@pytest.fixture(scope="module")
def model():
    """`flag` held stray text at fit, and `day` had the day first."""
    random = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 365, 200), "D")
    X = pd.DataFrame(
        {
            "size": random.uniform(0, 2000, 200),
            "city": random.choice(["Köln", "Oslo"], 200),
            "day": days.strftime("%d/%m/%Y"),
            "flag": ["odd", *random.uniform(0, 2, 199).round(2).astype(str)],
            "years": random.uniform(0.5, 1, 200),
        }
    )
    claims = pd.Series(random.poisson(X["size"] / 200 + days.month), name="claims")
    with pytest.warns(UserWarning, match="other text"):
        return glassformer.GAMformerRegressor(family="poisson", exposure="years").fit(X, claims)


@pytest.fixture
def compare(attempt, model, monkeypatch):
    """Run a command on a file in one chunk and in many, and give the result that they share."""
    model.save("m.glass")

    def compare(content, command=PREDICT, between=lambda: None):
        Path("new").write_bytes(content.encode() if isinstance(content, str) else content)
        whole = attempt(command)
        between()
        with monkeypatch.context() as patch:
            patch.setattr(opening, "_PIECE_BYTES", 131)
            patch.setattr(parquet, "_BATCH_CELLS", 50)
            assert whole.status or count_chunks("new") > 2
            chunked = attempt(command)
        assert chunked.status == whole.status
        if whole.status:
            assert chunked.err.splitlines()[-1].startswith(whole.err.splitlines()[-1])
        else:
            assert (chunked.out, chunked.err) == (whole.out, whole.err)
        return chunked

    return compare


def count_chunks(path):
    with warnings.catch_warnings(action="ignore"), opening.open_chunks(path) as chunks:
        return len(list(chunks))


def far_apart(first, last, row=ROW):
    return HEADER + first + "\n" + row * 20 + last + "\n"


def sized(*sizes):
    return [f'"{size}",Oslo,2020-03-04,1,1,2' for size in sizes]


def dated(*days):
    return [f"80,Oslo,{day},1,1,2" for day in days]


def flagged(*flags):
    return [f"80,Oslo,2020-03-04,{flag},1,2" for flag in flags]


PLAIN = far_apart(*sized(7, 1500))
ACCENTED = PLAIN + ROW.replace("Oslo", "Köln") * 9
READABLE = {
    "a late decimal comma": (far_apart(*sized("1.234", "1,5"), ROW.replace(",1,1", ",0.5,1")), ""),
    "no order of its own": (far_apart(*dated("03/04/2020", "05/06/2020")), ""),
    "far years": (far_apart(*dated("25/04/55", "26/04/56")), ""),
    "truth values": (far_apart(*flagged("yes", "0")), ""),
    "truth values beside a 2": (far_apart(*flagged("yes", "2")), "'yes' in row 1"),
    "stray text": (
        far_apart(*flagged("1", "x")) + ROW * 9 + flagged("y")[0],
        "The first is 'x' in row 22",
    ),
    "missing values": (far_apart(*sized("NA", "")), "missing in 2 rows"),
    "new levels": (
        HEADER + "".join(ROW.replace("Oslo", c) for c in "zyxzyxzyxabcabcd"),
        "7 levels",
    ),
    "late Windows-1252": (ACCENTED.encode("cp1252"), "'Köln'"),
    "UTF-16": (ACCENTED.replace("\n", "\r\n").encode("utf-16"), ""),
    "byte-order mark": (ACCENTED.encode("utf-8-sig"), ""),
    "CR": (PLAIN.replace("\n", "\r") + "\x1a", ""),
    "gzip": (gzip.compress(ACCENTED.encode()), ""),
    "long titles": ("Sales in the north\n" * 12 + PLAIN + ROW * 9, "12 title rows"),
    "no header": (PLAIN.removeprefix(HEADER).replace(",2\n", "\n"), "--no-header"),
    "skipped rows": (PLAIN + (",,,,,\n" * 30 + PLAIN) * 2, "2 repeated headers, from line 54"),
    "sums within": (PLAIN + "Total,,,,,44\n" + (ROW * 9 + "Total,,,,,18\n") * 3, "4 totals"),
    "a row of sums": (PLAIN + "Total,,,,,9\n" + ",,,,,\n" * 50, "row of sums"),
    "short rows": (far_apart("8, Oslo,2020-03-04,1,1,2", "8,Oslo,2020-03-04,1,1"), "on line 23"),
    "cells of many lines": (HEADER + ROW.replace("Oslo", '"' + "a,\r\n" * 50 + '"') * 5, "1 level"),
    "an unnamed column": ("," + PLAIN.replace("\n", "\n,") + ROW + "7," + ROW, ""),
}
UNREADABLE = {
    "'big' in row 22": far_apart(*sized("7", "big")) + ROW * 20,
    "had the day first at fit": far_apart(*dated("03/04/2020", "04/25/2020")),
    "had no per cent signs at fit": far_apart(*sized("7", "12%")),
    "'1,234' could be": far_apart(*sized("1,5", "1,234")),
    "too many cells on line 223": PLAIN.replace(ROW, ROW * 11).replace('"1500"', "1,500"),
    "line 224 has a quotation mark": PLAIN + ROW * 200 + '8,"Oslo\n' + ROW * 20,
    "1 row, first in row 23": PLAIN + "80,Oslo,2020-03-04,1,,2\n" + ROW * 20,
    "gzip data is damaged": gzip.compress(PLAIN.encode())[:-9],
    "NUL bytes": PLAIN + "\0",
}


@pytest.mark.slow
@pytest.mark.parametrize("case", READABLE)
def test_chunks_give_the_numbers_and_notes_of_the_whole(compare, model, case):
    content, note = READABLE[case]
    result = compare(content)
    assert result.status == 0 and note in result.err
    with warnings.catch_warnings(action="ignore"):
        expected = model.predict(read_new_rows(model, Path("new"), NO_FILE_FLAGS))
    assert result.frame["prediction"].to_numpy() == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("cause", UNREADABLE)
def test_a_late_error_names_its_place_and_leaves_the_old_output(compare, cause):
    Path("p.csv").write_text("old")
    assert cause in compare(UNREADABLE[cause], f"{PREDICT} --out p.csv").err
    assert Path("p.csv").read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {"m.glass", "new", "p.csv"}


def typed_file():
    """Each extra column looks plainer at its start than it is."""
    extra = {
        "id": [2**60 + 1] + [5] * 20 + [None],
        "count": [5] * 21 + [None],
        "share": [1.0] * 21 + [0.5],
        "paid": [True] * 21 + [None],
        "price": [None] * 21 + [Decimal("1.25")],
        "note": [None] * 21 + ["x"],
        "seen": pd.to_datetime([0] * 21 + [1500], unit="ms"),
        "took": pd.to_timedelta([24] * 21 + [1], unit="h"),
    }
    features = {"size": ["1.25"] * 21 + ["1,5"], "city": ["Oslo"] * 22, "day": ["2020-03-04"] * 22}
    file = pa.BufferOutputStream()
    pq.write_table(pa.table(features | {"flag": [1] * 22, "years": [1] * 22} | extra), file, 5)
    return file.getvalue().to_pybytes(), "predict m.glass new --keep " + ",".join(extra)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_kept_columns_of_parquet_have_one_form_as_text(compare, pack):
    content, command = typed_file()
    first = compare(pack(content), command).out.splitlines()[1]
    assert first.startswith(f"{2**60 + 1},5,1.0,True,,,1970-01-01 00:00:00.000,1 days 00:00:00,")


def test_kept_columns_of_parquet_have_one_type_in_parquet(compare):
    content, command = typed_file()
    compare(content, f"{command} --out p.parquet", lambda: Path("p.parquet").rename("whole"))
    assert pq.read_table("p.parquet").equals(pq.read_table("whole"))
    assert pq.read_schema("p.parquet").field("count").type == pa.int64()


def test_evaluate_gives_the_measures_of_the_estimator(compare, model):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"size": random.uniform(0, 2000, 60), "day": "2020-03-04", "flag": 1})
    frame = frame.assign(city=["Oslo"] * 50 + ["Köln"] * 10, years=random.uniform(0.5, 1, 60))
    frame = frame.assign(claims=[np.nan] * 9 + [*random.poisson(9, 51)], w=np.arange(60) % 3)
    result = compare(frame.to_csv(), "evaluate m.glass new --by city --sample-weight w")
    known = frame[9:]
    expected = model.evaluate(known, known["claims"], known["w"], by="city")
    header, *rows = (line.split() for line in result.out.splitlines()[1:])
    assert header == ["city", *expected] and "Dropped 9 rows" in result.err
    shown = np.array([row[1:] for row in rows], dtype=float)
    assert shown == pytest.approx(expected.to_numpy(), rel=1e-3)


def test_evaluate_numbers_rows_as_the_file_does(compare):
    content = far_apart("80,Oslo,2020-03-04,1,1,", sized("big")[0])
    assert "'big' in row 22" in compare(content, "evaluate m.glass new").err


def test_the_limits_of_a_whole_file_do_not_hold(compare, monkeypatch):
    monkeypatch.setattr(opening, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr(frame_module, "MAX_CELLS", 100)
    assert len(compare(*typed_file()).frame) == 22
    assert len(compare(PLAIN).frame) == 22


def test_new_levels_are_not_all_remembered(run, model, monkeypatch):
    monkeypatch.setattr(tally, "MAX_LEVELS", 6)
    model.save("m.glass")
    Path("new").write_text(READABLE["new levels"][0])
    notes = run(PREDICT).err
    assert "over 6 levels never seen at fit" in notes and "'a', 'b'" in notes


def test_a_pipe_is_read_once(run, compare):
    expected = compare(PLAIN).frame
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=[PLAIN], daemon=True).start()
    assert_array_equal(run(PREDICT.replace("new", "pipe")).frame, expected)


@pytest.mark.parametrize("lack", ["room", "folder"])
def test_a_file_is_scored_when_its_cells_cannot_be_kept(compare, monkeypatch, lack):
    def hinder():
        if lack == "room":
            monkeypatch.setattr(spill, "_MOST_BYTES", 2000)
        else:
            monkeypatch.setattr("tempfile.tempdir", "absent")

    assert compare(PLAIN, between=hinder).status == 0


def test_a_file_in_chunks_is_parsed_once(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "_PIECE_BYTES", 131)
    (path := tmp_path / "new").write_text(PLAIN)
    with opening.open_chunks(path) as chunks:
        monkeypatch.setattr("pyarrow.csv.read_csv", None)
        assert sum(chunk.n_rows for chunk in chunks) == PLAIN.count("\n") - 1


def test_a_growing_file_and_an_endless_line_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "_PIECE_BYTES", 131)
    monkeypatch.setattr(blocks, "MAX_LINE_BYTES", 500)
    monkeypatch.setattr(spill, "_MOST_BYTES", 0)  # so that each pass reads the file itself
    (path := tmp_path / "new").write_text(PLAIN)
    with opening.open_chunks(path) as chunks, pytest.raises(InputError, match="changed while"):
        path.write_text(PLAIN + "x" * 1000)
        list(chunks)
    with pytest.raises(InputError, match="line over the limit"), opening.open_chunks(path):
        pass
