import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from glassformer.model.uncertainty import (
    Z_95,
    FactoredBand,
    StretchedBand,
    band_arrays,
    band_from_arrays,
)

RNG = np.random.default_rng(0)
VALUES = RNG.normal(size=(6, 2))
BAND = FactoredBand(RNG.normal(size=(2, 6, 4)), RNG.uniform(size=(6, 2)), 3.0)
COVARIANCE = np.array(
    [f @ f.T + np.diag(v) for f, v in zip(BAND.factor, BAND.variance.T, strict=True)]
)
BETWEEN, CONTRAST = [0.25, 0.75, 0, 0, 0, 0], [0, 1, 0, 0, -0.5, -0.5]


def reach(band, *points):
    lower, upper = band.limits(VALUES, sparse.csr_array(np.array(points)) if points else None)
    return (upper - lower) / 2


def test_any_read_out_has_the_error_of_the_whole_covariance():
    weights = np.array([BETWEEN, CONTRAST])
    errors = 3 * np.sqrt(np.einsum("pe,kef,pf->pk", weights, COVARIANCE, weights))
    for band in (BAND, StretchedBand(VALUES, COVARIANCE, 3.0)):
        lower, upper = band.limits(VALUES, sparse.csr_array(weights))
        assert_allclose(lower, weights @ VALUES - Z_95 * errors)
        assert_allclose(upper, weights @ VALUES + Z_95 * errors)


def test_compressing_keeps_each_entrys_error():
    assert BAND.compressed(2).factor.shape == (2, 6, 2)
    assert_allclose(reach(BAND.compressed(2)), reach(BAND))


def test_an_old_pair_has_limits_at_cells_and_none_for_contrasts():
    band = StretchedBand(VALUES + 10, np.ones((6, 2)), 1.0)
    lower, upper = band.limits(VALUES.reshape(2, 3, 2))
    assert_allclose(lower, VALUES.reshape(2, 3, 2) - 1)
    assert_allclose(upper, VALUES.reshape(2, 3, 2) + 10 + Z_95)
    assert np.isfinite(reach(band, BETWEEN)).all() and np.isnan(reach(band, CONTRAST)).all()


@pytest.mark.parametrize("band", [BAND, StretchedBand(VALUES + 1, COVARIANCE, 3.0)])
def test_a_band_returns_from_its_arrays_if_they_suit_the_table(band):
    assert_allclose(band_from_arrays(band_arrays(band), (6, 2)).limits(VALUES), band.limits(VALUES))
    with pytest.raises(ValueError, match="does not suit"):
        band_from_arrays(band_arrays(band), (7, 2))
