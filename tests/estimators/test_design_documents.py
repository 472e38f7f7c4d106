"""The guide to a trial, and the page on designs, run as written and find what was simulated."""

import numpy as np
import pytest

import glassformer as gf
from tests.documents import run_commands, run_examples

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("empty_folder")]


def covers(model, term, truth):
    """Within three standard errors: of eight 95% limits, one would often miss."""
    row = model.coefficients({"arm": "placebo"}).loc[term].iloc[0]
    return abs(row["estimate"] - truth) < 3 * row["std_error"]


def test_the_trial_guide():
    names = run_examples("docs/guides/trial.md")
    pressure, causes, risks = names["pressure"], names["causes"], names["risks"]
    assert covers(pressure, "arm", -4) and covers(pressure, "month", -0.5)
    assert list(pressure.variance_components_**0.5) == pytest.approx([8, 4, 6], abs=1)
    assert covers(names["response"], "arm", np.log(2)) and covers(names["by_age"], "arm & age", 0)
    known, new = names["band"]["upper"] - names["band"]["lower"]
    assert new > 1.3 * known
    assert covers(causes["relapse"], "arm", np.log(0.6)) and covers(causes["death"], "arm", 0)
    assert risks.loc[("relapse", 3), "drug"] < risks.loc[("relapse", 3), "placebo"] - 0.1
    assert risks.loc[("death", 3), "drug"] > risks.loc[("death", 3), "placebo"]
    assert run_commands("docs/guides/trial.md") == [0] * 5
    found, expected = (x.coefficients()["estimate"] for x in (gf.load("pressure.glass"), pressure))
    assert list(found) == pytest.approx(list(expected), rel=1e-6)


def test_the_page_on_designs():
    model = run_examples("docs/designs.md")["model"]
    assert covers(model, "arm", -0.5) and covers(model, "week", 0.1)
    assert list(model.variance_components_) == pytest.approx([1, 0.25], rel=0.2)
    model.save("m.glass")
    assert run_commands("docs/designs.md") == [0, 0]
