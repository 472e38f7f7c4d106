"""A smooth curve of the actual outcome against the predicted one, with a 95% band.

It is a natural cubic spline on the link scale, as Harrell's calibration curves are, so a calibrated
model is among its shapes and the band has no smoothing bias there. The band is a sandwich's. The
spline is fitted to sums over narrow bins of the prediction, so the rows are read only a few times.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.interpolate import CubicSpline

from glassformer.data.grid.sample import AMPLE_ROWS, at_most
from glassformer.families.base import ScoredRows
from glassformer.families.calibration import newton
from glassformer.families.objective import effective_weights
from glassformer.families.quantile import Pinball
from glassformer.model.uncertainty import Z_95

_N_BINS, _N_POINTS = 400, 80
_FEWEST_UNITS, _FEWEST_EVENTS = 3, 5
_FEWEST_KNOTS, _MOST_KNOTS = 3, 12
_DRAWN = 0.01, 0.99  # shares of the weight. Beyond them a spline is guesswork.
_PRIOR_DEVIATION = 5.0  # on the link scale. It only keeps a stretch with no events finite.
_MOST_JACKKNIFED = 2000  # with more groups, none has much leverage
_EDGE = 1e-12

Derivatives = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The loss, and its first two derivatives in the score."""


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    predicted: np.ndarray
    actual: np.ndarray
    limits: np.ndarray
    """(2, points): a pointwise 95% band around `actual`."""

    @classmethod
    def of(cls, rows: ScoredRows, column: int = 0) -> "CalibrationCurve | None":
        """For one of the scores: a regressor's mean or quantile, or one class against the rest."""
        if isinstance(rows.family, Pinball):
            return _of_quantile(rows.take(at_most(AMPLE_ROWS, len(rows))), rows.family.q)
        actual, predicted = rows.outcome(column)
        groups, bounds = rows.target.groups, rows.family.valid_range
        return smooth_calibration(predicted, actual, rows.weight, groups, bounds)


def smooth_calibration(
    predicted: np.ndarray,
    actual: np.ndarray,
    weight: np.ndarray,
    groups: np.ndarray | None = None,
    bounds: tuple[float, float] = (0.0, 1.0),
) -> CalibrationCurve | None:
    """For means that lie within the `bounds`. None if rows, events or predictions are too few."""
    if not weight.all():
        kept = weight > 0
        groups = None if groups is None else groups[kept]
        predicted, actual, weight = predicted[kept], actual[kept], weight[kept]
    n_events = int(min(np.sum(actual > bounds[0]), np.sum(actual < bounds[1])))
    if (bins := _Bins.of(predicted, weight, groups, n_events)) is None:
        return None
    link, mean = _Link(*bounds), bins.mean(predicted)
    start, miss, observed = link.score(mean), predicted - actual, bins.mean(actual)
    if (spline := _Spline.of(start, bins, n_events)) is None:
        return None
    noise = _noise(bins, miss, bins.mass * link.derivatives(start, observed)[2])
    ridge = noise / _PRIOR_DEVIATION**2 if link.is_bounded else 0.0

    def derivatives(shift: np.ndarray) -> Derivatives:
        loss, gradient, curvature = link.derivatives(start + shift, observed)
        return bins.mass * loss, bins.mass * gradient, bins.mass * curvature

    if (fit := spline.fitted(derivatives, ridge)) is None:
        return None
    miss = miss + (link.mean(start + fit.shift) - mean)[bins.of_row]
    # A sandwich alone is zero where there are no events.
    floor = _noise(bins, miss, fit.curvature) if n_events < len(actual) else 0.0
    middle, limits = fit.band(bins, miss, floor * fit.curvature)
    return CalibrationCurve(link.mean(spline.points), link.mean(middle), link.mean(limits))


def _of_quantile(rows: ScoredRows, q: float) -> CalibrationCurve | None:
    """By the pinball loss, smoothed with a normal kernel (He, Pan, Tan and Zhou 2023)."""
    predicted, n_events = rows.score[:, 0], int(len(rows) * min(q, 1 - q))
    bins = _Bins.of(predicted, rows.weight, rows.target.groups, n_events)
    if bins is None or (spline := _Spline.of(bins.mean(predicted), bins, n_events)) is None:
        return None
    miss = predicted - rows.target.value
    centre = np.quantile(miss, 1 - q)
    zone = pd.Series(miss).groupby(bins.of_row * len(spline.knots) // len(bins.mass))
    spread = (zone.transform("quantile", 0.75) - zone.transform("quantile", 0.25)).to_numpy()
    if not spread.all():
        return None
    width = spread * (len(spline.knots) / len(rows)) ** 0.4

    def by_row(shift: np.ndarray) -> Derivatives:
        z = (miss - centre + shift[bins.of_row]) / width
        slope, density = special.ndtr(z) - q, np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        return width * (z * slope + density), slope, density / width

    def derivatives(shift: np.ndarray) -> Derivatives:
        loss, gradient, curvature = map(bins.total, by_row(shift))
        return loss, gradient, curvature

    if (fit := spline.fitted(derivatives, 0.01 / spread.max() * bins.weight.mean())) is None:
        return None
    middle, limits = fit.band(bins, by_row(fit.shift)[1], q * (1 - q) * bins.total(bins.weight))
    return CalibrationCurve(spline.points, middle - centre, limits - centre)


@dataclass(frozen=True)
class _Link:
    """The logit between two bounds, the log above one, or else the identity."""

    low: float
    high: float

    @property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.low))

    def score(self, mean: np.ndarray) -> np.ndarray:
        if np.isfinite(self.high):
            return special.logit(
                ((mean - self.low) / (self.high - self.low)).clip(_EDGE, 1 - _EDGE)
            )
        return np.log((mean - self.low).clip(min=1e-300)) if self.is_bounded else mean

    def mean(self, score: np.ndarray) -> np.ndarray:
        if np.isfinite(self.high):
            return self.low + (self.high - self.low) * special.expit(score)
        return self.low + np.exp(score.clip(max=300)) if self.is_bounded else score

    def derivatives(self, score: np.ndarray, actual: np.ndarray) -> Derivatives:
        """Of the loss for which this link is canonical."""
        mean = self.mean(score)
        if not self.is_bounded:
            return (mean - actual) ** 2 / 2, mean - actual, np.ones(len(score))
        above, width = mean - self.low, self.high - self.low
        loss = special.kl_div((actual - self.low).clip(min=0), above.clip(min=1e-300))
        if np.isfinite(width):
            share = (actual - self.low) / width
            loss = width * (np.logaddexp(0, score) - share * score)
        return loss, mean - actual, above * (1 - above / width)


@dataclass(frozen=True, eq=False)
class _Bins:
    of_row: np.ndarray
    weight: np.ndarray
    """Each row's. They sum to the effective number of rows."""
    groups: np.ndarray | None
    mass: np.ndarray

    @classmethod
    def of(
        cls, predicted: np.ndarray, weight: np.ndarray, groups: np.ndarray | None, n_events: int
    ) -> Self | None:
        groups = None if groups is None else pd.factorize(groups)[0]
        if n_events < _FEWEST_EVENTS or (groups is not None and groups.max() + 1 < _FEWEST_UNITS):
            return None
        some = predicted[at_most(AMPLE_ROWS, len(predicted))]
        edges = np.unique(np.quantile(some, np.arange(_N_BINS) / _N_BINS, method="higher"))
        of_row, weight = edges[1:].searchsorted(predicted, side="right"), effective_weights(weight)
        return cls(of_row, weight, groups, np.bincount(of_row, weight))

    def total(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_row, self.weight * amounts)

    def mean(self, amounts: np.ndarray) -> np.ndarray:
        return self.total(amounts) / self.mass

    def by_group(self, amounts: np.ndarray) -> sparse.csr_array:
        """(groups, bins) totals."""
        return sparse.csr_array((self.weight * amounts, (self.groups, self.of_row)))


def _noise(bins: _Bins, miss: np.ndarray, curvature: np.ndarray) -> float:
    """The dispersion, as a ratio of sums."""
    return float(((bins.weight * miss) ** 2).sum() / curvature.sum())


@dataclass(frozen=True, eq=False)
class _Spline:
    knots: np.ndarray
    places: np.ndarray
    """The bins' scores."""
    points: np.ndarray
    """The scores at which it is drawn."""

    @classmethod
    def of(cls, places: np.ndarray, bins: _Bins, n_events: int) -> Self | None:
        """Knots grow as the fifth root of the evidence: 3 for 100 events, and 8 for 10,000."""

        def at(shares: np.ndarray | tuple[float, ...]) -> np.ndarray:
            return np.quantile(places, shares, weights=bins.mass, method="inverted_cdf")

        evidence = min(n_events, bins.mass.sum())
        count = int(np.clip(round(1.3 * evidence**0.2), _FEWEST_KNOTS, _MOST_KNOTS))
        low, high = at(_DRAWN)
        knots = at(np.linspace(0.4 / count, 1 - 0.4 / count, count))
        knots = knots[np.diff(knots, prepend=-np.inf) > 1e-6 * (high - low)]
        if len(places) < _FEWEST_KNOTS or not high - low > 1e-9 * abs(high):
            return None
        knots = knots if len(knots) > 1 else np.array([low, high])
        return cls(knots, places, np.linspace(low, high, _N_POINTS))

    def basis(self, scores: np.ndarray) -> np.ndarray:
        """(scores, knots): each is one at its own knot, and straight beyond the last."""
        knots, scores = ((x - self.knots[0]) / np.ptp(self.knots) for x in (self.knots, scores))
        curves, inner = CubicSpline(knots, np.eye(len(knots)), bc_type="natural"), scores.clip(0, 1)
        return curves(inner) + curves(inner, 1) * (scores - inner)[:, None]

    def fitted(
        self, derivatives: Callable[[np.ndarray], Derivatives], ridge: float
    ) -> "_Fit | None":
        """What should be added to each bin's score."""
        basis, penalty = self.basis(self.places), ridge * np.eye(len(self.knots))

        def sums(coefficients: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            loss, gradient, curvature = derivatives(basis @ coefficients)
            pull = penalty @ coefficients
            hessian = basis.T * curvature @ basis + penalty
            return loss.sum() + pull @ coefficients / 2, gradient @ basis + pull, hessian

        if (found := newton(sums, len(self.knots), is_exact=False)) is None:
            return None
        shift = basis @ found[0]
        return _Fit(self, basis, *found, shift, derivatives(shift)[2])


@dataclass(frozen=True, eq=False)
class _Fit:
    spline: _Spline
    basis: np.ndarray
    """At the bins."""
    coefficients: np.ndarray
    inverse: np.ndarray
    """Of the Hessian."""
    shift: np.ndarray
    curvature: np.ndarray
    """Each bin's total."""

    def band(
        self, bins: _Bins, slope: np.ndarray, floor: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The curve's scores and their limits, from each row's `slope` of the loss.

        `floor` is the variance of each bin's total slope under the model, below which the band
        does not go. Student's t has Satterthwaite's degrees of freedom.
        """
        at_points = self.spline.basis(self.spline.points)
        moments = self._of_rows if bins.groups is None else self._of_groups
        variance, fourth, n_units = moments(bins, slope, at_points)
        df = (3 * variance**2 / (fourth + 1e-300)).clip(_FEWEST_UNITS - 1, n_units - 1)
        least = (at_points @ self.inverse @ self.basis.T) ** 2 @ floor
        reach = np.maximum(special.stdtrit(df, 0.975) * np.sqrt(variance), Z_95 * np.sqrt(least))
        middle = self.spline.points + at_points @ self.coefficients
        return middle, np.stack([middle - reach, middle + reach])

    def _of_rows(
        self, bins: _Bins, slope: np.ndarray, at_points: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """The sums of the squares and fourth powers of each row's influence (HC2)."""
        solved = self.basis @ self.inverse
        each = (solved * self.basis).sum(axis=1) * self.curvature / bins.mass
        squares = (bins.weight * slope) ** 2 / (1 - bins.weight * each[bins.of_row]).clip(min=0.05)
        influence = (at_points @ solved.T) ** 2
        sums = (influence**k @ np.bincount(bins.of_row, squares**k) for k in (1, 2))
        return next(sums), next(sums), len(slope)

    def _of_groups(
        self, bins: _Bins, slope: np.ndarray, at_points: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """The same for each group's, which is the jackknife's unless they are very many."""
        pulls = bins.by_group(slope) @ self.basis
        n_groups, size = pulls.shape
        if n_groups > _MOST_JACKKNIFED:
            moves = pulls @ self.inverse
            return (at_points @ (moves.T @ moves) * at_points).sum(axis=1), np.zeros(1), n_groups
        products = (self.basis[:, :, None] * self.basis[:, None]).reshape(-1, size**2)
        own = bins.by_group((self.curvature / bins.mass)[bins.of_row]) @ products
        # What one group alone carries has a wide band, and not an infinite one.
        others = np.linalg.inv(self.inverse) - 0.99 * own.reshape(-1, size, size)
        moves = np.linalg.solve(others, pulls[:, :, None])[:, :, 0]
        squares = (moves @ at_points.T) ** 2 * (1 - 1 / n_groups)
        return squares.sum(axis=0), (squares**2).sum(axis=0), n_groups
