"""A scorecard's probabilities, and its master scale."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import scipy

from glassformer.cards.printed import Printed, Scale
from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.families.base import ScoredRows


def scale_of(printed: Printed, asked: str) -> Scale:
    if printed.scale is None:
        raise InputError(f"{asked} are for a scorecard, and this card is a rating table.")
    return printed.scale


def probabilities(scale: Scale, points: np.ndarray) -> np.ndarray:
    """(rows, 2), in the order of the classes."""
    log_odds = (points - scale.at_even_odds) / scale.slope
    return scipy.special.expit(np.column_stack([-log_odds, log_odds]))


def grade_table(scale: Scale, rows: ScoredRows, edges: Any) -> pd.DataFrame:
    """A row a grade, from the safest. A grade holds its lower edge."""
    ends = _ends(edges)
    chance = _bad_rate_at(scale, (scale.at_even_odds + scale.slope * rows.score[:, 0]).round())
    grade, weight = ends[1:-1].searchsorted(chance, "right"), rows.target.weight
    is_bad = 1.0 - rows.target.value if scale.toward else 1.0 * rows.target.value

    def sums(amounts: np.ndarray | None) -> np.ndarray:
        return np.bincount(grade, amounts, len(ends) - 1)

    def usual_weight(share: np.ndarray) -> np.ndarray:
        """Of one trial with this outcome: in each grade or, if it has none, in the book."""
        own = rows.weight * share
        squares, total = sums(own * rows.weight / rows.trials), sums(own)
        in_book = squares.sum() / total.sum() if total.any() else np.mean(rows.weight / rows.trials)
        return np.where(total > 0, squares / total, in_book)

    with np.errstate(invalid="ignore", divide="ignore"):
        total = sums(rows.weight)
        expected, actual = (sums(rows.weight * x) / total for x in (chance, is_bad))
        # The unweighted trials that would be as precise. Weights often go by the outcome.
        trials = total / (
            (1 - expected) * usual_weight(is_bad) + expected * usual_weight(1 - is_bad)
        )
    grades = [pd.Interval(low, high, "left") for low, high in pairwise(ends.tolist())]
    columns = {
        "rows": sums(None),
        "expected": expected,
        "actual": actual,
        "p_value": list(map(_binomial_test, actual, trials, expected)),
        "weight": sums(weight),
        "cutoff": [*_least_points(scale, ends[1:-1]), -np.inf],
    }
    return pd.DataFrame(columns, pd.IntervalIndex(grades, name="grade"))


def _ends(edges: Any) -> np.ndarray:
    """With 0 and 1, so that every row has a grade."""
    try:
        given = np.array(edges, dtype=float)
    except (TypeError, ValueError):
        given = np.empty(0)
    if given.ndim != 1 or not len(given):
        raise InputError(
            f"`edges` must be a list of bad rates, such as [0.02, 0.05, 0.1], not {quote(edges)}."
        )
    if len(outside := given[~((given >= 0) & (given <= 1))]):
        raise InputError(
            f"`edges` are bad rates, from 0 to 1, and {outside[0]:g} is not. Write 5% as 0.05."
        )
    if len(falls := np.flatnonzero(np.diff(given) <= 0)):
        before, after = given[falls[0] : falls[0] + 2]
        raise InputError(f"`edges` must rise, and {after:g} comes after {before:g}.")
    return np.union1d(given, [0.0, 1.0])


def _bad_rate_at(scale: Scale, points: np.ndarray) -> np.ndarray:
    return probabilities(scale, points)[:, 1 - scale.toward]


def _least_points(scale: Scale, edges: np.ndarray) -> np.ndarray:
    """For a bad rate below each edge."""
    nearest = (scale.at_even_odds - abs(scale.slope) * scipy.special.logit(edges)).round()
    return nearest + (_bad_rate_at(scale, nearest) >= edges)


def _binomial_test(actual: float, trials: float, expected: float) -> float:
    if np.isnan(trials):
        return np.nan
    count = max(round(trials), 1)
    return float(scipy.stats.binomtest(round(actual * count), count, expected).pvalue)
