"""The examples in the README and the docs run as written. Some topics test their own pages."""

import re
from pathlib import Path

import pytest

from tests.documents import ROOT, blocks, run_commands, run_examples

pytestmark = pytest.mark.usefixtures("empty_folder")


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


def test_the_onnx_example():
    assert run_examples("docs/onnx.md")["prediction"].shape == (200,)


@pytest.mark.slow
def test_the_claim_frequency_guide():
    names = run_examples("docs/guides/claim-frequency.md")
    city, tariff = names["relativities"].loc["city"], names["tariff"]
    assert city["effect"] > 1.25 and city["lower"] < 1.5 < city["upper"]
    capped = tariff.effect("region", reference="town", scale="ratio")
    assert capped.loc["city", "effect"] == pytest.approx(1.25)
    assert tariff.predict(names["X"]).sum() == pytest.approx(names["y"].sum())
    assert len(names["scored"]) == 2000


def test_the_credit_scorecard_guide():
    names = run_examples("docs/guides/credit-scorecard.md")
    points = names["card"]["points"]
    assert points[[0, 6, 12, 24, 48]].is_monotonic_increasing and points.idxmax() == -7
    assert len(names["reasons"]) > 20 and (names["reasons"]["effect_1"] < 0).all()
    assert Path("scorecard.xlsx").stat().st_size > 1000


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
