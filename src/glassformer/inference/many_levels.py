"""The band and the test of a feature with too many levels for the sandwich: a random intercept."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse, stats

from glassformer.inference.refit import Refit
from glassformer.inference.sandwich import Columns

_SHAPES_OF_EACH, _MOST_DIRECTIONS = 12, 100
_LEAST_CORRELATION = 0.1


def shared_directions(
    refit: Refit, feature: int, others: Sequence[Columns]
) -> tuple[np.ndarray, np.ndarray]:
    """The level effects that other mains could be mistaken for, and the information on each.

    With these in the sandwich, the other mains' bands are as if every level were.
    """
    curvature, precision = _diagonals(refit, feature)
    entry = refit.system.basis.rows.entry[:, feature]
    by_row = refit.residuals.objective.curvature(refit.residuals.score)
    rows, root = np.arange(len(entry)), np.sqrt(curvature + precision)[:, None]
    by_level = sparse.csr_array((by_row, (entry, rows)), (len(root), len(rows)))
    shapes = [each.leading(_SHAPES_OF_EACH) for each in others]
    shared = [by_level @ s.at(s.vectors / np.sqrt(1 + s.information), rows) for s in shapes]
    mean = curvature[:, None] / np.sqrt(curvature.sum())
    vectors, correlations, _ = linalg.svd(np.hstack([mean, *shared]) / root, full_matrices=False)
    count = np.clip(np.count_nonzero(correlations > _LEAST_CORRELATION), 1, _MOST_DIRECTIONS)
    vectors = vectors[:, :count] / root
    information, rotation = linalg.eigh(*(vectors.T * x @ vectors for x in (curvature, precision)))
    return vectors @ rotation[:, ::-1], information[::-1].clip(min=0)


def own_variances(refit: Refit, feature: int, shared: Columns) -> np.ndarray:
    """(entries, scores): each level's error beyond that along the shared directions."""
    curvature, precision = _diagonals(refit, feature)
    own = 1 / (curvature + precision) - shared.vectors**2 @ (1 / (1 + shared.information))
    by_score = shared.dispersion * (refit.residuals.contrasts**2).sum(axis=1)
    return np.outer(own.clip(min=0) * (curvature > 0), by_score)


def level_p_value(refit: Refit, feature: int) -> float:
    """Whether rows of one level err alike when the term is left out: a variance's score test."""
    objective, entry = refit.residuals.objective, refit.system.basis.rows.entry[:, feature]
    effect = refit.tables.mains[feature].values[entry] / objective.scale
    gradient = objective.gradient(refit.residuals.score - effect)
    gradient -= np.outer(objective.weight, gradient.sum(axis=0) / objective.weight.sum())
    if objective.groups is not None:  # rows of one group err alike for reasons of their own
        cells, cell = np.unique(
            np.column_stack([entry, objective.groups]), axis=0, return_inverse=True
        )
        entry, gradient = cells[:, 0], _sums(cell.ravel(), gradient)
    squares = (gradient**2).sum(axis=1, keepdims=True)
    products = (_sums(entry, gradient) ** 2).sum() - squares.sum()
    spreads = (_sums(entry, squares) ** 2 - _sums(entry, squares**2)).clip(min=0)
    spreads = np.sqrt(spreads / refit.residuals.contrasts.shape[1])
    if not spreads.any():
        return np.nan
    # As a weighted sum of chi-squares, by its first three moments.
    spreads, products = spreads / spreads.max(), products / spreads.max()
    scale = (spreads**3).sum() / (spreads**2).sum()
    freedom = (spreads**2).sum() / scale**2
    return float(stats.chi2.sf(products / scale + freedom, freedom))


def _sums(codes: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(codes, column) for column in amounts.T])


def _diagonals(refit: Refit, feature: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows' curvature and the prior's precision at each entry of the table."""
    system, size = refit.system, refit.tables.mains[feature].axis.size
    [k] = [k for k, block in enumerate(system.basis.blocks) if feature in block.features]
    [curvature], [precision] = system.curvatures[k], system.smoother.precisions[k]
    padding = 0, size - len(curvature)
    return np.pad(curvature, padding), np.pad(precision, padding, mode="edge")
