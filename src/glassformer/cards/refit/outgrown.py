"""Warning of a level that has left its group, which no refit of the same bands can follow."""

import numpy as np
import scipy

from glassformer.cards.refit.book import Book
from glassformer.common.messages import listing, quote, warn
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL

_FALSE_ALARMS = 0.001  # of a term, whatever its number of levels
_NOTABLE = 0.2  # in a large book every level differs a little, and was grouped knowingly


def warn_of_outgrown_groups(book: Book, moves: np.ndarray) -> None:
    """`moves` lead from the old card's scores to the new one's."""
    sample, score = book.sample, book.old_score + moves[:, None]
    actual, expected = book.printed.family.outcome(sample.target.value, score)
    residual, slopes = sample.target.weight * (actual - expected), book.slopes(moves)
    each = zip(book.scorer.binnings, sample.features, sample.values.T, strict=False)
    for binning, feature, column in each:
        if binning.name in book.held or not feature.levels:
            continue
        level = binning.axes[0].locate(column)[0]
        strays = _strays(level, binning.line, residual, slopes)
        if names := [feature.levels[k] for k in strays if k < len(feature.levels)]:
            warn(
                f"In {quote(binning.name)}, some levels now clearly differ from the rest of their "
                "band, and a refit keeps the bands. Give them rows of their own, and refit again.",
                f"They are {listing(names)}.",
            )


def _strays(
    level: np.ndarray, line: np.ndarray, residual: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    """By a score test of each level against the rest of its line."""
    amounts = (residual, residual**2, slopes, np.ones(len(level)))
    excess, squares, size, n_rows = (np.bincount(level, x, len(line)) for x in amounts)
    all_excess, all_squares, all_size = (
        np.bincount(line, x)[line] for x in (excess, squares, size)
    )
    share = size / (all_size + 1e-300)
    gap, part = excess - share * all_excess, share * (1 - share)
    # One large claim must not pass for evidence, nor must a few rows with none.
    own = (1 - share) ** 2 * squares + share**2 * (all_squares - squares)
    variance = np.maximum(own, part * all_squares)
    is_tested = (n_rows >= ROWS_FOR_ACTUAL) & (part > 1e-9)
    least = scipy.special.chdtri(1, _FALSE_ALARMS / max(is_tested.sum(), 1))
    is_large = np.abs(gap) > _NOTABLE * part * all_size
    return np.flatnonzero(is_tested & is_large & (gap**2 > least * variance))
