"""From an old card's limits to its figures' errors, and from a posterior to new limits."""

import numpy as np
from scipy import linalg

from glassformer.cards.printed import Printed
from glassformer.cards.refit.book import Book, FreeTerm
from glassformer.cards.refit.credibility import Doubt, covariance
from glassformer.cards.refit.rounding import on_link_scale
from glassformer.gam.likelihood import Likelihood
from glassformer.gam.terms.base import WEAK

REACH = 1.96
_ALIKE = 1.5  # up to this ratio of variances, even a steady card is as good as a fresh one


def contrasts(book: Book) -> np.ndarray:
    """(lines, lines): from a change to what limits are of. A relativity is against its term's base,
    and points are against its mean."""
    blocks = (np.eye(len(x.lines)) - _reference(book, x) for x in book.terms)
    return linalg.block_diag(*blocks)


def base_of(book: Book, term: FreeTerm) -> int | None:
    """Among the term's lines with rows, the one whose relativity is 1, if there is one."""
    if book.printed.scale is not None:
        return None
    lines = [book.printed.lines[k] for k in term.lines]
    ranks = {
        at: (line.lower == line.upper, book.share[k])
        for at, (k, line) in enumerate(zip(term.lines, lines, strict=True))
        if line.value == 1
    }
    return max(ranks, key=lambda at: ranks[at], default=None)


def doubt_of(book: Book, rows: Likelihood, free: np.ndarray, information: np.ndarray) -> Doubt:
    """An old figure's variance is one over its line's `information` in the new rows, times how much
    wider its limits are than theirs would be. That takes out the base's part in the limits.

    `free` turns the coefficients of `rows` into a change.
    """
    lower, upper, value, fitted = (
        on_link_scale(book.printed, _column(book.printed, name)[book.free])
        for name in ("lower", "upper", "value", "fitted")
    )
    read_out = contrasts(book) @ free
    fresh = ((read_out @ covariance(rows, np.full(len(free), WEAK**2))) * read_out).sum(axis=1)
    old_weight = _column(book.printed, "weight")[book.free]
    with np.errstate(invalid="ignore", divide="ignore"):
        ratio = ((upper - lower) / (2 * REACH)) ** 2 / fresh
        by_weight = book.experience()[0][book.free] / old_weight
    is_known = np.isfinite(ratio) & (ratio > 0) & (fresh > 1e-12)
    for span in (term.span for term in book.terms):
        own = ratio[span][is_known[span]]
        ratio[span][~is_known[span]] = np.median(own) if len(own) else np.nan
    ratio = np.where(np.isnan(ratio), by_weight, ratio)
    is_guess = np.isnan(fitted) | ((old_weight == 0) & np.isnan(lower))
    has_error = np.isfinite(ratio) & ~is_guess
    typical = np.median(ratio[has_error]) if has_error.any() else 1.0
    return Doubt(
        np.where(has_error, np.minimum(ratio / information, WEAK**2), 0.0),
        np.where(is_guess, 0.0, (value - fitted) ** 2),
        is_guess,
        float(1 - _ALIKE / max(typical, _ALIKE)),
    )


def _reference(book: Book, term: FreeTerm) -> np.ndarray:
    base = base_of(book, term)
    return book.share[term.lines] if base is None else np.eye(len(term.lines))[base]


def _column(printed: Printed, name: str) -> np.ndarray:
    return np.array([getattr(line, name) for line in printed.lines], dtype=float)
