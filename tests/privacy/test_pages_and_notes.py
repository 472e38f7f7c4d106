import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.cli import main
from tests.documents import run_examples
from tests.report.pages import cells, read, text
from tests.tables import mixed_table, quick


def labelled(family="gaussian"):
    X, y = mixed_table(120, family)
    return X[["curve", "colour"]].set_axis([f"MRN{k}" for k in range(120)]), y


def test_a_report_shows_no_row_by_default(tmp_path):
    X, y = labelled()
    quick("gamformer").fit(X, y).report(tmp_path / "r.html", X)
    assert not read(tmp_path / "r.html").select(".example, #examples")


@pytest.mark.parametrize("family", ["gaussian", "multiclass"])
@pytest.mark.parametrize(("asked", "n_rows"), [(1, 120), (5, 120), (9, 4)])
def test_it_shows_as_many_as_are_asked_for(family, asked, n_rows, tmp_path):
    X, y = labelled(family)
    quick("gamformer", family).fit(X, y).report(tmp_path / "r.html", X[:n_rows], examples=asked)
    shown = {each.get_text() for each in read(tmp_path / "r.html").select(".example bdi")}
    assert len(shown) == min(asked, n_rows) and shown <= set(X.index)


def test_examples_need_rows_and_a_count(tmp_path):
    X, y = labelled()
    model = quick("gamformer").fit(X, y)
    for rows, examples in ((None, 3), (X, -1), (X, "3")):
        with pytest.raises(gf.InputError, match="examples"):
            model.report(tmp_path / "r.html", rows, examples=examples)


def test_the_command_line_has_a_flag_for_them(empty_folder):
    X, y = labelled()
    quick("gamformer").fit(X, y).save("m.glass")
    X.to_csv("rows.csv", index=False)
    for flags, count in (([], 0), (["--examples", "2"], 2)):
        assert not main(["report", "m.glass", "--data", "rows.csv", "--out", "r.html", *flags])
        assert len(read("r.html").select(".example")) == count


@pytest.mark.parametrize(("n_rare", "last"), [(2, "red"), (6, "(other)")])
def test_a_one_way_table_joins_or_leaves_out_thin_levels(n_rare, last, tmp_path):
    X, y = labelled()
    model = quick("gamformer").fit(X[["colour"]], y)
    X.iloc[:n_rare, 1] = [f"Person {k}" for k in range(n_rare)]
    with pytest.warns(gf.InputWarning, match="Person 0"):
        model.report(tmp_path / "r.html", X, y)
    page = read(tmp_path / "r.html")
    assert "Person" not in text(page, "body")
    assert cells(page.select_one("#one-way table"))[-1][0] == last


def test_saved_notes_hold_columns_and_counts_only(tmp_path):
    X, y = labelled()
    X["dose"] = ["lost by Hortense", *map(str, np.arange(119))]
    X.loc["MRN5", "colour"] = "rEd"
    y[11] = 87_654_321
    with pytest.warns(gf.InputWarning) as said:
        model = quick("gamformer").fit(X, pd.Series(y, X.index))
    model.save(tmp_path / "m.glass")
    saved, shown = (tmp_path / "m.glass").read_bytes(), " ".join(str(x.message) for x in said)
    for word in ("MRN11", "Hortense", "rEd"):
        assert word in shown and word.encode() not in saved
    assert b"'dose' holds numbers" in saved and b"87,654" not in saved and b"87654" not in saved


def test_the_example_in_the_docs():
    model = run_examples("docs/privacy.md")["model"]
    assert model.effect("doctor").index.tolist() == ["Adeyemi", "Brandt", "(other)"]
    assert model.effect("income").index[-1] == 320_000
