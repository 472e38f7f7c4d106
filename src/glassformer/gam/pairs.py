"""Choosing pairs: FAST ranks them, and the marginal likelihood on all rows decides."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.families.objective import Objective
from glassformer.gam.candidates import Candidates
from glassformer.gam.fast import fast_gains
from glassformer.gam.fit import Gam
from glassformer.gam.likelihood import Likelihood, edf_of, principal
from glassformer.gam.structure import PairsWanted
from glassformer.gam.terms.base import Hyperprior, Term
from glassformer.gam.terms.smooth import Smooth
from glassformer.gam.terms.tensor import Purifier, Tensor
from glassformer.partitions.arrays import kept

_CLEAR, _SOME = 2.0, 1.0  # nats of evidence: odds of seven to one, and of about three
_PATIENCE = 6  # the walk down FAST's ranking ends after this many pairs in a row show nothing
_PAIRS_A_FEATURE, _MOST_PAIRS = 4, 64
_LEAST_SHARE = 2e-4  # of the loss: a pair that gains less is not worth a reader's time
_CROWDED_EDF = 80  # a pair that uses more may be held back by its knots


class _Trial(NamedTuple):
    is_supported: bool
    term: Tensor
    table: np.ndarray
    """After one Newton step if it is supported, and otherwise zero."""


def with_pairs(
    gam: Gam,
    wanted: PairsWanted,
    least_gain: float = 0.0,
    axes: Mapping[tuple[int, int], tuple[Axis, ...]] | None = None,
) -> Gam:
    """A GAM of mains with pairs added and solved for: those named, the best so many, or "auto".

    "auto" keeps those whose evidence suffices, and which lower the loss by `least_gain`. `axes`
    settle named pairs' knots.
    """
    if not wanted or (not gam.objective.scale and wanted == "auto"):
        return gam
    if isinstance(wanted, tuple):
        walk = _Walk(gam)
        chosen = [walk.trial(pair, 0.0, (axes or {}).get(pair)) for pair in wanted]
    else:
        n_features = len(gam.rows.axes)
        most = min(_PAIRS_A_FEATURE * n_features, max(_MOST_PAIRS, n_features))
        fewest, most = (0, most) if wanted == "auto" else (wanted, wanted)
        found = list(_down_the_ranking(gam, least_gain, fewest, most))
        found.sort(key=lambda each: (each.is_supported, each.term.evidence), reverse=True)
        chosen = found[: np.clip(sum(each.is_supported for each in found), fewest, most)]
    if not chosen:
        return gam
    _, terms, tables = zip(*chosen, strict=True)
    return gam.at([*gam.terms, *terms], [*gam.tables, *tables]).solved()


def without_idle_pairs(gam: Gam) -> Gam:
    """Less those that have lost their evidence to pairs chosen after them."""
    kept = [k for k, x in enumerate(gam.terms) if not isinstance(x, Tensor) or x.evidence > _SOME]
    if len(kept) == len(gam.terms):
        return gam
    tables = gam.tables
    return gam.at([gam.terms[k] for k in kept], [tables[k] for k in kept]).solved()


def _down_the_ranking(gam: Gam, least_gain: float, fewest: int, most: int) -> Iterator[_Trial]:
    """The first pair needs clear posterior odds, when a priori one among all is expected.

    Each that is found makes more of them likely, and so lowers the bar.
    """
    ranking, n_kept, n_idle = _shortlist(gam), 0, 0
    walk = _Walk(gam, max(least_gain, _LEAST_SHARE * abs(gam.point.loss)))
    for n_tried, pair in enumerate(ranking[: 2 * most + _PATIENCE], start=1):
        needed = max(np.log(len(ranking) / max(n_kept, 1) ** 2) + _CLEAR, _SOME)
        yield (trial := walk.trial(pair, needed))
        n_kept += trial.is_supported
        n_idle = 0 if trial.is_supported else n_idle + (trial.term.evidence <= needed)
        if n_idle >= _PATIENCE + n_kept // 2 and n_tried >= fewest:
            return


class _Walk:
    """Each pair is judged on what the supported ones before it left, so a proxy falls behind."""

    def __init__(self, gam: Gam, least_gain: float = 0.0) -> None:
        self._gam, self._candidates, self._least_gain = gam, Candidates(gam), least_gain
        self._move_to(gam.objective.shifted(gam.score), gam.edf)
        self._dispersion = gam.dispersion

    def trial(
        self, features: tuple[int, int], needed: float, axes: tuple[Axis, ...] | None = None
    ) -> _Trial:
        term, rows = self._learnt(self._candidates.pair(features, axes), self._dispersion)
        idle = _Trial(False, term, np.zeros(rows.pull.shape))
        if not term.evidence > needed:
            return idle
        table, edf = _fitted(term, rows)
        if axes is None and edf > _CROWDED_EDF and (finer := self._candidates.finer(term)):
            # Beside a noise that still held the pair itself, its detail would not show.
            left = self._objective.dispersion(term.placing.look_up(table), self._edf + edf)
            (term, rows), (finer, its_rows) = (self._learnt(each, left) for each in (term, finer))
            if finer.evidence > term.evidence + edf / 10:
                term, rows = finer, its_rows
            table, edf = _fitted(term, rows)
        objective, change = self._objective, kept(term.placing.look_up(table))
        step = _step_length(objective, change)
        gain = objective.loss() - objective.loss(step * change)
        if not (gain > self._least_gain and _is_broad(objective, self._gradient * change, change)):
            return idle
        self._move_to(objective.shifted(step * change), self._edf + edf)
        self._dispersion = self._objective.dispersion(0.0, self._edf)
        return _Trial(True, term, step * table)

    def _move_to(self, objective: Objective, edf: float) -> None:
        base, self._gradient, self._curvature = kept(
            objective.base, objective.gradient(), objective.curvature()
        )
        self._objective, self._edf = replace(objective, base=base), edf

    def _learnt(self, term: Tensor, dispersion: float) -> tuple[Tensor, Likelihood]:
        rows = Likelihood(term.placing.gram(self._curvature), term.placing.totals(-self._gradient))
        noise = dispersion * self._gam.noise(term) / self._gam.dispersion
        return term.learnt(rows, noise, Hyperprior()), rows


def _step_length(objective: Objective, change: np.ndarray) -> float:
    """Newton's step overshoots where few rows lie near a robust loss's corner."""
    if objective.family.is_quadratic:
        return 1.0
    return min((1.0, 0.5, 0.25, 0.125), key=lambda step: objective.loss(step * change))


def _fitted(term: Tensor, rows: Likelihood) -> tuple[np.ndarray, float]:
    """The table after one Newton step with the two mains free, and its edf."""
    factor = Purifier(term.axes, rows.information).pure(term.prior.factor)
    vectors, information = principal(factor, factor.T @ (rows.information @ factor))
    return (vectors / (1 + information)) @ (vectors.T @ rows.pull), edf_of(information)


def _is_broad(objective: Objective, scores: np.ndarray, change: np.ndarray) -> bool:
    """A pair that chases a few odd rows has evidence too, but fails a score test that takes its
    variance from the rows: k rows alone cannot make z larger than the root of k."""
    noise = objective.family.noise_along(objective.y, objective.weight, objective.base, change)
    return bool(abs(scores.sum()) > 2.5 * noise)


def _shortlist(gam: Gam) -> list[tuple[int, int]]:
    """Every pair of features that may join one, in FAST's order."""
    features = np.array([j for j, term in enumerate(gam.terms) if _may_pair(term)], dtype=int)
    first, second = np.triu_indices(len(features), 1)
    if not len(first):
        return []
    order = np.argsort(-fast_gains(gam, features.tolist())[first, second], kind="stable")
    return list(zip(features[first[order]].tolist(), features[second[order]].tolist(), strict=True))


def _may_pair(term: Term) -> bool:
    is_free = isinstance(term, Smooth) and not (term.direction or term.is_straight)
    return is_free and int(np.count_nonzero(term.mass)) > 1
