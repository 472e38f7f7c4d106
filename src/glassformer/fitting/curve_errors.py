"""The errors of a survival model's baselines, worked out before the rows are let go."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from glassformer.data.grid.sample import Sample, Target
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.data.schema.survival import ENTRY, TIME
from glassformer.families.survival.baseline_errors import BaselineErrors
from glassformer.families.survival.curves import Baseline
from glassformer.families.survival.family import Survival
from glassformer.families.survival.risk_sets import PartialLikelihood, RiskSets, ranked
from glassformer.families.survival.strata import rows_by_code
from glassformer.model.model import AdditiveModel

_MOST_CENTRES = 12  # a mean over all earlier times changes slowly
_MOST_NUMBERS = 500_000  # in all strata's centres: 5 MB in a file
_CHUNK_CELLS = 4_000_000


def with_curve_errors(model: AdditiveModel, sample: Sample, score: np.ndarray) -> AdditiveModel:
    """`score` is that of the rows, offset aside. Other models are left as they are."""
    family, posterior = model.family, model.posterior
    if not isinstance(family, Survival) or posterior is None:
        return model
    strata, width = family.baselines, len(posterior.root) + 1
    n_centres = min(_MOST_CENTRES, _MOST_NUMBERS // (width * len(strata.baselines) or 1))
    codes = strata.codes(sample.target.value)
    kept = np.flatnonzero(strata.ends[codes] >= 0)
    if not n_centres or not len(kept):
        return model
    target, score, codes = sample.target.take(kept), (sample.base + score)[kept, 0], codes[kept]

    def design(rows: slice) -> np.ndarray:
        values = sample.values[kept[rows]]
        middle = model.tables.score(values) + posterior.shift(values) + target.offset[rows, None]
        return np.hstack([posterior.design(values), middle - score[rows, None]])

    steps = _Steps(target, score, codes, n_centres)
    centres, inflation = steps.centres(design, width), steps.inflation()
    errors: list[BaselineErrors | None] = [None] * len(strata.baselines)
    for (code, rows), times in zip(rows_by_code(codes), steps.by_stratum, strict=True):
        own = steps.errors(strata[code], times, centres[:, code], inflation[:, code])
        least = _least_step(target.take(rows), score[rows], strata[code], own.variances)
        errors[code] = replace(own, least=least)
    return replace(model, family=replace(family, errors=tuple(errors)))


class _Steps:
    """All strata's event times. Each has a stage: the first of the centres that includes it."""

    def __init__(self, target: Target, score: np.ndarray, codes: np.ndarray, n_stages: int) -> None:
        self._sets = sets = RiskSets(ranked(target.value), target.weight)
        self._fit, self._target, self._codes = PartialLikelihood(sets, score), target, codes
        self._hazard, self._n_stages = self._fit.hazard, n_stages
        self._by_risk = self._fit.squared_hazards()[0]
        mean_weight = sets.among_events(sets.weight**2) / sets.events.clip(min=1e-300)
        self._variance = self._by_risk * mean_weight
        self._owner, self._stage = np.zeros((2, sets.size), np.intp)
        self._owner[sets.event_ranks] = codes[sets.event_rows]
        owned = {code: ranks + 1 for code, ranks in rows_by_code(self._owner[1:])}
        self.by_stratum = [owned.get(code, np.empty(0, np.intp)) for code in np.unique(codes)]
        for times in owned.values():
            progress = sum(x[times].cumsum() / x[times].sum() for x in (sets.events, self._hazard))
            count = np.clip(len(times) // ROWS_FOR_ACTUAL, 1, n_stages)
            self._stage[times] = (np.ceil(progress / 2 * count) - 1).clip(0, count - 1)

    def centres(self, design: Callable[[slice], np.ndarray], width: int) -> np.ndarray:
        """(stages, strata, columns). A risk set of a few rows would show them, and is left out."""
        sets, codes, n_strata = self._sets, self._codes, self._codes.max() + 1
        by_time = self._by_risk * (sets.at_risk(np.ones(len(codes))) >= ROWS_FOR_ACTUAL)
        totals, size = np.zeros((self._n_stages * n_strata, width)), _CHUNK_CELLS // width + 1
        parts = []
        for stage in range(self._n_stages):
            weight = self._fit.risk * sets.while_at_risk(by_time * (self._stage <= stage))
            weight = np.where(np.bincount(codes, weight)[codes] > 0, weight, sets.weight)
            parts.append(sparse.csc_array((weight, (codes, np.arange(len(codes))))))
        weights = sparse.vstack(parts, format="csc")
        for rows in (slice(start, start + size) for start in range(0, len(codes), size)):
            totals += weights[:, rows] @ design(rows)
        return (totals / totals[:, :1].clip(min=1e-300)).reshape(-1, n_strata, width)

    def inflation(self) -> np.ndarray:
        """(stages, strata): the sandwich's variance over the model's, where that is above one."""
        sets, codes, clusters = self._sets, self._codes, self._target.clusters
        found = np.ones((self._n_stages, codes.max() + 1))
        if clusters is None and not np.ptp(sets.weight):
            return found
        units = np.arange(len(codes)) if clusters is None else clusters
        cells, cell = np.unique(units * found.shape[1] + codes, return_inverse=True)
        rows, ranks = sets.event_rows, sets.event_ranks
        jumps = sets.weight[rows] * self._hazard[ranks] / sets.events[ranks]
        for stage, ratios in enumerate(found):
            is_past = self._stage <= stage
            influence = -self._fit.risk * sets.while_at_risk(self._by_risk * is_past)
            influence[rows] += jumps * is_past[ranks]
            robust = np.bincount(cells % len(ratios), np.bincount(cell, influence) ** 2)
            own = np.bincount(self._owner, self._variance * is_past, len(ratios))
            np.divide(robust, own, ratios, where=(robust > own) & (own > 0))
        return found

    def errors(
        self, baseline: Baseline, times: np.ndarray, centres: np.ndarray, inflation: np.ndarray
    ) -> BaselineErrors:
        if not len(times):
            return BaselineErrors((), (0.0,), (_rounded(centres[0]),), 0.0)
        running, stages = self._hazard[times].cumsum(), self._stage[times]
        hazards = running * baseline.hazards[-1] / running[-1]
        last = np.flatnonzero(np.diff(stages, append=-1))
        variances = self._variance[times].cumsum() / running**2
        variances *= np.interp(hazards, hazards[last], inflation[stages[last]])
        return BaselineErrors(
            _rounded(np.interp(baseline.hazards, hazards, variances)),
            tuple(hazards[last].tolist()),
            tuple(map(_rounded, centres[stages[last]])),
            0.0,
        )


def _least_step(
    target: Target, score: np.ndarray, baseline: Baseline, variances: tuple[float, ...]
) -> float:
    """One over the risk at the first event or, with none, over the mean risk in the follow-up."""
    if variances:
        return baseline.hazards[0] * variances[0]
    y, weight = target.value, target.weight
    followed = (y[:, TIME] - y[:, ENTRY].clip(min=0)) / (baseline.end or 1.0)
    return _rounded([weight @ weight / weight.sum() / (weight * followed @ np.exp(score) or 1)])[0]


def _rounded(numbers: np.ndarray | list[float]) -> tuple[float, ...]:
    """Five digits are ample for an error, and keep the file small."""
    return tuple(float(f"{each:.5g}") for each in numbers)
