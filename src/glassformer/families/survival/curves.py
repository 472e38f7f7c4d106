"""Step functions of time: the baseline hazard that a model keeps, and Kaplan–Meier curves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glassformer.data.schema.survival import ENTRY, EVENT, TIME
from glassformer.families.links import Exp
from glassformer.families.survival.risk_sets import RiskSets, event_times, ranked

_MOST_STEPS = 1000


@dataclass(frozen=True)
class Baseline:
    """Breslow's cumulative hazard, for a score of zero."""

    times: tuple[float, ...] = ()
    hazards: tuple[float, ...] = ()
    """From each of the times until the next."""
    end: float = 0.0
    """The longest follow-up. Nothing is known beyond it."""

    def __post_init__(self) -> None:
        steps = np.array([(-1.0, 0.0), *zip(self.times, self.hazards, strict=True)])
        if not np.isfinite(steps).all() or (np.diff(steps, axis=0) < 0).any():
            raise ValueError("its baseline hazard does not rise with time")

    @classmethod
    def of(cls, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> "Baseline":
        times = event_times(y)
        sets = RiskSets(ranked(y, times), weight)
        hazards = sets.hazard(weight * Exp()(score))[1:].cumsum()
        kept = _kept_steps(sets.events[1:].cumsum(), hazards)
        end = float(y[:, TIME].max())
        return cls(tuple(times[kept].tolist()), tuple(hazards[kept].tolist()), end)

    def at(self, times: np.ndarray) -> np.ndarray:
        steps, hazards = self._arrays
        return hazards[steps.searchsorted(times, side="right")]

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.times), np.array([0.0, *self.hazards])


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
        return cls._from_steps(times, lost, np.where(lost < 1, np.nan_to_num(variance), 0.0))

    @classmethod
    def of_censoring(cls, y: np.ndarray, weight: np.ndarray) -> "KaplanMeier":
        """The chance of still being followed. At a tie, the events come first."""
        flipped = np.column_stack([y[:, TIME], 1 - y[:, EVENT], y[:, ENTRY]])
        flipped[y[:, ENTRY] == y[:, TIME], EVENT] = 0
        flipped[y[:, EVENT] > 0, TIME] = np.nextafter(y[y[:, EVENT] > 0, TIME], -1)
        return cls.of(flipped, weight)

    @classmethod
    def _from_steps(
        cls, times: np.ndarray, lost: np.ndarray, variance: np.ndarray
    ) -> "KaplanMeier":
        # A floor, so that rows which enter after everyone else has left still have a ratio.
        log_survival = np.log((1 - lost).clip(min=1e-12)).cumsum()
        return cls(np.append(-np.inf, times), log_survival, variance.cumsum())

    def place(self, times: np.ndarray | float) -> np.ndarray:
        return self.times.searchsorted(times, side="right") - 1

    def log_at(self, times: np.ndarray | float) -> np.ndarray:
        return self.log_survival[self.place(times)]
