import numpy as np
import pytest

from glassformer.data.grid.axes import Axis

KNOTS = np.sort(np.random.default_rng(0).normal(size=30))


@pytest.mark.parametrize("steps", [False, True])
@pytest.mark.parametrize("knots", [KNOTS[::4], KNOTS[3:20:5], KNOTS[5:6], KNOTS[::4] + 0.01])
def test_entries_on_a_finer_axis_change_no_result(knots, steps):
    fine, coarse = (Axis(each, special=(-7.0,), steps=steps) for each in (KNOTS, knots))
    drawn = np.random.default_rng(1).normal(0, 2, 5000)
    values = np.concatenate([drawn, KNOTS, np.nextafter(KNOTS, -9), [np.nan, -7, np.inf, -np.inf]])
    helped = coarse.locate(values, (fine, fine.locate(values)[0]))
    np.testing.assert_array_equal(helped, coarse.locate(values))


@pytest.mark.parametrize("n_knots", [2, 128, 129, 400])
@pytest.mark.parametrize("spread", [1e-290, 1, 1e300])
def test_the_grid_for_many_rows_finds_what_a_search_does(n_knots, spread):
    rng = np.random.default_rng(0)
    knots = np.sort(rng.normal(0, spread, n_knots))
    values = np.concatenate([rng.normal(0, spread, 5000), knots, np.nextafter(knots, -np.inf)])
    entry, _ = Axis(knots).locate(np.append(values, np.nan))
    np.testing.assert_array_equal(entry, [*knots[1:].searchsorted(values, side="right"), n_knots])
