"""Stretches of time as clusters, so that errors allow for serial correlation (batch means)."""

from dataclasses import replace

import numpy as np

from glassformer.data.grid.sample import Sample
from glassformer.gam.inference.validity import FEWEST_DF


def with_spells(sample: Sample) -> Sample:
    """Both their number and their length grow as the root of the rows, so errors are consistent.

    Rows of one time stay together. Too few times make no series, and groups take precedence.
    """
    if sample.time is None or sample.target.groups is not None:
        return sample
    _, moment, counts = np.unique(sample.time, return_inverse=True, return_counts=True)
    n_spells = max(FEWEST_DF, int(np.sqrt(len(sample)) / 2))
    if len(counts) < FEWEST_DF:
        return sample
    spell = (counts.cumsum() - counts) * n_spells // len(sample)
    if len(np.unique(spell)) < FEWEST_DF:  # a few times hold most rows
        spell = np.arange(len(counts)) * FEWEST_DF // len(counts)
    return replace(sample, target=replace(sample.target, spells=spell[moment]))
