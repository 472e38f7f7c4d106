"""A test that each term's hazard ratios stay the same over time (Grambsch and Therneau 1994).

It is the score test for the term times the rank of the time, with a robust variance, so that it
holds with weights and groups. Beside the fitted table it looks at a few plain shapes, because an
effect that changes sign may leave no table to look at.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from glassformer.data.grid.sample import AMPLE_ROWS, Sample, at_most
from glassformer.families.base import Family
from glassformer.families.survival.family import Survival
from glassformer.families.survival.periods import Periods
from glassformer.gam.inference.validity import FEWEST_EVENTS
from glassformer.gam.terms.levels import FEW_LEVELS
from glassformer.model.tables import Tables
from glassformer.model.uncertainty import Uncertainty

_LEAST_OWN_SHARE = 0.05


def check_proportionality(
    found: Sequence[Uncertainty], tables: Tables, family: Family, sample: Sample
) -> tuple[Uncertainty, ...]:
    """With each term's `proportional_p`, if the family assumes proportional hazards."""
    if not isinstance(family, Survival):
        return tuple(found)
    sample = _thinned(sample)
    target = sample.target
    periods = family.periods(target.value, target.weight, sample.base + tables.score(sample.values))
    test = _Test(periods, target.clusters)
    return tuple(
        replace(each, proportional_p=test.p_value(shapes))
        for each, shapes in zip(found, _shapes(tables, sample, periods), strict=True)
    )


def _thinned(sample: Sample) -> Sample:
    """Past the limit, a scatter of the events and one of the rest, weighted to stand for all."""
    if len(sample) <= AMPLE_ROWS:
        return sample
    kinds, weight = Survival().strata(sample.target.value), np.zeros(len(sample))
    for rows in (np.flatnonzero(kinds == kind) for kind in np.unique(kinds)):
        kept = rows[at_most(AMPLE_ROWS // 2, len(rows))]
        weight[kept] = sample.target.weight[kept] * len(rows) / len(kept)
    return replace(sample, target=replace(sample.target, weight=weight)).take(weight.nonzero()[0])


def _shapes(tables: Tables, sample: Sample, periods: Periods) -> Iterator[np.ndarray]:
    """Each term's (rows, shapes): a number's rank or the commonest levels, and the term itself."""
    for j, term in enumerate(tables.term_scores(sample.values)):
        if j >= len(tables.mains):
            yield term
            continue
        axis, column = tables.mains[j].axis, sample.values[:, j]
        entry = axis.locate(column)[0]
        if axis.n_levels:
            events = np.bincount(entry[periods.happened > 0], minlength=axis.size)
            common = np.argsort(-events, kind="stable")[:FEW_LEVELS]
            plain = entry[:, None] == common[events[common] >= FEWEST_EVENTS]
        else:
            plain, is_ordinary = np.full((len(entry), 1), 0.5), entry < len(axis.knots)
            plain[is_ordinary, 0] = stats.rankdata(column[is_ordinary]) / (is_ordinary.sum() + 1)
        yield np.hstack([term, plain])


class _Test:
    def __init__(self, periods: Periods, groups: np.ndarray | None) -> None:
        happened, self._expected = periods.split(np.arange(len(periods.expected)))
        self._residual, self._groups = happened - self._expected, groups
        self._clock = periods.middles - 0.5

    def p_value(self, shapes: np.ndarray) -> float:
        shapes = self._distinct(shapes)
        if not shapes.shape[1] or len(self._clock) < 2:
            return np.nan
        means = self._expected.T @ shapes / self._expected.sum(axis=0)[:, None]
        steady = np.ones(len(self._clock))
        own, crossed = (self._information(shapes, means, x) for x in (steady, self._clock))
        pulls = self._pulls(shapes, means, self._clock)
        pulls -= self._pulls(shapes, means, steady) @ np.linalg.pinv(own, hermitian=True) @ crossed
        if self._groups is not None:
            pulls = np.column_stack([np.bincount(self._groups, each) for each in pulls.T])
        # Regressing ones on the pulls gives their sum's square over their scatter.
        fit, _, freedom, _ = np.linalg.lstsq(pulls, np.ones(len(pulls)), rcond=1e-6)
        return float(stats.chi2.sf(pulls.sum(axis=0) @ fit, freedom)) if freedom else np.nan

    def _distinct(self, shapes: np.ndarray) -> np.ndarray:
        """Each shape less the earlier ones, if enough of it is left."""
        share = self._expected.sum(axis=1) / self._expected.sum()
        kept = np.empty((len(shapes), 0))
        for shape in shapes.T[np.ptp(shapes, axis=0) > 0]:
            shape = shape - share @ shape
            own = shape - kept @ (share * shape @ kept)
            if share @ own**2 > _LEAST_OWN_SHARE * share @ shape**2:
                kept = np.column_stack([kept, own / np.sqrt(share @ own**2)])
        return kept

    def _information(self, shapes: np.ndarray, means: np.ndarray, by: np.ndarray) -> np.ndarray:
        by_row, by_period = self._expected @ by, self._expected.sum(axis=0) * by
        return shapes.T * by_row @ shapes - means.T * by_period @ means

    def _pulls(self, shapes: np.ndarray, means: np.ndarray, by: np.ndarray) -> np.ndarray:
        """(rows, shapes): score residuals, with each period counted `by` so much."""
        return shapes * (self._residual @ by)[:, None] - self._residual @ (by[:, None] * means)
