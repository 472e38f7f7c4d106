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


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_readme_examples_in_python():
    names = {}
    for block in blocks("README.md", "python"):
        exec(block, names)
    assert names["model"].score(names["X_test"], names["y_test"]) > 0.25
    assert Path("effects.png").stat().st_size > 10_000


def test_the_readme_commands():
    lines = [line for block in blocks("README.md", "sh") for line in block.splitlines()]
    commands = [
        shlex.split(line, comments=True) for line in lines if line.startswith("glassformer")
    ]
    assert [main(command[1:]) for command in commands] == [0] * 4
    assert Path("predictions.csv").read_text().startswith("prediction,intercept,")


def test_the_namformer_example():
    names = {}
    exec(blocks("docs/namformer.md", "python")[0], names)
    assert names["published"].network.encoding == "thermometer"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
