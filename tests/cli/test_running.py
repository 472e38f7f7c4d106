import subprocess
import sys
from pathlib import Path

import pytest

import glassformer


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "glassformer", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize(("command", "shown"), [([], "predict"), (["fit"], "--date-format")])
def test_help_imports_nothing_heavy(command, shown):
    out, modules = imported_by(*command, "--help")
    assert shown in out
    assert "cyclopts" in modules
    assert not modules & {"torch", "sklearn", "pandas", "numpy"}


@pytest.mark.slow
def test_scoring_a_model_with_no_remainder_needs_no_torch(expected):
    out, modules = imported_by("predict", "m.glass", "data.csv")
    assert float(out.splitlines()[1]) == pytest.approx(expected[0])
    assert "torch" not in modules


@pytest.mark.slow
def test_the_demo_leaves_a_model_its_plots_and_a_command_that_works(run, monkeypatch):
    from glassformer.cli import demo_data

    few_sales = demo_data.house_sales(300)
    monkeypatch.setattr(demo_data, "house_sales", lambda: few_sales)
    out = run("demo --out here").out
    assert glassformer.load("here/houses.glass").validation_scores_["r2"] > 0.5
    for plot in ("effects", "explanation"):
        assert Path(f"here/houses-{plot}.png").read_bytes().startswith(b"\x89PNG")
    run(out.splitlines()[-1].removeprefix("  glassformer"))
    assert len(Path("here/predictions.csv").read_text().splitlines()) == 301
