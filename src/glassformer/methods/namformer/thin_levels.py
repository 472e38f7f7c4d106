"""Thin levels, with the effect that the networks give them on other rows.

A network can learn one odd row by heart, and a projection lays that on the row's thin level. The
remainder then cancels it on all other rows, so shrinking the level would leave the opposite effect.
"""

from collections.abc import Callable, Iterator

import numpy as np

from glassformer.data.grid.sample import Sample, at_most
from glassformer.model.tables import Tables
from glassformer.smoothing.credibility import THIN

_MOST_LEVELS, _PROBE_ROWS = 20, 128


def with_probed_levels(
    tables: Tables, score_of: Callable[[np.ndarray], np.ndarray], sample: Sample
) -> Tables:
    """Each of the largest thin effects takes what the remainder, on average, adds at its level."""
    probe = sample.values[at_most(_PROBE_ROWS, len(sample))]

    def mean_remainder(values: np.ndarray) -> np.ndarray:
        return (score_of(values) - tables.score(values)).mean(axis=0)

    for _, j, row in sorted(_thin_levels(tables, sample), reverse=True)[:_MOST_LEVELS]:
        main, moved = tables.mains[j], probe.copy()
        moved[:, j] = sample.values[row, j]
        entry, weight = main.axis.locate(sample.values[:, j])[0], sample.target.weight
        share = np.bincount(entry, weight, main.axis.size) / weight.sum()
        change = np.zeros(main.values.shape)
        change[entry[row]] = mean_remainder(moved) - mean_remainder(probe)
        tables = tables.with_change(j, change, share)
    return tables


def _thin_levels(tables: Tables, sample: Sample) -> Iterator[tuple[float, int, int]]:
    """The effect's size, the feature and one of the rows. Codes and gaps count as levels."""
    for j, main in enumerate(tables.mains):
        entries = main.axis.locate(sample.values[:, j])[0]
        entry, row, count = np.unique(entries, return_index=True, return_counts=True)
        for k in np.flatnonzero((count <= THIN) & (entry >= len(main.axis.knots))):
            yield float(np.abs(main.values[entry[k]]).max()), j, int(row[k])
