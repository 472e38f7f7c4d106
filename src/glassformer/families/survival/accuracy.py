"""How well scores rank censored times, and how near predicted survival comes to what happened."""

import numpy as np

from glassformer.data.schema.survival import ENTRY, EVENT, TIME
from glassformer.families.links import Exp
from glassformer.families.survival.curves import Baseline, KaplanMeier

_BRIER_SPAN, _BRIER_TIMES = (0.1, 0.9), 50


def concordance(y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> float:
    """Harrell's: how often a row that has its event outscores one that is at risk and outlasts it.

    A pair counts by the product of its weights, and equal scores count as half.
    """
    is_event, late = y[:, EVENT] > 0, np.flatnonzero(y[:, ENTRY] > -np.inf)
    # Going back in time, each row joins at its exit and leaves at its entry, and each event asks
    # who is there. At one time: entries leave, the censored join, events ask, and then they join.
    rows = np.concatenate([late, np.flatnonzero(is_event), np.arange(len(y))])
    sizes = len(late), int(is_event.sum()), len(y)
    times = np.concatenate([y[late, ENTRY], y[rows[len(late) :], TIME]])
    turn = np.concatenate([np.zeros(sizes[0]), np.full(sizes[1], 2), 1 + 2 * is_event])
    order = np.lexsort([turn, -times])
    joining, asking = (
        (weight[rows] * np.repeat(part, sizes))[order] for part in ([-1, 0, 1], [0, 1, 0])
    )
    lower, equal = _earlier(np.unique(score, return_inverse=True)[1][rows[order]], joining, asking)
    pairs = asking @ joining.cumsum()
    return (lower + equal / 2) / pairs if pairs > 1e-9 * (asking @ asking) else np.nan


def _earlier(rank: np.ndarray, amounts: np.ndarray, asking: np.ndarray) -> tuple[float, float]:
    """The `asking`-weighted sums of the earlier amounts that have a lower rank, and an equal one.

    It splits the sequence by one bit of the ranks at a time, so the cost is n log n.
    """

    def running(amounts: np.ndarray, run: np.ndarray) -> np.ndarray:
        before, starts = amounts.cumsum() - amounts, np.flatnonzero(np.diff(run, prepend=-1))
        return before - before[starts].repeat(np.diff(starts, append=len(run)))

    lower = 0.0
    for bit in reversed(range(int(rank.max()).bit_length())):
        is_high = (rank >> bit & 1).astype(bool)
        lower += (asking * is_high) @ running(amounts * ~is_high, rank >> (bit + 1))
        order = is_high.argsort(kind="stable")
        rank, amounts, asking = rank[order], amounts[order], asking[order]
    return lower, asking @ running(amounts, rank)


def brier_times(y: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Evenly spaced, from the 10th to the 90th percentile of the rows' times."""
    first, last = np.quantile(y[:, TIME], _BRIER_SPAN, weights=weight, method="inverted_cdf")
    if last == y[:, TIME].max() and first < last:  # after the end, nobody is known to survive
        last = np.nextafter(last, -1)
    return np.linspace(first, last, _BRIER_TIMES)


def integrated_brier(
    y: np.ndarray, weight: np.ndarray, score: np.ndarray, baseline: Baseline
) -> float:
    """The mean over `brier_times` of the Brier score of Graf et al. (1999).

    Rows stand in for the censored by the inverse of their chance of still being followed. A row
    that enters late counts from then on, given that it survived so far.
    """
    time, is_event, entry = y[:, TIME], y[:, EVENT] > 0, y[:, ENTRY]
    censoring, risk = KaplanMeier.of_censoring(y, weight), Exp()(score)
    followed, hazard_at_entry = censoring.log_at(entry), baseline.at(entry)
    lapse = censoring.log_at(time) - followed
    for_events = weight * is_event * Exp()(-lapse) * (lapse > -25)

    def brier(moment: np.ndarray) -> float:
        has_entered = entry < moment
        survival = np.exp(-(baseline.at(moment) - hazard_at_entry).clip(min=0) * risk)
        for_survivors = weight * Exp()(followed - censoring.log_at(moment))
        errors = np.where(
            time > moment, for_survivors * (1 - survival) ** 2, for_events * survival**2
        )
        return errors[has_entered].sum() / weight[has_entered].sum()

    return np.trapezoid([brier(t) for t in brier_times(y, weight)]) / (_BRIER_TIMES - 1)
