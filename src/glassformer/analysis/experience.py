"""Actual against expected in each segment, with limits that hold where events are few."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import betaincinv, gammaincinv, stdtrit

from glassformer.analysis.estimates import errors_of
from glassformer.families.base import Family, ScoredRows
from glassformer.families.batches import Batches
from glassformer.families.measures import has_negatives
from glassformer.model.uncertainty import Z_95

_BORROWED = 4
"""A segment's noise is its own rows', with that of all segments counted as so many more."""
_TAILS = np.array([[0.025], [0.975]])


def experience(
    family: Family, segments: Sequence[Batches | None], column: int = 0, *, limits: bool = True
) -> pd.DataFrame:
    """A row a segment, which is None if it is empty. `actual` and `expected` are weighted means."""
    found = [each for each in segments if each is not None]
    unit = max(each.unit for each in found)
    scale = np.array([each.unit / unit for each in found])
    with np.errstate(all="ignore"):
        weight, actual, expected, squares = scale * np.array([_sums(x, column) for x in found]).T
        columns = {
            "rows": [each.n_rows for each in found],
            "weight": weight * unit,
            "actual": actual / weight,
            "expected": expected / weight,
            "ratio": np.where(expected > 0, actual / expected, np.nan),
        }
        if limits:
            size, n_units = np.array([_noise(each, column) for each in found]).T
            is_signed = any(map(has_negatives, found))
            noise = _Noise(size * scale, n_units, weight)
            if is_signed:
                ends = noise.of_amounts(actual)
            elif family.valid_range == (0, 1):
                ends = noise.of_shares(actual, squares * scale / weight)
            else:
                ends = noise.of_events(actual).clip(max=family.valid_range[1] * weight)
            ends = np.where(expected > 0, ends / expected, np.nan)
            columns["lower"] = np.minimum(ends[0], columns["ratio"])
            columns["upper"] = np.maximum(ends[1], columns["ratio"])
    places = [k for k, each in enumerate(segments) if each is not None]
    frame = pd.DataFrame(columns, places).reindex(range(len(segments)))
    return frame.fillna({"rows": 0, "weight": 0.0}).astype({"rows": int})


def by_score(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One frame from one a score, with each segment's rows together."""
    return pd.concat(frames).sort_index(kind="stable")


def score_level(family: Family) -> list[pd.Index]:
    """The further level of an index that several scores need."""
    return [pd.Index(family.score_labels, name="class")] if family.n_scores > 1 else []


def _sums(batches: Batches, column: int) -> np.ndarray:
    def parts(rows: ScoredRows) -> np.ndarray:
        weight = rows.target.weight
        return weight * np.stack([np.ones(len(rows)), *rows.outcome(column), weight / rows.trials])

    return batches.total(parts)


def _noise(batches: Batches, column: int) -> tuple[float, int]:
    """The root sum of squares of the units' residuals about the segment's own ratio."""
    _, actual, expected, _ = _sums(batches, column)
    is_ratio = expected > 0 and not has_negatives(batches)

    def residual(rows: ScoredRows) -> np.ndarray:
        own, predicted = rows.outcome(column)
        return own - predicted * (actual / expected if is_ratio else 1.0)

    errors = errors_of(batches.mean(residual), batches)
    return errors.size * batches.total(lambda rows: rows.target.weight), len(errors.parts)


class _Noise:
    """The lower and upper limits of each segment's actual total, as (2, segments)."""

    def __init__(self, size: np.ndarray, n_units: np.ndarray, weight: np.ndarray) -> None:
        self.size, self.n_units, self.weight = size, n_units, weight

    def of_amounts(self, actual: np.ndarray) -> np.ndarray:
        reach = Z_95 * np.sqrt(self._variance(self._pooled(self.weight) * self.weight))
        return np.stack([actual - reach, actual + reach])

    def of_events(self, actual: np.ndarray) -> np.ndarray:
        """Half an event of the usual size is added, so for plain counts they are Jeffreys'."""
        event = self._pooled(actual)
        mean, variance = actual + event / 2, self._variance(event * actual) + event**2 / 2
        ends = gammaincinv(mean**2 / variance, _TAILS) * variance / mean
        return np.where(variance == 0, np.where(actual > 0, actual, np.nan), ends)

    def of_shares(self, actual: np.ndarray, event: np.ndarray) -> np.ndarray:
        total = self.weight + event
        share = (actual + event / 2) / total
        plain = event * actual * (1 - actual / self.weight)
        variance = (self._variance(plain) + event**2 / 2) / total**2
        n_rows = (share * (1 - share) / variance - 1).clip(min=1)
        return self.weight * betaincinv(share * n_rows, (1 - share) * n_rows, _TAILS)

    def _pooled(self, per: np.ndarray) -> float:
        """The variance for each unit of `per`, from the segments that can show one."""
        can = self.n_units > 1
        n_units = self.n_units[can]
        return self.size[can] ** 2 @ (n_units / (n_units - 1)) / per[can].sum()

    def _variance(self, usual: np.ndarray) -> np.ndarray:
        """Enlarged as Student's t is, since it is estimated."""
        df = self.n_units - 1 + _BORROWED
        variance = (self.n_units * self.size**2 + _BORROWED * usual) / df
        return variance * (stdtrit(df, 0.975) / Z_95) ** 2
