"""Knots for values that many rows share, such as doses or sizes, where those matter exactly.

A fit's residuals are added up by value. Knots only make room: the evidence then decides how much
of its own effect each value gets.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.sample import AMPLE_ROWS, at_most
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL, SEVERAL_ROWS
from glassformer.data.privacy.round_figures import RoundFigures
from glassformer.families.objective import Objective
from glassformer.gam.structure import Structure
from glassformer.partitions.arrays import taken

_MOST_VALUES = 100  # each may take three knots, and a table's cost grows as their cube
_EVIDENCE = 2.3  # in nats: odds of ten to one, as for a jump
# An effect's variance over the usual value's sampling variance.
_SIZES = np.logspace(-0.5, 3, 8)[:, None]


def exact_axes(
    axes: Sequence[Axis],
    values: np.ndarray,
    objective: Objective,
    score: np.ndarray,
    noises: np.ndarray,
    structure: Structure,
) -> dict[int, Axis]:
    """Finer axes for the features that need them, by position.

    `score` is a fit's standard score, and `noises` are its dispersion as each feature feels it.
    """
    rows = at_most(AMPLE_ROWS, len(values))
    objective, (values, score) = objective.take(rows), taken([values, score], rows)
    gradient, curvature = objective.gradient(score), objective.curvature(score)
    settled = {*structure.axes, *structure.smooth, *structure.laid_down} - {*structure.monotone}
    found = {}
    for j, axis in enumerate(axes):
        if len(axis.knots) < 2 or axis.steps or axis.period is not None or j in settled:
            continue
        column = values[:, j]
        figures = RoundFigures.of(axis.kind, column, axis.special)
        inside = figures.distinct.clip(*axis.knots[[0, -1]]) == figures.distinct
        shared = np.flatnonzero((figures.counts >= ROWS_FOR_ACTUAL) & inside)
        if not len(shared) or np.isin(figures.distinct, axis.knots).all():
            continue
        sums = _sums(figures.distinct[shared], column, np.column_stack([curvature, gradient]))
        chosen = shared[_telling(sums[:, 0], sums[:, 1:] / np.sqrt(noises[j]))]
        if len(knots := _with_own_knots(axis.knots, figures, chosen)) > len(axis.knots):
            found[j] = replace(axis, knots=knots)
    return found


def _sums(shared: np.ndarray, column: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """(values, columns), from (rows, columns) amounts."""
    place = shared.searchsorted(column).clip(max=len(shared) - 1)
    place[shared[place] != column] = len(shared)
    return np.column_stack([np.bincount(place, x, len(shared) + 1)[:-1] for x in amounts.T])


def _telling(information: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """Positions of the values that stand out alone, or of the commonest if they all differ."""
    information, n_free_scores = information + 1e-12, max(pull.shape[1] - 1, 1)
    seen = _SIZES * information / information.mean()
    surprise = (pull**2).sum(axis=1) / information
    gains = (surprise * seen / (1 + seen) - n_free_scores * np.log1p(seen)) / 2
    alone = np.logaddexp.reduce(gains) - np.log(gains.size)
    first = np.argsort(-alone, kind="stable")[: np.count_nonzero(alone > _EVIDENCE)]
    rest = np.setdiff1d(np.arange(len(information)), first)
    together = np.logaddexp.reduce(gains[:, rest].sum(axis=1)) - np.log(len(gains))
    rest = rest[np.argsort(-information[rest], kind="stable")]
    return (np.append(first, rest) if together > _EVIDENCE else first)[:_MOST_VALUES]


def _with_own_knots(knots: np.ndarray, figures: RoundFigures, chosen: np.ndarray) -> np.ndarray:
    """A value's effect would reach the rows up to the next knot, so those get one beside it."""
    distinct, own = figures.distinct, figures.distinct[chosen]
    knots, before = np.union1d(knots, own), np.append(0, figures.counts.cumsum())
    place = knots.searchsorted(own)
    last, following = knots[(place - 1).clip(0)], knots[(place + 1).clip(max=len(knots) - 1)]
    below = chosen[before[chosen] - before[distinct.searchsorted(last, "right")] >= SEVERAL_ROWS]
    above = chosen[before[distinct.searchsorted(following)] - before[chosen + 1] >= SEVERAL_ROWS]
    beside = np.append(
        figures.between(distinct[below - 1], distinct[below])[0],
        figures.between(distinct[above], distinct[above + 1])[1],
    )
    return np.union1d(knots, beside.clip(*knots[[0, -1]]))
