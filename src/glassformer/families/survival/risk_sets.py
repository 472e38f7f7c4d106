"""Cox's partial likelihood with Efron's rule for ties. Once the times are ranked, it is linear."""

from functools import cached_property

import numpy as np
import scipy

from glassformer.data.schema.survival import ENTRY, EVENT, TIME

_LARGEST_LOG_RATIO = 100


def event_times(y: np.ndarray) -> np.ndarray:
    return np.unique(y[y[:, EVENT] > 0, TIME])


def ranked(y: np.ndarray, times: np.ndarray | None = None) -> np.ndarray:
    """The target in whole numbers: each time is a count of the event times up to it."""
    times, ranks = event_times(y) if times is None else times, np.empty(y.shape, np.intp, "F")
    ranks[:, EVENT] = y[:, EVENT]
    for column in (TIME, ENTRY):
        order = y[:, column].argsort()  # a search in order stays in the cache
        ranks[order, column] = times.searchsorted(y[order, column], side="right")
    return ranks


class RiskSets:
    """Who is at risk at each event time, for a ranked target.

    Arrays by time have a place for each rank, and rank zero has no event.
    """

    def __init__(self, ranks: np.ndarray, weight: np.ndarray, n_times: int = 0) -> None:
        self.weight, self.exit = weight, ranks[:, TIME]
        self.entry = ranks[:, ENTRY] if ranks[:, ENTRY].any() else None
        self.size = max(int(self.exit.max()), n_times) + 1
        self.event_rows = np.flatnonzero((ranks[:, EVENT] > 0) & (weight > 0))
        self.event_ranks = self.exit[self.event_rows]
        self.events = self.among_events(weight)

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
        self._score = (score - score.mean()).clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)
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
