"""Kaplan–Meier against predicted survival, by group of predicted risk."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.schema.survival import ENTRY, EVENT, STRATUM, TIME
from glassformer.families.base import ScoredRows
from glassformer.families.links import Exp
from glassformer.families.survival.curves import KaplanMeier
from glassformer.families.survival.family import Survival
from glassformer.families.survival.strata import rows_by_code
from glassformer.model.histograms import equal_groups
from glassformer.model.uncertainty import Z_95

_EVENTS_A_GROUP = 20


@dataclass(frozen=True, eq=False)
class RiskGroup:
    rows: ScoredRows

    @property
    def end(self) -> float:
        """The longest follow-up."""
        return float(self.rows.target.value[:, TIME].max())

    @cached_property
    def curve(self) -> KaplanMeier:
        return KaplanMeier.of(self.rows.target.value[:, :STRATUM], self.rows.weight)

    def observed(self, times: np.ndarray) -> np.ndarray:
        """(3, times): Kaplan–Meier's survival and its 95% limits, which are even in log(-log).

        Beyond the follow-up it is NaN, unless no row was left.
        """
        place = self.curve.place(times)
        log, error = self.curve.log_survival[place], np.sqrt(self.curve.variance[place])
        stretch = Exp()(np.outer([0, Z_95, -Z_95], error / np.maximum(-log, 1e-300)))
        survival = np.exp(log * stretch)
        return np.where((times <= self.end) | (survival[0] < 1e-9), survival, np.nan)

    def predicted(self, times: np.ndarray) -> np.ndarray:
        """The mean of the rows' curves.

        With late entry the rows were never one cohort, and nor are strata whose follow-up differs.
        Their hazard is then averaged over those at risk, as Kaplan–Meier's is.
        """
        rows, strata = self.rows, cast(Survival, self.rows.family).baselines
        y, ratio, weight = rows.target.value, Exp()(rows.score[:, 0]), rows.weight
        if strata.column is None and not (y[:, ENTRY] > 0).any():
            totals = [weight @ np.exp(-hazard * ratio) for hazard in strata[0].at(times)]
            return np.array(totals) / weight.sum()
        parts = []
        for code, own in rows_by_code(strata.codes(y)):
            steps, stratum = np.array(strata[code].times), RiskGroup(rows.take(own))
            risk = stratum.at_risk(steps, (weight * ratio)[own]) * (stratum.at_risk(steps) > 0)
            parts.append([steps, np.diff(strata[code].hazards, prepend=0) * risk])
        steps, expected = np.hstack(parts)
        order = steps.argsort()
        hazards = expected[order] / self.at_risk(steps[order], weight).clip(1e-300)
        return np.exp(-np.append(0, hazards.cumsum())[steps[order].searchsorted(times, "right")])

    def at_risk(self, times: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        """The count of the rows that have entered and not yet left, or their total of something."""
        y = self.rows.target.value
        amounts = np.ones(len(y)) if amounts is None else amounts

        def total_from(ends: np.ndarray) -> np.ndarray:
            order = ends.argsort()
            totals = np.append(amounts[order][::-1].cumsum()[::-1], 0)
            return totals[ends[order].searchsorted(times)]

        return total_from(y[:, TIME]) - total_from(np.where(y[:, ENTRY] > 0, y[:, ENTRY], -1))


def risk_groups(rows: ScoredRows, time: float, count: int | None = None) -> list[RiskGroup]:
    """Of equal weight, from the lowest risk by that time up. By default, as many as events fill."""
    risk, strata = rows.score[:, 0], cast(Survival, rows.family).baselines
    if strata.column is not None:
        hazard = strata.at(np.array([time]), strata.codes(rows.target.value))[:, 0]
        risk = risk + np.log(hazard.clip(min=1e-100))
    if count is None:
        count = int(np.clip(rows.target.value[:, EVENT].sum() // _EVENTS_A_GROUP, 3, 10))
    group = equal_groups(risk, rows.weight, count)
    return [RiskGroup(rows.take(group == k)) for k in range(group.max() + 1)]


def followed(rows: ScoredRows, time: float = 0.0) -> ScoredRows:
    """Those whose stratum has a baseline until that time, each cut off where its baseline ends."""
    y, family = rows.target.value, cast(Survival, rows.family)
    if (strata := family.by_stratum) is None:
        return rows
    family.followed_times(time)
    if not len(kept := np.flatnonzero(strata.ends[strata.codes(y)] >= time)):
        raise InputError(
            f"None of these rows' strata of {quote(strata.column)} has a baseline until {time:g}."
        )
    return replace(rows, target=replace(rows.target, value=strata.within(y))).take(kept)


def usual_time(rows: ScoredRows) -> float:
    """The one that was chosen, or a round one by which about half of the events have happened."""
    y, family = rows.target.value, cast(Survival, rows.family)
    if family.horizon is not None:
        return family.horizon
    times = y[y[:, EVENT] > 0, TIME] if y[:, EVENT].any() else y[:, TIME]
    return min(float(f"{np.median(times):.2g}"), y[:, TIME].max(), max(family.baselines.end, 0.0))
