"""The Hessian along some columns, and the sandwich's meat: the observed variance of the gradient.

Both run over columns and, within each, over the directions in which the scores can move.
"""

from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement

import numpy as np
from scipy import linalg

from glassformer.families.survival.family import Survival
from glassformer.families.survival.information import RiskSums
from glassformer.gam.fit import Gam
from glassformer.gam.rows import Columns


def score_contrasts(n_scores: int) -> np.ndarray:
    """(scores, free scores): the directions in which a score can move."""
    return linalg.helmert(n_scores).T if n_scores > 1 else np.ones((1, 1))


def sandwich(gam: Gam, columns: Columns, inflation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Hessian and the meat. `inflation` makes up for each row's pull on its own residual."""
    objective, contrasts = gam.objective, score_contrasts(gam.score.shape[1])
    if isinstance(objective.family, Survival):
        return _for_cox(gam, columns, inflation)
    gradient = objective.gradient(gam.score) @ contrasts * inflation[:, None]
    by_row = objective.hessian(gam.score)
    weights = [by_row(np.zeros_like(gam.score) + each) @ contrasts for each in contrasts.T]
    hessian = _by_free_scores(gam, columns, lambda a, b: weights[a][:, b])
    if objective.clusters is None:
        return hessian, _by_free_scores(gam, columns, lambda a, b: gradient[:, a] * gradient[:, b])

    def influence(rows: np.ndarray, design: np.ndarray) -> np.ndarray:
        return (design[:, :, None] * gradient[rows, None]).reshape(len(rows), -1)

    return hessian, _scatter(gam, columns, influence)


def _by_free_scores(
    gam: Gam, columns: Columns, weight: Callable[[int, int], np.ndarray]
) -> np.ndarray:
    n_free, size = max(gam.score.shape[1] - 1, 1), sum(tables.shape[1] for _, tables in columns)
    whole = np.empty((size * n_free,) * 2)
    for a, b in combinations_with_replacement(range(n_free), 2):
        block = gam.design.gram(columns, weight(a, b))
        whole[a::n_free, b::n_free] = whole[b::n_free, a::n_free] = block
    return whole


def _for_cox(gam: Gam, columns: Columns, inflation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first column is the intercept's. The loss leaves it free, so it acts as a Poisson's."""
    objective, size = gam.objective, sum(tables.shape[1] for _, tables in columns)
    chunks = ((rows, design) for rows, design, _ in _chunks(gam, columns))
    score = (objective.base + gam.score)[:, 0]
    sums = RiskSums.of(objective.y, objective.weight, score, chunks, size)
    gram = gam.design.gram(columns, sums.expected)
    means = gram[0] / gram[0, 0]

    def influence(rows: np.ndarray, design: np.ndarray) -> np.ndarray:
        residuals = sums.residuals(rows, design) + np.outer(sums.residual[rows], means)
        return inflation[rows, None] * residuals

    return gram - sums.shared + np.outer(means, gram[0]), _scatter(gam, columns, influence)


def _scatter(
    gam: Gam, columns: Columns, influence: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """The sum of the outer products of each cluster's total influence."""
    total, unfinished = np.zeros(()), np.zeros(())
    for rows, design, is_last in _chunks(gam, columns):
        sums = np.add.reduceat(
            influence(rows, design), np.flatnonzero(np.append(True, is_last[:-1]))
        )
        sums[0] += unfinished
        unfinished, sums = sums[-1] * ~is_last[-1], sums if is_last[-1] else sums[:-1]
        total = total + sums.T @ sums
    return total


def _chunks(gam: Gam, columns: Columns) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Rows in the order of their clusters, their design, and which are the last of a cluster."""
    clusters = gam.objective.clusters
    clusters = np.arange(len(gam.rows)) if clusters is None else clusters
    order, size = clusters.argsort(kind="stable"), gam.design.chunk_rows(columns)
    is_last = np.diff(clusters[order], append=-1) != 0
    for start in range(0, len(order), size):
        rows = order[start : start + size]
        yield rows, gam.design.take(rows).read(columns), is_last[start : start + size]
