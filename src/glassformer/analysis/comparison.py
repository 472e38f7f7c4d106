"""Model comparison: paired differences in measures, dislocation and net benefit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy

from glassformer.analysis.estimates import paired_measures
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.names import Name
from glassformer.families.base import Family, Measure, ScoredRows
from glassformer.families.measures import HIGHER, LOWER
from glassformer.families.quantile import Pinball

SegmentSums = dict[str, Any]
"""One column's `labels`, and arrays by segment. Pickles hold these, so they are plain."""

_FARTHEST = 100.0  # on a log or log-odds scale


@dataclass(frozen=True)
class Difference:
    """An entry's measure less the first entry's, with its paired 95% limits."""

    measure: Measure
    gap: float
    lower: float
    upper: float
    verdict: str


@dataclass(frozen=True, eq=False)
class ComparedModels:
    entries: Mapping[Any, ScoredRows]
    """All have the same target. The others are set against the first."""
    target_label: str
    ranks_only: Sequence[Any] = ()
    """Entries whose predictions say too little for any measure but those of ranking."""
    segments: Mapping[Name, SegmentSums] | None = None
    repeats: np.ndarray | None = None
    """How often each row of X counts, unless each does once."""
    is_rebalanced: bool = False

    @property
    def first(self) -> ScoredRows:
        return next(iter(self.entries.values()))

    @property
    def family(self) -> Family:
        return self.first.family

    @cached_property
    def measures(self) -> pd.DataFrame:
        own = [self._measures_of(name) for name in self.entries]
        lines = paired_measures(list(self.entries.values()), own)
        names = [measure.name for measure in self.family.measures]
        sides = ("", "_lower", "_upper")
        columns = [*names, *(f"{name}_difference{side}" for name in names for side in sides)]
        index = pd.Index(list(self.entries), name="model", tupleize_cols=False)
        return pd.DataFrame(lines, index, columns, dtype=float)

    def differences(self, other: Any) -> list[Difference]:
        first, line, found = next(iter(self.entries)), self.measures.loc[other], []
        for measure in self.family.measures:
            name = f"{measure.name}_difference"
            gap, lower, upper = line[name], line[f"{name}_lower"], line[f"{name}_upper"]
            verdict = "" if np.isnan(lower) else "no clear difference"
            if (lower > 0 or upper < 0) and measure.better in (LOWER, HIGHER):
                verdict = f"{other if (gap > 0) == (measure.better == HIGHER) else first} is better"
            elif lower > 0 or upper < 0:  # which is nearer to the aim is another question
                verdict = f"{other if gap > 0 else first} is higher"
            found.append(Difference(measure, gap, lower, upper, verdict))
        return found

    def rebalanced(self) -> "ComparedModels":
        """With each entry's total made the actual one."""
        if self.first.target.value.ndim > 1 or isinstance(self.family, Pinball):
            raise InputError(
                f"A {self.family.name} model predicts no total, so it cannot be rebalanced."
            )
        entries = {name: _rebalanced(name, rows) for name, rows in self.entries.items()}
        return replace(self, entries=entries, is_rebalanced=True)

    def pair_with(self, other: Any) -> tuple[Any, Any]:
        """The names of the first entry and of another, by default the second."""
        first, *others = self.entries
        if other is not None and other not in others:
            raise InputError(f"`other` must be one of {listing(others, 12)}, not {quote(other)}.")
        return first, others[0] if other is None else other

    def _measures_of(self, name: Any) -> list[Measure]:
        measures = self.entries[name].family.measures
        return [each for each in measures if each.ranks or name not in self.ranks_only]


@dataclass(frozen=True, eq=False)
class Disagreement:
    """How far the first entry's predictions lie from another's, row by row."""

    names: tuple[Any, Any]
    entries: tuple[ScoredRows, ScoredRows]
    column: int
    change: np.ndarray
    """The first's over the other's, less one; or, if a ratio has no meaning, their difference."""
    is_ratio: bool

    @classmethod
    def of(cls, compared: ComparedModels, other: Any, toward: Any = None) -> "Disagreement":
        names, family = compared.pair_with(other), compared.family
        first, second = (compared.entries[name] for name in names)
        column = family.n_scores - 1
        if toward is not None and not column:
            raise InputError("`toward` chooses among more than two classes, so leave it out.")
        if toward is not None:
            column = int(family.aims(toward, first.score[:1])[0][0])
        new, old = (level_of(rows, column) for rows in (first, second))
        is_ratio = bool((old > 0).all() and (new >= 0).all())
        return cls(
            names, (first, second), column, new / old - 1 if is_ratio else new - old, is_ratio
        )


def _rebalanced(name: Any, rows: ScoredRows) -> ScoredRows:
    """Amounts are multiplied, as a loading is, and so are odds. Signed amounts are shifted."""
    family, y, weight, score = rows.family, rows.target.value, rows.weight, rows.score
    if family.n_scores > 1:
        return replace(rows, score=score + family.balance(y, weight, score))
    actual, expected = (np.average(each, weights=weight) for each in rows.outcome())
    if family.valid_range[0] == -np.inf:
        is_amount = actual > 0 and expected > 0 and (score >= 0).all()
        scaled = score * (actual / expected) if is_amount else score + actual - expected
        return replace(rows, score=scaled)

    def excess(shift: float) -> float:
        return np.average(family.outcome(y, score + shift)[1], weights=weight) - actual

    if not (excess(-_FARTHEST) < 0 < excess(_FARTHEST) and actual > 0):
        raise InputError(
            f"{quote(name)} cannot be rebalanced to these rows, whose mean outcome is {actual:g}."
        )
    return replace(rows, score=score + scipy.optimize.brentq(excess, -_FARTHEST, _FARTHEST))


def net_benefits(compared: ComparedModels, thresholds: np.ndarray) -> dict[Any, np.ndarray]:
    """True positives less false ones at the threshold's odds, as a share of all the rows."""
    if compared.first.prediction.shape[1] != 2:
        raise InputError(
            "A decision curve weighs true against false positives, so it needs two classes."
        )
    return {
        name: net_benefit(rows, rows.prediction[:, 1], thresholds)
        for name, rows in compared.entries.items()
    }


def net_benefit(rows: ScoredRows, probability: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    n_passed, share = thresholds.searchsorted(probability, "right"), rows.weight / rows.weight.sum()
    false, true = (
        np.bincount(n_passed, share * (rows.target.value == code), len(thresholds) + 1)
        for code in (0, 1)
    )
    false, true = (each[::-1].cumsum()[::-1][1:] for each in (false, true))
    return true - false * thresholds / (1 - thresholds)


def level_of(rows: ScoredRows, column: int) -> np.ndarray:
    """One number for what each row is predicted, which owes nothing to its target."""
    if rows.target.value.ndim > 1:  # the expected events of a time grow with that time
        return np.exp(rows.score[:, 0] - np.average(rows.score[:, 0], weights=rows.weight))
    return rows.prediction[:, 0] if rows.prediction.shape[1] == 1 else rows.outcome(column)[1]
