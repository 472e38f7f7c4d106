"""Each row's chance of staying uncensored, by Kaplan–Meier within its stratum."""

import numpy as np

from glassformer.data.schema.survival import ENTRY, EVENT, TIME
from glassformer.families.survival.curves import KaplanMeier
from glassformer.families.survival.risk_sets import stratum_codes

_LEAST_LOG_CHANCE = -25  # above the floor of a curve that has reached zero


class Censoring:
    """Strata lie end to end on one clock of whole numbers, so that one curve serves them all.

    `moments` are the other times that will be asked about.
    """

    def __init__(self, y: np.ndarray, weight: np.ndarray, moments: np.ndarray) -> None:
        self._times = np.unique(np.concatenate([[-np.inf], y[:, TIME], y[:, ENTRY], moments]))
        self._start = stratum_codes(y) * float(len(self._times))
        self.exit, entry = self.clock(y[:, TIME]), self.clock(y[:, ENTRY])
        # At a tie, events come first.
        is_censored = (y[:, EVENT] == 0) & (entry < self.exit)
        self._y = np.column_stack([self.exit - y[:, EVENT] / 2, is_censored, entry])
        self._weight, self._curve = weight, KaplanMeier.of(self._y, weight)
        self._entry = self._curve.place(entry)

    def clock(self, times: np.ndarray | float) -> np.ndarray:
        """Each row's reading at that time. One less is the instant before."""
        return self._start + self._times.searchsorted(times)

    def weights(self, until: np.ndarray) -> np.ndarray:
        """One over the chance of staying from entry to that reading, or zero if there is none."""
        lapse = self._curve.log_at(until) - self._curve.log_survival[self._entry]
        return np.exp(-lapse.clip(_LEAST_LOG_CHANCE, 0)) * (lapse > _LEAST_LOG_CHANCE)

    def slopes(self, parts: np.ndarray, until: np.ndarray) -> np.ndarray:
        """Those in the log curve of a sum of rows' parts, each in proportion to its weight."""
        size = len(self._curve.times)
        at_entry = np.bincount(self._entry, parts, size)
        return at_entry - np.bincount(self._curve.place(until), parts, size)

    def influence(self, slopes: np.ndarray) -> np.ndarray:
        """Each row's influence on such a sum, through the curve."""
        return KaplanMeier.influence(self._y, self._weight, slopes)
