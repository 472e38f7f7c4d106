"""The partial likelihood's Hessian along some columns, and each row's score residuals.

Both are exact under Efron's rule, and come from the columns' sums over each risk set.
"""

from collections.abc import Iterable

import numpy as np

from glassformer.data.schema.survival import TIME
from glassformer.families.survival.risk_sets import PartialLikelihood, RiskSets, coarsened

_MOST_CELLS = 4_000_000  # of times by columns: the few such arrays then take 200 MB
_SLIGHT_CHANGE = 0.005  # in a risk set: times so close may be tied, where there are more cells


class RiskSums:
    """By event time, the risk-weighted sums of some columns: over those at risk, and the events.

    The chunks are rows and their (rows, columns) values. `by_time` counts each time so much.
    """

    def __init__(
        self,
        fit: PartialLikelihood,
        chunks: Iterable[tuple[np.ndarray, np.ndarray]],
        n_columns: int,
        by_time: np.ndarray | float = 1.0,
    ) -> None:
        sets = fit.sets
        self._fit, self._happened = fit, np.zeros(len(fit.risk))
        self._happened[sets.event_rows] = sets.weight[sets.event_rows]
        leaving, events = np.zeros((2, sets.size, n_columns))
        for rows, values in chunks:
            weighted, is_event = values * fit.risk[rows, None], self._happened[rows] > 0
            _add(leaving, sets.exit[rows], weighted)
            _add(events, sets.exit[rows[is_event]], weighted[is_event])
            if sets.entry is not None:
                _add(leaving, sets.entry[rows], -weighted)
        at_risk = np.cumsum(leaving[::-1], axis=0, out=leaving[::-1])[::-1]
        whole, crossed, gone = (x[:, None] for x in fit.squared_hazards() * by_time)
        hazard, missed = fit.hazard * by_time, fit.missed * by_time
        passed, skipped = whole * at_risk - crossed * events, crossed * at_risk - gone * events
        self.shared = at_risk.T @ passed - events.T @ skipped
        """The Hessian is Z'WZ less this, where W is `expected`."""
        self.expected = fit.risk * sets.while_at_risk(hazard)
        self.expected[sets.event_rows] -= fit.risk[sets.event_rows] * missed[sets.event_ranks]
        self.residual = self._happened * (by_time * np.ones(sets.size))[sets.exit] - self.expected
        """Each row's events less those expected."""
        self._means = hazard[:, None] * at_risk - missed[:, None] * events
        self._means /= sets.events[:, None].clip(min=1e-300)
        self._running, self._skipped = np.cumsum(passed, axis=0, out=passed), skipped

    @classmethod
    def of(
        cls,
        ranks: np.ndarray,
        weight: np.ndarray,
        score: np.ndarray,
        chunks: Iterable[tuple[np.ndarray, np.ndarray]],
        n_columns: int,
    ) -> "RiskSums":
        if ranks[:, TIME].max() * n_columns > _MOST_CELLS:
            ranks = coarsened(ranks, _SLIGHT_CHANGE)
        return cls(PartialLikelihood(RiskSets(ranks, weight), score), chunks, n_columns)

    def residuals(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """(rows, columns): each row's part in the log likelihood's slope."""
        sets, risk = self._fit.sets, self._fit.risk[rows, None]
        exits, happened = sets.exit[rows], self._happened[rows, None]
        met = self._running[exits] - (happened > 0) * self._skipped[exits]
        if sets.entry is not None:
            met -= self._running[sets.entry[rows]]
        return self.residual[rows, None] * values + risk * met - happened * self._means[exits]


def _add(totals: np.ndarray, places: np.ndarray, amounts: np.ndarray) -> None:
    order = places.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(places[order], prepend=-1))
    if len(starts):
        totals[places[order][starts]] += np.add.reduceat(amounts[order], starts)
