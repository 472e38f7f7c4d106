"""The proportional-hazards family. A score is a log hazard ratio against the average row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import number, quote, short
from glassformer.data.frames.names import Name
from glassformer.data.grid.sample import Target
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.data.schema.survival import (
    ENTRY,
    EVENT,
    STRATUM,
    TIME,
    is_stratified,
    read_survival,
    tied,
)
from glassformer.families import measures
from glassformer.families.base import Family, Hessian, Measure
from glassformer.families.batches import Batches, Estimate
from glassformer.families.formulas import SCORE, exp
from glassformer.families.links import LOGIT, Exp, Link
from glassformer.families.outputs import Computed, Output
from glassformer.families.regression import Gaussian
from glassformer.families.survival.accuracy import concordance, integrated_brier
from glassformer.families.survival.baseline_errors import BaselineErrors
from glassformer.families.survival.calibration import CALIBRATION
from glassformer.families.survival.curves import Baseline
from glassformer.families.survival.horizon import measures_at
from glassformer.families.survival.risk_sets import (
    PartialLikelihood,
    RiskSets,
    are_constant_within,
    ranked,
)
from glassformer.families.survival.strata import Strata

LOG_HAZARD = Link(
    "log_hazard",
    inverse=(),
    formula="the score, which is the log of the hazard ratio",
    units="Effects are log hazard ratios: 0.1 raises the hazard by about 10%, and 0.7 doubles it.",
    ratio="hazard ratio",
    token=LOGIT.token,
)

_LEAST_CURVATURE = 1e-12
_PIN = 0.25  # of the events' curvature: firm over a table, and too weak to shrink a batch


@dataclass(frozen=True)
class Survival(Family):
    baseline: Baseline = field(default_factory=Baseline, repr=False)
    event_name: Name | None = None
    """The event's column at fit, or COLUMN=VALUE if the command line named the value."""
    by_stratum: Strata | None = field(default=None, repr=False)
    """If there are strata, their baselines stand in place of the one."""
    checksums: tuple[int, ...] = field(default=(), repr=False)
    """Of the training rows' follow-up and of their events, to tell whether two models compete."""
    horizon: float | None = field(default=None, repr=False)
    """While a model is judged at one time, that time."""
    errors: tuple[BaselineErrors | None, ...] = field(default=(), repr=False)
    """Each baseline's, for the bands of its curves."""

    has_known_dispersion = has_own_baseline = ties_rows = True

    def __post_init__(self) -> None:
        pairs = zip(self.errors, self.baselines.baselines, strict=bool(self.errors))
        if any(x is not None and len(x.variances) != len(own.times) for x, own in pairs):
            raise ValueError("its baseline's errors do not match its steps")

    @property
    def name(self) -> str:
        return "survival"

    @property
    def link(self) -> Link:
        return LOG_HAZARD

    @property
    def baselines(self) -> Strata:
        return self.by_stratum or Strata((self.baseline,))

    def check_target(self, y: np.ndarray, name: str = "it") -> None:
        self.baselines.check_seen(y)

    def read(self, y: Any, n_rows: int) -> np.ndarray:
        return read_survival(y, n_rows)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y[:, EVENT]

    def events(self, y: np.ndarray) -> tuple[int, str]:
        return int(y[:, EVENT].sum()), "have the event"

    # The loss ties rows together. A row's own part of it is that among these rows, weighed alike.

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self.likelihood(y, np.ones(len(y)), score).loss_by_row

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self.total_gradient(y, np.ones(len(y)), score)

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self.total_curvature(y, np.ones(len(y)), score)

    def total_loss(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> float:
        return self.likelihood(y, weight, score).loss

    def total_gradient(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self.likelihood(y, weight, score).gradient[:, None]

    def total_curvature(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self.likelihood(y, weight, score).expected + _LEAST_CURVATURE * weight

    def hessian(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> Hessian:
        likelihood = self.likelihood(y, weight, score)
        return lambda change: np.column_stack([likelihood.hessian_times(x) for x in change.T])

    def likelihood(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> PartialLikelihood:
        return PartialLikelihood(RiskSets(self._ranks(y), weight), score[:, 0])

    def _ranks(self, y: np.ndarray) -> np.ndarray:
        return ranked(y)

    # Fitting

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """The baseline takes up any constant, so the mean score is made zero."""
        return np.array([-np.average(offset, weights=weight)])

    def finished(self, target: Target, score: np.ndarray) -> Self:
        y, *rest = target.value, target.weight, score[:, 0]
        own = replace(self, checksums=_checksums(target), errors=())
        if self.by_stratum is None:
            return replace(own, baseline=Baseline.of(y[:, :STRATUM], *rest))
        return replace(own, by_stratum=self.by_stratum.fitted(y, *rest))

    def unit(self, target: Target, score: np.ndarray) -> float:
        return float(self.total_loss(target.value, target.weight, score) > 1e-9)

    def standardised(
        self, y: np.ndarray, score: np.ndarray, unit: float
    ) -> tuple[Family, np.ndarray, np.ndarray]:
        return _Ranked(), ranked(y), score

    def imitator(self, teacher: np.ndarray) -> tuple[Family, np.ndarray]:
        return Gaussian(), teacher[:, 0]

    # Predictions

    def checked_times(self, times: Any) -> np.ndarray:
        """The times that a user asks about."""
        try:
            given = np.atleast_1d(times)
            in_days = given / np.timedelta64(1, "D") if given.dtype.kind == "m" else given
            checked = np.asarray(in_days if given.dtype.kind != "M" else np.nan, dtype=float)
        except (TypeError, ValueError):
            checked = np.array(np.nan)
        if checked.ndim != 1 or not len(checked) or not ((checked >= 0) & (checked < np.inf)).all():
            raise InputError(f"Times must be numbers that are not negative, not {quote(times)}.")
        return tied(checked)

    def followed_times(self, times: Any) -> np.ndarray:
        """The same, where a time past the follow-up cannot be answered with NaN."""
        checked, end = self.checked_times(times), self.baselines.end
        if end < 0:
            raise InputError(
                f"Every stratum of {quote(self.baselines.column)} has under {ROWS_FOR_ACTUAL} "
                "rows, so the model has hazard ratios and no survival curves."
            )
        if checked.max() > end:
            raise InputError(
                f"No row was followed beyond {end:g}, so survival at {checked.max():g} is "
                f"unknown. Ask for times up to {end:g}."
            )
        return checked

    def one_time(self, time: Any) -> float:
        if len(times := self.followed_times(time)) > 1:
            raise InputError(f"`time` must be one time, not {quote(time)}.")
        return float(times[0])

    def survival(self, score: np.ndarray, times: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """(rows, times), and NaN past the follow-up of the row's stratum."""
        chances = np.exp(-self.baselines.at(times, codes) * Exp()(score))
        return np.where(times <= self.baselines.ends[codes, None], chances, np.nan)

    def outputs_at(self, times: Sequence[float]) -> tuple[Output, ...]:
        if self.by_stratum is not None:
            raise InputError(
                f"An export holds one baseline, and this model has one for each stratum of "
                f"{quote(self.by_stratum.column)}. Export it without `times`, for the log hazard "
                "ratio, and take survival from `predict_survival` or `predict --times`."
            )
        checked = np.array(list(dict.fromkeys(self.followed_times(times))))
        return tuple(
            Computed(f"survival_{time:.15g}", exp(-hazard * exp(SCORE)))
            for time, hazard in zip(checked, self.baseline.at(checked), strict=True)
        )

    @property
    def valid_range(self) -> tuple[float, float]:
        return 0.0, np.inf

    def outcome(
        self, y: np.ndarray, score: np.ndarray, column: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Events, and those expected in the row's own follow-up, which says nothing of its rank."""
        y = self.baselines.within(y)
        return y[:, EVENT], self.baselines.met_by(y) * Exp()(score[:, 0])

    @property
    def measures(self) -> tuple[Measure, ...]:
        own = PARTIAL_DEVIANCE, CONCORDANCE, INTEGRATED_BRIER
        timed = () if self.horizon is None else measures_at(self.baselines, self.horizon)
        return *own, measures.ACTUAL_OVER_EXPECTED, *CALIBRATION, *timed

    # Words

    @property
    def title(self) -> str:
        return "Survival, with proportional hazards"

    @property
    def facts(self) -> dict[str, Any]:
        event = {} if self.event_name is None else {"Event": short(self.event_name)}
        end = self.baselines.end
        return event | ({"Longest follow-up": float(f"{end:.6g}")} if end >= 0 else {})

    def score_words(self, target: str) -> str:
        return "log hazard ratio"

    def ratio_words(self, target: str) -> str | None:
        return self.link.ratio

    def outcome_words(self, target: str) -> str:
        return "events"

    def value_words(self, y: Any) -> str:
        return f"{'event' if y[EVENT] else 'censored'} at {number(y[TIME])}"

    def prediction_words(self, score: np.ndarray, is_rate: bool) -> str:
        return f"Hazard ratio to the average row: {number(Exp()(score)[0], 3)}"


@dataclass(frozen=True)
class _Ranked(Survival):
    """The loss that a fit sees. Times are ranked once, and the mean score is held near zero.

    The partial likelihood leaves that mean free, so solvers and networks would let it drift.
    """

    def total_loss(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> float:
        pin = np.vdot(score, _centring_penalty(y, weight)(score)) / 2
        return super().total_loss(y, weight, score) + float(pin)

    def total_gradient(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        return super().total_gradient(y, weight, score) + _centring_penalty(y, weight)(score)

    def hessian(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> Hessian:
        own, penalty = super().hessian(y, weight, score), _centring_penalty(y, weight)
        return lambda change: own(change) + penalty(change)

    def _ranks(self, y: np.ndarray) -> np.ndarray:
        """A batch is ranked anew, or it would cost as much as all the rows."""
        return ranked(y) if y[:, TIME].max() > 4 * len(y) else y


def _checksums(target: Target) -> tuple[int, int]:
    """Sums of the rows' hashes, so in any order. Six digits tell studies apart, and show no row."""
    y, weight = target.value, (target.weight / target.weight.max()).astype(np.float32)
    rows = pd.DataFrame({"time": y[:, TIME] + 0.0, "entry": y[:, ENTRY], "weight": weight})
    hashes = pd.util.hash_pandas_object(rows, index=False, categorize=False).to_numpy()
    return int(hashes.sum()) % 999_983, int(hashes[y[:, EVENT] > 0].sum()) % 999_983


def _centring_penalty(y: np.ndarray, weight: np.ndarray) -> Hessian:
    share = weight / weight.sum()
    strength = _PIN * (weight @ y[:, EVENT] + 1e-9)
    return lambda score: np.outer(share, strength * (share @ score))


def _deviance(batches: Batches) -> Estimate:
    rows = batches.whole
    fit = PartialLikelihood(RiskSets(ranked(rows.target.value), rows.weight), rows.score[:, 0])
    total = rows.weight.sum()
    value = 2 * fit.loss / total

    def influence() -> np.ndarray:
        own = rows.weight * fit.loss_by_row if _are_left_out_whole(rows.target) else fit.influence
        return (2 * own - value * rows.weight) / total

    return Estimate.whole(value, influence)


def _concordance(batches: Batches) -> Estimate:
    rows = batches.whole
    found = concordance(rows.target.value, rows.weight, rows.score[:, 0])
    # Each pair is in the influence of both its rows, and a whole stratum has it only once.
    return Estimate.combined(found.value, (0.5 if _are_left_out_whole(rows.target) else 1, found))


def _are_left_out_whole(target: Target) -> bool:
    """Whether each stratum lies in one of the units that limits are drawn from."""
    if not is_stratified(target.value) or (units := target.units) is None:
        return False
    return are_constant_within(ranked(target.value), [units])


def _integrated_brier(batches: Batches) -> Estimate:
    rows, strata = batches.whole, cast(Survival, batches.family).baselines
    return integrated_brier(rows.target.value, rows.weight, rows.score[:, 0], strata)


PARTIAL_DEVIANCE = measures.batched(
    "deviance", "Deviance", measures.LOWER, _deviance, measures.POSITIVE
)
CONCORDANCE = measures.batched(
    "concordance", "Concordance", measures.HIGHER, _concordance, measures.SHARE, ranks=True
)
INTEGRATED_BRIER = measures.batched(
    "integrated_brier",
    "Integrated Brier score",
    measures.LOWER,
    _integrated_brier,
    measures.POSITIVE,
)
