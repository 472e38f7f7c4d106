import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import bin_rows
from glassformer.data.grid.knots import add_tree_knots, quantile_axes
from glassformer.data.schema.feature import Feature
from glassformer.partitions.arrays import Partitions, add, collected, side_by_side
from glassformer.partitions.runner import Runner

NUMBER = Feature("x", "number")


def look_up(axis, table, values):
    rows = bin_rows(np.array(values, dtype=float)[:, None], [axis])
    return rows.look_up(0, np.array(table, dtype=float)[:, None])[:, 0]


def test_a_table_is_linear_between_knots_and_flat_beyond_them():
    axis = Axis(np.array([0.0, 1.0, 5.0]), special=(2.0,))
    values = [-np.inf, 0, 0.25, 3, 5, 1e300, 2, np.nan]
    assert_allclose(look_up(axis, [10, 20, 0, 7, 8, 0], values), [10, 10, 12.5, 10, 0, 0, 7, 8])


def test_a_step_is_closed_on_the_left():
    axis = Axis(np.array([0.0, 1.0]), steps=True)
    assert_allclose(look_up(axis, [3, 4, 0, 0], [-1, 0.999, 1, 2]), [3, 3, 4, 4])


def test_levels_missing_and_unseen_have_entries_of_their_own():
    assert_allclose(look_up(Axis(np.empty(0), 2), [1, 2, 3, 4], [1, 0, np.nan, -1]), [2, 1, 3, 4])


def test_knots_at_the_ends_of_the_float_range_do_not_overflow():
    assert_allclose(look_up(Axis(np.array([-1.7e308, 1.7e308])), [0, 2, 0, 0], [0]), [1])


@pytest.mark.parametrize("power", [1, 9])
def test_many_rows_are_placed_as_few_are(power):
    rng = np.random.default_rng(0)
    axis = Axis(np.sort(rng.normal(size=40)) ** power)
    near_knots = [np.nextafter(axis.knots, side) for side in (-np.inf, np.inf)]
    values = np.concatenate([rng.normal(size=6000), axis.knots, *near_knots, [np.nan, np.inf]])
    in_parts = [axis.locate(part) for part in np.array_split(values, 10)]
    assert_array_equal(axis.locate(values), np.concatenate(in_parts, axis=1))


def test_a_common_value_leaves_the_knots_to_the_others():
    column = np.concatenate([np.zeros(9000), np.arange(1.0, 1001)])
    [axis] = quantile_axes([NUMBER], column[:, None], 21)
    assert (len(axis.knots), axis.knots[0], axis.knots[-1]) == (21, 0, 1000)
    assert np.diff(axis.knots).max() <= 60  # 53, between figures that are round


def test_special_codes_and_infinities_are_never_knots():
    column = np.array([-7, 1, 2, np.inf, np.nan])
    [axis] = quantile_axes([Feature("x", "number", special=(-7.0,))], column[:, None])
    assert axis.knots.tolist() == [1, 2]


def test_a_tree_puts_knots_on_both_sides_of_a_jump_in_unix_times():
    values = 1.7e9 + np.arange(200.0)[:, None]
    axes, target = quantile_axes([NUMBER], values, 2), 1.0 * (values > 1.7e9 + 76)
    [sharp] = add_tree_knots(axes, values, target, np.ones(200), n_leaves=2)
    [middle] = add_tree_knots(axes, values, target, np.ones(200), n_leaves=2, both_sides=False)
    assert (sharp.knots - 1.7e9).tolist() == [0, 76, 77, 200]
    assert (middle.knots - 1.7e9).tolist() == [0, 76.5, 200]


def test_rows_on_a_coarser_axis_are_as_if_binned_there():
    values = np.random.default_rng(0).uniform(0, 8, (500, 1))
    fine, coarse = Axis(np.arange(9.0)), Axis(np.array([0.0, 3.0, 8.0]))
    found, exact = bin_rows(values, [fine]).coarsened(0, coarse), bin_rows(values, [coarse])
    assert (found.entry == exact.entry).all()
    np.testing.assert_allclose(found.fraction, exact.fraction, atol=1e-14)


def test_partitions_keep_the_entries_of_very_many_levels():
    pytest.importorskip("dask")
    codes, axis = np.array([0.0, 65_536, 69_999, np.nan]), Axis(np.empty(0), n_levels=70_000)
    stored, _ = (runner := Runner()).keep(lambda: [([codes], None)], [()], add)
    columns = Partitions(runner, [[4]]).arrays(stored, [codes[:2]])
    entry = bin_rows(side_by_side(columns), [axis]).entry[:, 0]
    assert collected(entry).tolist() == [0, 65_536, 69_999, axis.missing]
