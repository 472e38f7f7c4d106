"""`fit` on a folder of files."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from tests.tables import mixed_table

pytest.importorskip("dask")

FIT = "fit {} --target y --method gamformer --out m.glass"


def rows_of(n_rows, family="binary"):
    X, y = mixed_table(n_rows, family)
    return X.round(4).assign(y=y)


def write(folder, rows, n_files, kind="parquet"):
    folder.mkdir(parents=True)
    for k, own in enumerate(np.array_split(np.arange(len(rows)), n_files)):
        getattr(rows.iloc[own], f"to_{kind}")(folder / f"part-{k}.{kind}", index=False)
    return folder


def scores(run, table, rows, *extra):
    run(FIT.format(table), extra)
    return gf.load("m.glass").decision_function(rows.drop(columns="y").head(3000))


@pytest.mark.parametrize(
    ("n_rows", "kind"),
    [(400, "csv"), *(pytest.param(210_000, x, marks=pytest.mark.slow) for x in ("csv", "parquet"))],
)
def test_a_folder_gives_the_model_of_one_file(run, tmp_path, n_rows, kind):
    rows = rows_of(n_rows).sort_values("y")
    rows.to_parquet("whole.parquet", index=False)
    folder = write(tmp_path / "book", rows, 5, kind)
    getattr(rows.head(0), f"to_{kind}")(folder / f"empty.{kind}", index=False)
    (folder / "_SUCCESS").touch()
    assert_allclose(scores(run, "book", rows), scores(run, "whole.parquet", rows), atol=1e-5)


def test_a_subfolder_s_name_is_a_column(run, tmp_path):
    rows = rows_of(400)
    rows.to_parquet(tmp_path / "book", partition_cols=["colour"], index=False)
    run(FIT.format("book"))
    counts = gf.load("m.glass").effect("colour")["rows"]
    assert counts.to_dict() == rows["colour"].value_counts().to_dict()


@pytest.mark.parametrize("n_rows", [400, pytest.param(300_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda rows, path: rows.drop(columns="noise").to_parquet(path), "lacks 'noise'"),
        (lambda rows, path: rows.assign(more=1).to_parquet(path), "has 'more' besides"),
        (lambda rows, path: rows.assign(curve="bent").to_parquet(path), "Column 'curve' holds"),
        (lambda rows, path: path.write_bytes(b"PAR1 and no more"), ""),
    ],
)
def test_a_file_that_differs_or_cannot_be_read_is_named(refuse, tmp_path, n_rows, spoil, said):
    rows = rows_of(n_rows)
    spoil(rows.head(50), write(tmp_path / "book", rows, 3) / "part-9.parquet")
    message = refuse(FIT.format("book"))
    assert "part-9.parquet" in message and said in message
    assert not (tmp_path / "m.glass").exists()


def test_columns_in_another_order_and_wider_numbers_are_the_same_table(run, tmp_path):
    rows = rows_of(400).assign(age=np.arange(400, dtype=np.int16) % 40)
    rows.to_parquet("whole.parquet", index=False)
    folder = write(tmp_path / "book", rows[:200], 1)
    rows[200:].astype({"age": float}).iloc[:, ::-1].to_parquet(folder / "z.parquet", index=False)
    assert_allclose(scores(run, "book", rows), scores(run, "whole.parquet", rows))


def test_a_folder_with_no_table_is_refused(refuse, tmp_path):
    (tmp_path / "book").mkdir()
    assert "holds no .parquet" in refuse(FIT.format("book"))


@pytest.mark.slow
def test_a_cluster_gives_this_machine_s_model(run, tmp_path, dask_client):
    rows = rows_of(210_000)
    rows.loc[::1000, "y"] = pd.NA
    write(tmp_path / "book", rows, 4)
    on_cluster = scores(run, "book", rows, "--scheduler", dask_client.scheduler.address)
    assert gf.load("m.glass").history["rows"].iloc[0] == 210_000 - 210
    assert_allclose(on_cluster, scores(run, "book", rows), atol=1e-8)
