"""A survival model as a classifier of the event by one time: its AUC, Brier score and net benefit.

A row whose outcome is known by then is weighted by the inverse of its chance of being uncensored.
A row that enters late counts from then on, given that it survived so far.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glassformer.data.schema.survival import ENTRY, EVENT, TIME
from glassformer.families import measures
from glassformer.families.base import Measure, ScoredRows
from glassformer.families.batches import Batches, Estimate
from glassformer.families.links import Exp
from glassformer.families.survival.censoring import Censoring
from glassformer.families.survival.strata import Strata


@dataclass(frozen=True, eq=False)
class Horizon:
    risk: np.ndarray
    """Each row's predicted chance of the event by the time."""
    happened: np.ndarray
    entered: np.ndarray
    """The rows' weights, but zero where the row's stratum was not followed so long."""
    weight: np.ndarray
    """The same, with that of rows which were censored before the time moved to the others."""
    censoring: Censoring
    known_at: np.ndarray

    @classmethod
    def of(cls, rows: ScoredRows, strata: Strata, time: float) -> "Horizon":
        y, moment = rows.target.value, np.array([time])
        codes, censoring = strata.codes(y), Censoring(y, rows.weight, moment)
        hazard = (strata.at(moment, codes)[:, 0] - strata.at_entry(y)).clip(min=0)
        happened, before = (y[:, TIME] <= time) & (y[:, EVENT] > 0), censoring.clock(time) - 1
        is_followed = (time <= strata.ends[codes]) & (censoring.weights(before) > 0)
        entered = rows.weight * (is_followed & (y[:, ENTRY] < time))
        # A row that is censored at the very time was free of the event until then.
        known_at = np.minimum(censoring.exit - 1, before)
        weight = entered * (happened | (y[:, TIME] >= time)) * censoring.weights(known_at)
        risk = -np.expm1(-hazard * Exp()(rows.score[:, 0]))
        return cls(risk, happened, entered, weight, censoring, known_at)

    def auc(self) -> Estimate:
        """Cumulative cases against dynamic controls (Uno et al. 2007). Ties count as half."""
        rank = np.unique(self.risk, return_inverse=True)[1]
        cases, controls = (x / x.sum() for x in self._by_outcome)
        lower, higher = _share_below(rank, controls), 1 - _share_below(rank, cases)
        value = cases @ lower
        return self._estimate(value, cases * (lower - value) + controls * (higher - value))

    def brier(self) -> Estimate:
        return self._mean((self.happened - self.risk) ** 2)

    def actual_risk(self) -> Estimate:
        """With no strata or late entry, it is one minus Kaplan–Meier's survival."""
        return self._mean(self.happened)

    def expected_risk(self) -> Estimate:
        share = self.entered / self.entered.sum()
        return Estimate.whole(value := share @ self.risk, lambda: share * (self.risk - value))

    def net_benefit(self, thresholds: np.ndarray) -> np.ndarray:
        """(2, thresholds): of treating the rows whose risk reaches each, and of treating all.

        That is true positives less false ones times the threshold's odds, for each row (Vickers
        and Elkin 2006).
        """
        order, odds = self.risk.argsort(), thresholds / (1 - thresholds)
        first = np.stack([self.risk[order].searchsorted(thresholds), np.zeros(len(odds), int)])
        true, false = (np.append(x[order][::-1].cumsum()[::-1], 0)[first] for x in self._by_outcome)
        return (true - odds * false) / self.weight.sum()

    @property
    def _by_outcome(self) -> tuple[np.ndarray, np.ndarray]:
        return self.weight * self.happened, self.weight * ~self.happened

    def _mean(self, amounts: np.ndarray) -> Estimate:
        share = self.weight / self.weight.sum()
        return self._estimate(value := share @ amounts, share * (amounts - value))

    def _estimate(self, value: float, parts: np.ndarray) -> Estimate:
        censoring, until = self.censoring, self.known_at
        return Estimate.whole(
            value, lambda: parts + censoring.influence(censoring.slopes(parts, until))
        )


def measures_at(strata: Strata, time: float) -> tuple[Measure, ...]:
    def measure(of: Callable[[Horizon], Estimate], title: str, better: str) -> Measure:
        def estimate(batches: Batches) -> Estimate:
            if "horizon" not in batches.found:
                batches.found["horizon"] = Horizon.of(batches.whole, strata, time)
            return of(batches.found["horizon"])

        return measures.batched(of.__name__, f"{title} {time:g}", better, estimate, measures.SHARE)

    return (
        measure(Horizon.auc, "AUC at", measures.HIGHER),
        measure(Horizon.brier, "Brier score at", measures.LOWER),
        measure(Horizon.actual_risk, "Actual risk by", "as expected is best"),
        measure(Horizon.expected_risk, "Expected risk by", "as actual is best"),
    )


def _share_below(rank: np.ndarray, shares: np.ndarray) -> np.ndarray:
    by_rank = np.bincount(rank, shares)
    return (by_rank.cumsum() - by_rank / 2)[rank]
