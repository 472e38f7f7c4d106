import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from glassformer.families.classification import Classes
from glassformer.methods.gamformer.checkpoint import build_backbone
from glassformer.methods.gamformer.episode import Episode
from glassformer.methods.gamformer.presets import PRESETS
from glassformer.methods.gamformer.priors.doses import with_doses, with_own_effects
from glassformer.methods.gamformer.priors.tasks import Prior, draw_task


def test_a_task_depends_on_its_seed_alone():
    first, other, again = (draw_task(Prior(max_rows=300), 5, k) for k in (0, 1, 0))
    assert_array_equal(first.train.values, again.train.values)
    assert_array_equal(first.query.target.value, again.query.target.value)
    assert not np.array_equal(first.query.target.value, other.query.target.value)


@pytest.mark.slow
def test_the_prior_covers_what_real_tables_have():
    tasks = [draw_task(Prior(), 0, k) for k in range(200)]
    for task in tasks:
        task.family.check_target(task.train.target.value)
        assert np.isfinite(task.train.target.value).all() and not np.isinf(task.train.values).any()
    samples = [task.train for task in tasks]
    assert len({task.family.name for task in tasks}) == 6
    assert max(len(sample) for sample in samples) > 5000
    assert max(len(sample.features) for sample in samples) > 50
    assert max(len(f.levels) for sample in samples for f in sample.features) > 50
    assert any(np.isnan(sample.values).any() for sample in samples)
    assert any(sample.target.weight.std() > 0 for sample in samples)
    assert min(t.train.target.value.mean() for t in tasks if t.family.name == "binary") < 0.08


def test_the_papers_prior_has_the_papers_sizes():
    for k in range(30):
        task = draw_task(PRESETS["paper"].prior, 0, k)
        assert len(task.train) + len(task.query) == 500
        assert isinstance(task.family, Classes) and 1 <= len(task.train.features) <= 10


def flawed_and_plain(n_tasks):
    flawed = Prior(max_rows=1000, has_flaws=True)
    pairs = (
        (draw_task(flawed, 0, k), draw_task(Prior(max_rows=1000), 0, k)) for k in range(n_tasks)
    )
    return [(one.train, other.train) for one, other in pairs if len(one.train) == len(other.train)]


def test_flaws_add_twins_thin_levels_wild_values_and_heavy_tails():
    seen = set()
    for flawed, plain in flawed_and_plain(40):
        assert np.isfinite(flawed.target.value).all() and not np.isinf(flawed.values).any()
        for j, (now, before) in enumerate(zip(flawed.features, plain.features, strict=False)):
            if len(now.levels) > len(before.levels):
                assert_array_equal(flawed.values[:, j] % len(before.levels), plain.values[:, j])
                seen.add("thin levels")
            elif np.nanmax(flawed.values[:, j]) > 5 * abs(np.nanmax(plain.values[:, j])):
                seen.add("wild values")
        seen |= {"twins"} if len(flawed.features) > len(plain.features) else set()
        seen |= {"heavy tails"} if (flawed.target.value != plain.target.value).any() else set()
    assert seen == {"thin levels", "wild values", "twins", "heavy tails"}


def test_repeated_values_can_have_effects_of_their_own():
    rng = np.random.default_rng(1)
    values, dosed = with_doses(rng, rng.normal(size=(2000, 12)), np.zeros(12, int))
    assert min(len(np.unique(values[:, j])) for j in dosed) <= 60
    j = min(dosed, key=lambda j: len(np.unique(values[:, j])))
    signal = with_own_effects(rng, values[:, [j]], values[:, [j] * 5])[:, 0]
    by_dose = pd.Series(signal).groupby(values[:, j])
    assert by_dose.std().max() < 1e-9 and not by_dose.mean().is_monotonic_increasing


@pytest.mark.slow
def test_the_varied_prior_has_every_family_and_each_teaches_the_network():
    prior = Prior(max_rows=200, max_features=5, has_flaws=True, is_varied=True)
    tasks = {task.family.name: task for task in (draw_task(prior, 0, k) for k in range(120))}
    further = {"survival", "quantile", "huber", "negative_binomial", "ordinal", "binomial"}
    backbone = build_backbone(PRESETS["varied"].architecture)
    for name in further:
        backbone.zero_grad()
        Episode(backbone, tasks[name]).backward()
        assert 0 < backbone.feature_head.weight.grad.norm() < np.inf, name
