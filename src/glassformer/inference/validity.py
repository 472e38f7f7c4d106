"""When bands and tests can be trusted and afforded, and what to say when not."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from glassformer.data.grid.sample import Sample, Target
from glassformer.families.base import Family
from glassformer.families.objective import Objective
from glassformer.families.regression import Tweedie
from glassformer.model.uncertainty import Z_95, FactoredBand, StretchedBand, Uncertainty

CONSTANT = "A feature that does not vary cannot be tested."

_FEWEST_GROUPS, _FEWEST_EVENTS, _FEWEST_SPARE_ROWS = 15, 10, 10
_LEAST_CLASS_CURVATURE = 2.0
# The side of the sandwich's matrices, and the multiplications in one pass over the rows.
_MOST_SIDE, _MOST_SIDE_IF_ASKED, _MOST_WORK = 3000, 7500, 2e11
# For each feature: three shapes to fit and three to test, so that a U or an S is still seen.
_LEAST_COLUMNS = 6


class NotValid(Exception):
    """No term can have a band or a p-value. The message is the reason."""


@dataclass(frozen=True)
class Limits:
    columns: int
    """How many the sandwich's design may have."""
    n_groups: int | None
    freedom: float | None = None
    """That of the dispersion, where the noise does not come from each row's own residual."""

    @classmethod
    def of(cls, family: Family, sample: Sample, insist: bool) -> "Limits":
        n_groups = None if sample.target.groups is None else len(np.unique(sample.target.groups))
        if n_groups is not None and n_groups < _FEWEST_GROUPS:
            raise NotValid(f"There are {n_groups} groups, and a test needs {_FEWEST_GROUPS}.")
        n_events, which = family.events(sample.target.value)
        counts = poisson_counts(family, sample.target)
        if counts is not None and n_events > len(sample) / 2:  # a few cells, of many events each
            n_events = int(counts.sum())
        if n_events < _FEWEST_EVENTS:
            raise NotValid(f"Fewer than {_FEWEST_EVENTS} rows {which}.")
        n_free, least = max(family.n_scores - 1, 1), _LEAST_COLUMNS * len(sample.features)
        most = _MOST_SIDE_IF_ASKED if insist else _MOST_SIDE
        if least * n_free > most:
            advice = " Pass bands=True." if least * n_free <= _MOST_SIDE_IF_ASKED else ""
            raise NotValid(f"There are too many features and classes to test.{advice}")
        side = min(most, np.sqrt(_MOST_WORK * (most / _MOST_SIDE) ** 2 / len(sample)))
        return cls(max(int(side / n_free), least), n_groups)

    def residual_freedom(self, spare_rows: float, freedom_used: float) -> float:
        if self.freedom is not None:
            return self.freedom
        left = spare_rows - freedom_used
        if left < max(_FEWEST_SPARE_ROWS, freedom_used):
            raise NotValid("There are too few independent rows for so many terms.")
        return left if self.n_groups is None else min(left, self.n_groups - 1)

    def widening(self, residual_freedom: float) -> float:
        """Student's t in place of the normal."""
        return float(stats.t.isf(0.025, residual_freedom)) / Z_95


def poisson_counts(family: Family, target: Target) -> np.ndarray | None:
    """The rows' totals, if they are Poisson counts with no weights of their own."""
    exposure = 1.0 if target.exposure is None else target.exposure
    if family != Tweedie(1.0) or not is_even(target.weight / exposure):
        return None
    totals = target.value * exposure
    return totals if np.allclose(totals, totals.round(), rtol=1e-12, atol=1e-9) else None


def is_even(amounts: np.ndarray) -> bool:
    return bool(np.allclose(amounts, amounts[0], rtol=1e-9, atol=0))


def require_noise(objective: Objective, score: np.ndarray | None) -> None:
    if not objective.scale:
        raise NotValid("The target does not vary.")
    if score is None or not objective.family.has_known_dispersion:
        return
    if objective.curvature(score).sum() * score.shape[1] < _LEAST_CLASS_CURVATURE:
        raise NotValid("The features separate the classes, so the effects have no finite size.")


def verdict(band: FactoredBand | StretchedBand, p_value: float) -> Uncertainty:
    if np.isnan(p_value):
        return Uncertainty(band, note="Other terms can stand in for it, so it cannot be tested.")
    return Uncertainty(band, float(p_value))
