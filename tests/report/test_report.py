import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn import config_context

from glassformer import load
from glassformer.common.errors import InputError, InputWarning
from glassformer.report import term_cards
from tests.programs import imports_torch
from tests.report.pages import drawn_text, read, text
from tests.tables import mixed_table, quick

ROOT = Path(__file__).parents[2]
NAME = """</script><img src=x onerror="alert(1)">{{ 7*7 }}'"""
LEVEL, CLASS = "<b>$a^$ &amp;", "<i>yes</i>"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A model whose names, levels and classes look like markup, its rows and its report."""
    X, y = mixed_table(300, "binary")
    X = X.rename(columns={"line": NAME, "noise": "長い\nname" + "x" * 500}).replace("red", LEVEL)
    X["<u>ref"], y = (
        [f"r{k}" for k in range(300)],
        pd.Series(y, name="</title>").replace("yes", CLASS),
    )
    model = quick("gamformer", "binary", pairs=[(NAME, "colour")], validation_folds=2)
    with pytest.warns(InputWarning, match="IDs"):
        model.fit(X[:200], y[:200])
    path = tmp_path_factory.mktemp("report") / "r.html"
    model.report(path, X[200:], y[200:], examples=3)
    return model, X[200:], y[200:], path


def test_the_page_holds_the_model_s_own_numbers(hostile):
    model, X, y, path = hostile
    page, summary = read(path), model.summary()
    validation, test = page.select("#scores table")
    for table, scores in ((validation, model.validation_scores_), (test, model.evaluate(X, y))):
        own = [float(cell.get_text()) for cell in table.select("td b")]
        expected = pd.DataFrame(scores, ["all"]).iloc[0][list(model.validation_scores_)]
        assert own == pytest.approx(expected.tolist(), rel=1e-3)
        assert "Linear model" in table.get_text()
    importances = [float(row.select("td")[2].get_text()) for row in page.select("#terms tbody tr")]
    assert importances == pytest.approx(summary["importance"].tolist(), rel=1e-2)
    assert len(page.select("#shapes .plot")) == 4 and len(page.select("#pairs .plot")) == 1
    assert "Left out as an ID" in text(page, "#data")
    assert "validation_folds=2" in text(page, "#settings")
    assert len(page.select(".example")) == 3
    for example in page.select(".example"):
        probability = model.predict_proba(X.loc[[int(example.bdi.get_text())]])[0, 1]
        assert f"{probability:.1%}" in example.get_text()


def test_names_and_levels_stay_text(hostile):
    model, _, _, path = hostile
    page = read(path)
    assert NAME in text(page, "#terms") and CLASS in text(page, "#data")
    assert page.title.get_text() == "Model of </title>"
    assert len(page.select("script")) == 1 and not page.select("[onerror], u")
    assert LEVEL in text(page, '[data-term="colour"] .chart')
    summary = BeautifulSoup(model._repr_html_(), "html.parser")
    assert NAME in text(summary, "td") and not summary.select("img, script")


def test_constraints_edits_and_the_dropped_remainder_are_on_record(tmp_path):
    X, y = mixed_table(200, "poisson")
    arguments = {"pairs": [("curve", "colour")], "monotone": {"line": 1}, "remainder": False}
    model = quick("namformer", "poisson", **arguments).fit(X, y).monotonize("noise", -1)
    model = model.edit("colour", 0 * model.effect("colour")["effect"], X=X)
    model = model.edit(("curve", "colour"), model.effect("curve", "colour")["effect"] / 2)
    model.report(tmp_path / "r.html", X, examples=1)
    page = read(tmp_path / "r.html")
    changes = text(page, "#changes")
    assert "As line rises, the score never falls" in changes
    assert "1. noise Made never to rise" in changes and "The intercept moved" in changes
    assert changes.count("re-centred") == 3
    assert {"before", "after"} <= set(drawn_text(page.select("#changes img")[2]))
    assert "predate the edits" in text(page, "#scores")
    assert text(page, "#terms").count("The term was edited") == 3
    assert f"the deviance by {abs(model.accuracy_lost_):.1%}" in text(page, "#remainder")
    assert page.select(".example") and not page.select("#scores img")


@pytest.mark.slow
def test_many_features_and_classes_are_cut_and_the_page_says_so(tmp_path, monkeypatch):
    X, _ = mixed_table(240)
    y = np.arange(240) % 12
    monkeypatch.setattr(term_cards, "_FOR_CARDS", 0)
    quick("gamformer", "multiclass", pairs=0, bands=False).fit(X, y).report(tmp_path / "r", X, y)
    page = read(tmp_path / "r")
    assert "leading 1 of 4 features" in text(page, "#shapes")
    assert "10 of 12 classes" in text(page, "#shapes")
    assert len(page.select("#terms tbody tr")) == 4
    assert text(page, "#terms").count("fitted without bands") == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["namformer", "namformer-paper", "gamformer"])
def test_a_model_of_format_1_reports(name, tmp_path):
    model = load(ROOT / f"tests/frozen/1/{name}.glass")
    X = pd.read_csv(ROOT / "tests/frozen/1/rows.csv")
    y = model.predict(X)
    model.report(tmp_path / "r.html", X, y)
    page = read(tmp_path / "r.html")
    assert len(page.select("#shapes .plot")) == 6 and len(page.select("#scores table")) == 2
    assert "Linear model" not in text(page, "#scores")
    expected = f"{model.remainder_share_:.1%}" if model.remainder_share_ else "no remainder"
    assert expected in text(page, "#remainder").replace("under 0.1%", "0.0%")


@pytest.mark.slow
def test_a_tables_only_model_reports_without_torch(tmp_path):
    program = "glassformer.load(sys.argv[1]).report(sys.argv[2])"
    assert not imports_torch(program, ROOT / "tests/frozen/1/gamformer.glass", tmp_path / "r.html")


def test_a_refusal_leaves_the_old_page(hostile, tmp_path):
    model, X, y, _ = hostile
    (path := tmp_path / "r.html").write_text("old")
    for arguments in ({"y": y}, {"X": X, "sample_weight": 1}, {"X": X, "y": y[:5]}):
        with pytest.raises(InputError):
            model.report(path, **arguments)
    with pytest.raises(InputError, match="does not exist"):
        model.report(tmp_path / "no" / "r.html")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_notebook_shows_a_summary_only_once_fitted(hostile):
    model, unfitted = hostile[0], quick("gamformer")
    assert "200 rows, 4 features, 1 pair" in model._repr_mimebundle_()["text/html"]
    assert "sk-container" in unfitted._repr_mimebundle_()["text/html"]
    with config_context(display="text"):
        assert model._repr_mimebundle_() == {"text/plain": repr(model)}


@pytest.mark.slow
def test_the_example_in_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/report.md").read_text(), re.S):
        exec(block, names)
    assert read("report.html").select("#pairs .plot")
