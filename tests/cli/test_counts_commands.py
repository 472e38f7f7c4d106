from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import glassformer as gf
from tests.counted import counted_table, expand

TABLE = counted_table()[["ward", "age", "ill", "n"]]
FLAGS = "--target ill --method gamformer --pairs 0 --no-verbose"


@pytest.fixture
def files(attempt):
    TABLE.to_csv("short.csv", index=False)
    expand(TABLE).to_csv("long.csv", index=False)


@pytest.fixture
def models(files):
    for name, counts in (("short", "n"), ("long", None)):
        rows = pd.read_csv(f"{name}.csv")
        model = gf.GAMformerClassifier(counts=counts, pairs=0)
        model.fit(rows.drop(columns="ill"), rows["ill"]).save(f"{name}.glass")


def test_the_flag_and_the_key_fit_the_expanded_table(run, files):
    Path("fit.toml").write_text('counts = "n"')
    said = run(f"fit short.csv --out flag.glass --counts n {FLAGS}").out
    run(f"fit short.csv --out key.glass --config fit.toml {FLAGS}")
    run(f"fit long.csv --out long.glass {FLAGS}")
    assert f"{TABLE['n'].sum():,} rows, 2 features" in said
    for name in ("flag", "key"):
        assert_frame_equal(gf.load(f"{name}.glass").summary(), gf.load("long.glass").summary())


def test_the_task_follows_from_the_expanded_target(fit):
    table = pd.DataFrame({"x": list("aaabbb"), "mark": [1, 2, 3] * 2, "n": [9, 8, 7, 6, 9, 12]})
    assert "'mark': classification" in fit(table, "--target mark --counts n").out


@pytest.mark.parametrize("most_cells", [4_000_000, 60])
@pytest.mark.parametrize(
    "command",
    [
        "evaluate {0}.glass {0}.csv --by ward --intervals",
        "evaluate {0}.glass {0}.csv --one-way age --bins 3",
        "monitor {0}.glass {0}.csv --by ward",
    ],
)
def test_a_file_is_judged_as_its_expanded_form(run, models, command, most_cells, monkeypatch):
    monkeypatch.setattr("glassformer.cli.given_file._MOST_CELLS", most_cells)
    for name in ("short", "long"):
        run(f"{command.format(name)} --out {name}.out.csv")
    assert_frame_equal(pd.read_csv("short.out.csv"), pd.read_csv("long.out.csv"))


def test_comparing_and_simplifying_take_the_counts_and_predicting_needs_none(run, models):
    assert f"{TABLE['n'].sum():,} rows" in run("compare long.glass short.glass short.csv").out
    for name in ("short", "long"):
        run(f"simplify {name}.glass {name}.csv --out {name}.simple.glass")
    short, long = (run(f"predict {name}.simple.glass long.csv") for name in ("short", "long"))
    assert_frame_equal(short.frame, long.frame)


def test_a_file_without_the_counts_warns_or_is_refused(run, refuse, models):
    assert run("evaluate short.glass long.csv").err.count("counts once") == 1
    TABLE.drop(columns="n").to_csv("bare.csv", index=False)
    assert "look counted" in refuse("evaluate short.glass bare.csv")


def test_a_bad_count_is_named_by_its_row_in_the_file(refuse, models):
    bad = TABLE.copy()
    bad.loc[3, "ill"], bad.loc[20, "n"] = None, -1
    bad.to_csv("bad.csv", index=False)
    for command in (f"fit bad.csv --out m.glass --counts n {FLAGS}", "monitor short.glass bad.csv"):
        assert "'n' is negative in 1 row, first in row 21" in refuse(command)


def test_counts_are_refused_as_weights(refuse, models):
    assert "--counts" in refuse(f"fit short.csv --out m.glass --sample-weight n {FLAGS}")
    assert "twice" in refuse(f"fit short.csv --out m.glass --sample-weight n --counts n {FLAGS}")
    assert "twice" in refuse("evaluate short.glass short.csv --sample-weight n")
