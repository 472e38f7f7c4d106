"""Mean outcomes by entry, pooled where an entry has too few rows to show."""

from collections.abc import Sequence

import numpy as np

from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL


def discreet_means(
    totals: np.ndarray, share: np.ndarray, rows: np.ndarray, bands: Sequence[np.ndarray]
) -> np.ndarray:
    """`totals` over `share`, or 0 where there is no share. `bands` numbers each side's entries.

    A band with a thin entry has one mean for all its entries, so a card still shows its true one.
    Bands that are thin themselves share a mean too or, if even that is thin, take the overall one.
    """
    band = np.ravel_multi_index(np.ix_(*bands), rows.shape).ravel()
    totals, mass, counts = totals.ravel(), share.ravel(), rows.ravel()
    is_thin = (counts < ROWS_FOR_ACTUAL) & (mass > 0)
    size = len(band)
    group = np.where(np.bincount(band, is_thin)[band] > 0, size + band, np.arange(size))
    is_left = (np.bincount(band, counts)[band] < ROWS_FOR_ACTUAL) & (mass > 0)
    group[is_left] = 2 * size
    means = np.bincount(group, totals)[group] / np.maximum(np.bincount(group, mass)[group], 1e-300)
    if counts[is_left].sum() < ROWS_FOR_ACTUAL:
        means[is_left] = totals.sum() / mass.sum()
    return np.where(mass > 0, means, 0.0).reshape(rows.shape)
