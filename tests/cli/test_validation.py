"""evaluate's tables, compare and monitor give the figures of the Python interface."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.families import batches, ranking
from glassformer.files import opening
from tests.analysis.judged import QUICK, fitted, rows

pytestmark = pytest.mark.filterwarnings("ignore:Column")
MONTHLY = "monitor m.glass new.csv --by day --bins month"


def saved(family, change=lambda X: X):
    """m.glass and new.csv, whose rows lie in January and March."""
    model, (X, y, w) = fitted(family), rows(family, 300)
    X = change(X.assign(day=np.where(X.index < 150, "2024-01-31", "2024-03-01")))
    model.save("m.glass")
    pd.concat([X.assign(w=w), y], axis=1).to_csv("new.csv", index=False)
    return model, X, y, w


def assert_written(expected):
    numbers = expected.select_dtypes("number")
    found = pd.read_csv("t.csv")[list(numbers)].to_numpy()
    assert found == pytest.approx(numbers.to_numpy(float), rel=1e-6, abs=1e-9, nan_ok=True)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(opening, "_PIECE_BYTES", 9000)
    for module in (batches, ranking):
        monkeypatch.setattr(module, "MOST_NUMBERS", 100)
    monkeypatch.setattr(ranking, "_SAMPLED_IN_A_SLAB", 20)


@pytest.mark.parametrize(
    "family",
    [
        "binary",
        *(pytest.param(x, marks=pytest.mark.slow) for x in ("poisson", "multiclass", "survival")),
    ],
)
def test_a_file_in_chunks_gives_the_tables_of_the_whole(run, small_chunks, family):
    model, X, y, w = saved(family)
    toward, flag = ("yes", "--toward yes") if family == "binary" else (None, "")
    for command, expected in {
        "evaluate m.glass new.csv --intervals": model.evaluate(X, y, w, intervals=True),
        "evaluate m.glass new.csv --by shop,curve --bins curve=2": model.evaluate(
            X, y, w, ["shop", "curve"], bins={"curve": 2}
        ),
        "evaluate m.glass new.csv --one-way line": model.one_way(X, y, "line", w),
        f"evaluate m.glass new.csv --fairness shop --threshold 0.4 {flag}": model.fairness(
            X, y, "shop", 0.4, w, toward=toward
        ),
        MONTHLY: model.drift(X, y, "day", w, bins="month"),
    }.items():
        run(f"{command} --sample-weight w --out t.csv")
        assert_written(expected)


@pytest.mark.parametrize(
    "family",
    [
        "poisson",
        *(pytest.param(x, marks=pytest.mark.slow) for x in ("binary", "quantile", "survival")),
    ],
)
def test_compare_writes_a_table_and_a_page(run, family):
    model, X, y, w = saved(family, lambda X: X.assign(**{"<i>old": X["years"] / 3}))
    result = run(
        "compare m.glass new.csv --predictions <i>old --sample-weight w --out t.csv --report p.html"
    )
    assert_written(gf.compare({"m": model, "old": X["<i>old"]}, X, y, w).measures)
    page = Path("p.html").read_text()
    assert "m is better" in result.out and "m is better" in page
    assert "&lt;i&gt;old" in page and "<i>old" not in page
    assert gf.load("m.glass")._file_checksum in page


def test_each_compared_model_keeps_its_own_missing_markers(run, fit, homes):
    homes.loc[:29, "size"] = -200
    fit(homes, "--target price --pairs 0 --na -200")
    other = gf.GAMformerRegressor(**QUICK).fit(homes[["size", "city"]], homes["price"])
    other.save("other.glass")
    run("compare m.glass other.glass data.csv --out t.csv")
    found = pd.read_csv("t.csv", index_col="model").loc["other", "deviance"]
    assert found == pytest.approx(np.mean((other.predict(homes) - homes["price"]) ** 2))


def test_the_exit_status_of_monitor_says_whether_a_limit_was_passed(attempt):
    saved("binary", lambda X: X.assign(colour=X["colour"].where(X.index < 250, "<i>pink")))
    assert attempt(MONTHLY).status == 0
    assert attempt(f"{MONTHLY} --max unseen=0.34 --min auc=0.6").status == 0
    assert attempt(f"{MONTHLY} --min auc=0.99").status == 3
    result = attempt(f"{MONTHLY} --max-psi 0.5 --out t.csv --report p.html")
    assert result.status == 3 and "psi of colour in 2024-03 is" in result.out
    assert "no psi to check for '2024-02'" in result.err
    assert "colour (past a limit)" in Path("p.html").read_text() and len(pd.read_csv("t.csv")) == 15
    assert gf.load("m.glass")._file_checksum in Path("p.html").read_text()


def test_monitor_measures_only_the_rows_whose_target_is_known(run):
    model, X, y, _ = saved("binary")
    X.assign(y=y.where(X.index < 200)).to_csv("new.csv", index=False)
    run(f"{MONTHLY} --out t.csv")
    late, known = pd.read_csv("t.csv").iloc[-1], model.evaluate(X[150:200], y[150:200]).iloc[0]
    assert (late["rows"], late["rows_with_target"]) == (150, 50)
    assert late["auc"] == pytest.approx(known["auc"])


def test_monitor_needs_no_target_but_a_limit_on_a_measure_does(run, refuse):
    model, X, _, _ = saved("binary")
    X.to_csv("new.csv", index=False)
    run("monitor m.glass new.csv --out t.csv")
    assert_written(model.drift(X))
    assert "needs the target" in refuse("monitor m.glass new.csv --min auc=0.7")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare m.glass new.csv", "Give two models"),
        ("compare m.glass m.glass new.csv", "given twice"),
        ("compare m.glass new.csv --predictions line", "'line'"),
        ("compare m.glass new.csv --predictions years --out new.csv", "also an input"),
        ("monitor m.glass new.csv --max psi", "such as psi=0.25"),
        ("monitor m.glass new.csv --max-psi nan", "finite number"),
        ("monitor m.glass new.csv --max psy=1", "not 'psy'"),
        ("monitor m.glass new.csv --min gini=0.1", "cannot be checked"),
    ],
)
def test_refusals(refuse, command, message):
    saved("gaussian")
    assert message in refuse(command)
