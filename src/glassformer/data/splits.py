"""Inner splits that keep groups whole and run forward in time."""

from typing import NamedTuple

import numpy as np

from glassformer.data.sample import Sample
from glassformer.errors import InputError


class Split(NamedTuple):
    train: np.ndarray
    held_out: np.ndarray


def inner_splits(
    sample: Sample, n_splits: int, fraction: float, rng: np.random.Generator, *, stratify: bool
) -> list[Split]:
    """Splits that each hold out about `fraction` of the rows.

    They hold out different rows for as long as there are any, except with `time`, where each
    holds out the latest rows.
    """
    if len(sample) < 2:
        raise InputError("Cannot hold out rows from 1 sample: at least 2 rows are needed.")
    if sample.time is not None:
        return [_forward_split(sample.time, sample.groups, fraction)] * n_splits
    if sample.groups is not None:
        place = _shuffle_groups(sample.groups, rng)
    else:
        place = _shuffle_rows(sample.target if stratify else np.zeros(len(sample)), rng)
    return [_window(place, k * fraction, fraction) for k in range(n_splits)]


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


def _forward_split(time: np.ndarray, groups: np.ndarray | None, fraction: float) -> Split:
    """Hold out the latest rows. With groups, hold out those that start latest."""
    start = time if groups is None else _first_time_of_group(time, groups)
    starts, counts = np.unique(start, return_counts=True)
    if len(starts) < 2:
        cause = "holds one value" if groups is None else "starts at one value in every group"
        raise InputError(f"The `time` column {cause}, so no later rows can be held out.")
    later_share = 1 - counts.cumsum()[:-1] / len(time)
    cut = starts[1 + np.abs(later_share - fraction).argmin()]
    # Late rows of early groups are on neither side: either would leak.
    return Split(np.flatnonzero(time < cut), np.flatnonzero(start >= cut))


def _first_time_of_group(time: np.ndarray, groups: np.ndarray) -> np.ndarray:
    first = np.full(groups.max() + 1, np.inf)
    np.minimum.at(first, groups, time)
    return first[groups]
