import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassformer import Training, load
from glassformer.families.objective import Objective
from glassformer.fitting.problem import read_problem
from glassformer.gam.structure import Structure
from glassformer.methods.namformer.blend import Tether, loss_in_use, networks_share
from glassformer.methods.namformer.direct import fit_direct
from tests.tables import mixed_table, quick

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(-1, 1, (1000, 2)), columns=["a", "b"])
MAIN, PAIR = X["a"].to_numpy(), 3 * (X["a"] * X["b"]).to_numpy()
NOISE, OTHER_NOISE = RNG.normal(size=(2, 1000))


def task(y):
    estimator = quick("namformer", n_bags=4)
    problem = read_problem(X, y, None, estimator._recipe())
    splits = estimator._method(np.random.default_rng(0)).splits(problem.sample, problem.family)
    return problem.sample, problem.family, splits


@pytest.mark.parametrize(
    ("truth", "found", "expected"),
    [
        (MAIN + PAIR, MAIN + PAIR, 1.0),
        (MAIN, MAIN + OTHER_NOISE, 0.0),
        (MAIN + PAIR, MAIN + 2 * PAIR, 0.5),
    ],
    ids=["right", "noise", "twice too sure"],
)
def test_the_networks_earn_their_share_on_held_out_rows(truth, found, expected):
    sample, family, splits = task(truth + 0.2 * NOISE)
    objective = Objective.of(family, sample)
    score = (found[:, None] - objective.intercept) / objective.scale
    split = splits[0]
    rows, direct = split.held_out, fit_direct(sample, family, Structure(), split.train)
    share = networks_share(objective.take(rows), score[rows], direct.score[rows])
    assert share == pytest.approx(expected, abs=0.05)


def test_a_few_held_out_rows_leave_the_share_near_the_usual_one():
    sample, family, _ = task(MAIN + NOISE)
    few = Objective.of(family, sample).take(np.arange(15))
    nudge = 0.1 * few.residual()
    assert 0.55 < networks_share(few, nudge, 0 * nudge) < 0.7


def test_held_out_targets_do_not_shape_the_direct_gam():
    y = MAIN + PAIR + 0.2 * NOISE
    sample, family, [split, *_] = task(y)
    swapped = y.copy()
    swapped[split.held_out] = y[split.held_out[::-1]]
    first, second = (
        fit_direct(each, family, Structure(pairs="auto"), split.train)
        for each in (sample, task(swapped)[0])
    )
    assert first.tables.pairs
    assert_allclose(first.score, second.score, atol=1e-7)


def test_untrained_networks_leave_the_direct_mains_and_the_file_keeps_them(tmp_path):
    X, y = mixed_table(400)
    idle = Training(max_epochs=1, learning_rate=1e-9)
    model = quick("namformer", training=idle, pairs=0, bands=False).fit(X, y)
    assert model.score(X, y) > 0.55
    model.save(tmp_path / "m")
    assert_allclose(load(tmp_path / "m").predict(X), model.predict(X), atol=1e-12)


@pytest.mark.parametrize(("n_features", "kept"), [(1, 1.0), (200, 0.5)])
def test_a_tether_rests_at_the_mains_as_far_as_the_rows_support_them(n_features, kept):
    recipe = quick("namformer", "binary")._recipe()
    problem = read_problem(X, 2 * MAIN + NOISE > 0, None, recipe)
    mains, rows = 2 * MAIN[:, None], np.flatnonzero(MAIN > 0.1)
    tether = Tether(
        Objective.of(problem.family, problem.sample), np.arange(1000), mains, n_features
    )
    assert (tether.pull(rows, (kept + 0.05) * mains[rows]) > 0).all()
    assert (tether.pull(rows, (kept - 0.05) * mains[rows]) < 0).all()


def test_one_wild_row_does_not_outvote_the_rest():
    sample, family, _ = task(MAIN + 0.2 * NOISE)
    objective = Objective.of(family, sample)
    right = (MAIN[:, None] - objective.intercept) / objective.scale
    blurred = 0.5 * right
    right[0] = 50
    assert objective.mean_loss(right) > objective.mean_loss(blurred)
    assert loss_in_use(objective, right, right) < loss_in_use(objective, blurred, blurred)
