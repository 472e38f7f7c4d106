"""Choosing pairs: FAST draws up a shortlist, fits order it, and held-out rows cut it."""

from collections.abc import Iterable, Sequence

import numpy as np

from glassformer.families.objective import Objective
from glassformer.smoothing.pairs.fast import fast_gains
from glassformer.smoothing.pairs.grid import Features, PairGrid
from glassformer.smoothing.structure import PairsWanted

_LEAST_EVIDENCE = 3.0
_SPARE_CANDIDATES = 6
# The walk down FAST's ranking ends after this many pairs in a row show nothing.
_PATIENCE = 6


def choose_pairs(
    grid: PairGrid,
    wanted: PairsWanted,
    counts: Iterable[int],
    train: Objective,
    held_out: Objective,
    score: np.ndarray,
    price: float,
) -> tuple[list[Features], np.ndarray]:
    """The pairs, and the mains' score with them added as fitted to the training rows.

    "auto" takes whichever of `counts` has the least held-out loss, plus `price` for each pair.
    """
    if wanted != "auto":
        pairs = settle_pairs(grid, wanted, train, score)
        return pairs, score + grid.sweep(pairs, train, score).score
    counts = sorted({0, *counts})
    ranked = _rank(grid, counts[-1], train, score, at_least=0)
    best: tuple[list[Features], np.ndarray] = [], score
    trial, least = score, held_out.loss(score)
    for count, (features, table) in enumerate(ranked[: counts[-1]], start=1):
        trial = trial + grid.cells(features).look_up(table)
        cost = held_out.loss(trial) + price * count
        if cost < least and (count in counts or count == len(ranked)):
            least, best = cost, ([features for features, _ in ranked[:count]], trial)
    return best


def settle_pairs(
    grid: PairGrid, wanted: int | Sequence[Features], objective: Objective, score: np.ndarray
) -> list[Features]:
    """The pairs that were named, or the best so many."""
    if not isinstance(wanted, int):
        return list(wanted)
    return [features for features, _ in _rank(grid, wanted, objective, score, wanted)[:wanted]]


def _rank(
    grid: PairGrid, most: int, objective: Objective, score: np.ndarray, at_least: int
) -> list[tuple[Features, np.ndarray]]:
    """Pairs with their tables, the best supported first.

    Each is fitted to what those before it left, so that a mere stand-in for one falls behind.
    """
    if not most:
        return []
    found: list[tuple[float, Features, np.ndarray]] = []
    noise, idle = grid.noise(objective, score), 0
    for features in _shortlist(grid, objective, score)[: 2 * most + _SPARE_CANDIDATES]:
        fit = grid.fit(features, objective, score, noise)
        found.append((fit.priors[features].evidence, features, fit.tables[features]))
        idle += 1
        if found[-1][0] > _LEAST_EVIDENCE:
            score, idle = score + fit.score, 0
            noise = grid.noise(objective, score)
        if idle >= _PATIENCE and len(found) >= at_least:
            break
    found.sort(key=lambda each: -each[0])
    supported = sum(evidence > _LEAST_EVIDENCE for evidence, _, _ in found)
    return [(features, table) for _, features, table in found[: max(supported, at_least)]]


def _shortlist(grid: PairGrid, objective: Objective, score: np.ndarray) -> list[Features]:
    """Every pair of features that vary, in FAST's order."""
    rows = grid.rows
    varies = np.array([np.count_nonzero(rows.counts(j)) > 1 for j in range(len(rows.axes))])
    first, second = np.nonzero(np.triu(np.outer(varies, varies), 1))
    if not len(first):
        return []
    order = np.argsort(-fast_gains(rows, objective, score)[first, second], kind="stable")
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))
