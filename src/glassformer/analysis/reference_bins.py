"""The training rows' bins of a feature or the score, and the PSI of new rows against them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.model.histograms import RESOLUTION, Histogram
from glassformer.model.terms import Term

Reading = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Each row's bin; whether the fit never saw its like; and whether it is out of range, or NaN."""

_MOST_LEVEL_BINS, _N_RUNS = 20, 10
_ROUNDING = 1e-8  # in a score


@dataclass(frozen=True, eq=False)
class ReferenceBins:
    expected: np.ndarray
    """The share of the weight that each bin should have, if nothing has moved."""
    read: Callable[[np.ndarray], Reading]
    renewal: np.ndarray | None = None
    """How those shares change in fresh rows, some of which have levels that the fit never saw."""
    histogram: Histogram | None = None
    """If it gives the first bins. One more follows them, for values beyond its range."""
    bins: np.ndarray | None = None
    """Each entry's, for a feature."""

    def psi(self, found: np.ndarray, n_fit: float, n_new: float) -> float:
        """The rows may be fresh, or the training rows again, or some of each. None is drift."""
        if not self.expected.any():
            return np.nan
        if self.renewal is None or not self.renewal.any():
            return stability_index(self.expected, found, n_fit, n_new)
        mixtures = (self.expected + fresh * self.renewal for fresh in np.linspace(0, 1, 11))
        return min(stability_index(x * (x > 1e-12), found, n_fit, n_new) for x in mixtures)

    @classmethod
    def of_score(cls, histogram: Histogram) -> "ReferenceBins":
        slack = RESOLUTION * np.ptp(histogram.edges) + _ROUNDING

        def read(score: np.ndarray) -> Reading:
            is_beyond = histogram.is_beyond(score, slack)
            return _bins(histogram, score, is_beyond), np.zeros(len(score), bool), is_beyond

        return cls(np.append(histogram.shares, 0), read, histogram=histogram)

    @classmethod
    def of_main(cls, term: Term) -> "ReferenceBins":
        axis, share, histogram = term.table.axes[0], term.profile.share, term.profile.histogram
        n_knots, span = len(axis.knots), term.features[0].span
        if n_knots and histogram is None and not axis.steps:
            raise InputError(
                f"The model was saved without the counts of {quote(term.name)} that drift is "
                "measured against. Fit it again with this version."
            )
        is_new = (share == 0) & (np.arange(axis.size) >= n_knots) & share.any()
        is_new[axis.unseen] = True
        if histogram is None and n_knots == 1 and span and span[0] == span[1]:
            # A card's one band would hold any change in a constant.
            histogram = Histogram(np.array(span), share[:1])
        if histogram is None:
            bins = _entry_bins(term)
            expected, renewal = np.bincount(bins, share), _renewal(term, bins)
        else:
            renewal = None
            bins = np.arange(axis.size) - n_knots + len(histogram.shares) + 1
            expected = np.array([*histogram.shares, 0, *share[n_knots:]])

        def read(values: np.ndarray) -> Reading:
            entry = axis.locate(values)[0]
            if histogram is None:
                return bins[entry], is_new[entry], np.full(len(values), np.nan if n_knots else 0)
            is_ordinary, is_beyond = entry < n_knots, histogram.is_beyond(values)
            own = np.where(is_ordinary, _bins(histogram, values, is_beyond), bins[entry])
            return own, is_new[entry], is_ordinary & is_beyond

        return cls(expected / (expected.sum() or 1), read, renewal, histogram, bins)


def stability_index(expected: np.ndarray, found: np.ndarray, n_fit: float, n_new: float) -> float:
    """The PSI. An empty bin is given half a row, but no more than its share on the other side."""
    used = (expected > 0) | (found > 0)
    expected, found = expected[used], found[used]
    before = np.where(expected > 0, expected, np.minimum(0.5 / n_fit, found))
    after = np.where(found > 0, found, np.minimum(0.5 / n_new, expected))
    return float((after - before) @ np.log(after / before))


def _bins(histogram: Histogram, numbers: np.ndarray, is_beyond: np.ndarray) -> np.ndarray:
    """Values beyond a lump get one more bin. In the lump's own, they would pass for it."""
    is_apart = is_beyond & histogram.has_lumps
    return np.where(is_apart, len(histogram.shares), histogram.bin_of(numbers))


def _entry_bins(term: Term) -> np.ndarray:
    """Each entry's bin, for levels or for steps with no histogram."""
    axis, profile = term.table.axes[0], term.profile
    bins = np.arange(axis.size)
    if profile.marginal is None:  # a card, which spreads a band's weight evenly on its entries
        traits = np.column_stack([term.values, profile.share])
        bins = np.unique(traits, axis=0, return_inverse=True)[1].ravel()
    if len(np.unique(bins[: axis.n_levels])) > _MOST_LEVEL_BINS:
        bins = _thin_levels_joined(bins, profile.share, axis.n_levels)
    return bins


def _renewal(term: Term, bins: np.ndarray) -> np.ndarray | None:
    """Good and Turing's: a row that is alone in its level would be unseen, had it come later."""
    axis, profile = term.table.axes[0], term.profile
    if profile.marginal is None:  # a card
        return None
    is_lone = (profile.rows == 1) & (np.arange(axis.size) < axis.n_levels)
    change = -np.bincount(bins, profile.share * is_lone)
    change[bins[axis.unseen]] -= change.sum()
    return change


def _thin_levels_joined(bins: np.ndarray, share: np.ndarray, n_levels: int) -> np.ndarray:
    """In runs of about a tenth of the weight. Many thin bins would raise the PSI by chance."""
    mass = np.bincount(bins, share)
    is_thin = (mass < 1 / _MOST_LEVEL_BINS) & np.isin(np.arange(len(mass)), bins[:n_levels])
    runs = (_N_RUNS * ((mass * is_thin).cumsum() - mass / 2)).astype(int)
    joined = np.where(is_thin, -1 - runs, np.arange(len(mass)))
    return np.unique(joined, return_inverse=True)[1][bins]
