"""The engine's algebra, beside dense matrices."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

from glassformer.common.parallel import on_threads
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.cells import Cells
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample, Target
from glassformer.data.schema.feature import Feature
from glassformer.families.objective import Objective
from glassformer.families.regression import Gaussian, Tweedie
from glassformer.gam.likelihood import Likelihood, Prior, sweep
from glassformer.gam.mains import start_mains
from glassformer.gam.rows import Design, Placing


def binned(n_rows):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_rows, 3)) + rng.normal(size=(n_rows, 1))
    values[::7, 0] = np.nan
    features = tuple(Feature(j, "number") for j in range(3))
    y = rng.poisson(np.exp(np.sin(values[:, 1]))).astype(float)
    sample = Sample(features, values, Target(y, rng.uniform(1, 3, n_rows), np.zeros(n_rows)))
    return sample, bin_rows(values, quantile_axes(features, values, 8))


def dense(rows):
    return [rows.look_up(j, np.eye(axis.size)) for j, axis in enumerate(rows.axes)]


@pytest.mark.parametrize("n_rows", [150, 70_000])
def test_the_pass_over_rows_gives_the_designs_products_on_any_threads(n_rows):
    sample, rows = binned(n_rows)
    design = Design([Placing.of(rows, x) for x in ([0], [1], [2], [0, 2])], n_rows)
    X = np.hstack([*dense(rows), Cells.of(rows, (0, 2)).design.toarray(), np.ones((n_rows, 1))])
    weight, tables = sample.target.weight, np.random.default_rng(1).normal(size=(design.size, 2))

    def products():
        score = design.score(tables)
        return score, design.totals(score), design.cross_products(weight)

    gram = X.T * weight @ X
    for found, expected in zip(products(), (X @ tables, X.T @ (X @ tables), gram), strict=True):
        assert_allclose(found, expected, atol=1e-7)
    own = design.spans[3]
    assert_allclose(design.own_grams(weight)[3].toarray(), gram[own, own], atol=1e-7)
    with on_threads(2):
        shared_out = products()
    assert all(map(np.array_equal, shared_out, products()))


@pytest.mark.parametrize("family", [Gaussian(), Tweedie(1.0)])
def test_the_fit_is_the_penalised_optimum_and_its_edf_the_hat_matrixs(family):
    sample, rows = binned(150)
    gam = start_mains(rows, Objective.of(family, sample)).solved(tolerance=1e-14)
    gam = replace(gam, hessian=replace(gam.hessian, point=gam.point))
    factors = [term.prior.factor for term in gam.terms]
    Z = np.hstack([*map(np.matmul, dense(rows), factors), np.ones((150, 1))])
    penalty, u = np.diag([1.0] * (Z.shape[1] - 1) + [0.0]), np.zeros((Z.shape[1], 1))
    for _ in range(20):
        hessian = Z.T * gam.objective.curvature(Z @ u) @ Z
        u -= np.linalg.solve(hessian + penalty, Z.T @ gam.objective.gradient(Z @ u) + penalty @ u)
    assert_allclose(gam.score, Z @ u, atol=1e-5)
    by_column = np.linalg.solve(hessian + penalty, hessian).diagonal()
    starts = np.cumsum([0, *(factor.shape[1] for factor in factors)])
    assert_allclose(gam.term_edfs(), np.add.reduceat(by_column, starts)[:-1], atol=1e-4)


def test_a_terms_likelihood_with_the_others_integrated_out_gives_the_joint_posterior():
    rng, sizes = np.random.default_rng(0), [3, 1, 4, 2, 5]
    X = rng.normal(size=(40, sum(sizes)))
    scattered = X * rng.gamma(2, size=(40, 1))
    whole = Likelihood(X.T @ X, X.T @ rng.normal(size=(40, 1)), scattered.T @ scattered)
    priors = [Prior(rng.normal(size=(n, n)), rng.normal(size=(n, 1)), 2.0) for n in sizes]
    precisions = [np.linalg.inv(prior.factor @ prior.factor.T) for prior in priors]
    penalty, means = block_diag(*precisions), np.vstack([prior.mean for prior in priors])
    inverse = np.linalg.inv(whole.information + penalty)
    mean = inverse @ (whole.pull + penalty @ means)
    error, ends = inverse @ (whole.meat + 2 * penalty) @ inverse, np.cumsum([0, *sizes])
    seen = []

    def check(k, rows):
        own, within = np.linalg.inv(rows.information + precisions[k]), slice(*ends[k : k + 2])
        assert_allclose(own @ (rows.pull + precisions[k] @ priors[k].mean), mean[within])
        assert_allclose(own @ (rows.meat + 2 * precisions[k]) @ own, error[within, within])
        seen.append(k)
        return priors[k]

    sweep(whole, priors, check)
    assert seen == [0, 1, 2, 3, 4]
