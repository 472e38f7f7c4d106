import numpy as np
import pytest
from numpy.testing import assert_allclose

from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample, Target
from glassformer.data.schema.feature import Feature
from glassformer.families.objective import Objective
from glassformer.families.regression import Gaussian
from glassformer.gam.mains import start_mains
from glassformer.methods.namformer.projection import project, share_left


def projected(values, score, weight=None):
    features = tuple(Feature(j, "number") for j in range(values.shape[1]))
    rows = bin_rows(values, quantile_axes(features, values, 20))
    weight = np.ones(len(values)) if weight is None else weight
    # The GAM has learnt nothing, so all that the tables hold comes from the score.
    target = Target(np.random.default_rng(1).normal(size=len(score)), weight, 0 * score)
    gam = start_mains(rows, Objective.of(Gaussian(), Sample(features, values, target)))
    tables, move = project(gam, score[:, None], target)
    return tables, share_left(move, score[:, None])


def test_correlated_features_get_their_own_effects_and_not_the_marginal_ones():
    rng = np.random.default_rng(0)
    values = rng.uniform(size=(2000, 2)) * 0.5 + rng.uniform(size=(2000, 1))
    tables, share = projected(values, 3 * values[:, 0] + 1)
    first, second = tables.term_scores(values)
    assert_allclose(first[:, 0], 3 * (values[:, 0] - values[:, 0].mean()), atol=0.01)
    assert np.abs(second).max() < 0.01
    assert share < 1e-4


def test_the_share_is_what_no_table_can_hold():
    values = np.random.default_rng(0).uniform(-1, 1, (6000, 2))
    # Variances of 1/3 and 1/9, so the product holds a quarter.
    _, share = projected(values, values[:, 0] + values.prod(axis=1))
    assert share == pytest.approx(0.25, abs=0.03)


def test_noise_is_not_passed_off_as_effects():
    rng = np.random.default_rng(0)
    _, share = projected(rng.normal(size=(600, 30)), rng.normal(size=600))
    assert share > 0.85


def test_weights_decide_which_rows_the_tables_serve():
    values = np.random.default_rng(0).uniform(-1, 1, (3000, 2))
    weight = np.where(values[:, 1] > 0, 1.0, 1e-6)
    tables, _ = projected(values, values.prod(axis=1), weight)
    assert np.diff(tables.mains[0].at(np.array([-0.5, 0.5]))[:, 0]) == pytest.approx(0.5, abs=0.05)
