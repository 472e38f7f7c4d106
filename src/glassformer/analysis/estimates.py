"""Measures with 95% limits, and paired limits for the difference between two models' measures.

The errors are those of sampling rows, or whole groups, with the model held fixed. They come from
each measure's influence function.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import expit, logit, stdtrit

from glassformer.families.base import Measure, ScoredRows
from glassformer.families.batches import Batches, Estimate
from glassformer.families.measures import BatchedMeasure, Bounds


@dataclass(frozen=True, eq=False)
class Errors:
    """Each independent unit's part in a figure's error. They add up to zero."""

    parts: np.ndarray

    @property
    def size(self) -> float:
        """The root of their sum of squares."""
        return float(linalg.norm(self.parts, check_finite=False))

    @property
    def reach(self) -> float:
        """Half the width of a 95% interval."""
        n = len(self.parts)
        return np.nan if n < 2 else float(stdtrit(n - 1, 0.975) * np.sqrt(n / (n - 1)) * self.size)


def measure_batches(batches: Batches, *, intervals: bool = False) -> dict[str, float]:
    """The family's measures, with NaN where one is undefined, and then any limits."""
    values: dict[str, float] = {}
    limits: dict[str, float] = {}
    with np.errstate(all="ignore"):
        for measure in cast(Sequence[BatchedMeasure], batches.family.measures):
            estimate = measure.estimate(batches)
            values[measure.name] = value = _finite(estimate.value)
            if intervals:
                reach = np.nan if np.isnan(value) else errors_of(estimate, batches).reach
                limits |= _named_limits(measure.name, _limits(value, reach, measure.bounds))
    batches.found.clear()
    return values | limits


def paired_measures(
    entries: Sequence[ScoredRows], measures: Sequence[Sequence[Measure]]
) -> list[dict[str, float]]:
    """Each entry's own `measures` of the same rows, and their differences from the first's."""
    lines: list[dict[str, float]] = []
    first: dict[str, tuple[float, Errors]] = {}
    for rows, own in zip(entries, measures, strict=True):
        values, batches = {}, Batches.of(rows)
        differences: dict[str, float] = {}
        for measure in cast(Sequence[BatchedMeasure], own):
            with np.errstate(all="ignore"):
                estimate = measure.estimate(batches)
                values[measure.name] = value = _finite(estimate.value)
                errors = None if np.isnan(value) else errors_of(estimate, batches)
            if errors is not None and not lines:
                first[measure.name] = value, errors
            if errors is not None and measure.name in first:
                base, base_errors = first[measure.name]
                gap, reach = value - base, Errors(errors.parts - base_errors.parts).reach
                name = f"{measure.name}_difference"
                differences |= {name: gap} | _named_limits(name, (gap - reach, gap + reach))
        lines.append(values | differences)
    return lines


def errors_of(estimate: Estimate, batches: Batches) -> Errors:
    by_row = np.zeros(batches.n_rows)
    estimate.influence(by_row, 1.0)
    groups = _groups(batches)
    parts = by_row if groups is None else np.bincount(groups, by_row)
    return Errors(parts - parts.mean())


def _groups(batches: Batches) -> np.ndarray | None:
    if next(iter(batches)).target.groups is None:
        return batches.whole.target.units if batches.family.ties_rows else None
    return pd.factorize(np.concatenate([np.asarray(rows.target.groups) for rows in batches]))[0]


def _limits(value: float, reach: float, bounds: Bounds) -> tuple[float, float]:
    """Even on a scale that has no bounds. A figure that lies at a bound shows no error at all."""
    low, high = bounds
    if not low + 1e-12 * (high < np.inf) < value < high - 1e-12:
        return np.nan, np.nan
    sides = np.array([-reach, reach])
    if np.isfinite(bounds).all():
        share = (value - low) / (high - low)
        ends = low + (high - low) * expit(logit(share) + sides / ((value - low) * (1 - share)))
    elif np.isfinite(bounds).any():
        edge = low if np.isfinite(low) else high
        ends = edge + (value - edge) * np.exp(sides / (value - edge))
    else:
        ends = value + sides
    return ends[0], ends[1]


def _named_limits(name: str, limits: tuple[float, float]) -> dict[str, float]:
    return {f"{name}_lower": _finite(limits[0]), f"{name}_upper": _finite(limits[1])}


def _finite(number: float) -> float:
    return float(number) if np.isfinite(number) else np.nan
