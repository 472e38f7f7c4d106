"""Harrell's concordance and the integrated Brier score, with their influence functions."""

from collections.abc import Iterator

import numpy as np

from glassformer.data.schema.survival import ENTRY, EVENT, TIME, is_stratified
from glassformer.families.batches import UNDEFINED, Estimate
from glassformer.families.links import Exp
from glassformer.families.survival.censoring import Censoring
from glassformer.families.survival.risk_sets import ranked
from glassformer.families.survival.strata import Strata

_BRIER_SPAN, _BRIER_TIMES = np.array([0.1, 0.9]), 50
_TRAPEZOID = np.array([0.5, *np.ones(_BRIER_TIMES - 2), 0.5]) / (_BRIER_TIMES - 1)


def concordance(y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> Estimate:
    """Harrell's: how often a row that has its event outscores one that is at risk and outlasts it.

    A pair counts by the product of its weights, and equal scores count as half.
    """
    y = ranked(y) if is_stratified(y) else y  # which keeps pairs within a stratum
    is_event, late = y[:, EVENT] > 0, np.flatnonzero(y[:, ENTRY] > -np.inf)
    # Going back in time, each row joins at its exit and leaves at its entry, and each event asks
    # who is there. At one time: entries leave, the censored join, events ask, and then they join.
    rows = np.concatenate([late, np.flatnonzero(is_event), np.arange(len(y))])
    sizes = len(late), int(is_event.sum()), len(y)
    times = np.concatenate([y[late, ENTRY], y[rows[len(late) :], TIME]])
    turn = np.concatenate([np.zeros(sizes[0]), np.full(sizes[1], 2), 1 + 2 * is_event])
    order = np.lexsort([turn, -times])
    rows = rows[order]
    joining, asking = (weight[rows] * np.repeat(x, sizes)[order] for x in ([-1, 0, 1], [0, 1, 0]))
    rank = np.unique(score, return_inverse=True)[1][rows]
    won, met = asking * _earlier_and_lower(rank, joining), asking * joining.cumsum()
    if not (pairs := met.sum()) > 1e-9 * (asking @ asking):
        return UNDEFINED
    value = won.sum() / pairs

    def influence() -> np.ndarray:
        """The jackknife's, from a row's pairs at its own event and those while it is at risk."""
        back = asking[::-1]
        outscored = _earlier_and_lower(rank.max() - rank[::-1], back)[::-1]
        concordant = np.bincount(rows, won + joining * outscored)
        comparable = np.bincount(rows, met + joining * back.cumsum()[::-1])
        others = np.where(comparable < (1 - 1e-9) * pairs, pairs - comparable, np.nan)
        return (concordant - value * comparable) / others * (1 - 1 / len(y))

    return Estimate.whole(value, influence)


def _earlier_and_lower(rank: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """For each item, the sum of the earlier amounts that have a lower rank. Equal ones count half.

    It splits the sequence by one bit of the ranks at a time, so the cost is n log n.
    """

    def running(amounts: np.ndarray, run: np.ndarray) -> np.ndarray:
        before, starts = amounts.cumsum() - amounts, np.flatnonzero(np.diff(run, prepend=-1))
        return before - before[starts].repeat(np.diff(starts, append=len(run)))

    lower, items = np.zeros(len(rank)), np.arange(len(rank))
    for bit in reversed(range(int(rank.max()).bit_length())):
        is_high = (rank >> bit & 1).astype(bool)
        lower += is_high * running(amounts * ~is_high, rank >> (bit + 1))
        order = is_high.argsort(kind="stable")
        rank, amounts, lower, items = rank[order], amounts[order], lower[order], items[order]
    return np.bincount(items, lower + running(amounts, rank) / 2)


def brier_times(y: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Evenly spaced, from the 10th to the 90th percentile of the rows' times."""
    first, last = _quantiles(y[:, TIME], weight, _BRIER_SPAN)
    if last == y[:, TIME].max() and first < last:  # after the end, nobody is known to survive
        last = np.nextafter(last, -1)
    return np.linspace(first, last, _BRIER_TIMES)


def integrated_brier(
    y: np.ndarray, weight: np.ndarray, score: np.ndarray, strata: Strata
) -> Estimate:
    """The mean over `brier_times` of the Brier score of Graf et al. (1999).

    Rows are weighted by the inverse of their chance of being uncensored. A row that enters late
    counts from then on, given that it survived so far. A stratum counts while it is followed.
    """
    y, codes = strata.within(y), strata.codes(y)
    (time, event, entry), ends = y.T[: ENTRY + 1], strata.ends[codes]
    if not (timed := weight * (ends >= 0)).any():
        return UNDEFINED
    moments, risk, at_entry = brier_times(y, timed), Exp()(score), strata.at_entry(y)
    censoring = Censoring(y, weight, moments)
    for_events = event * censoring.weights(censoring.exit)
    present, places = np.unique(codes, return_inverse=True)

    def by_moment() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each row's share of the weight that has entered, and its part of the Brier score."""
        for moment, hazards in zip(moments, strata.at(moments, present).T, strict=True):
            survival = np.exp(-(hazards[places] - at_entry).clip(min=0) * risk)
            for_survivors = censoring.weights(censoring.clock(moment))
            errors = np.where(
                time > moment, for_survivors * (1 - survival) ** 2, for_events * survival**2
            )
            entered = weight * (entry < moment)
            if is_stratified(y):
                entered *= (moment <= ends) & (for_survivors > 0)
            share = entered / entered.sum()
            yield share, share * errors

    briers = np.array([errors.sum() for _, errors in by_moment()])
    value = _TRAPEZOID @ briers

    def influence() -> np.ndarray:
        """Through a row's own errors, the censoring curve, and the ends of the span of times."""
        own, slopes = np.zeros(len(y)), np.zeros(())
        for part, moment, (share, errors) in zip(_TRAPEZOID, moments, by_moment(), strict=True):
            own += part * (errors - share * errors.sum())
            until = np.minimum(censoring.exit, censoring.clock(moment))
            slopes = slopes + censoring.slopes(part * errors, until)
        own += censoring.influence(slopes)
        if span := moments[-1] - moments[0]:
            by_end = np.array([value - briers[0], briers[-1] - value]) / span
            own += by_end @ _quantile_influence(time, timed, _BRIER_SPAN)
        return own

    return Estimate.whole(value, influence)


def _quantiles(values: np.ndarray, weight: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return np.quantile(values, levels, weights=weight, method="inverted_cdf")


def _quantile_influence(values: np.ndarray, weight: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """(levels, rows). The density is read across each quantile's 95% limits (Woodruff, 1952)."""
    share = weight / weight.sum()
    reach = 1.96 * np.sqrt(levels * (1 - levels) * (share @ share))
    around = (levels + np.outer([-1, 0, 1], reach)).clip(0, 1)
    low, middle, high = _quantiles(values, weight, around.ravel()).reshape(around.shape)
    is_above = values > middle[:, None]
    sparsity = (high - low) / (around[2] - around[0])
    return sparsity[:, None] * share * (is_above - (is_above @ share)[:, None])
