"""How well scores fit a target."""

from collections.abc import Sequence

import numpy as np

from glassformer.data.grid.sample import Sample
from glassformer.families.base import Family

_RANKINGS = {"auc", "gini", "ks"}


def measure(family: Family, sample: Sample, score: np.ndarray) -> dict[str, float]:
    """The family's deviance and the usual measures; NaN where one is undefined.

    With an exposure the deviance is per unit of it, while RMSE and R² compare totals, as
    `predict` returns them.
    """
    target, weight = sample.target, sample.weight / sample.weight.max()
    mean = family.mean(score)
    with np.errstate(all="ignore"):
        mean_deviance = deviance(family, sample, score)
        if family.has_classes:
            others = {"log_loss": mean_deviance / 2} | _class_measures(target, mean, weight)
        else:
            others = _error_measures(target, mean[:, 0], weight, sample.exposure)
            others |= _amount_measures(target, mean[:, 0], weight)
    measures = {"deviance": mean_deviance} | others
    return {name: float(x) if np.isfinite(x) else np.nan for name, x in measures.items()}


def deviance(family: Family, sample: Sample, score: np.ndarray) -> float:
    weight = sample.weight / sample.weight.max()
    return 2 * float(np.average(family.loss(sample.target, score), weights=weight))


def measure_held_out(
    family: Family, sample: Sample, held_out: Sequence[tuple[np.ndarray, np.ndarray]]
) -> dict[str, float]:
    """Measures from several fits' held-out rows and their scores, offset aside.

    A row that several fits held out gets the mean of their scores. Measures of ranking are taken
    within each fit and averaged, since the fits' intercepts differ.
    """
    total, count = np.zeros((len(sample), family.n_scores)), np.zeros((len(sample), 1))
    for rows, score in held_out:
        total[rows] += score
        count[rows] += 1
    rows = np.flatnonzero(count)

    def measure_on(rows: np.ndarray, score: np.ndarray) -> dict[str, float]:
        return measure(family, sample.take(rows), score + sample.offset[rows, None])

    measures = measure_on(rows, total[rows] / count[rows])
    by_fit = [measure_on(*part) for part in held_out]
    for name in measures.keys() & _RANKINGS:
        defined = [each[name] for each in by_fit if not np.isnan(each[name])]
        measures[name] = float(np.mean(defined)) if defined else np.nan
    return measures


def _class_measures(
    target: np.ndarray, probability: np.ndarray, weight: np.ndarray
) -> dict[str, float]:
    accuracy = np.average(probability.argmax(axis=1) == target, weights=weight)
    if probability.shape[1] > 2:
        curves = [_gains(probability[:, k], weight * (target != k), weight * (target == k))
                  for k in np.unique(target)]  # fmt: skip
        return {"accuracy": accuracy, "auc": np.mean([np.trapezoid(y, x) for x, y in curves])}
    false_rate, true_rate = _gains(probability[:, 1], weight * (1 - target), weight * target)
    auc = np.trapezoid(true_rate, false_rate)
    return {
        "accuracy": accuracy,
        "auc": auc,
        "gini": 2 * auc - 1,
        "ks": np.abs(true_rate - false_rate).max(),
        "actual_over_expected": (weight @ target) / (weight @ probability[:, 1]),
    }


def _error_measures(
    target: np.ndarray, mean: np.ndarray, weight: np.ndarray, exposure: np.ndarray | None
) -> dict[str, float]:
    if exposure is not None:
        target, mean, weight = target * exposure, mean * exposure, weight / exposure
    error = np.average((target - mean) ** 2, weights=weight)
    spread = np.average((target - np.average(target, weights=weight)) ** 2, weights=weight)
    return {"rmse": np.sqrt(error), "r2": 1 - error / spread}


def _amount_measures(target: np.ndarray, mean: np.ndarray, weight: np.ndarray) -> dict[str, float]:
    """Measures that mean something only for a target that is never negative."""
    if (target < 0).any():
        return {"gini": np.nan, "actual_over_expected": np.nan}

    def concentration(order_by: np.ndarray) -> float:
        x, y = _gains(order_by, weight, weight * target)
        return np.trapezoid(y, x) - 0.5

    return {
        "gini": concentration(mean) / concentration(target),
        "actual_over_expected": (weight @ target) / (weight @ mean),
    }


def _gains(order_by: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cumulative shares of x and y, from the highest `order_by` down, ties taken together."""
    _, rank = np.unique(-order_by, return_inverse=True)
    x, y = (np.append(0, np.bincount(rank, amounts).cumsum()) for amounts in (x, y))
    return x / x[-1], y / y[-1]
