"""The calibration slope and intercept of a survival model."""

import numpy as np

from glassformer.families import measures
from glassformer.families.batches import UNDEFINED, Batches, Estimate
from glassformer.families.calibration import newton
from glassformer.families.survival.risk_sets import PartialLikelihood, RiskSets, ranked


def _slope(batches: Batches) -> Estimate:
    """The coefficient of a Cox model whose one feature is the score."""
    rows = batches.whole
    score = rows.score[:, 0] - rows.score.mean()
    sets = RiskSets(ranked(rows.target.value), rows.target.weight)
    if not np.ptp(score) > 1e-12 or not len(sets.event_rows):
        return UNDEFINED

    def sums(stretch: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        fit = PartialLikelihood(sets, (1 + stretch) * score)
        gradient, hessian = score @ fit.gradient, score @ fit.hessian_times(score)
        return fit.loss, np.array([gradient]), np.array([[hessian]])

    if (found := newton(sums, 1, is_exact=False)) is None:
        return UNDEFINED
    slope, variance = 1 + found[0].item(), found[1].item()
    return Estimate.whole(
        slope, lambda: variance * _score_residuals(PartialLikelihood(sets, slope * score), score)
    )


def _score_residuals(fit: PartialLikelihood, feature: np.ndarray) -> np.ndarray:
    """Each row's part in the likelihood's slope: at its own event, and while it is at risk."""
    sets, residuals = fit.sets, -fit.hessian_times(feature)
    rows, times = sets.event_rows, sets.event_ranks

    def midway(amounts: np.ndarray) -> np.ndarray:
        """Tied events have, on average, half of the others before them."""
        gone = (1 - 1 / np.bincount(times)[times]) / 2
        return sets.at_risk(amounts)[times] - gone * sets.among_events(amounts)[times]

    mean = midway(fit.risk * feature) / midway(fit.risk)
    residuals[rows] += sets.weight[rows] * (feature[rows] - mean)
    return residuals


def _intercept(batches: Batches) -> Estimate:
    """With the model's baseline held fixed, it is the log of actual over expected events."""
    ratio = measures.actual_over_expected(batches)
    return Estimate.combined(np.log(ratio.value), (1 / ratio.value, ratio))


CALIBRATION = measures.calibration(_slope, _intercept)
