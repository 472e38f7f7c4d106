"""Inner splits that keep groups whole and run forward in time."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from glassformer.common.errors import InputError
from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.sample import LARGE_ROWS, Sample
from glassformer.partitions.arrays import all_but

_FEWEST_ROWS_TO_SPARE = 50

Strata = Callable[[np.ndarray], np.ndarray]
"""From the target's values to the kinds of row that a split should share out evenly."""


class Split(NamedTuple):
    train: np.ndarray
    held_out: np.ndarray


def held_out_rows(folds: Iterable[tuple[Split, Any]]) -> np.ndarray:
    """Those that any of the folds holds out, in order."""
    return np.unique(np.concatenate([split.held_out for split, _ in folds]))


def inner_splits(
    sample: Sample, n_splits: int, fraction: float, rng: np.random.Generator, strata: Strata
) -> list[Split]:
    """Splits that each hold out about `fraction` of the rows.

    They hold out different rows for as long as there are any, except with `time`, where each
    holds out the latest rows.
    """
    if len(sample) < 2:
        raise InputError("Cannot hold out rows from 1 sample: at least 2 rows are needed.")
    if sample.time is not None:
        return [_forward_split(sample, fraction, rng) for _ in range(n_splits)]
    if (units := sample.target.units) is not None:
        place = _shuffle_groups(units, rng)
    else:
        place = _shuffle_rows(strata(sample.target.value), rng)
    return [_window(place, k * fraction, fraction) for k in range(n_splits)]


def splits_by_rank(sample: Sample, n_splits: int, fraction: float) -> list[Split] | None:
    """For a large table of independent rows, which are in the order of their hashes.

    Each holds out other evenly spaced rows: that fraction, but no more than can be gathered.
    """
    if len(sample) <= LARGE_ROWS or sample.are_rows_tied:
        return None
    count = min(int(fraction * len(sample)), LARGE_ROWS)
    held_out = (np.arange(count) * len(sample) // count + k for k in range(n_splits))
    return [Split(all_but(sample.values, rows), rows) for rows in held_out]


def split_by_content(sample: Sample, rows: BinnedRows, strata: Strata) -> Split | None:
    """Hold out a fifth with no seed, alike in whatever order rows, columns and classes come.

    It is None where no rows can be spared.
    """
    if len(sample) < _FEWEST_ROWS_TO_SPARE:
        return None
    codes = np.random.default_rng(0).integers(2**40, size=max(axis.size for axis in rows.axes))
    likeness = np.asarray(sum(codes[each] for each in rows.entry.T))
    target, rng = sample.target, np.random.default_rng(0)
    kinds = _commonest_first(strata(target.value), likeness)
    order = likeness.argsort()
    if not np.diff(likeness[order]).all():  # only ties need the slower sort by several keys
        ties = [target.weight, *np.atleast_2d(target.value.T), kinds]
        order = np.lexsort([*ties, rows.fraction.sum(axis=1).round(6), likeness])
    no_features = replace(sample, values=sample.values[:, :0])  # which would be copied in vain
    try:
        [split] = inner_splits(no_features.take(order), 1, 0.2, rng, lambda _: kinds[order])
    except InputError:
        return None
    return Split(np.sort(order[split.train]), np.sort(order[split.held_out]))


def _commonest_first(kinds: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """The kinds numbered by their rows alone, whatever they are called."""
    _, codes, counts = np.unique(kinds, return_inverse=True, return_counts=True)
    return np.lexsort([np.bincount(codes, likeness % 2**20), -counts]).argsort()[codes]


def _shuffle_rows(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random place in [0, 1) for each row, with every stratum spread evenly."""
    order = rng.permutation(len(strata))
    place = np.empty(len(strata))
    for stratum in np.unique(strata):
        rows = order[strata[order] == stratum]
        place[rows] = (np.arange(len(rows)) + rng.random()) / len(rows)
    return place


def _shuffle_groups(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random place in [0, 1) for each row, shared by its group."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError("The `groups` column holds one group, so none can be held out.")
    order = rng.permutation(len(sizes))
    place = np.empty(len(sizes))
    place[order] = (sizes[order].cumsum() - sizes[order] / 2) / len(groups)
    return place[codes]


def _window(place: np.ndarray, start: float, width: float) -> Split:
    distance = (place - start) % 1
    held_out = (distance < width) | (distance == distance.min())
    held_out &= distance < distance.max()
    return Split(np.flatnonzero(~held_out), np.flatnonzero(held_out))


def _forward_split(sample: Sample, fraction: float, rng: np.random.Generator) -> Split:
    """Hold out the latest rows. With groups, take them from the groups that start latest.

    Late rows of the other groups, and early rows of those, are on neither side: either would leak.
    """
    time, groups = np.asarray(sample.time), sample.target.units
    cuts = np.unique(np.quantile(time, np.linspace(0, 1, 201), method="higher"))[1:]
    if not len(cuts):
        raise InputError("The `time` column holds one value, so no later rows can be held out.")
    sides = [(np.ones(len(time), dtype=bool),) * 2]
    if groups is not None:
        lateness = _rank_by_start(time, groups, rng)
        least = np.quantile(lateness, 1 - np.minimum(fraction * np.array([1, 1.5, 2]), 0.9))
        sides = [(lateness < rank, lateness >= rank) for rank in np.maximum(least, 1)]
    merit, split = max((_best_cut(time, *s, cuts, fraction) for s in sides), key=lambda x: x[0])
    if merit == 0:
        raise InputError("No group has rows later than another's, so none can be held out.")
    return split


def _best_cut(
    time: np.ndarray, early: np.ndarray, late: np.ndarray, cuts: np.ndarray, fraction: float
) -> tuple[float, Split]:
    """Its merit is highest when no row is lost and `fraction` of them are held out."""
    n_train = np.sort(time[early]).searchsorted(cuts)
    n_held_out = late.sum() - np.sort(time[late]).searchsorted(cuts)
    merits = n_train ** (1 - fraction) * n_held_out**fraction
    is_before = time < cuts[merits.argmax()]
    return merits.max(), Split(np.flatnonzero(early & is_before), np.flatnonzero(late & ~is_before))


def _rank_by_start(time: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rank of each row's group by its first time, with ties in random order."""
    start = np.full(groups.max() + 1, np.inf)
    np.minimum.at(start, groups, time)
    return np.lexsort([rng.random(len(start)), start]).argsort()[groups]
