"""Monitoring alerts: the user's limits on drift, and the periods that pass them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glassformer.analysis.drift import FIGURES
from glassformer.analysis.drift_periods import Drift
from glassformer.analysis.given import Given
from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, number, quote


@dataclass(frozen=True)
class Limit:
    column: str
    value: float
    is_upper: bool

    def __post_init__(self) -> None:
        if not self.column or not np.isfinite(self.value):
            raise ValueError("a limit needs a column and a finite number")

    @property
    def words(self) -> str:
        return f"{self.column} {'at most' if self.is_upper else 'at least'} {self.value:g}"


@dataclass(frozen=True)
class Alert:
    limit: Limit
    period: int
    line: int
    words: str


@dataclass(frozen=True)
class Alerts:
    limits: Sequence[Limit]
    raised: list[Alert]
    unchecked: list[str]
    """Where a limit had no figure to hold."""

    @classmethod
    def of(cls, drift: Drift, limits: Sequence[Limit]) -> "Alerts":
        raised, unchecked = [], []
        for limit in limits:
            figures = _figures(drift, limit)
            is_past = figures > limit.value if limit.is_upper else figures < limit.value
            raised += [_alert(drift, limit, *at) for at in np.argwhere(is_past)]
            if (is_empty := np.isnan(figures).all(axis=1)).any():
                periods = listing(np.array(drift.periods)[is_empty].tolist())
                unchecked.append(f"There is no {limit.column} to check for {periods}.")
            if limit.column in FIGURES and (lacks := np.isnan(figures).all(axis=0)).any():
                lines = listing(np.array(drift.lines)[lacks].tolist())
                unchecked.append(f"There is no {limit.column} to check for {lines}.")
        return cls(limits, raised, unchecked)

    @property
    def stated(self) -> str:
        return "; ".join(limit.words for limit in self.limits)

    @property
    def verdict(self) -> str:
        if not self.limits:
            return "No limit was stated."
        stated = self.stated
        if not self.raised and self.unchecked:
            return f"Some figures could not be checked. No other is past its limit ({stated})."
        if not self.raised:
            return f"No stated limit is passed ({stated}). Other figures have none."
        verb = "is" if len(self.raised) == 1 else "are"
        return f"{counted(len(self.raised), 'figure')} {verb} past a limit ({stated})."


def check_limits(limits: Sequence[Limit], given: Given) -> None:
    """Before the rows are read. A limit that cannot be checked must not pass for one that holds."""
    measures = [measure.name for measure in given.model.family.measures]
    for name in (limit.column for limit in limits):
        if name not in (known := [*FIGURES, "rows", *measures]):
            raise InputError(f"A limit is for one of {listing(known, 20)}, not {quote(name)}.")
        if name in measures and given.outcomes is None:
            raise InputError(
                f"A limit on {name} needs the target, which the file lacks. Name it with --target."
            )


def _figures(drift: Drift, limit: Limit) -> np.ndarray:
    """(periods, lines), with NaN where the limit does not apply."""
    name = limit.column
    if name not in drift.table or drift.table[name].isna().all():
        reasons = " ".join(drift.notes[:3])
        raise InputError(f"The limit on {name} cannot be checked, since it is empty. {reasons}")
    figures = drift.grid(name).astype(float)
    if name not in FIGURES:  # it is the period's, and stands on several lines
        figures[:, :-1] = np.nan
    # A shift counts in either direction, unless the limit's own sign says which.
    is_size = name == "score_shift" and limit.is_upper and limit.value >= 0
    return np.abs(figures) if is_size else figures


def _alert(drift: Drift, limit: Limit, period: int, line: int) -> Alert:
    subject = f"{limit.column} of {drift.lines[line]}" if limit.column in FIGURES else limit.column
    place = f" in {drift.periods[period]}" * drift.has_periods
    value = number(drift.grid(limit.column)[period, line], 4)
    return Alert(limit, period, line, f"{subject}{place} is {value}, past {limit.value:g}")
