"""The survival family's arithmetic, against statsmodels, scikit-survival and plain loops."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sksurv import metrics
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv
from statsmodels.duration.hazard_regression import PHReg

from glassformer.families.survival.accuracy import brier_times, concordance, integrated_brier
from glassformer.families.survival.curves import Baseline, KaplanMeier
from glassformer.families.survival.family import Survival
from glassformer.families.survival.strata import Strata
from tests.studies import entering_late, study, true_log_hazard


def scored(step=1.0, late=False, n_rows=200):
    X, y = study(n_rows, step=step)
    X, y = entering_late(X, y) if late else (X.assign(entry=-np.inf), y)
    return np.column_stack([y.astype(float), X["entry"]]), true_log_hazard(X).round(1)


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("step", [None, 2.0])
def test_the_derivatives_are_those_of_efrons_partial_likelihood(step, late):
    y, score = scored(step, late)
    design, beta = np.column_stack([score, np.sin(np.arange(len(y)))]), np.array([0.8, 0.3])
    entry = y[:, 2] + 1e-9 if late else None  # statsmodels counts a row at its entry
    peer = PHReg(y[:, 0], design, y[:, 1], entry, ties="efron")
    rows = y, np.ones(len(y)), (design @ beta)[:, None]
    assert_allclose(design.T @ Survival().total_gradient(*rows)[:, 0], -peer.score(beta))
    assert_allclose(design.T @ Survival().hessian(*rows)(design), -peer.hessian(beta))
    gain = Survival().total_loss(*rows[:2], 0 * rows[2]) - Survival().total_loss(*rows)
    assert gain == pytest.approx(peer.loglike(beta) - peer.loglike(0 * beta))


@pytest.mark.parametrize("step", [None, 2.0])
def test_the_measures_are_scikit_survivals(step):
    y, score = scored(step)
    weight, outcome = np.ones(len(y)), Surv.from_arrays(y[:, 1] > 0, y[:, 0])
    expected = metrics.concordance_index_censored(y[:, 1] > 0, y[:, 0], score)[0]
    assert concordance(y, weight, score).value == pytest.approx(expected)
    baseline, times = Baseline.of(y, weight, score), brier_times(y, weight)
    chances = Survival(baseline).survival(score[:, None], times, np.zeros(len(y), int))
    expected = metrics.integrated_brier_score(outcome, outcome, chances, times)
    assert integrated_brier(y, weight, score, Strata((baseline,))).value == pytest.approx(expected)


def test_concordance_counts_weighted_pairs_that_are_at_risk_together():
    y, score = scored(late=True)
    (time, event, entry), weight = y.T, 1 + np.arange(len(y)) % 3.0
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & (event == 0))
    pairs = np.outer(weight * event, weight) * outlasts * (entry < time[:, None])
    wins = (np.sign(score[:, None] - score) + 1) / 2
    assert concordance(y, weight, score).value == pytest.approx((pairs * wins).sum() / pairs.sum())


def test_kaplan_meier_is_scikit_survivals():
    y, _ = scored(late=True)
    times, expected = kaplan_meier_estimator(y[:, 1] > 0, y[:, 0], y[:, 2])
    assert_allclose(np.exp(KaplanMeier.of(y, np.ones(len(y))).log_at(times)), expected, atol=1e-9)


def test_a_long_baseline_is_thinned_and_stays_close():
    y, score = scored(None, n_rows=20_000)
    baseline, order = Baseline.of(y, np.ones(len(y)), score), y[:, 0].argsort()
    whole = (y[order, 1] / np.exp(score[order])[::-1].cumsum()[::-1]).cumsum()
    assert len(baseline.times) <= 1000
    assert_allclose(np.exp(-baseline.at(y[order, 0])), np.exp(-whole), atol=0.003)
