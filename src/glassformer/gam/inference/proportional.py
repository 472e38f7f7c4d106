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
from glassformer.data.schema.survival import EVENT, TIME
from glassformer.families.base import Family
from glassformer.families.survival.family import Survival
from glassformer.families.survival.information import RiskSums
from glassformer.families.survival.risk_sets import PartialLikelihood
from glassformer.gam.inference.validity import FEWEST_EVENTS
from glassformer.gam.terms.levels import FEW_LEVELS
from glassformer.model.tables import Tables
from glassformer.model.uncertainty import Uncertainty

ABSORBED = "It is constant within each stratum, so the baselines hold its effect."

_LEAST_OWN_SHARE = 0.05


def check_proportionality(
    found: Sequence[Uncertainty], tables: Tables, family: Family, sample: Sample
) -> tuple[Uncertainty, ...]:
    """With each term's `proportional_p`, if the family assumes proportional hazards."""
    if not isinstance(family, Survival):
        return tuple(found)
    sample = _thinned(sample)
    target = sample.target
    fit = family.likelihood(target.value, target.weight, sample.base + tables.score(sample.values))
    test = _Test(
        fit, target.value[:, TIME], target.units if target.clusters is None else target.clusters
    )
    return tuple(
        replace(each, proportional_p=test.p_value(shapes))
        for each, shapes in zip(found, _shapes(tables, sample), strict=True)
    )


def _thinned(sample: Sample) -> Sample:
    """Past the limit, a scatter of the events and one of the rest, weighted to stand for all.

    Small strata are taken whole.
    """
    if len(sample) <= AMPLE_ROWS:
        return sample
    if sample.target.groups is None and (units := sample.target.units) is not None:
        n_strata = units.max() + 1
        kept = np.arange(n_strata)[at_most(n_strata * AMPLE_ROWS // len(sample), n_strata)]
        return sample.take(np.flatnonzero(np.isin(units, kept)))
    kinds, weight = Survival().strata(sample.target.value), np.zeros(len(sample))
    for rows in (np.flatnonzero(kinds == kind) for kind in np.unique(kinds)):
        kept = rows[at_most(AMPLE_ROWS // 2, len(rows))]
        weight[kept] = sample.target.weight[kept] * len(rows) / len(kept)
    return replace(sample, target=replace(sample.target, weight=weight)).take(weight.nonzero()[0])


def _shapes(tables: Tables, sample: Sample) -> Iterator[np.ndarray]:
    """Each term's (rows, shapes): a number's rank or the commonest levels, and the term itself."""
    for j, term in enumerate(tables.term_scores(sample.values)):
        if j >= len(tables.mains):
            yield term
            continue
        axis, column = tables.mains[j].axis, sample.values[:, j]
        entry = axis.locate(column)[0]
        if axis.n_levels:
            events = np.bincount(entry[sample.target.value[:, EVENT] > 0], minlength=axis.size)
            common = np.argsort(-events, kind="stable")[:FEW_LEVELS]
            plain = entry[:, None] == common[events[common] >= FEWEST_EVENTS]
        else:
            plain, is_ordinary = np.full((len(entry), 1), 0.5), entry < len(axis.knots)
            plain[is_ordinary, 0] = stats.rankdata(column[is_ordinary]) / (is_ordinary.sum() + 1)
        yield np.hstack([term, plain])


class _Test:
    def __init__(self, fit: PartialLikelihood, time: np.ndarray, groups: np.ndarray | None) -> None:
        sets, self._fit, self._groups = fit.sets, fit, groups
        # The share of all strata's events that come earlier, with ties counted as half.
        place = np.unique(time[sets.event_rows], return_inverse=True)[1]
        events = np.bincount(place, sets.weight[sets.event_rows])
        self._clock = np.zeros(sets.size)
        self._clock[sets.event_ranks] = ((events.cumsum() - events / 2) / events.sum() - 0.5)[place]

    def p_value(self, shapes: np.ndarray) -> float:
        shapes = self._distinct(shapes)
        if not shapes.shape[1] or not self._clock.any():
            return np.nan
        (own, steady), (crossed, pulls) = (self._moments(shapes, x) for x in (1.0, self._clock))
        pulls -= steady @ np.linalg.pinv(own, hermitian=True) @ crossed
        if self._groups is not None:
            pulls = np.column_stack([np.bincount(self._groups, each) for each in pulls.T])
        # Regressing ones on the pulls gives their sum's square over their scatter.
        fit, _, freedom, _ = np.linalg.lstsq(pulls, np.ones(len(pulls)), rcond=1e-6)
        return float(stats.chi2.sf(pulls.sum(axis=0) @ fit, freedom)) if freedom else np.nan

    def _distinct(self, shapes: np.ndarray) -> np.ndarray:
        """Each shape less the earlier ones, if enough of it is left within the strata."""
        share = self._fit.expected / self._fit.expected.sum()
        kept = np.empty((len(shapes), 0))
        for shape in shapes.T[np.ptp(shapes, axis=0) > 0]:
            if np.ptp(within := self._fit.sets.centred(shape)) < 1e-9 * np.ptp(shape):
                continue
            shape = within - share @ within
            own = shape - kept @ (share * shape @ kept)
            if share @ own**2 > _LEAST_OWN_SHARE * share @ shape**2:
                kept = np.column_stack([kept, own / np.sqrt(share @ own**2)])
        return kept

    def _moments(self, shapes: np.ndarray, by: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """The information and the score residuals, with each time counted `by` so much."""
        whole = np.arange(len(shapes)), shapes
        sums = RiskSums(self._fit, [whole], shapes.shape[1], by)
        return shapes.T * sums.expected @ shapes - sums.shared, sums.residuals(*whole)
