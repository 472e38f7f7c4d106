"""The registry of measures. Each family lists those that suit it.

With an exposure the deviance is per unit of it, while RMSE and R² compare totals, as `predict`
returns them.
"""

import numpy as np

from glassformer.families.base import Measure, ScoredRows

LOWER, HIGHER = "lower is better", "higher is better"


def gains(order_by: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cumulative shares of x and y, from the highest `order_by` down, ties taken together."""
    _, rank = np.unique(-order_by, return_inverse=True)
    x, y = (np.append(0, np.bincount(rank, amounts).cumsum()) for amounts in (x, y))
    return x / x[-1], y / y[-1]


def _totals(rows: ScoredRows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The actual and predicted totals, and their weights."""
    actual, predicted, exposure = rows.target.value, rows.prediction[:, 0], rows.target.exposure
    if exposure is None:
        return actual, predicted, rows.weight
    return actual * exposure, predicted * exposure, rows.weight / exposure


def _rmse(rows: ScoredRows) -> float:
    actual, predicted, weight = _totals(rows)
    return np.sqrt(np.average((actual - predicted) ** 2, weights=weight))


def _r2(rows: ScoredRows) -> float:
    actual, _, weight = _totals(rows)
    spread = np.average((actual - np.average(actual, weights=weight)) ** 2, weights=weight)
    return 1 - _rmse(rows) ** 2 / spread


def _actual_over_expected(rows: ScoredRows) -> float:
    actual, expected = rows.outcome()
    return np.nan if (actual < 0).any() else (rows.weight @ actual) / (rows.weight @ expected)


def _concentration(rows: ScoredRows) -> float:
    actual, expected = rows.outcome()

    def area(order_by: np.ndarray) -> float:
        x, y = gains(order_by, rows.weight, rows.weight * actual)
        return np.trapezoid(y, x) - 0.5

    return np.nan if (actual < 0).any() else area(expected) / area(actual)


def _accuracy(rows: ScoredRows) -> float:
    return np.average(rows.prediction.argmax(axis=1) == rows.target.value, weights=rows.weight)


def _roc(rows: ScoredRows, code: int) -> tuple[np.ndarray, np.ndarray]:
    is_class = rows.target.value == code
    return gains(rows.prediction[:, code], rows.weight * ~is_class, rows.weight * is_class)


def _auc(rows: ScoredRows) -> float:
    codes = np.unique(rows.target.value) if rows.prediction.shape[1] > 2 else [1]
    return np.mean([np.trapezoid(*_roc(rows, code)[::-1]) for code in codes])


def _ks(rows: ScoredRows) -> float:
    return np.abs(np.subtract(*_roc(rows, 1))).max()


DEVIANCE = Measure("deviance", "Deviance", LOWER, lambda rows: rows.deviance)
LOG_LOSS = Measure("log_loss", "Log loss", LOWER, lambda rows: rows.deviance / 2)
RMSE = Measure("rmse", "RMSE", LOWER, _rmse)
R2 = Measure("r2", "R²", HIGHER, _r2)
ACCURACY = Measure("accuracy", "Accuracy", HIGHER, _accuracy)
AUC = Measure("auc", "AUC", HIGHER, _auc, ranks=True)
KS = Measure("ks", "KS", HIGHER, _ks, ranks=True)
CLASS_GINI = Measure("gini", "Gini", HIGHER, lambda rows: 2 * _auc(rows) - 1, ranks=True)
AMOUNT_GINI = Measure("gini", "Gini", HIGHER, _concentration, ranks=True)
ACTUAL_OVER_EXPECTED = Measure(
    "actual_over_expected", "Actual / expected", "1 is best", _actual_over_expected
)

FOR_AMOUNTS = (DEVIANCE, RMSE, R2, AMOUNT_GINI, ACTUAL_OVER_EXPECTED)
FOR_CLASSES = (DEVIANCE, LOG_LOSS, ACCURACY, AUC)
FOR_TWO_CLASSES = (*FOR_CLASSES, CLASS_GINI, KS, ACTUAL_OVER_EXPECTED)
