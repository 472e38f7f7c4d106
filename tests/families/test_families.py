import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from glassformer.common.errors import InputError
from glassformer.data.grid.sample import Target
from glassformer.families.base import ScoredRows
from glassformer.families.classification import Binary, Classes, Multiclass
from glassformer.families.regression import Gaussian, Tweedie
from glassformer.fitting.validation import measure_held_out

FAMILIES = [
    Gaussian(),
    Tweedie(1),
    Tweedie(1.4),
    Tweedie(2),
    Binary((0, 1)),
    Multiclass((0, 1, 2, 3)),
]


def draw(family):
    rng = np.random.default_rng(0)
    target = rng.gamma(2, size=60)
    if isinstance(family, Classes):
        target = rng.integers(max(family.n_scores, 2), size=60)
    offset = rng.normal(size=60) * (family.n_scores == 1)
    rows = Target(target, rng.uniform(0.5, 2, 60), offset)
    return rows, rng.normal(size=(60, family.n_scores)).round(1)


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_the_gradient_is_the_slope_of_the_loss(family):
    rows, score = draw(family)
    change = 1e-6 * np.random.default_rng(1).normal(size=score.shape)
    rise = family.loss(rows.value, score + change) - family.loss(rows.value, score - change)
    assert_allclose(2 * (family.gradient(rows.value, score) * change).sum(1), rise, atol=1e-12)


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_the_hessian_is_the_slope_of_the_gradient_where_the_fit_is_right(family):
    rows, score = draw(family)
    target = rows.value if isinstance(family, Classes) else family.predict(score)[:, 0]
    change = 1e-6 * np.random.default_rng(1).normal(size=score.shape)
    rise = family.gradient(target, score + change) - family.gradient(target, score - change)
    assert_allclose(2 * family.hessian(target, np.ones(60), score)(change), rise, atol=1e-12)


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_the_intercept_leaves_no_gradient(family):
    rows, _ = draw(family)
    score = rows.offset[:, None] + family.intercept(rows.value, rows.weight, rows.offset)
    assert_allclose(rows.weight @ family.gradient(rows.value, score), 0, atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES[:4], ids=repr)
def test_regression_measures_match_scikit_learn(family):
    rows, score = draw(family)
    found, pair = (
        ScoredRows(family, rows, score).measure(),
        (rows.value, family.predict(score)[:, 0]),
    )
    weights, power = {"sample_weight": rows.weight}, getattr(family, "power", 0)
    assert_allclose(found["deviance"], metrics.mean_tweedie_deviance(*pair, power=power, **weights))
    assert_allclose(found["rmse"], metrics.root_mean_squared_error(*pair, **weights))
    assert_allclose(found["r2"], metrics.r2_score(*pair, **weights))


@pytest.mark.parametrize("family", FAMILIES[4:], ids=repr)
def test_class_measures_match_scikit_learn(family):
    rows, score = draw(family)
    found, weights = ScoredRows(family, rows, score).measure(), {"sample_weight": rows.weight}
    probability = family.predict(score)
    ranked = probability[:, 1] if family.n_scores == 1 else probability
    auc = metrics.roc_auc_score(rows.value, ranked, multi_class="ovr", **weights)
    assert_allclose(found["auc"], auc)
    assert_allclose(found["log_loss"], metrics.log_loss(rows.value, probability, **weights))


def test_a_perfect_ranking_has_a_gini_of_one():
    rows, _ = draw(Tweedie(2))
    found = ScoredRows(Tweedie(2), rows, np.log(2 * rows.value)[:, None]).measure()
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
    rows = Target(np.array([0, 0, 0, 1, 0, 1, 1, 1]), np.ones(8), np.zeros(8))
    folds = [(np.arange(4), np.ones((4, 1))), (np.arange(4, 8), -np.ones((4, 1)))]
    found = measure_held_out(Binary((0, 1)), rows, folds)
    assert (found["auc"], found["ks"], found["accuracy"]) == (0.5, 0, 0.25)
