"""Sums by knot must not show where a row lies between two knots."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.sample import Sample, Target
from glassformer.data.schema.feature import Feature
from glassformer.families.regression import Gaussian
from glassformer.model.profiles import profile_terms
from glassformer.model.tables import Main, Pair, Tables

AXIS = Axis(np.array([0.0, 1, 2, 3, 4, 5]))
SHAPE = np.array([0.0, 1, 2, 4, 5, 7, 0, 0])[:, None]


def profiles(lone, other):
    """One row lies alone between the last two knots, and another in the thinnest gap but that."""
    rng = np.random.default_rng(0)
    x = np.array([lone, other, *rng.uniform(2, 3, 11), *rng.uniform(0, 2, 187)])
    values = np.column_stack([x, rng.integers(4, size=200)])
    terms = [Main(AXIS, SHAPE), Main(AXIS, SHAPE)]
    terms = [Main(AXIS, m.values - m.at(v).mean()) for m, v in zip(terms, values.T, strict=True)]
    pair = Pair((0, 1), (AXIS, AXIS), (SHAPE @ SHAPE.T)[..., None])
    pair = Pair((0, 1), pair.axes, pair.values - pair.cells(values).look_up(pair.flat).mean())
    tables = Tables(np.zeros(1), tuple(terms), (pair,))
    features = tuple(Feature(name=j, kind="number") for j in range(2))
    sample = Sample(features, values, Target(rng.normal(size=200), np.ones(200), np.zeros(200)))
    score = terms[0].at(x) + terms[1].at(values[:, 1])
    return tables, profile_terms(tables, Gaussian(), sample, score)


def test_a_mains_shares_are_the_same_wherever_its_lone_row_lies():
    # Both gaps rise by two, so the two rows' moves leave the curve's mean as it was.
    (_, (one, *_)), (_, (other, *_)) = profiles(4.7, 2.3), profiles(4.9, 2.1)
    for name in ("rows", "share", "marginal", "actual"):
        assert_allclose(getattr(one, name), getattr(other, name), atol=1e-12, err_msg=name)


def test_a_lone_rows_score_is_not_kept():
    tables, (main, *_) = profiles(4.7, 2.3)
    assert main.rows[5] == 1
    typical = main.marginal[5] + main.to_typical[5]
    scores = tables.mains[0].at(np.array([4.7])) + tables.mains[1].values[:4].T
    assert np.abs(typical[:, None] - scores).min() > 1e-3


def test_a_pair_has_weight_only_in_its_rows_nearest_cells():
    pair = profiles(4.7, 2.3)[1][2]
    assert ((pair.share > 0) == (pair.rows > 0)).all()


@pytest.mark.parametrize("term", range(3))
def test_each_term_has_mean_zero_under_its_shares(term):
    tables, found = profiles(4.7, 2.3)
    share = found[term].share.ravel()
    assert_allclose([share.sum(), *share @ tables.by_term[term].flat], [1, 0], atol=1e-12)
