import numpy as np
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from tests.studies import entering_late, study

X, y = entering_late(*study(300, step=1.0))
FLAGS = "--target days --entry entry --method gamformer --pairs 0"


def test_a_study_is_fitted_scored_and_judged(fit, run):
    fitted = fit(X.join(y), f"{FLAGS} --event died")
    assert "GAMformerSurvival" in fitted.out and "concordance" in fitted.out
    model = gf.load("m.glass")
    scored = run("predict m.glass data.csv --times 5,10").frame
    assert_allclose(scored["prediction"], model.predict(X))
    assert_allclose(scored[["survival_5", "survival_10"]], model.predict_survival(X, [5, 10]))
    assert f"{model.score(X, y):.3f}"[:-1] in run("evaluate m.glass data.csv").out


def test_a_coded_event_is_refused_until_its_value_is_named(fit, run, refuse):
    status = np.where(y["died"], 2, np.arange(len(y)) % 2)
    fit(X.assign(days=y["days"], status=status), f"{FLAGS} --event status=2")
    expected = gf.GAMformerSurvival(entry="entry", pairs=0, random_state=0).fit(X, y)
    assert_allclose(gf.load("m.glass").predict(X), expected.predict(X), atol=1e-9)
    assert "integrated_brier" in run("evaluate m.glass data.csv").out
    assert "--event status=2" in refuse(f"fit data.csv --out n.glass {FLAGS} --event status")
    assert "is never '3'" in refuse(f"fit data.csv --out n.glass {FLAGS} --event status=3")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "name the event's column with --event"),
        ("--event died --family poisson", "cannot go with --event"),
        ("--event days", "both --event and --target"),
    ],
)
def test_flags_that_do_not_go_together(refuse, flags, message):
    X.join(y).to_csv("data.csv", index=False)
    assert message in refuse(f"fit data.csv --out m.glass {FLAGS} {flags}")
