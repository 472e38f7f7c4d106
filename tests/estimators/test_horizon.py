"""A survival model's measures and decision curve at one time."""

import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score
from sksurv import metrics
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

import glassformer as gf
from glassformer.families.survival.horizon import Horizon
from tests.studies import entering_late, in_strata, quick_survival, study

X, y = study()


@pytest.fixture(scope="module")
def model():
    return quick_survival().fit(X, y)


def test_the_auc_and_the_brier_score_are_scikit_survivals(model):
    found, outcome = model.evaluate(X, y, time=8).iloc[0], Surv.from_dataframe("died", "days", y)
    auc = metrics.cumulative_dynamic_auc(outcome, outcome, model.predict(X), 8)[1]
    brier = metrics.brier_score(outcome, outcome, model.predict_survival(X, 8)[8], 8)[1]
    assert_allclose(found[["auc", "brier"]], [auc, *brier])


@pytest.mark.parametrize("time", [6, 12])
def test_the_actual_risk_is_kaplan_meiers_with_ties_and_at_the_studys_end(time):
    X, y = study(step=2.0)
    y = y.assign(days=y["days"].clip(upper=12), died=y["died"] & (y["days"] <= 12))
    times, survival = kaplan_meier_estimator(y["died"], y["days"])
    found = quick_survival().fit(X, y).evaluate(X, y, time=time)
    assert found["actual_risk"].item() == pytest.approx(1 - survival[times == time].item())


def test_with_no_censoring_the_decision_curve_counts_rows(model):
    happened, risk = y["days"] <= 8, 1 - model.predict_survival(X, 8)[8]
    found = model.decision_curve(X, y.assign(died=True), time=8, thresholds=[0.4]).loc[0.4]
    gain = np.where(happened, 1, -0.4 / 0.6)
    assert_allclose(found, [np.mean(gain * (risk >= 0.4)), gain.mean(), 0])


def test_censoring_that_differs_by_stratum_is_allowed_for():
    X, y, truth = in_strata(6000)
    model, rng = quick_survival(strata="centre").fit(X, y), np.random.default_rng(0)
    lost = rng.exponential(np.where(X["centre"].isin(["c0", "c2"]), 6, 1e9))
    censored = y.assign(days=y["days"].clip(upper=lost), died=y["died"] & (y["days"] < lost))
    found = model.evaluate(X, censored, time=8).iloc[0]
    auc = roc_auc_score(rng.random(len(X)) > truth(8), -truth(8))
    assert_allclose(found[["actual_risk", "auc"]], [1 - truth(8).mean(), auc], atol=0.02)


@pytest.mark.parametrize("measure", [Horizon.auc, Horizon.brier, Horizon.actual_risk])
def test_each_influence_is_the_derivative_in_the_rows_weight(measure):
    X, y = entering_late(*in_strata(80, 2, step=1.0)[:2])
    model = quick_survival(strata="centre", entry="entry").fit(X, y)
    rows, found = model._scored_rows(X, y, None)[1], np.zeros(len(X))

    def estimate(change):
        moved = replace(rows, target=replace(rows.target, weight=rows.weight * (1 + change)))
        return measure(Horizon.of(moved, rows.family.baselines, 9.0))

    estimate(0).influence(found, 1.0)
    moved = np.array([estimate(1e-6 * own).value for own in np.eye(len(X))])
    assert_allclose(found, (moved - estimate(0).value) / 1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"time": 1e6}, "No row was followed beyond"),
        ({"time": [1, 2]}, "must be one time"),
        ({"time": 8, "thresholds": [1]}, "risks from 0 to under 1"),
    ],
)
def test_bad_times_and_thresholds(model, arguments, message):
    with pytest.raises(gf.InputError, match=message):
        model.decision_curve(X, y, **arguments)


@pytest.mark.slow
def test_the_report_is_at_the_chosen_time(model, tmp_path):
    model.report(tmp_path / "page.html", X, y, time=7, compare={"age": X["age"] / 25})
    page = (tmp_path / "page.html").read_text()
    assert "AUC at 7" in page and "Decision curve" in page
    drawn = [b64decode(each) for each in re.findall(r"svg\+xml;base64,([^\"]+)", page)]
    assert sum(b"days = 7" in each for each in drawn) == 2
