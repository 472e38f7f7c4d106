"""Successes out of trials, with a logit link. The exposure is the number of trials.

A row has the evidence of its trials, so a summed table gives what its 0/1 rows would. The
dispersion is one unless the rows reject that: trials of one row may then be alike, and the fit is
a quasi-binomial one.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import scipy

from glassformer.common.arguments import check_choice
from glassformer.common.errors import InputError
from glassformer.common.messages import number, quote
from glassformer.data.frames.names import Name
from glassformer.data.grid.sample import Sample, Target
from glassformer.families import measures
from glassformer.families.base import Family, Measure, ScoredRows
from glassformer.families.classification import Binary, logit_curvature, matching_log_odds
from glassformer.families.links import LOGIT_OF_SHARE, Link

_LEVEL = 0.05  # of the test for overdispersion
_TOLERABLE = 1.3  # with few rows that test is weak, and more than this gives 9% false alarms
_FEW_SPARE_CELLS = 15  # so few cannot tell overdispersion from an interaction
_CURVE_EDF = 3  # of a number, in counting a table's spare cells
_MOST_CELLS = 10_000  # with more, the test for overdispersion decides alone
_ROUNDING = 1e-6  # of a count that was worked out from a share


@dataclass(frozen=True)
class Binomial(Family):
    """Its `y` has two columns: the share of successes and the trials. The loss is per trial."""

    allows_overdispersion: bool = field(default=True, repr=False)
    is_table: bool = field(default=False, repr=False)
    """Whether the rows are the cells of a cross-classification, each listed once."""

    has_known_dispersion = True
    card = "scorecard"
    labels = "failure", "success"
    """What a scorecard calls a trial's outcomes."""

    @property
    def name(self) -> str:
        return "binomial"

    @property
    def link(self) -> Link:
        return LOGIT_OF_SHARE

    @property
    def classes(self) -> np.ndarray:
        return np.array(self.labels)

    def observed(self, target: Target) -> np.ndarray:
        trials = np.ones_like(target.weight) if target.exposure is None else target.exposure
        return np.column_stack([target.value, trials])

    def trials(self, exposure: np.ndarray | None) -> np.ndarray | None:
        return exposure

    def check_totals(
        self, y: np.ndarray, name: str, exposure: np.ndarray | None, column: Name | None
    ) -> None:
        trials = 1.0 if exposure is None else exposure
        if exposure is not None and (rows := _is_fraction(exposure)).any():
            raise InputError(
                f"The binomial family needs whole numbers of trials, but the exposure "
                f"{quote(column)} is {_found(exposure, rows)}. For time at risk, use the "
                "poisson family."
            )
        needs = "The binomial family needs a target that counts successes"
        if (rows := y < 0).any():
            raise InputError(f"{needs}, but {name} is negative: {_found(y, rows)}.")
        if (rows := _is_fraction(y)).any():
            by = "the trials, and name those as `exposure`" if column is None else quote(column)
            way_out = f" If it is a proportion, multiply it by {by}." if y.max() <= 1 else ""
            raise InputError(f"{needs}, but {name} is a fraction: {_found(y, rows)}.{way_out}")
        if (rows := y > trials + _ROUNDING).any():
            cause = (
                "more than one trial gives. Name the column of trials as the `exposure`"
                if exposure is None
                else f"more than the trials in {quote(column)}. Trials are successes plus failures"
            )
            raise InputError(f"{needs}, but {name} is {_found(y, rows)}, which is {cause}.")

    def suited_to(self, sample: Sample, has_random_terms: bool) -> Self:
        """Random terms are the user's own model of how rows differ. What main effects leave of a
        small table is interaction, as it would be in its 0/1 rows."""
        spare = _spare_cells(sample)
        is_exact = has_random_terms or (spare is not None and spare < _FEW_SPARE_CELLS)
        return replace(self, allows_overdispersion=not is_exact, is_table=spare is not None)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return (y > 0).astype(int)

    def events(self, y: np.ndarray) -> tuple[int, str]:
        return int(min(np.count_nonzero(y), np.count_nonzero(y < 1))), "have the rarer outcome"

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        share = y[:, 0].clip(0, 1)
        return _log_loss(share, score) - scipy.special.entr(share) - scipy.special.entr(1 - share)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return scipy.special.expit(score) - y[:, :1]

    def curvature(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return logit_curvature(score[:, 0])

    def intercept(self, y: np.ndarray, weight: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return np.array([matching_log_odds(y[:, 0], weight, offset)])

    def balance(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self.intercept(y[:, None], weight, score[:, 0])

    def worth(self, y: np.ndarray, weight: np.ndarray, score: np.ndarray) -> float:
        squares = weight * _squared_miss(y[:, 0], score) + 1e-300
        return float(squares.sum() / (squares @ (weight / y[:, 1])))

    def overdispersion(self, y: np.ndarray, score: np.ndarray, edf: float) -> tuple[float, float]:
        """From the products of residuals of different trials in a row (Tarone 1979).

        They are pooled as Pearson's statistic does, and as an estimate does, which leans on the
        rows of most trials. Trials that are alike matter most there.
        """
        (share, trials), spare = y.T, len(y) - edf
        if not self.allows_overdispersion or spare < 1 or trials.max() < 2:
            return 1.0, np.inf
        variance = trials * self.curvature(y, score) + 1e-100
        leverage = edf * variance / (edf * variance + spare * variance.mean())
        squares = (trials * self.gradient(y, score)[:, 0]) ** 2 / (1 - leverage)
        excess = squares - trials * _squared_miss(share, score) / (1 - leverage / trials)
        found = []
        for part in (variance / (variance + variance.mean() / len(y)), variance):
            df = part.sum() ** 2 / (part**2 @ (1 - 1 / trials)) * spare / len(y)
            found.append((1 + (excess / variance) @ part / part.sum(), df))
        chance = min(scipy.special.chdtrc(df, max(df * ratio, 0)) for ratio, df in found)
        dispersion = max(found)[0]
        if chance > _LEVEL and (self.is_table or dispersion < _TOLERABLE):
            return 1.0, np.inf
        return float(dispersion), float(min(found[1][1], spare))

    def noise_along(
        self, y: np.ndarray, weight: np.ndarray, score: np.ndarray, change: np.ndarray
    ) -> float:
        if self.allows_overdispersion:
            return super().noise_along(y, weight, score, change)
        return float(
            np.sqrt((weight * change[:, 0]) ** 2 @ (_squared_miss(y[:, 0], score) / y[:, 1]))
        )

    def imitator(self, teacher: np.ndarray) -> tuple[Family, np.ndarray]:
        return Binary(self.labels).imitator(teacher)

    @property
    def valid_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def measures(self) -> tuple[Measure, ...]:
        return _MEASURES

    def aims(self, toward: Any, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if toward is not None:
            check_choice("toward", toward, (*self.labels, "lower", "higher"))
        return super().aims("lower" if toward in ("failure", "lower") else "higher", score)

    def score_words(self, target: str) -> str:
        return f"log-odds of {target}"

    def prediction_words(self, score: np.ndarray, is_rate: bool) -> str:
        return f"Probability in each trial: {self.predict(score[None])[0, 0]:.1%}"


def _spare_cells(sample: Sample) -> int | None:
    """Beyond its main effects, if the rows are distinct cells that fill at least half a table."""
    if len(sample) > _MOST_CELLS:
        return None
    values = np.nan_to_num(sample.values, nan=np.inf)
    sizes = [len(np.unique(column)) for column in values.T]
    if np.log(sizes).sum() > np.log(2.001 * len(values)) or len(np.unique(values, axis=0)) < len(
        values
    ):
        return None
    pairs = zip(sample.features, sizes, strict=True)
    return len(values) - 1 - sum(n - 1 if x.levels else min(n - 1, _CURVE_EDF) for x, n in pairs)


def _is_fraction(counts: np.ndarray) -> np.ndarray:
    return np.abs(counts - counts.round()) > _ROUNDING * np.abs(counts)


def _found(values: np.ndarray, rows: np.ndarray) -> str:
    count, found = int(rows.sum()), f"{number(values[rows][0])} in one row"
    return found if count == 1 else f"{found} ({count:,} such rows in all)"


def _log_loss(share: np.ndarray, score: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, score[:, 0]) - share * score[:, 0]


def _squared_miss(share: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The mean over a row's trials."""
    return (scipy.special.expit(score[:, 0]) - share) ** 2 + share * (1 - share)


def _trials_by_outcome(rows: ScoredRows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    share, weight = rows.target.value, rows.target.weight
    return rows.prediction[:, 0], weight * (1 - share), weight * share


_MEASURES = measures.for_trials(
    _trials_by_outcome,
    lambda rows: _log_loss(rows.target.value, rows.score),
    lambda rows: _squared_miss(rows.target.value, rows.score),
)
