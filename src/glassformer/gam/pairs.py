"""Choosing pairs: FAST (Lou et al. 2013) ranks them, and the marginal likelihood decides."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.knots import fewer_knots
from glassformer.data.grid.sample import AMPLE_ROWS, at_most
from glassformer.families.objective import Objective
from glassformer.gam.fit import Gam
from glassformer.gam.likelihood import Likelihood, edf_of, principal
from glassformer.gam.structure import PairsWanted
from glassformer.gam.terms.base import Hyperprior, Term
from glassformer.gam.terms.fixed import FixedPair
from glassformer.gam.terms.smooth import Smooth
from glassformer.gam.terms.tensor import Purifier, Side, Tensor

_CLEAR = 2.0  # nats of evidence: odds of seven to one
_PATIENCE = 6  # the walk down FAST's ranking ends after this many pairs in a row show nothing


class _Trial(NamedTuple):
    is_supported: bool
    term: Tensor
    table: np.ndarray
    """After one Newton step if it is supported, and otherwise zero."""


def with_pairs(
    gam: Gam,
    wanted: PairsWanted,
    most: int = 0,
    least_gain: float = 0.0,
    axes: Mapping[int, Axis] | None = None,
) -> Gam:
    """A GAM of mains with pairs added and solved for: those named, the best so many, or "auto".

    "auto" keeps up to `most` whose posterior odds are clearly in favour, when a priori one pair
    among all is expected, and which lower the loss by `least_gain`. `axes` settle the pairs' knots.
    """
    if not wanted or (not gam.objective.scale and not isinstance(wanted, tuple | int)):
        return gam
    weight, n_knots = (
        gam.objective.weight,
        np.clip(1.2 * gam.objective.weight.sum() ** (1 / 3), 5, 32),
    )

    @cache
    def side(j: int) -> Side:
        return Side.of(
            gam.rows, j, (axes or {}).get(j) or _axis(gam.terms[j], int(n_knots)), weight
        )

    def pair(i: int, j: int) -> Tensor:
        is_fixed = {i, j} <= {x.features[0] for x in gam.terms if x.is_fixed}
        return (FixedPair if is_fixed else Tensor).of(side(i), side(j), weight)

    named = wanted if isinstance(wanted, tuple) else _shortlist(gam)
    candidates = (pair(i, j) for i, j in named)
    if isinstance(wanted, tuple):
        chosen = list(_trials(gam, candidates, 0.0, 0.0))
    else:
        count, at_least = (most, 0) if wanted == "auto" else (wanted, wanted)
        chosen = _best(
            gam, candidates, np.log(max(len(named), 1)) + _CLEAR, least_gain, count, at_least
        )
    if not chosen:
        return gam
    _, terms, tables = zip(*chosen, strict=True)
    return gam.at([*gam.terms, *terms], [*gam.tables, *tables]).solved()


def without_idle_pairs(gam: Gam) -> Gam:
    """Less those that have lost their evidence to pairs chosen after them."""
    kept = [k for k, x in enumerate(gam.terms) if not isinstance(x, Tensor) or x.evidence > _CLEAR]
    if len(kept) == len(gam.terms):
        return gam
    tables = gam.tables
    return gam.at([gam.terms[k] for k in kept], [tables[k] for k in kept]).solved()


def _axis(main: Term, n_knots: int) -> Axis:
    """A pair's. Along a straight line it has the two ends alone."""
    [axis] = main.axes
    if main.is_straight and len(axis.knots) > 2:
        return replace(axis, knots=axis.knots[[0, -1]])
    return fewer_knots(axis, main.mass, n_knots)


def _best(
    gam: Gam,
    candidates: Iterator[Tensor],
    needed: float,
    least_gain: float,
    most: int,
    at_least: int,
) -> list[_Trial]:
    found, idle = [], 0
    for trial in _trials(gam, candidates, needed, least_gain):
        found.append(trial)
        idle = 0 if trial.is_supported else idle + 1
        if (idle >= _PATIENCE and len(found) >= at_least) or len(found) >= 2 * most + _PATIENCE:
            break
    found.sort(key=lambda each: (each.is_supported, each.term.evidence), reverse=True)
    n_supported = sum(each.is_supported for each in found)
    return found[: np.clip(n_supported, at_least, most)]


def _trials(
    gam: Gam, candidates: Iterator[Tensor], needed: float, least_gain: float
) -> Iterator[_Trial]:
    """Each is judged on what the supported ones before it left, so a mere proxy falls behind."""
    objective, edf = gam.objective.shifted(gam.score), gam.edf
    gradient, curvature, dispersion = objective.gradient(0.0), gam.point.curvature, gam.dispersion
    for term in candidates:
        rows = Likelihood(term.placing.gram(curvature), term.placing.totals(-gradient))
        effect = gam.noise(term) / gam.dispersion
        term, is_supported = term.learnt(rows, dispersion * effect, Hyperprior()), False
        if term.evidence > needed:
            table, added = _fitted(term, rows)
            change = term.placing.look_up(table)
            step = _step_length(objective, change)
            gain = objective.loss(0.0) - objective.loss(step * change)
            is_supported = gain > least_gain and _is_broad(objective, gradient * change, change)
        yield _Trial(
            is_supported, term, step * table if is_supported else np.zeros(rows.pull.shape)
        )
        if is_supported:
            objective, edf = objective.shifted(step * change), edf + added
            gradient, curvature = objective.gradient(0.0), objective.curvature(0.0)
            dispersion = objective.dispersion(0.0, edf)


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


def fast_gains(gam: Gam, features: Sequence[int]) -> np.ndarray:
    """(features, features): the fall in the loss from the best cut on each of two features."""
    rows = at_most(AMPLE_ROWS, len(gam.rows))
    design, objective, score = gam.design.take(rows), gam.objective.take(rows), gam.score[rows]
    n_cuts, curvature = int(np.clip(2000 // len(features), 1, 8)), objective.curvature(score)
    sums = design.totals(np.column_stack([curvature**0, score[:, 0]]))
    columns = [(j, _cuts(gam.rows.axes[j], sums[design.spans[j]], n_cuts)) for j in features]

    def quadrants(amounts: np.ndarray) -> list[np.ndarray]:
        """For every two cuts, the sums over rows inside both, the first, the second and neither."""
        both = design.gram(columns, np.ascontiguousarray(amounts))
        own = design.along(columns, design.totals(amounts[:, None]))
        return [both, own - both, own.T - both, amounts.sum() - own - own.T + both]

    # One row's worth in each quadrant keeps a nearly empty one from winning.
    masses = [mass.clip(min=0) + curvature.mean() + 1e-12 for mass in quadrants(curvature)]
    contrast_noise, gains = sum(1 / mass for mass in masses), np.zeros(masses[0].shape)
    for gradient in objective.gradient(score).T:
        both, first, second, neither = map(np.divide, quadrants(gradient), masses)
        gains += (both - first - second + neither) ** 2 / contrast_noise
    gains = gains.reshape(len(features), n_cuts, len(features), n_cuts).max(axis=(1, 3)) / 2
    np.fill_diagonal(gains, 0)
    return gains


def _cuts(axis: Axis, sums: np.ndarray, n_cuts: int) -> np.ndarray:
    """(entries, cuts): which side of each cut an entry is on. Levels go by their mean score."""
    counts, scores = sums.T
    entries = place = np.arange(axis.size)
    if not len(axis.places):
        place = (scores / np.maximum(counts, 1)).argsort(kind="stable").argsort()
    # Common levels, special codes and the missing value may also stand against all the rest.
    loose = entries[len(axis.knots) :][counts[len(axis.knots) :] > 0]
    alone = loose[np.argsort(-counts[loose], kind="stable")][: n_cuts // 2]
    n_ordered = n_cuts - len(alone)
    below = np.bincount(place, counts).cumsum() / counts.sum()
    edges = below.searchsorted((np.arange(n_ordered) + 1) / (n_ordered + 1) + 1e-9)
    edges = edges.clip(max=place[counts > 0].max() - 1)
    return 1.0 * np.hstack([place[:, None] <= edges, entries[:, None] == alone])
