"""The survival page and the worked guide run as written, and find the effects that they plant."""

from pathlib import Path

import pandas as pd
import pytest

from tests.documents import run_commands, run_examples

pytestmark = pytest.mark.usefixtures("empty_folder")


def test_split_follow_up_shows_an_effect_that_ends():
    names = run_examples("docs/survival.md")
    proportional = names["model"].summary()["proportional_p"]
    assert proportional["arm"] < 0.001 and proportional["age"] > 0.01
    for level, truth in {"drug, first year": 0.3, "drug, later": 1.0}.items():
        lower, upper = names["ratios"].loc[level, ["lower", "upper"]]
        assert lower < truth < upper < 2 * lower


@pytest.mark.slow
def test_the_guide_goes_from_the_file_to_the_figure():
    page = "docs/guides/survival-study.md"
    names = run_examples(page)
    assert 0.5 < names["drug"]["lower"] < 0.6 < names["drug"]["upper"] < 0.75
    bmi = names["model"].effect("bmi", at=[18, 35], reference=25, scale="ratio")
    assert (bmi["lower"] > 1.3).all()
    assert Path("hazards.png").stat().st_size > 10_000
    assert set(run_commands(page)) == {0}
    expected = names["model"].predict_survival(names["X"], 5)[5]
    assert (pd.read_csv("survival.csv")["survival_5"] - expected).abs().max() < 0.01
