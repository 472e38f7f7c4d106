import numpy as np
import pytest
from scipy.special import expit

from benchmarks.calibration_curve import DESIGNS, FAMILIES, coverage
from glassformer.analysis.calibration_curve import smooth_calibration
from tests.tables import mixed_table, quick


def drawn(n_rows, seed=0):
    """The true chance is the square of the predicted one."""
    rng = np.random.default_rng(seed)
    predicted = expit(rng.normal(size=n_rows))
    return predicted, 1.0 * (rng.random(n_rows) < predicted**2), np.ones(n_rows)


def test_the_curve_finds_a_miscalibration():
    curve = smooth_calibration(*drawn(200_000))
    np.testing.assert_allclose(curve.actual, curve.predicted**2, atol=0.012)
    assert (curve.limits[1] < curve.predicted).all()


def test_weights_undo_an_oversampling():
    predicted, actual, _ = drawn(100_000)
    is_kept = (actual == 1) | (np.arange(len(actual)) % 5 == 0)
    curve = smooth_calibration(predicted, actual, is_kept * np.where(actual == 1, 1e-9, 5e-9))
    np.testing.assert_allclose(curve.actual, curve.predicted**2, atol=0.03)


def test_copies_within_a_group_do_not_narrow_the_band():
    rows = drawn(1500)
    copies = [each.repeat(5) for each in rows]
    once, grouped, naive = (
        np.median(np.ptp(smooth_calibration(*given).limits, axis=0))
        for given in (rows, [*copies, np.arange(1500).repeat(5)], copies)
    )
    assert 0.95 * once < grouped < 1.35 * once
    assert naive < 0.6 * once


def test_too_little_gives_no_curve():
    predicted, actual, weight = drawn(200)
    assert smooth_calibration(predicted, 0 * actual, weight) is None
    assert smooth_calibration(0.3 + 0.4 * (predicted > 0.5), actual, weight) is None
    assert smooth_calibration(predicted, actual, weight, np.arange(200) % 2) is None


def test_separated_classes_and_certain_predictions_stay_finite():
    predicted, _, weight = drawn(500)
    predicted[:20] = np.arange(20) % 2
    curve = smooth_calibration(predicted, 1.0 * (predicted > 0.5), weight)
    assert np.isfinite(curve.limits).all()
    assert curve.actual[0] < 0.05 < 0.95 < curve.actual[-1]


@pytest.mark.parametrize("family", ["gaussian", "binary"])
def test_the_plot_has_the_tenths_the_curve_and_its_band(family):
    X, y = mixed_table(300, family)
    [ax] = quick("gamformer", family, pairs=0).fit(X, y).plot_calibration(X, y).axes
    tenths, curve, _ = ax.lines
    assert (len(tenths.get_xdata()), tenths.get_linestyle()) == (10, "None")
    middle = np.array(curve.get_xydata()[40])
    assert ax.collections[-1].get_paths()[0].contains_point(middle)


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_the_band_covers(name):
    found = [coverage(name, 1000, design, seed) for seed, design in enumerate(30 * DESIGNS)]
    assert 0.9 < np.mean(found) < 0.985
