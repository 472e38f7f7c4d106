"""The calibration slope and intercept of a survival model."""

import numpy as np

from glassformer.families import measures
from glassformer.families.batches import UNDEFINED, Batches, Estimate
from glassformer.families.calibration import newton
from glassformer.families.survival.information import RiskSums
from glassformer.families.survival.risk_sets import PartialLikelihood, RiskSets, ranked


def _slope(batches: Batches) -> Estimate:
    """The coefficient of a Cox model whose one feature is the score."""
    rows = batches.whole
    sets = RiskSets(ranked(rows.target.value), rows.target.weight)
    score = sets.centred(rows.score[:, 0])
    if not np.ptp(score) > 1e-12 or not len(sets.event_rows):
        return UNDEFINED

    def sums(stretch: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        fit = PartialLikelihood(sets, (1 + stretch) * score)
        gradient, hessian = score @ fit.gradient, score @ fit.hessian_times(score)
        return fit.loss, np.array([gradient]), np.array([[hessian]])

    if (found := newton(sums, 1, is_exact=False)) is None:
        return UNDEFINED
    slope, variance = 1 + found[0].item(), found[1].item()

    def influence() -> np.ndarray:
        whole = np.arange(len(score)), score[:, None]
        sums = RiskSums(PartialLikelihood(sets, slope * score), [whole], 1)
        return variance * sums.residuals(*whole)[:, 0]

    return Estimate.whole(slope, influence)


def _intercept(batches: Batches) -> Estimate:
    """With the model's baseline held fixed, it is the log of actual over expected events."""
    ratio = measures.actual_over_expected(batches)
    return Estimate.combined(np.log(ratio.value), (1 / ratio.value, ratio))


CALIBRATION = measures.calibration(_slope, _intercept)
