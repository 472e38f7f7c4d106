"""Each row's survival at some times, with its band."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote
from glassformer.data.frames.tally import Said, warn_of_rows
from glassformer.data.grid.rows import NewRows
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.data.schema.survival import read_strata, stratum_keys
from glassformer.families.links import Exp
from glassformer.families.survival.baseline_errors import BaselineErrors
from glassformer.families.survival.family import Survival
from glassformer.families.survival.strata import UNKNOWN, Strata, rows_by_code
from glassformer.model.model import AdditiveModel
from glassformer.model.posterior import JointPosterior
from glassformer.model.prediction_bands import require_posterior

_CHUNK_CELLS = 2_000_000
_ROOM = 0.25  # of the band's reach, as a term's band leaves beside its table


@dataclass(frozen=True, eq=False)
class Curves:
    """Some rows as a survival model reads them."""

    model: AdditiveModel
    rows: NewRows
    score: np.ndarray
    codes: np.ndarray
    """Each row's place among the baselines."""

    @classmethod
    def of(cls, model: AdditiveModel, rows: NewRows) -> "Curves":
        codes = _codes(cast(Survival, model.family).baselines, rows)
        return cls(model, rows, model.score(rows.values, rows.offset), codes)

    @property
    def family(self) -> Survival:
        return cast(Survival, self.model.family)

    @property
    def ends(self) -> np.ndarray:
        """Each row's longest time."""
        return self.family.baselines.ends[self.codes]

    def survival(self, times: np.ndarray) -> np.ndarray:
        """(rows, times)"""
        return self.family.survival(self.score, times, self.codes)

    def with_bands(self, times: np.ndarray, level: float = 0.95) -> np.ndarray:
        """(rows, times, 3): the survival and its limits, which are even in the log hazard."""
        posterior, survival = require_curve_errors(self.model), self.survival(times)
        limits, size = np.full((*survival.shape, 2), np.nan), _CHUNK_CELLS // len(posterior.root)
        for code, rows in rows_by_code(self.codes):
            if (errors := self.family.errors[code]) is not None:
                for own in np.split(rows, range(size, len(rows), size)):
                    limits[own] = self._limits(own, code, errors, times, level)
        return np.dstack([survival, limits + 0 * survival[:, :, None]])

    def _limits(
        self, rows: np.ndarray, code: int, errors: BaselineErrors, times: np.ndarray, level: float
    ) -> np.ndarray:
        posterior, baseline = require_posterior(self.model), self.family.baselines[code]
        values, hazards, score = self.rows.values[rows], baseline.at(times), self.score[rows]
        centres = errors.centres_at(hazards)
        row, mean = (
            posterior.unit * x @ posterior.root for x in (posterior.design(values), centres[:, :-1])
        )
        variance = (row**2).sum(axis=1)[:, None] - 2 * row @ mean.T + (mean**2).sum(axis=1)
        variance += np.append(0, errors.variances)[np.searchsorted(baseline.times, times, "right")]
        variance += posterior.own_variance(values)[:, None]
        reach = posterior.reach(level) * np.sqrt(variance.clip(min=0))
        middle = self.model.tables.score(values) + posterior.shift(values)
        shift = middle + self.rows.offset[rows, None] - score - centres[:, -1]
        ratios = Exp()(score[:, :, None] + _ends(shift, reach))
        # Before any event, the limit is that of a Poisson count of none.
        unseen = -np.log((1 - level) / 2) * errors.least * (times > 0)
        return np.exp(-np.column_stack([np.where(hazards > 0, hazards, unseen), hazards]) * ratios)


def require_curve_errors(model: AdditiveModel) -> JointPosterior:
    posterior, family = require_posterior(model), cast(Survival, model.family)
    if not family.errors:
        raise InputError(
            "This model has no bands for its curves: its strata are too many or too small, or its "
            "baseline was fitted anew by `to_additive`."
        )
    return posterior


def curve_times(model: AdditiveModel, times: Any, level: float | None) -> np.ndarray | None:
    """Those that a command asks a survival model about, checked before any row is read."""
    if times is None or not isinstance(model.family, Survival):
        return None
    if level is not None:
        require_curve_errors(model)
    return model.family.followed_times(times)


def curve_columns(
    model: AdditiveModel, rows: NewRows, times: np.ndarray, level: float | None
) -> dict[str, np.ndarray]:
    """As a file has them: `survival_5`, and then any `survival_5_lower` and `survival_5_upper`."""
    curves = Curves.of(model, rows)
    found = curves.survival(times)[:, :, None] if level is None else curves.with_bands(times, level)
    return {
        f"survival_{time:.15g}{end}": found[:, k, side]
        for k, time in enumerate(times)
        for side, end in enumerate(("", "_lower", "_upper")[: found.shape[2]])
    }


def _ends(shift: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The highest and the lowest change in the score. The model's own curve lies well inside."""
    room = _ROOM * reach
    return np.dstack([np.maximum(shift + reach, room), np.minimum(shift - reach, -room)])


def _codes(strata: Strata, rows: NewRows) -> np.ndarray:
    if strata.column is None:
        return np.zeros(len(rows.values), np.intp)
    levels, places = read_strata(rows.frame, strata.column)
    codes = strata.find(stratum_keys(levels))
    if (codes == UNKNOWN).any():
        raise strata.unseen(quote(levels[(codes == UNKNOWN).argmax()]))

    def wording(count: int) -> Said:
        return (
            f"Column {quote(strata.column)} has a stratum of under {ROWS_FOR_ACTUAL} rows at fit "
            f"in {counted(count, 'row')}. The model keeps no baseline, and no curve, for it."
        )

    if count := int((strata.ends[codes[places]] < 0).sum()):
        warn_of_rows(("small strata", strata.column), count, wording)
    return codes[places]
