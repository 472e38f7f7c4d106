"""The registry of measures. Each family lists those that suit it.

With an exposure the deviance is per unit of it, while RMSE and R² compare totals, as `predict`
returns them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from glassformer.families.base import Measure, ScoredRows
from glassformer.families.batches import UNDEFINED, Batches, Estimate, PerRow
from glassformer.families.calibration import calibration_intercept, calibration_slope
from glassformer.families.ranking import Ranking, Reader

LOWER, HIGHER = "lower is better", "higher is better"
Bounds = tuple[float, float]
Estimator = Callable[[Batches], Estimate]
ANY, POSITIVE, SHARE, SIGNED_SHARE = (-np.inf, np.inf), (0.0, np.inf), (0.0, 1.0), (-1.0, 1.0)


@dataclass(frozen=True)
class BatchedMeasure(Measure):
    """One that needs only a batch of rows at a time, and knows each row's part in its error."""

    estimate: Estimator = field(kw_only=True)
    bounds: Bounds = field(kw_only=True)


def batched(
    name: str,
    title: str,
    better: str,
    estimate: Estimator,
    bounds: Bounds = ANY,
    ranks: bool = False,
) -> Measure:
    def of(rows: ScoredRows) -> float:
        return estimate(Batches.of(rows)).value

    return BatchedMeasure(name, title, better, of, ranks=ranks, estimate=estimate, bounds=bounds)


def mean_of(name: str, title: str, better: str, per_row: PerRow, bounds: Bounds = ANY) -> Measure:
    """The measure that is a weighted mean."""
    return batched(name, title, better, lambda batches: batches.mean(per_row), bounds)


def calibration(slope: Estimator, intercept: Estimator) -> tuple[Measure, Measure]:
    return (
        batched("calibration_slope", "Calibration slope", "1 is best", slope),
        batched("calibration_intercept", "Calibration intercept", "0 is best", intercept),
    )


def _loss(rows: ScoredRows) -> np.ndarray:
    return rows.family.loss(rows.family.observed(rows.target), rows.score)


def _totals(rows: ScoredRows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The actual and predicted totals, and their weights."""
    actual, predicted, exposure = rows.target.value, rows.prediction[:, 0], rows.target.exposure
    if exposure is None:
        return actual, predicted, rows.target.weight
    return actual * exposure, predicted * exposure, rows.target.weight / exposure


def _of_totals(batches: Batches, parts: Callable[[np.ndarray, np.ndarray], tuple]) -> Estimate:
    """The ratio of two weighted sums, each of a function of the actual and predicted totals."""

    def weighted(rows: ScoredRows) -> np.ndarray:
        actual, predicted, weight = _totals(rows)
        return np.stack([weight * part for part in parts(actual, predicted)])

    return batches.ratio(weighted)


def _rmse(batches: Batches) -> Estimate:
    square = _of_totals(batches, lambda actual, predicted: ((actual - predicted) ** 2, 1))
    return Estimate.combined(np.sqrt(square.value), (0.5 / np.sqrt(square.value), square))


def _r2(batches: Batches) -> Estimate:
    mean = _of_totals(batches, lambda actual, _: (actual, 1)).value
    left = _of_totals(batches, lambda y, predicted: ((y - predicted) ** 2, (y - mean) ** 2))
    return Estimate.combined(1 - left.value, (-1, left))


def has_negatives(batches: Batches) -> bool:
    return any((rows.outcome()[0] < 0).any() for rows in batches)


def actual_over_expected(batches: Batches) -> Estimate:
    if has_negatives(batches):
        return UNDEFINED
    return batches.ratio(lambda rows: rows.target.weight * np.stack(rows.outcome()))


def _concentration(batches: Batches) -> Estimate:
    def area(order_by: int) -> Estimate:
        def read(rows: ScoredRows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            outcome, weight = rows.outcome(), rows.target.weight
            return outcome[order_by], weight, weight * outcome[0]

        return Ranking(batches, read).area

    if has_negatives(batches):
        return UNDEFINED
    best, own = area(0), area(1)
    if not (room := best.value - 0.5) > 1e-12:
        return UNDEFINED
    gini = (own.value - 0.5) / room
    return Estimate.combined(gini, (1 / room, own), (-gini / room, best))


def _is_right(rows: ScoredRows) -> np.ndarray:
    return rows.prediction.argmax(axis=1) == rows.target.value


def _squared_miss(rows: ScoredRows) -> np.ndarray:
    """With two classes it is that of one probability, as is the custom."""
    n_classes = rows.prediction.shape[1]
    misses = rows.prediction - (rows.target.value[:, None] == np.arange(n_classes))
    return (misses**2).sum(axis=1) / (2 if n_classes == 2 else 1)


def _class_against_rest(code: int) -> Reader:
    def read(rows: ScoredRows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        is_class, weight = rows.target.value == code, rows.target.weight
        return rows.prediction[:, code], weight * ~is_class, weight * is_class

    return read


def _roc(batches: Batches, code: int) -> Ranking:
    return batches.found.setdefault(("roc", code), Ranking(batches, _class_against_rest(code)))


def _auc(batches: Batches) -> Estimate:
    codes = [1]
    if next(iter(batches)).prediction.shape[1] > 2:
        codes = sorted({int(code) for rows in batches for code in np.unique(rows.target.value)})
    areas = [_roc(batches, code).area for code in codes]
    mean = np.mean([area.value for area in areas])
    return Estimate.combined(float(mean), *((1 / len(areas), area) for area in areas))


def _class_gini(batches: Batches) -> Estimate:
    auc = _auc(batches)
    return Estimate.combined(2 * auc.value - 1, (2, auc))


def for_trials(read: Reader, log_loss: PerRow, squared_miss: PerRow) -> tuple[Measure, ...]:
    """Those of two classes, on the trials that the rows sum, and a regressor's on the totals."""

    def roc(batches: Batches) -> Ranking:
        return batches.found.setdefault("roc", Ranking(batches, read))

    def gini(batches: Batches) -> Estimate:
        auc = roc(batches).area
        return Estimate.combined(2 * auc.value - 1, (2, auc))

    return (
        DEVIANCE,
        mean_of("log_loss", "Log loss", LOWER, log_loss, POSITIVE),
        RMSE,
        R2,
        batched("auc", "AUC", HIGHER, lambda batches: roc(batches).area, SHARE, ranks=True),
        batched("gini", "Gini", HIGHER, gini, SIGNED_SHARE, ranks=True),
        batched("ks", "KS", HIGHER, lambda batches: roc(batches).widest_gap, SHARE, ranks=True),
        ACTUAL_OVER_EXPECTED,
        mean_of("brier", "Brier score", LOWER, squared_miss, POSITIVE),
        *CALIBRATION,
    )


DEVIANCE = mean_of("deviance", "Deviance", LOWER, lambda rows: 2 * _loss(rows), POSITIVE)
LOG_LOSS = mean_of("log_loss", "Log loss", LOWER, _loss, POSITIVE)
RMSE = batched("rmse", "RMSE", LOWER, _rmse, POSITIVE)
R2 = batched("r2", "R²", HIGHER, _r2, (-np.inf, 1.0))
ACCURACY = mean_of("accuracy", "Accuracy", HIGHER, _is_right, SHARE)
BRIER = mean_of("brier", "Brier score", LOWER, _squared_miss, POSITIVE)
AUC = batched("auc", "AUC", HIGHER, _auc, SHARE, ranks=True)
KS = batched("ks", "KS", HIGHER, lambda batches: _roc(batches, 1).widest_gap, SHARE, ranks=True)
CLASS_GINI = batched("gini", "Gini", HIGHER, _class_gini, SIGNED_SHARE, ranks=True)
AMOUNT_GINI = batched("gini", "Gini", HIGHER, _concentration, SIGNED_SHARE, ranks=True)
ACTUAL_OVER_EXPECTED = batched(
    "actual_over_expected", "Actual / expected", "1 is best", actual_over_expected, POSITIVE
)
CALIBRATION = calibration(calibration_slope, calibration_intercept)

_FOR_ANY_CLASSES = (DEVIANCE, LOG_LOSS, ACCURACY, AUC)
FOR_AMOUNTS = (DEVIANCE, RMSE, R2, AMOUNT_GINI, ACTUAL_OVER_EXPECTED, *CALIBRATION)
FOR_CLASSES = (*_FOR_ANY_CLASSES, BRIER)
FOR_TWO_CLASSES = (*_FOR_ANY_CLASSES, CLASS_GINI, KS, ACTUAL_OVER_EXPECTED, BRIER, *CALIBRATION)

MEANINGS = {
    "deviance": "How far predictions lie from outcomes, by the loss that suits the target.",
    "log_loss": "The mean of minus the logarithm of the probability given to the true class.",
    "rmse": "The root of the mean squared error, in the target's units.",
    "r2": "The share of the target's variance that the predictions account for.",
    "accuracy": "The share of rows whose most probable class is the true one.",
    "brier": "The mean squared gap between the probabilities and what happened.",
    "auc": "The chance that a row of a class is ranked above a row of another; 0.5 is a guess.",
    "ks": "The widest gap between the two classes' shares below any one score.",
    "gini": "How well the rows are ranked, from 0 for a guess to 1 for a perfect order.",
    "actual_over_expected": "The observed total over the predicted total.",
    "calibration_slope": "What the score should be multiplied by; under 1, it is too extreme.",
    "calibration_intercept": "What should be added to the score; above 0, it is too low.",
    "pinball": "The mean miss, with misses above and below weighed as the quantile asks.",
    "share_below": "The share of outcomes that lie at or below the prediction.",
    "classes_off": "How many classes the most probable one lies from the true one.",
    "concordance": "The chance that, of two rows, the first to have its event has the higher risk.",
    "integrated_brier": "The mean squared gap between predicted and true survival, over time.",
}
