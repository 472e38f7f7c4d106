"""Observed and expected events by period of follow-up, for bands and tests."""

import numpy as np

from glassformer.families.survival.risk_sets import PartialLikelihood

_MOST_PERIODS = 40

ByPeriod = tuple[np.ndarray, np.ndarray]
"""(rows, periods) weighted events: those that happened, and those that were expected."""


class Periods:
    """Periods with about equal numbers of events. Within one, the rows at risk hardly change."""

    def __init__(self, likelihood: PartialLikelihood) -> None:
        sets, self._risk = likelihood.sets, likelihood.risk
        self._sets, self.expected = sets, likelihood.expected
        share = sets.events.cumsum() / sets.events.sum()
        ends = np.unique(share.searchsorted(np.linspace(0, share[-1], _MOST_PERIODS + 1)[1:]))
        self._running = likelihood.hazard.cumsum()
        self._edges = np.append(0.0, self._running[ends])
        self._period = ends.searchsorted(sets.exit).clip(max=len(ends) - 1)
        self.happened = np.zeros(len(self.expected))
        self.happened[sets.event_rows] = sets.weight[sets.event_rows]
        self.events = np.diff(share[ends], prepend=0) * sets.events.sum()

    @property
    def middles(self) -> np.ndarray:
        """The share of the events that comes before each period's middle."""
        return (self.events.cumsum() - self.events / 2) / self.events.sum()

    def split(self, rows: np.ndarray) -> ByPeriod:
        sets, own = self._sets, (np.arange(len(rows)), self._period[rows])
        start = 0.0 if sets.entry is None else self._running[sets.entry[rows], None]
        expected = np.diff(np.clip(self._edges, start, self._running[sets.exit[rows], None]))
        expected *= self._risk[rows, None]
        expected[own] += self.expected[rows] - expected.sum(axis=1)  # a tied event leaves early
        happened = np.zeros(expected.shape)
        happened[own] = self.happened[rows]
        return happened, expected
