"""The examples in the README and the docs run as written. Some topics test their own pages."""

import re
from pathlib import Path

import duckdb
import numpy as np
import pytest

import glassformer as gf
from glassformer.families import registry
from glassformer.gam.terms.smooth import Smooth
from tests.documents import ROOT, blocks, run_commands, run_examples
from tests.tables import BOTH_METHODS, METHODS, mixed_table, quick

pytestmark = pytest.mark.usefixtures("empty_folder")


@pytest.mark.slow
def test_the_readme_examples_in_python():
    names = run_examples("README.md")
    assert names["model"].score(names["X_test"], names["y_test"]) > 0.25
    assert Path("effects.png").stat().st_size > 10_000


@pytest.mark.slow
def test_the_readme_commands():
    assert set(run_commands("README.md")) == {0}
    assert Path("predictions.csv").read_text().startswith("prediction,intercept,")


def test_the_namformer_example():
    names = {}
    exec(blocks("docs/namformer.md", "python")[0], names)
    assert names["published"].network.encoding == "thermometer"


def test_the_sql_example():
    names = run_examples("docs/exports.md")
    assert list(names["scored"]["prediction"]) == pytest.approx(names["model"].predict(names["X"]))


def test_the_reading_example():
    p_values = run_examples("docs/reading.md")["model"].summary()["p_value"]
    assert p_values["age & power"] < 0.001 < p_values["colour"]


def test_the_validation_example():
    moved = run_examples("docs/validation.md")["moved"]
    assert moved["score_shift"]["age"] == pytest.approx(1 / 3, abs=0.12)


def test_the_onnx_example():
    assert run_examples("docs/onnx.md")["prediction"].shape == (200,)


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_the_family_that_contributing_adds(method, monkeypatch):
    family = run_examples("CONTRIBUTING.md")["Expectile"]
    monkeypatch.setitem(registry.REGRESSION, "expectile", family())
    monkeypatch.setitem(registry.FAMILY_TYPES, "expectile", family)
    X, y = mixed_table()
    quick(method, "expectile").fit(X, y).to_additive(X, y).save("m.glass")
    model = gf.load("m.glass")
    miss = y - model.predict(X)
    assert miss[miss < 0].sum() == pytest.approx(-4 * miss[miss > 0].sum())
    scored = duckdb.sql(model.to_sql("duckdb", "X")).df()
    assert list(scored["prediction"]) == pytest.approx(model.predict(X))


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_the_term_that_contributing_adds(method, monkeypatch):
    line, smooth = run_examples("CONTRIBUTING.md")["Line"], Smooth.of

    def chosen(rows, j, weight, variance):
        return smooth(rows, j, weight, variance) if j else line.of(rows, j, weight)

    monkeypatch.setattr(Smooth, "of", chosen)
    X, y = mixed_table(1000)
    model = quick(method, pairs=0).fit(X, y)
    table, summary = model.effect("curve"), model.summary().loc["curve"]
    assert np.ptp(np.diff(table["effect"]) / np.diff(table.index)) < 1e-9
    assert summary["edf"] == pytest.approx(1, abs=0.01) and summary["p_value"] < 1e-9
    assert table["effect"].between(table["lower"], table["upper"]).all()


@pytest.mark.slow
def test_the_targets_examples():
    names = run_examples("docs/targets.md")
    assert names["counts"].dispersion_ == pytest.approx(0.5, abs=0.12)
    assert names["minutes"].between(*names["ends"].T.values).mean() == pytest.approx(0.9, abs=0.02)
