"""The baseline cumulative hazard, and Kaplan–Meier curves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glassformer.data.privacy.fewest_rows import SEVERAL_ROWS
from glassformer.data.schema.survival import ENTRY, EVENT, TIME, round_to_digits
from glassformer.families.links import Exp
from glassformer.families.survival.risk_sets import PartialLikelihood, RiskSets, event_times, ranked

_MOST_STEPS = 1000
_FEWEST_DIGITS, _MOST_DIGITS = 3, 10


@dataclass(frozen=True)
class Baseline:
    """The cumulative hazard for a score of zero, by Efron's rule for ties, as the fit is."""

    times: tuple[float, ...] = ()
    hazards: tuple[float, ...] = ()
    """From each of the times until the next."""
    end: float = 0.0
    """The longest follow-up. Nothing is known beyond it."""
    missed: tuple[float, ...] = ()
    """The part of each step that a row misses, on average, by having its event there."""

    def __post_init__(self) -> None:
        steps = np.array([(-1.0, 0.0), *zip(self.times, self.hazards, strict=True)])
        if not np.isfinite(steps).all() or (np.diff(steps, axis=0) < 0).any():
            raise ValueError("its baseline hazard does not rise with time")
        if len(self.missed) not in (0, len(self.times)):
            raise ValueError("its baseline hazard does not match its times")

    @classmethod
    def of(cls, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> "Baseline":
        times = event_times(y)
        fit = PartialLikelihood(RiskSets(ranked(y, times), weight), score)
        steps, missed = (each[1:] * Exp()(-score.mean()) for each in (fit.hazard, fit.missed))
        kept = _kept_steps(fit.sets.events[1:].cumsum(), steps.cumsum())
        return cls(
            tuple(_round_steps(times[kept], y).tolist()),
            tuple(steps.cumsum()[kept].tolist()),
            _round_end(y[:, TIME]),
            tuple(missed[kept].tolist()),
        )

    def at(self, times: np.ndarray) -> np.ndarray:
        """Past the end it stays flat, so callers must stop there."""
        steps, hazards, _ = self._columns
        return hazards[steps.searchsorted(times, side="right")]

    def met_by(self, y: np.ndarray) -> np.ndarray:
        """The hazard in each row's own follow-up."""
        steps, hazards, missed = self._columns
        last = steps.searchsorted(y[:, TIME], side="right")
        met = hazards[last] - self.at(y[:, ENTRY]) - y[:, EVENT] * missed[last]
        return met.clip(min=0)

    @cached_property
    def _columns(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        missed = self.missed or (0.0,) * len(self.times)
        return np.array(self.times), np.array([0.0, *self.hazards]), np.array([0.0, *missed])


def _round_steps(times: np.ndarray, y: np.ndarray) -> np.ndarray:
    """One row's time is not kept. Its step lies just past a round figure, with no time between."""
    known, counts = np.unique(y[:, [TIME, ENTRY]], return_counts=True)
    place = known.searchsorted(times)
    earlier = np.append(-np.inf, known)[place]
    digits = np.arange(_FEWEST_DIGITS, _MOST_DIGITS)[:, None]
    below = round_to_digits(times, digits, np.floor)
    fits = (counts[place] < SEVERAL_ROWS) & (earlier <= below) & (below < times)
    fits &= round_to_digits(times, digits, np.round) != times
    roundest = below[fits.argmax(axis=0), np.arange(len(times))]
    return np.where(fits.any(axis=0), np.nextafter(roundest, np.inf), times)


def _round_end(times: np.ndarray) -> float:
    end = times.max(keepdims=True)
    is_kept = (times == end).sum() >= SEVERAL_ROWS
    if is_kept or round_to_digits(end, _FEWEST_DIGITS, np.round) == end:
        return end.item()
    return max(round_to_digits(end, _FEWEST_DIGITS, np.ceil).item(), end.item())


def _kept_steps(events: np.ndarray, hazards: np.ndarray) -> np.ndarray | slice:
    """All of a few. Of many, those at even steps of the events and of the hazard."""
    if len(events) <= _MOST_STEPS:
        return slice(None)
    progress = events / events[-1] + hazards / hazards[-1]
    return np.unique(progress.searchsorted(np.linspace(0, progress[-1], _MOST_STEPS)))


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """Each array has a first place for the time before any step."""

    times: np.ndarray
    log_survival: np.ndarray
    variance: np.ndarray
    """Of the logarithm: Greenwood's, for the effective number of rows at risk."""

    @classmethod
    def of(cls, y: np.ndarray, weight: np.ndarray) -> "KaplanMeier":
        times = event_times(y)
        sets = RiskSets(ranked(y, times), weight)
        with np.errstate(all="ignore"):
            lost = sets.hazard(weight)
            variance = lost / (1 - lost) * sets.at_risk(weight**2) / sets.at_risk(weight) ** 2
        # A floor, so that rows which enter after everyone else has left still have a ratio.
        log_survival = np.log((1 - lost).clip(min=1e-12)).cumsum()
        variance = np.where(lost < 1, np.nan_to_num(variance), 0.0).cumsum()
        return cls(np.append(-np.inf, times), log_survival, variance)

    @staticmethod
    def influence(y: np.ndarray, weight: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Each row's influence on `slopes @ log_survival`."""
        sets = RiskSets(ranked(y), weight)
        lost, left = sets.hazard(weight), sets.at_risk(weight) - sets.events
        by_step = slopes[::-1].cumsum()[::-1]
        by_step = np.divide(
            by_step, left, np.zeros(sets.size), where=(lost > 0) & (lost < 1 - 1e-9)
        )
        influence = sets.while_at_risk(by_step * lost)
        influence[sets.event_rows] -= by_step[sets.event_ranks]
        return weight * influence

    def place(self, times: np.ndarray | float) -> np.ndarray:
        return self.times.searchsorted(times, side="right") - 1

    def log_at(self, times: np.ndarray | float) -> np.ndarray:
        return self.log_survival[self.place(times)]
