"""Each period's measures with their limits, and the counts that stand behind them."""

from collections.abc import Mapping

import numpy as np

from glassformer.analysis.class_calibration import class_calibration
from glassformer.analysis.estimates import measure_batches
from glassformer.analysis.experience import experience
from glassformer.families.base import ScoredRows
from glassformer.families.batches import Batches

_RATIO = "actual_over_expected"
_WITH_EVENTS = "binary", "binomial", "poisson", "negative_binomial", "tweedie", "survival"


def estimates_by_period(periods: Mapping[int, Batches]) -> dict[int, dict[str, float]]:
    return {k: _counts(batches) | estimates(batches) for k, batches in periods.items()}


def estimates(batches: Batches) -> dict[str, float]:
    """The limits of actual over expected allow for few events, as those of `evaluate` do."""
    found = measure_batches(batches, intervals=True) | class_calibration(batches)
    if np.isfinite(found.get(_RATIO, np.nan)):
        line = experience(batches.family, [batches]).iloc[0]
        found |= {f"{_RATIO}_{side}": float(line[side]) for side in ("lower", "upper")}
    return found


def _counts(batches: Batches) -> dict[str, float]:
    if batches.family.name not in _WITH_EVENTS:
        return {"rows": batches.n_rows}
    return {"rows": batches.n_rows, "events": sum(map(_events, batches))}


def _events(rows: ScoredRows) -> float:
    """Counts, or else the rows with an amount."""
    exposure = rows.target.exposure
    totals = rows.outcome()[0] * (1.0 if exposure is None else exposure)
    are_counts = rows.family.name != "tweedie" and np.allclose(totals, totals.round())
    return float(totals.sum() if are_counts else np.count_nonzero(totals))
