"""The examples in the README and the docs run as written."""

import re
import shlex
from pathlib import Path

import pytest

from glassformer.cli import main

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


def run_examples(page):
    """The names that the page's Python leaves behind."""
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    return names


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_readme_examples_in_python():
    names = run_examples("README.md")
    assert names["model"].score(names["X_test"], names["y_test"]) > 0.25
    assert Path("effects.png").stat().st_size > 10_000


@pytest.mark.slow
def test_the_readme_commands():
    lines = [line for block in blocks("README.md", "sh") for line in block.splitlines()]
    commands = [
        shlex.split(line, comments=True) for line in lines if line.startswith("glassformer")
    ]
    assert [main(command[1:]) for command in commands] == [0] * 6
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
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
