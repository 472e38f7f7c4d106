"""The pass over rows, against a design matrix that is written out."""

import numpy as np
import pytest

from glassformer.common.parallel import map_chunks, map_columns, on_threads
from glassformer.gam.rows import Design, Placing


def placed(rng, size, n_rows):
    """The term of three entries is a factor."""
    entry = rng.integers(0, size, n_rows).astype(np.uint32)
    fraction = rng.random(n_rows) * (entry < size - 1) * (rng.random(n_rows) < 0.8 * (size != 3))
    dense = np.zeros((n_rows, size + 1))
    dense[np.arange(n_rows), entry] = 1 - fraction
    dense[np.arange(n_rows), entry + 1] = fraction
    return Placing((entry, fraction), (size,)), dense[:, :-1]


@pytest.fixture(scope="module")
def design_and_matrix():
    rng, n_rows = np.random.default_rng(0), 70_000
    terms = [placed(rng, size, n_rows) for size in (5, 3, 4)]
    for (first, down), (second, across) in [terms[:2], terms[1:3]]:
        pair = Placing(first.arrays + second.arrays, first.shape + second.shape)
        terms.append((pair, (down[:, :, None] * across[:, None]).reshape(n_rows, -1)))
    placings, blocks = zip(*terms, strict=True)
    return Design(placings, n_rows), np.hstack([*blocks, np.ones((n_rows, 1))])


@pytest.mark.parametrize("width", [1, 2, 3])
def test_scores_and_totals_are_products_with_the_design(design_and_matrix, width):
    (design, matrix), rng = design_and_matrix, np.random.default_rng(1)
    coefficients, amounts = (rng.normal(size=(size, width)) for size in matrix.shape[::-1])
    np.testing.assert_allclose(design.score(coefficients), matrix @ coefficients, atol=1e-12)
    np.testing.assert_allclose(design.totals(amounts), matrix.T @ amounts, atol=1e-9)


def test_cross_products_of_mains_and_pairs_on_any_number_of_threads(design_and_matrix):
    design, matrix = design_and_matrix
    weight = np.random.default_rng(2).random(len(matrix))
    found = design.cross_products(weight)
    np.testing.assert_allclose(found, matrix.T * weight @ matrix, atol=1e-8)
    with on_threads(3):
        np.testing.assert_array_equal(design.cross_products(weight), found)


@pytest.mark.parametrize("n_rows", [20, 70_000])
def test_the_gram_of_some_columns(design_and_matrix, n_rows):
    (design, matrix), rng = design_and_matrix, np.random.default_rng(3)
    wanted = (0, 1), (3, 14), (1, 2), (0, 2), (2, 0), (4, 9)
    columns = [(k, rng.normal(size=(design.placings[k].size, width))) for k, width in wanted]
    reduced = np.hstack([matrix[:n_rows, design.spans[k]] @ tables for k, tables in columns])
    weight = rng.random(n_rows)
    found = design.take(slice(n_rows)).gram(columns, weight)
    np.testing.assert_allclose(found, reduced.T * weight @ reduced, atol=1e-7)


def test_work_on_a_thread_may_itself_be_shared_out():
    def total(count):
        return sum(map_columns(abs, range(count), 10**6))

    with on_threads(2):
        assert list(map_chunks(total, range(5), 10**6)) == [0, 0, 1, 3, 6]
