"""Cox's partial likelihood with Efron's rule for ties. Once the times are ranked, it is linear."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import scipy

from glassformer.data.schema.survival import ENTRY, EVENT, STRATUM, TIME, is_stratified

_LARGEST_LOG_RATIO = 100
_ROWS_A_RUN = 16  # half of the smallest batch, so most of a run lies in one


def event_times(y: np.ndarray) -> np.ndarray:
    return np.unique(y[y[:, EVENT] > 0, TIME])


def ranked(y: np.ndarray, times: np.ndarray | None = None) -> np.ndarray:
    """The target in whole numbers: each time is a count of the event times up to it.

    Strata lie end to end, and each row enters where its own starts. So no risk set joins two.
    """
    times, ranks = event_times(y) if times is None else times, np.empty(y.shape, np.intp, "F")
    ranks[:, EVENT] = y[:, EVENT]
    for column in (TIME, ENTRY):
        order = y[:, column].argsort()  # a search in order stays in the cache
        ranks[order, column] = times.searchsorted(y[order, column], side="right")
    if is_stratified(y):
        ranks[:, STRATUM] = stratum_codes(y)
        ranks[:, [TIME, ENTRY]] += (len(times) + 1) * ranks[:, [STRATUM]]
        ranks[:, :STRATUM] = ranked(ranks[:, :STRATUM])
    return ranks


def stratum_codes(y: np.ndarray) -> np.ndarray:
    """From zero up, with no gaps."""
    if not is_stratified(y):
        return np.zeros(len(y), np.intp)
    return np.unique(y[:, STRATUM], return_inverse=True)[1]


def are_constant_within(ranks: np.ndarray, columns: Iterable[np.ndarray]) -> bool:
    """Whether each of the columns has one value in each stratum."""
    codes = ranks[:, STRATUM]
    one_row = np.zeros(codes.max() + 1, np.intp)
    one_row[codes] = np.arange(len(codes))
    return all(np.array_equal(each, each[one_row[codes]]) for each in columns)


def coarsened(ranks: np.ndarray, change: float) -> np.ndarray:
    """With times tied for as long as their risk set changes by less than this share."""
    sets = RiskSets(ranks, np.ones(len(ranks)))
    left, entered = (np.bincount(ranks[:, x], minlength=sets.size) for x in (TIME, ENTRY))
    steps = ((left + entered) / sets.at_risk(sets.weight).clip(min=1) / change).clip(max=1)
    is_new = np.diff(np.floor(steps.cumsum() - steps), prepend=-1) > 0
    is_new[1:] |= steps[:-1] == 1
    is_new[:2] = True
    coarse, place = ranks.copy(), is_new.cumsum() - 1
    coarse[:, [TIME, ENTRY]] = place[ranks[:, [TIME, ENTRY]]]
    # A row that is at risk at any of the tied times is so at all of them.
    is_inside = ~np.append(is_new[1:], True)[ranks[:, ENTRY]] & (ranks[:, ENTRY] < ranks[:, TIME])
    coarse[:, ENTRY] -= is_inside
    return coarse


def in_runs(ranks: np.ndarray, order: np.ndarray) -> np.ndarray:
    """A shuffle of the rows, in runs of one stratum. A batch then has rows to compare."""
    if ranks.dtype.kind != "i" or not is_stratified(ranks):  # other losses have several columns too
        return order
    codes = ranks[order, STRATUM]
    by_stratum = codes.argsort(kind="stable")
    place = np.arange(len(order)) - codes[by_stratum].searchsorted(codes[by_stratum])
    run = (place % _ROWS_A_RUN == 0).cumsum() - 1
    # The shuffle itself gives each run a random key.
    return order[by_stratum[order[run].argsort(kind="stable")]]


class RiskSets:
    """Who is at risk at each event time, for a ranked target.

    Arrays by time have a place for each rank, and rank zero has no event.
    """

    def __init__(self, ranks: np.ndarray, weight: np.ndarray, n_times: int = 0) -> None:
        self.weight, self.exit = weight, ranks[:, TIME]
        self.entry = ranks[:, ENTRY] if ranks[:, ENTRY].any() else None
        self.strata = ranks[:, STRATUM] if is_stratified(ranks) else None
        self.size = max(int(self.exit.max()), n_times) + 1
        self.event_rows = np.flatnonzero((ranks[:, EVENT] > 0) & (weight > 0))
        self.event_ranks = self.exit[self.event_rows]
        self.events = self.among_events(weight)

    @property
    def are_alone(self) -> bool:
        """Whether each event is the only row at risk."""
        return bool((self.at_risk(np.ones(len(self.exit)))[self.event_ranks] < 2).all())

    def centred(self, score: np.ndarray) -> np.ndarray:
        """Within strata, so that one's rounding errors cannot swamp the next one's sums."""
        if self.strata is None:
            return score - score.mean()
        totals, counts = np.bincount(self.strata, score), np.bincount(self.strata)
        return score - (totals / counts.clip(min=1))[self.strata]

    def among_events(self, amounts: np.ndarray) -> np.ndarray:
        """By time, the sum of the rows' amounts over those that have their event then."""
        return np.bincount(self.event_ranks, amounts[self.event_rows], self.size)

    def at_risk(self, amounts: np.ndarray) -> np.ndarray:
        """By time, the sum of the rows' amounts over those at risk."""
        leaving = np.bincount(self.exit, amounts, self.size)
        if self.entry is not None:
            leaving -= np.bincount(self.entry, amounts, self.size)
        return leaving[::-1].cumsum()[::-1]

    def while_at_risk(self, by_time: np.ndarray) -> np.ndarray:
        """By row, the sum over the times at which it is at risk."""
        running = by_time.cumsum()
        until_exit = running.take(self.exit)
        return until_exit - (running[0] if self.entry is None else running.take(self.entry))

    def hazard(self, risk: np.ndarray) -> np.ndarray:
        """Breslow's, by time, for a row whose risk is one. `risk` includes the rows' weights."""
        at_risk = np.maximum(self.at_risk(risk), self.among_events(risk))
        return np.divide(self.events, at_risk, np.zeros(self.size), where=self.events > 0)


class PartialLikelihood:
    """Tied events take turns. At each, all of them have left the risk set by an equal share."""

    def __init__(self, sets: RiskSets, score: np.ndarray) -> None:
        self.sets = sets
        self._score = sets.centred(score).clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)
        self.risk = sets.weight * np.exp(self._score)
        counts = np.bincount(sets.event_ranks, minlength=sets.size)
        self._ranks, tied = np.arange(sets.size).repeat(counts), counts.repeat(counts)
        self._gone = (np.arange(len(tied)) - (counts.cumsum() - counts).repeat(counts)) / tied
        self._weights = sets.events[self._ranks] / tied
        # Late entries are subtracted, so rounding could leave less than the events' own risk.
        own = sets.among_events(self.risk)[self._ranks]
        at_risk = np.maximum(sets.at_risk(self.risk)[self._ranks], own)
        self._at_risk = at_risk - self._gone * own

    @property
    def loss(self) -> float:
        """Zero if every event is certain, given who is at risk."""
        rows = self.sets.event_rows
        return float(self._weights @ self._log_odds - self.sets.weight[rows] @ self._score[rows])

    @property
    def loss_by_row(self) -> np.ndarray:
        """Its weighted sum is `loss`."""
        sets, loss = self.sets, np.zeros(len(self.risk))
        by_time = np.bincount(self._ranks, self._weights * self._log_odds, sets.size)
        mean = by_time[sets.event_ranks] / sets.events[sets.event_ranks]
        loss[sets.event_rows] = mean - self._score[sets.event_rows]
        return loss

    @property
    def influence(self) -> np.ndarray:
        """By row, about how far `loss` falls without it: at its own event, and while at risk.

        The saturated model's part is left out exactly, since a tie may hold very few rows.
        """
        sets, influence = self.sets, self.expected + self.sets.weight * self.loss_by_row
        weight, events = sets.weight[sets.event_rows], sets.events[sets.event_ranks]
        tied = np.bincount(sets.event_ranks)[sets.event_ranks]
        others = (events - weight).clip(min=0)
        own_share = _saturated(events, tied) * others / events - _saturated(others, tied - 1)
        influence[sets.event_rows] -= own_share
        return influence

    @cached_property
    def expected(self) -> np.ndarray:
        """Each row's weighted number of events, under the baseline that suits these scores."""
        return (self.risk * self._to_rows(self._weights / self._at_risk)).clip(min=0)

    @property
    def hazard(self) -> np.ndarray:
        """That baseline, by time, for the rows that outlast it."""
        return np.bincount(self._ranks, self._weights / self._at_risk, self.sets.size)

    @property
    def missed(self) -> np.ndarray:
        """By time, the part of that hazard which a row misses by having its event then."""
        return np.bincount(self._ranks, self._gone * self._weights / self._at_risk, self.sets.size)

    def squared_hazards(self) -> np.ndarray:
        """(3, times): the turns' weights over their squared risk, times 1, gone and gone²."""
        each = self._weights / self._at_risk / self._at_risk
        by_time = (np.bincount(self._ranks, each * self._gone**k, self.sets.size) for k in range(3))
        return np.array([*by_time], dtype=float)

    @property
    def gradient(self) -> np.ndarray:
        gradient, rows = self.expected.copy(), self.sets.event_rows
        gradient[rows] -= self.sets.weight[rows]
        return gradient

    def hessian_times(self, change: np.ndarray) -> np.ndarray:
        sets, moved = self.sets, self.risk * change
        sums = sets.at_risk(moved)[self._ranks] - self._gone * sets.among_events(moved)[self._ranks]
        shared = self._to_rows(self._weights * (sums / self._at_risk) / self._at_risk)
        return self.expected * change - self.risk * shared

    @property
    def _log_odds(self) -> np.ndarray:
        return np.log(self._at_risk / ((1 - self._gone) * self.sets.events[self._ranks]))

    def _to_rows(self, by_turn: np.ndarray) -> np.ndarray:
        """By row, the sum over the turns, each as far as the row is then at risk."""
        sets = self.sets
        sums = sets.while_at_risk(np.bincount(self._ranks, by_turn, sets.size))
        missed = np.bincount(self._ranks, by_turn * self._gone, sets.size)
        sums[sets.event_rows] -= missed[sets.event_ranks]
        return sums


def _saturated(events: np.ndarray, tied: np.ndarray) -> np.ndarray:
    """The least loss of `tied` events at one time, whose weights add up to `events`."""
    mean = events / tied.clip(min=1)
    return scipy.special.xlogy(events, mean) + mean * scipy.special.gammaln(tied + 1)
