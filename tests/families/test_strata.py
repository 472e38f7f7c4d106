"""The stratified likelihood's arithmetic, against each stratum alone and plain derivatives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from glassformer.families.survival.accuracy import concordance
from glassformer.families.survival.family import Survival
from glassformer.families.survival.information import RiskSums
from glassformer.families.survival.risk_sets import (
    PartialLikelihood,
    RiskSets,
    coarsened,
    in_runs,
    ranked,
)


def drawn(n_rows=120, n_strata=5, step=0.5):
    rng = np.random.default_rng(0)
    time = np.ceil(rng.exponential(2, n_rows) / step) * step
    entry = np.where(rng.random(n_rows) < 0.3, time * rng.random(n_rows), -np.inf)
    stratum = rng.integers(n_strata, size=n_rows)
    y = np.column_stack([time, (rng.random(n_rows) < 0.7) & (stratum != 2), entry, stratum * 1e14])
    return y, rng.choice([0.5, 1, 2], n_rows), rng.normal(size=(n_rows, 3))


def sums_of(ranks, weight, design, by_time=1.0):
    fit = PartialLikelihood(RiskSets(ranks, weight), design[:, 0])
    chunks = [(rows, design[rows]) for rows in np.array_split(np.arange(len(design)), 3)]
    sums = RiskSums(fit, chunks, design.shape[1], by_time)
    return fit, sums, design.T * sums.expected @ design - sums.shared


def test_strata_add_up_however_far_apart_their_scores_lie():
    y, weight, design = drawn()
    score, family = design[:, :1] + y[:, 3:] / 1e12, Survival()
    gradient, loss = family.total_gradient(y, weight, score), 0
    for rows in (y[:, 3] == key for key in np.unique(y[:, 3])):
        own = y[rows, :3], weight[rows], design[rows, :1]
        assert_allclose(gradient[rows], family.total_gradient(*own), atol=1e-9)
        loss += family.total_loss(*own)
    assert family.total_loss(y, weight, score) == pytest.approx(loss)


def test_the_hessian_and_the_score_residuals_are_exact():
    y, weight, design = drawn()
    fit, sums, hessian = sums_of(ranked(y), weight, design)
    assert_allclose(hessian, design.T @ np.column_stack([*map(fit.hessian_times, design.T)]))

    def slope(weight):
        return -design.T @ PartialLikelihood(RiskSets(ranked(y), weight), design[:, 0]).gradient

    moved = np.array([slope(weight * (1 + 1e-7 * own)) for own in np.eye(len(y))])
    residuals = sums.residuals(np.arange(len(y)), design)
    assert_allclose(residuals, (moved - slope(weight)) / 1e-7, atol=1e-5)


@pytest.mark.parametrize(("n_strata", "kept"), [(4, 0.3), (20_000, 1)])
def test_tying_close_times_saves_room_and_spares_small_strata(n_strata, kept):
    y, weight, design = drawn(60_000, n_strata, step=1e-6)
    design[:, 1] += np.log(y[:, 0]) + y[:, 3] / y[:, 3].max()
    exact, coarse = ranked(y), coarsened(ranked(y), 0.005)
    assert coarse[:, 0].max() <= kept * exact[:, 0].max()
    found, expected = (sums_of(x, weight, design)[2].diagonal() for x in (coarse, exact))
    assert_allclose(found, expected, rtol=1e-9 if kept == 1 else 0.01)


def test_concordance_pairs_rows_of_one_stratum():
    y, weight, design = drawn()
    (time, event, entry, stratum), score = y.T, design[:, 0].round(1)
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & (event == 0))
    pairs = np.outer(weight * event, weight) * outlasts * (entry < time[:, None])
    pairs *= stratum == stratum[:, None]
    wins = (np.sign(score[:, None] - score) + 1) / 2
    assert concordance(y, weight, score).value == pytest.approx((pairs * wins).sum() / pairs.sum())


def test_a_shuffle_for_batches_keeps_pairs_together_and_mixes_large_strata():
    y, order = drawn(2000)[0], np.random.default_rng(0).permutation(2000)
    ranks = ranked(y)
    assert len(set(ranks[in_runs(ranks, order)[:200], 3])) > 3
    ranks[:, 3] = np.arange(2000) % 1000
    shuffled = in_runs(ranks, order)
    assert sorted(shuffled) == list(range(2000))
    assert (ranks[shuffled[::2], 3] == ranks[shuffled[1::2], 3]).all()
