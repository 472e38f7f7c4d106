"""The calibration slope and intercept, under the family's loss."""

from collections.abc import Callable

import numpy as np

from glassformer.families.base import ScoredRows
from glassformer.families.batches import UNDEFINED, Batches, Estimate

_MOST_PASSES = 60
_NUDGE = 0.02  # of the noise in one row
_COLLAPSE = 1e-8
"""The Hessian falls this far only on the way to an infinite answer, as with one class."""


def calibration_intercept(batches: Batches) -> Estimate:
    """What should be added to the score, with its slope held at one."""
    return _last_coefficient(batches, lambda score: np.ones((1, len(score))))


def calibration_slope(batches: Batches) -> Estimate:
    """What the score should be multiplied by, with an intercept left free."""
    centre, spread = _centre_and_spread(batches)
    if not spread > 1e-12 * abs(centre):
        return UNDEFINED
    stretch = _last_coefficient(
        batches, lambda score: np.stack([np.ones(len(score)), (score - centre) / spread])
    )
    return Estimate.combined(1 + stretch.value / spread, (1 / spread, stretch))


def _centre_and_spread(batches: Batches) -> tuple[float, float]:
    def mean(of_score: Callable[[np.ndarray], np.ndarray]) -> float:
        return batches.mean(lambda rows: of_score(rows.score[:, 0])).value

    centre = mean(lambda score: score)
    return centre, mean(lambda score: np.abs(score - centre))


def _last_coefficient(batches: Batches, design: Callable[[np.ndarray], np.ndarray]) -> Estimate:
    """Fit score + coefficients @ design(score) by Newton's method, a pass over the rows a step."""
    family = batches.family

    def at(rows: ScoredRows, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        x = design(rows.score[:, 0])
        return x, family.observed(rows.target), rows.score + (coefficients @ x)[:, None]

    def sums(coefficients: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        loss = gradient = hessian = np.zeros(())
        for rows in batches:
            (x, y, score), weight = at(rows, coefficients), rows.target.weight
            loss = loss + weight @ family.loss(y, score)
            gradient = gradient + x @ (weight * family.gradient(y, score)[:, 0])
            hessian = hessian + (x * (weight * family.curvature(y, score))) @ x.T
        return float(loss), gradient, hessian

    found = newton(sums, len(design(np.zeros(1))), family.is_quadratic)
    if found is None:
        return UNDEFINED
    coefficients, inverse = found

    def influence(into: np.ndarray, factor: float) -> None:
        # A family's Hessian is right only on average, and on rows like those it was fitted to.
        steps = np.diag(_NUDGE * np.sqrt(sums(coefficients)[0] * inverse.diagonal()))
        changes = [sums(coefficients + step)[1] - sums(coefficients - step)[1] for step in steps]
        hessian = np.array(changes) / (2 * steps.diagonal()[:, None])
        slopes = np.linalg.pinv(hessian)[-1] if np.isfinite(hessian).all() else inverse[-1]

        def per_row(rows: ScoredRows) -> np.ndarray:
            x, y, score = at(rows, coefficients)
            return -(slopes @ x) * rows.target.weight * family.gradient(y, score)[:, 0]

        batches.influence(per_row)(into, factor)

    return Estimate(coefficients[-1], influence)


def newton(
    sums: Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]], size: int, is_exact: bool
) -> tuple[np.ndarray, np.ndarray] | None:
    """The coefficients and the inverse Hessian, or None if there is no finite answer."""
    best, step, lowest, first = np.zeros(size), np.zeros(size), np.inf, None
    for _ in range(_MOST_PASSES):
        loss, gradient, hessian = sums(best + step)
        if first is None:
            first = loss, hessian[0, 0]
        elif not loss <= lowest + 1e-12 * first[0]:
            step = step / 2
            continue
        is_usable = np.isfinite(hessian).all() and np.isfinite(gradient).all()
        if not is_usable or np.linalg.eigvalsh(hessian)[0] <= _COLLAPSE * first[1]:
            return None
        best, lowest, inverse = best + step, loss, np.linalg.inv(hessian)
        step = -inverse @ gradient
        if is_exact or -step @ gradient <= 1e-13 * max(first[0], 1e-12 * first[1]):
            return best + step, inverse
    return None
