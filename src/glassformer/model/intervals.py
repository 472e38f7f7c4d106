"""The fitted parameters of prediction intervals."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from glassformer.common.arguments import check_number
from glassformer.common.errors import InputError
from glassformer.families.formulas import (
    EXPOSURE,
    PREDICTION,
    SCORE,
    Formula,
    Operand,
    exp,
    floor,
    maximum,
    minimum,
    score_of,
)
from glassformer.families.outputs import Computed
from glassformer.model.tables import Tables

USUAL_LEVEL = 0.9


@dataclass(frozen=True, eq=False)
class Intervals:
    """An end is the predicted total plus a held-out error's quantile, counted in the row's noise.

    noise = exp(spread) * rate ** rate_power * exposure ** exposure_power
    """

    spread: Tables
    """Mains only, on the axes of the model's own."""
    rate_power: float
    exposure_power: float
    levels: np.ndarray
    """They rise from zero to the highest that the held-out rows can vouch for."""
    edges: np.ndarray
    """Predicted totals at which a new zone starts. Only a target with zeros has any."""
    errors: np.ndarray
    """(2, zones, levels): the quantiles for the lower and the upper end."""
    n_rows: int
    """How many were held out."""
    is_positive: bool
    """Whether the family predicts nothing below zero."""
    is_share: bool = False
    """Whether it allows no total above the exposure."""
    trend_errors: Tables | None = None
    """Their score is the standard error that extrapolation adds to the model's."""
    has_negatives: bool = False
    """Whether outcomes lie below zero all the same."""

    def outputs(self, level: float = USUAL_LEVEL) -> tuple[Computed, Computed]:
        check_number("level", level, zero=False, below=1)
        if level > self.levels[-1] + 1e-9:
            raise InputError(
                f"`level` can be at most {self.levels[-1]:g}, not {level}: the fit held out "
                f"{self.n_rows:,} rows, which say nothing of rarer errors."
            )
        noise = exp(score_of(self.spread))
        for factor, power in ((PREDICTION, self.rate_power), (EXPOSURE, self.exposure_power)):
            noise = noise * factor**power if power else noise
        total = PREDICTION * EXPOSURE
        least = 0.0 if self.is_positive and not self.has_negatives else -np.inf
        lower, upper = (
            maximum(
                total + self._widened(noise * self._error(by_zone, level, total), way, level), least
            )
            for by_zone, way in zip(self.errors, (-1, 1), strict=True)
        )
        if self.is_share:
            lower, upper = minimum(lower, EXPOSURE), minimum(upper, EXPOSURE)
        return Computed("lower", lower), Computed("upper", upper)

    def _widened(self, error: Formula, way: int, level: float) -> Formula:
        """A trend's error is independent of the noise, so their squares add up."""
        if self.trend_errors is None:
            return error
        reach = score_of(self.trend_errors) * (way * NormalDist().inv_cdf((1 + level) / 2))
        if self.is_share:
            reach = 1 / (1 + exp(-(SCORE + reach))) - PREDICTION
        elif self.is_positive:
            reach = exp(SCORE + reach) - PREDICTION
        unit = float(np.abs(self.errors[1]).max()) or 1.0  # or a huge target's square overflows
        whole = ((error / unit) ** 2 + (reach * EXPOSURE / unit) ** 2) ** 0.5 * unit
        return error + (whole - maximum(error, -error)) * way

    def _error(self, by_zone: np.ndarray, level: float, total: Formula) -> Operand:
        errors = [float(np.interp(level, self.levels, each)) for each in by_zone]
        error: Operand = errors[0]
        for edge, rise in zip(self.edges, np.diff(errors), strict=True):
            if rise:
                error = minimum(floor(total / edge), 1) * rise + error
        return error


def require_intervals(intervals: Intervals | None) -> Intervals:
    if intervals is None:
        raise InputError(
            "This model has no prediction intervals. They come from fitting a regressor with "
            "`intervals=True` (--intervals), and go when `edit`, `monotonize`, `to_additive` or "
            "`simplify` changes its errors. For tables with intervals, fit with `remainder=False`."
        )
    return intervals
