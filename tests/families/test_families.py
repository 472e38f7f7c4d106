import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from glassformer.common.errors import InputError
from glassformer.data.grid.sample import Sample
from glassformer.families.classification import Binary, Multiclass
from glassformer.families.measures import measure, measure_held_out
from glassformer.families.regression import Gaussian, Tweedie

FAMILIES = [Gaussian(), Tweedie(1), Tweedie(1.4), Tweedie(2), Binary(), Multiclass(4)]


def draw(family):
    rng = np.random.default_rng(0)
    target = rng.gamma(2, size=60)
    if family.has_classes:
        target = rng.integers(max(family.n_scores, 2), size=60)
    offset = rng.normal(size=60) * (family.n_scores == 1)
    sample = Sample((), np.empty((60, 0)), target, rng.uniform(0.5, 2, 60), offset)
    return sample, rng.normal(size=(60, family.n_scores)).round(1)


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_the_gradient_is_the_slope_of_the_loss(family):
    sample, score = draw(family)
    change = 1e-6 * np.random.default_rng(1).normal(size=score.shape)
    rise = family.loss(sample.target, score + change) - family.loss(sample.target, score - change)
    assert_allclose(2 * (family.gradient(sample.target, score) * change).sum(1), rise, atol=1e-12)


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_the_hessian_is_the_slope_of_the_gradient_where_the_fit_is_right(family):
    sample, score = draw(family)
    target = sample.target if family.has_classes else family.mean(score)[:, 0]
    change = 1e-6 * np.random.default_rng(1).normal(size=score.shape)
    rise = family.gradient(target, score + change) - family.gradient(target, score - change)
    assert_allclose(2 * family.hessian(score, np.ones(60))(change), rise, atol=1e-12)


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_the_intercept_leaves_no_gradient(family):
    sample, _ = draw(family)
    score = sample.offset[:, None] + family.intercept(sample.target, sample.weight, sample.offset)
    assert_allclose(sample.weight @ family.gradient(sample.target, score), 0, atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES[:4], ids=repr)
def test_regression_measures_match_scikit_learn(family):
    sample, score = draw(family)
    found, pair = measure(family, sample, score), (sample.target, family.mean(score)[:, 0])
    weights, power = {"sample_weight": sample.weight}, getattr(family, "power", 0)
    assert_allclose(found["deviance"], metrics.mean_tweedie_deviance(*pair, power=power, **weights))
    assert_allclose(found["rmse"], metrics.root_mean_squared_error(*pair, **weights))
    assert_allclose(found["r2"], metrics.r2_score(*pair, **weights))


@pytest.mark.parametrize("family", FAMILIES[4:], ids=repr)
def test_class_measures_match_scikit_learn(family):
    sample, score = draw(family)
    found, weights = measure(family, sample, score), {"sample_weight": sample.weight}
    probability = family.mean(score)
    ranked = probability[:, 1] if family.n_scores == 1 else probability
    auc = metrics.roc_auc_score(sample.target, ranked, multi_class="ovr", **weights)
    assert_allclose(found["auc"], auc)
    assert_allclose(found["log_loss"], metrics.log_loss(sample.target, probability, **weights))


def test_a_perfect_ranking_has_a_gini_of_one():
    sample, _ = draw(Tweedie(2))
    found = measure(Tweedie(2), sample, np.log(2 * sample.target)[:, None])
    assert_allclose([found["gini"], found["actual_over_expected"]], [1, 0.5])


@pytest.mark.parametrize(("power", "value"), [(1, -1), (1.5, -0.1), (2, 0)])
def test_a_target_out_of_range_is_named(power, value):
    with pytest.raises(InputError, match=f"negative.* {value} in one row"):
        Tweedie(power).check_target(np.array([1.0, value]))


@pytest.mark.parametrize("power", [0.5, 2.5, np.nan, "1.5"])
def test_a_power_out_of_range_is_refused(power):
    with pytest.raises(InputError, match="from 1 to 2"):
        Tweedie(power)


def test_folds_with_different_intercepts_earn_no_ranking():
    sample = Sample(
        (), np.empty((8, 0)), np.array([0, 0, 0, 1, 0, 1, 1, 1]), np.ones(8), np.zeros(8)
    )
    folds = [(np.arange(4), np.ones((4, 1))), (np.arange(4, 8), -np.ones((4, 1)))]
    found = measure_held_out(Binary(), sample, folds)
    assert (found["auc"], found["ks"], found["accuracy"]) == (0.5, 0, 0.25)
