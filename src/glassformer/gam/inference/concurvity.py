"""Concurvity: features that stand in for each other, so that neither's test shows their effect."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from glassformer.common.messages import listing, quote
from glassformer.data.grid.binning import BinnedRows, bin_rows
from glassformer.data.grid.knots import quantile_axes
from glassformer.data.grid.sample import Sample, at_most
from glassformer.gam.inference.proportional import ABSORBED
from glassformer.gam.inference.validity import FEWEST_DF, FEWEST_EVENTS
from glassformer.model.uncertainty import Uncertainty

_MOST_ROWS, _KNOTS = 5000, 33  # enough to place a share within a few per cent
# Past this share of a feature's variance, a partner widens its band two and a half times.
_LEAST_SHARE = 0.85
_CLEARLY_NEEDED = 0.01


def name_concurvity(found: Sequence[Uncertainty], sample: Sample) -> tuple[Uncertainty, ...]:
    """With a note on both of two such features, unless each is clearly needed beside the other."""
    mains = found[: len(sample.features)]
    is_unsure = np.array([not each.p_value < _CLEARLY_NEEDED for each in mains])
    if len(mains) < 2 or not is_unsure.any():
        return tuple(found)
    shares = _shares(sample.take(at_most(_MOST_ROWS, len(sample))))
    shares = np.maximum(shares, shares.T) * (is_unsure[:, None] | is_unsure)
    np.fill_diagonal(shares, 0)
    # A mixed model tells its groups from what is measured on them.
    is_random = [feature.role == "random" for feature in sample.features]
    shares[is_random] = shares[:, is_random] = 0
    is_absorbed = [each.note == ABSORBED for each in mains]
    shares[is_absorbed] = shares[:, is_absorbed] = 0
    noted = [
        _with_partners(each, sample, j, shares[j]) if shares[j].max() > _LEAST_SHARE else each
        for j, each in enumerate(mains)
    ]
    return (*noted, *found[len(mains) :])


def _with_partners(found: Uncertainty, sample: Sample, j: int, shares: np.ndarray) -> Uncertainty:
    closest = [k for k in np.argsort(-shares, kind="stable") if shares[k] > _LEAST_SHARE]
    partners = listing([sample.features[k].name for k in closest], most=3)
    verdict = (
        "it cannot be tested"
        if np.isnan(found.p_value)
        else "a large p-value does not mean that neither matters"
    )
    names = f"{quote(sample.features[j].name)} and {partners}"
    return replace(found, note=f"{names} can stand in for each other, so {verdict}.")


def _shares(sample: Sample) -> np.ndarray:
    """(features, features): how much of the second is known once the first is."""
    n_knots = int(np.clip(len(sample) // FEWEST_EVENTS, 4, _KNOTS))
    rows = bin_rows(sample.values, quantile_axes(sample.features, sample.values, n_knots))
    position = rows.entry + rows.fraction
    nearest = position.round().astype(np.intp)
    signatures = np.stack([_signature(rows, j, position[:, j]) for j in range(len(rows.axes))], 1)
    signatures -= signatures.mean(axis=0)
    total, flat = (signatures**2).sum(axis=(0, 2)), signatures.reshape(len(sample), -1)
    shares = np.zeros((len(total), len(total)))
    for j, entry in enumerate(nearest.T):
        counts = np.bincount(entry)
        spare = len(entry) - np.count_nonzero(counts)
        if spare >= FEWEST_DF:
            means = sparse.csr_array((counts[entry] ** -0.5, (entry, np.arange(len(entry))))) @ flat
            known = (means**2).sum(axis=0).reshape(len(total), -1).sum(axis=1)
            unknown = (total - known) / spare * (len(entry) - 1)  # as for an adjusted R²
            shares[j] = 1 - np.divide(unknown, total, np.ones(len(total)), where=total > 1e-9)
    return shares


def _signature(rows: BinnedRows, feature: int, position: np.ndarray) -> np.ndarray:
    """(rows, 4): a number's place among its knots, or a fixed scatter of its levels."""
    axis = rows.axes[feature]
    if axis.n_levels:
        return np.random.default_rng(0).normal(size=(axis.size, 4))[rows.entry[:, feature]]
    is_ordinary = position < len(axis.knots)
    middle = position[is_ordinary].mean() if is_ordinary.any() else 0.0
    apart = ~is_ordinary * len(axis.knots) / 3
    return np.column_stack([np.where(is_ordinary, position, middle), apart, 0 * apart, 0 * apart])
