"""A card against given rows: bands that miss their outcomes, and terms that change over time.

Both are score tests. A variance is the larger of the family's, at the rows' overall dispersion, and
the one that the band's own rows show. So neither one large claim nor a run of none is evidence
enough.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from glassformer.cards.marks import (
    AGAINST,
    COUNTS,
    FEW_EVENTS,
    LEVEL,
    joined,
    marked_table,
    thin_words,
)
from glassformer.cards.scorer import Scorer
from glassformer.data.grid.sample import Sample
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.families.base import ScoredRows

UNSTABLE = "unstable"

_ROUNDS = 8  # of steps of at most one on the link scale: enough for a factor of 100
_MOST_SET_APART = 20  # a card with more bands astray is to be refitted, whichever they are
_ROUNDING = 1e-9


def checked_table(scorer: Scorer, sample: Sample, periods: np.ndarray | None) -> pd.DataFrame:
    """`periods` has a code a row, from zero."""
    table, rows = marked_table(scorer), scorer.model.scored(sample)
    terms = [binning.lines_of(sample.values) for binning in scorer.binnings]
    places = np.tile(np.arange(len(rows)), len(terms)), np.concatenate(terms)
    member = sparse.csc_array((np.ones(len(places[0])), places), (len(rows), len(table)))
    counts = member.sum(axis=0)
    is_shown = counts >= ROWS_FOR_ACTUAL
    events, rarer, actual, expected = np.where(is_shown, _outcomes(scorer, rows, member), np.nan)
    p_value, is_high = _band_tests(rows, member, is_shown, _inflation(scorer, rows))
    is_new_and_thin = table["weight"].isna() & ~(rarer >= FEW_EVENTS) & (counts > 0)
    thin = np.where(is_new_and_thin, thin_words(scorer.printed, events, rarer), "")
    scale = scorer.printed.scale
    way = np.where(is_high != bool(scale and scale.toward), "higher", "lower")
    outcome = "actual" if scale is None else "bad rate"
    against = np.where(p_value < LEVEL, [f"{AGAINST}: {outcome} is {x}" for x in way], "")
    marks = [table.pop("mark"), thin, against]
    table = table.assign(test_rows=counts.astype(int), test_events=events, test_actual=actual)
    table = table.assign(test_expected=expected, p_value=p_value)
    if periods is not None:
        by_line = np.full(len(table), np.nan)
        for binning, p in zip(scorer.binnings, _period_tests(rows, terms, periods), strict=True):
            by_line[list(binning.labels)] = p
        table["period_p_value"] = by_line
        marks.append(np.where((by_line < LEVEL) & (counts > 0), UNSTABLE, ""))
    return table.assign(mark=joined(*marks))


def _outcomes(scorer: Scorer, rows: ScoredRows, member: sparse.csc_array) -> np.ndarray:
    """Each line's events, the count of its rarer outcome, and its actual and expected means."""
    scale, outcomes = scorer.printed.scale, np.array(rows.outcome(), float)
    if scale is not None and scale.toward:
        outcomes = 1 - outcomes
    exposure = np.ones(len(rows)) if rows.target.exposure is None else rows.target.exposure
    totals = outcomes[0] * exposure
    are_counts = scorer.printed.family.name in COUNTS and np.allclose(totals, totals.round())
    if scale is None and not are_counts:
        totals = 1.0 * (totals > 0)
    events = (totals @ member).round()
    rarer = events if scale is None else np.minimum(events, exposure @ member - events)
    with np.errstate(invalid="ignore"):
        return np.array(
            [events, rarer, *(rows.weight * outcomes) @ member / (rows.weight @ member)]
        )


def _inflation(scorer: Scorer, rows: ScoredRows) -> float:
    """A sound card's figures have the noise of the rows that they were fitted to."""
    weights = np.array([line.weight for line in scorer.printed.lines])
    fitted_to = max(np.nansum(weights[at]) for at in scorer.printed.by_term().values())
    given = len(rows) if rows.target.exposure is None else rows.target.exposure.sum()
    return 1 + given / fitted_to if fitted_to else 1.0


@dataclass(frozen=True, eq=False)
class _Residuals:
    """Each row's part in the slope of the likelihood, in its curvature, and in its variance."""

    slope: np.ndarray
    curvature: np.ndarray
    variance: np.ndarray

    @classmethod
    def of(cls, rows: ScoredRows) -> "_Residuals":
        family, target, weight = rows.family, rows.target, rows.weight
        slope = -weight * family.gradient(family.observed(target), rows.score)[:, 0]
        at_mean = family.observed(replace(target, value=rows.outcome()[1]))
        curvature = weight * family.curvature(at_mean, rows.score)
        shape = curvature * weight / (1.0 if target.exposure is None else target.exposure)
        return cls(slope, curvature, shape * (slope @ slope) / shape.sum())


def _freed(rows: ScoredRows, factors: Sequence[np.ndarray]) -> ScoredRows:
    """With an effect fitted for each code of each factor, one factor at a time."""
    for codes in [*factors] * _ROUNDS:
        own = _Residuals.of(rows)
        step = np.bincount(codes, own.slope) / (np.bincount(codes, own.curvature) + 1e-300)
        rows = replace(rows, score=rows.score + step.clip(-1, 1)[codes, None])
    return rows


def _band_tests(
    rows: ScoredRows, member: sparse.csc_array, is_tested: np.ndarray, inflation: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each line's p-value, allowing for their number, and whether its outcome is the higher.

    The overall level is free. So is each band once it is found, or it would put the others out.
    """
    p_value, is_high = np.full(len(is_tested), np.nan), np.zeros(len(is_tested), bool)
    free, is_open = [np.zeros(len(rows), int)], is_tested.copy()
    as_printed = np.abs(_Residuals.of(rows).slope @ member)
    for _ in range(_MOST_SET_APART):
        rows = _freed(rows, free)
        z = _z_values(_Residuals.of(rows), member, free) / np.sqrt(inflation)
        found = (2 * scipy.special.ndtr(-np.abs(z)) * is_tested.sum()).clip(max=1)
        p_value[is_open], is_high[is_open] = found[is_open], z[is_open] > 0
        if not (is_open & (found < LEVEL)).any():
            break
        # A term's two bands tie, and the one that the card misses by more is at fault.
        size = np.where(is_open, np.nan_to_num(np.abs(z)), 0.0)
        worst = int(np.where(size > 0.999 * size.max(), as_printed, -1).argmax())
        is_open[worst] = False
        free.append(member[:, [worst]].toarray()[:, 0].astype(int))
    return p_value, is_high


def _z_values(own: _Residuals, member: sparse.csc_array, free: list[np.ndarray]) -> np.ndarray:
    """For each line's indicator, less its projection on what is free. NaN if that is all of it."""
    design = np.column_stack([np.ones(len(own.slope)), *free[1:]])
    weighted = design.T * own.curvature
    share = np.linalg.pinv(weighted @ design) @ (weighted @ member)

    def squares(by_row: np.ndarray) -> np.ndarray:
        each = design.T * by_row
        return by_row @ member + (share * (each @ design @ share - 2 * (each @ member))).sum(axis=0)

    slope = own.slope @ member - own.slope @ design @ share
    variance = np.maximum(squares(own.variance), squares(own.slope**2))
    is_apart = squares(own.curvature) > _ROUNDING * (own.curvature @ member)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(is_apart, slope / np.sqrt(variance), np.nan)


def _period_tests(rows: ScoredRows, terms: list[np.ndarray], periods: np.ndarray) -> np.ndarray:
    """Each term's p-value, allowing for their number. Bands and periods have free levels."""
    own = _Residuals.of(_freed(rows, [periods, *terms]))
    found = np.array([_interaction_test(own, lines, periods) for lines in terms])
    return (found * (~np.isnan(found)).sum()).clip(max=1)


def _interaction_test(own: _Residuals, lines: np.ndarray, periods: np.ndarray) -> float:
    """The chi-squared of the cells' effects about a fit of band plus period."""
    bands, n_periods = np.unique(lines, return_inverse=True)[1], periods.max() + 1
    cell, size = bands * n_periods + periods, (bands.max() + 1) * n_periods
    counts, slope, curvature, variance, squares = (
        np.bincount(cell, x, size).reshape(-1, n_periods)
        for x in (None, own.slope, own.curvature, own.variance, own.slope**2)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        # A cell that expects under one event would add a degree of freedom, and no evidence.
        is_used = (counts >= ROWS_FOR_ACTUAL) & (curvature**2 >= variance) & (variance > 0)
        weight = np.where(is_used, curvature**2 / np.maximum(variance, squares), 0.0)
        effect = np.where(is_used, slope / curvature, 0.0)
    if not (kept := is_used.any(axis=1)).any():
        return np.nan
    weight, effect = weight[kept], effect[kept]
    share = weight / weight.sum(axis=1, keepdims=True)
    effect -= (share * effect).sum(axis=1, keepdims=True)
    sizes, ways = np.linalg.eigh(np.diag(weight.sum(axis=0)) - weight.T @ share)
    is_way = sizes > _ROUNDING * weight.sum()
    explained = (((weight * effect).sum(axis=0) @ ways[:, is_way]) ** 2 / sizes[is_way]).sum()
    df = is_used.sum() - kept.sum() - is_way.sum()
    statistic = max((weight * effect**2).sum() - explained, 0.0)
    return float(scipy.special.chdtrc(df, statistic)) if df > 0 else np.nan
