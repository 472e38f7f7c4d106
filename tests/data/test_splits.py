import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glassformer.common.errors import InputError
from glassformer.data.grid.sample import Sample, Target
from glassformer.data.grid.splits import inner_splits


def splits_of(n_rows, n_splits=5, fraction=0.2, target=None, groups=None, time=None):
    zeros = np.zeros(n_rows)
    sample = Sample(
        (),
        zeros[:, None],
        Target(zeros if target is None else target, zeros + 1, zeros, groups),
        time,
    )
    return inner_splits(sample, n_splits, fraction, np.random.default_rng(0), strata=lambda y: y)


def test_folds_share_out_the_rows_and_a_rare_class():
    target = 1 * (np.arange(100) < 10)
    splits = splits_of(100, target=target)
    assert sorted(np.concatenate([s.held_out for s in splits])) == list(range(100))
    assert [target[s.held_out].sum() for s in splits] == [2] * 5


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(0, 8), min_size=2, max_size=40).filter(lambda g: len(set(g)) > 1))
def test_a_group_is_never_on_both_sides(groups):
    groups = np.array(groups)
    for train, held_out in splits_of(len(groups), groups=groups):
        assert len(train) and len(held_out) and len(train) + len(held_out) == len(groups)
        assert not set(groups[train]) & set(groups[held_out])


def test_held_out_rows_are_the_latest_and_ties_stay_together():
    time = np.random.default_rng(0).permutation(100) // 10
    for train, held_out in splits_of(100, time=time):
        assert (set(time[train]), set(time[held_out])) == (set(range(8)), {8, 9})


def test_groups_and_time_hold_together():
    groups = np.arange(200) // 4
    time = groups + np.arange(200) % 4 * 3.0
    [(train, held_out)] = splits_of(200, 1, groups=groups, time=time)
    assert time[train].max() < time[held_out].min()
    assert not set(groups[train]) & set(groups[held_out])
    assert len(train) > 130 and len(held_out) > 20


def test_a_panel_whose_groups_all_start_together_is_split_both_ways():
    groups, time = np.divmod(np.arange(300), 12)
    for train, held_out in splits_of(300, groups=groups, time=1.0 * time):
        assert time[train].max() < time[held_out].min()
        assert not set(groups[train]) & set(groups[held_out])
        assert len(train) > 150 and len(held_out) >= 10


@pytest.mark.parametrize("role", ["groups", "time"])
def test_one_group_or_one_time_is_an_error(role):
    with pytest.raises(InputError, match=f"`{role}` column holds one"):
        splits_of(10, **{role: np.zeros(10, dtype=int)})
