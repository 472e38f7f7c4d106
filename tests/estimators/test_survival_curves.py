"""Survival curves on awkward follow-up: heavy ties, late entry, weights, and its end."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from tests.tables import BOTH_METHODS

HAZARDS = {"a": 0.2, "b": 0.5}
ARMS = pd.DataFrame({"arm": list(HAZARDS)})
SURVFIT = """
library(survival)
rows <- read.csv(file("stdin"))
fit <- coxph(Surv(start, years, died) ~ arm, rows, weights = weight)
write.csv(summary(survfit(fit, data.frame(arm = c("a", "b"))), times = 1:6)$surv, row.names = FALSE)
"""


def trial(n_rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"arm": rng.choice(list(HAZARDS), n_rows)})
    return X, rng.exponential(1 / X["arm"].map(HAZARDS)), rng


def followed(life, end):
    return pd.DataFrame({"years": np.minimum(life, end), "died": life <= end})


def fitted(X, y, method="gamformer", weight=None, **arguments):
    if method == "namformer":
        arguments |= {"n_bags": 1, "training": gf.Training(max_epochs=5)}
    kind = gf.NAMformerSurvival if method == "namformer" else gf.GAMformerSurvival
    return kind(pairs=0, random_state=0, **arguments).fit(X, y, sample_weight=weight)


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_follow_up_in_whole_years_gives_the_observed_curves(method):
    X, life, _ = trial()
    y = followed(np.ceil(life), 8)
    model = fitted(X, y, method)
    observed = [[np.mean(life[X["arm"] == arm] > t) for t in (1, 3, 5)] for arm in HAZARDS]
    assert_allclose(model.predict_survival(ARMS, [1, 3, 5]), observed, atol=0.02)
    assert model.evaluate(X, y)["actual_over_expected"].item() == pytest.approx(1)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize(("is_late", "is_weighted"), [(False, False), (True, False), (True, True)])
def test_curves_are_those_of_survfit(method, is_late, is_weighted):
    X, life, rng = trial(seed=1)
    X["start"] = rng.integers(0, 4, len(X)) * is_late
    y = followed(X["start"] + np.ceil(life), rng.integers(5, 9, len(X)))
    weight = np.where(y["died"] | (not is_weighted), 1.0, 4.0)
    rows = X.join(y).assign(weight=weight, died=y["died"].astype(int)).to_csv()
    said = subprocess.check_output(["Rscript", "-e", SURVFIT], input=rows, text=True)
    curves = fitted(X, y, method, weight, entry="start").predict_survival(ARMS, range(1, 7))
    assert_allclose(curves.T, pd.read_csv(io.StringIO(said)), atol=0.01)


@pytest.mark.parametrize("start", [0, 40])
def test_a_death_on_the_day_of_entry_is_one_among_all_who_entered(start):
    X, life, _ = trial(1000)
    life[0] = 0
    plain = fitted(X, followed(life, 5)).predict_survival(ARMS, [1, 3])
    late = fitted(X.assign(start=start), followed(start + life, start + 5), entry="start")
    assert_allclose(late.predict_survival(ARMS, [start + 1, start + 3]), plain, atol=1e-3)


def test_times_made_by_subtraction_keep_their_ties():
    X, life, rng = trial(1000)
    exact, age = np.ceil(10 * life) / 10, rng.uniform(40, 80, len(X)).round(1)
    made = (age + exact).round(1) - age
    assert (made != exact).any()
    curves = [fitted(X, followed(t, 20)).predict_survival(ARMS, [0.1, 0.7]) for t in (made, exact)]
    assert_allclose(*curves)


def test_nothing_is_said_past_the_follow_up():
    X, life, _ = trial(2000)
    model = fitted(X, followed(life, 3))
    assert model.predict_survival(ARMS, [3, 20]).isna().to_numpy().tolist() == [[False, True]] * 2
    with pytest.raises(gf.InputError, match="followed beyond 3"):
        model.to_sql("duckdb", "rows", times=[20])
    on_baseline = ["actual_over_expected", "calibration_intercept", "integrated_brier"]
    longer, same = (model.evaluate(X, followed(life, end))[on_baseline] for end in (20, 3))
    assert_allclose(longer, same)


def test_a_lone_time_is_not_kept_and_its_step_stays_in_place():
    X, life, _ = trial(60)
    model, times = fitted(X, followed(life, 1000)), np.sort(life)
    baseline = model._fitted.family.baseline
    assert not np.isclose(np.c_[[*baseline.times, baseline.end]], times, rtol=1e-9, atol=0).any()
    assert (np.diff(model.predict_survival(ARMS, times)) < 0).all()
