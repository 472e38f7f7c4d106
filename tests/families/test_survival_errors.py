"""Standard errors of survival's measures, against R, a jackknife and repeated draws."""

import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

from glassformer.analysis.estimates import errors_of, measure_batches
from glassformer.data.grid.sample import Target
from glassformer.families.base import ScoredRows
from glassformer.families.batches import Batches
from glassformer.families.survival import accuracy
from glassformer.families.survival.family import (
    CONCORDANCE,
    INTEGRATED_BRIER,
    PARTIAL_DEVIANCE,
    Survival,
)

MEASURES = PARTIAL_DEVIANCE, CONCORDANCE, INTEGRATED_BRIER
DESIGNS = {
    "plain": {},
    "few ties": {"step": 0.05},
    "many ties": {"step": 2.0},
    "late entry": {"late": True},
    "weights": {"weighted": True},
    "groups": {"size": 4},
    "all at once": {"step": 1.0, "late": True, "weighted": True, "size": 4},
}


def drawn(seed, n_rows, family=None, step=None, late=False, weighted=False, size=1):
    """Rows in groups of `size`, which share a frailty, a weight and most of their score."""
    rng, groups = np.random.default_rng(seed), np.arange(n_rows) // size
    score = (rng.normal(0, 0.7, n_rows)[groups] + rng.normal(0, 0.3, n_rows)).round(1)
    risk = np.exp(score + rng.normal(0, 0.7, n_rows)[groups])
    event, end = 10 * (rng.exponential(size=n_rows) / risk) ** (2 / 3), rng.uniform(0, 30, n_rows)
    time = np.minimum(event, end)
    time = np.ceil(time / step) * step if step else time
    entry = np.where(late & (rng.random(n_rows) < 0.5), rng.integers(1, 8, n_rows), -np.inf)
    weight = rng.choice([0.2, 1.0, 3.0], n_rows)[groups] if weighted else np.ones(n_rows)
    target = Target(np.column_stack([time, event <= end, entry]), weight, 0 * weight, groups)
    target, score = target.take(entry < time), score[entry < time, None]
    return ScoredRows(family or Survival().finished(target, score), target, score)


def errors(measure, rows):
    batches = Batches.of(rows)
    return errors_of(measure.estimate(batches), batches)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
@pytest.mark.parametrize("design", ["plain", "all at once"])
def test_the_concordance_and_its_error_are_rs(design, tmp_path):
    rows, path = drawn(0, 400, **DESIGNS[design]), tmp_path / "rows.txt"
    y = rows.target.value.clip(min=0)
    np.savetxt(path, np.column_stack([y, rows.score, rows.weight, rows.target.groups]))
    script = """
        library(survival); d <- read.table(commandArgs(TRUE))
        fit <- concordance(Surv(V3, V1, V2) ~ V4, d, weights=V5, cluster=V6, reverse=TRUE)
        cat(sprintf("%.12f", c(fit$concordance, sqrt(fit$var))))
    """
    said = subprocess.check_output(["Rscript", "-e", script.strip(), path], text=True)
    value, error = map(float, said.split())
    assert CONCORDANCE.of(rows) == pytest.approx(value)
    # R's jackknife is the infinitesimal one, which differs by a row's share of the pairs.
    assert errors(CONCORDANCE, rows).size == pytest.approx(error, rel=0.02)


def test_the_concordances_influence_is_what_leaving_each_row_out_does():
    rows = drawn(0, 80, **DESIGNS["all at once"] | {"size": 1})
    without = np.array([CONCORDANCE.of(rows.take(own == 0)) for own in np.eye(len(rows))])
    expected = (without.mean() - without) * (1 - 1 / len(rows))
    assert_allclose(errors(CONCORDANCE, rows).parts, expected, atol=1e-12)


@pytest.mark.parametrize("design", ["plain", "all at once"])
def test_the_brier_scores_influence_is_its_derivative_in_each_weight(design, monkeypatch):
    rows = drawn(0, 80, **DESIGNS[design] | {"size": 1})
    monkeypatch.setattr(accuracy, "_quantile_influence", lambda *_: np.zeros((2, len(rows))))
    monkeypatch.setattr(accuracy, "brier_times", lambda *_: np.linspace(2, 12, 50))

    def brier(weight):
        arguments = rows.target.value, weight, rows.score[:, 0], rows.family.baselines
        return accuracy.integrated_brier(*arguments).value

    moved = np.array([brier(rows.weight * (1 + 1e-6 * own)) for own in np.eye(len(rows))])
    slopes = (moved - brier(rows.weight)) / 1e-6
    assert_allclose(errors(INTEGRATED_BRIER, rows).parts, slopes, atol=1e-7)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_deviances_error_is_the_jackknifes(design):
    rows = drawn(0, 400, **DESIGNS[design])
    groups = rows.target.groups
    without = [PARTIAL_DEVIANCE.of(rows.take(groups != k)) for k in np.unique(groups)]
    expected = np.sqrt((len(without) - 1) * np.var(without))
    assert errors(PARTIAL_DEVIANCE, rows).size == pytest.approx(expected, rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_errors_are_as_large_as_samples_vary(design):
    family = drawn(1000, 5000, **DESIGNS[design]).family
    samples = [drawn(seed, 400, family, **DESIGNS[design]) for seed in range(400)]
    for measure in MEASURES:
        variance = np.mean([errors(measure, rows).size ** 2 for rows in samples[:100]])
        spread = np.std([measure.of(rows) for rows in samples])
        assert np.sqrt(variance) == pytest.approx(spread, rel=0.12), measure.name


@pytest.mark.parametrize("n_rows", [1, 2, 5])
@pytest.mark.parametrize("events", [0, 1])
def test_a_few_rows_have_limits_around_their_measures_or_none(n_rows, events):
    rows = drawn(0, 200, step=5.0).take(np.arange(n_rows))
    rows.target.value[:, 1] = events
    found = measure_batches(Batches.of(rows), intervals=True)
    for name in (measure.name for measure in MEASURES):
        assert not found[f"{name}_lower"] > found[name] and not found[f"{name}_upper"] < found[name]
