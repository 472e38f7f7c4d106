"""Linear constraints on a main, as a prior that gives no room to what they forbid."""

import numpy as np
from scipy import linalg, optimize

from glassformer.gam.likelihood import Likelihood, principal


def conditioned(factor: np.ndarray, constraints: np.ndarray) -> np.ndarray:
    """The factor of the same prior, given that (constraints, entries) times the table is zero."""
    return factor @ linalg.null_space(constraints @ factor, 1e-10) if len(constraints) else factor


def monotone(factor: np.ndarray, rows: Likelihood, n_knots: int, direction: int) -> np.ndarray:
    """With those neighbours tied that the best monotone table ties: the active set of its QP."""
    rises = direction * np.diff(np.eye(n_knots, len(factor)), axis=0)
    vectors, information = principal(factor, factor.T @ rows.information @ factor)
    whitened = vectors / np.sqrt(1 + information)
    normals, free = rises @ whitened, whitened.T @ rows.pull[:, 0]
    if not normals.size:
        return factor
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
    multipliers = optimize.nnls(normals.T, -free, maxiter=50 * n_knots)[0]
    return conditioned(factor, rises[multipliers > 0])


def seasonal_parts(knots: np.ndarray, share: np.ndarray, periods: tuple[float, ...]) -> np.ndarray:
    """(constraints, knots): the waves of these periods in a table, beside its slow drift.

    A wave counts if it has three knots a turn.
    """
    span, waves = knots[-1] - knots[0], []
    for period in periods:
        n_waves = int(min(len(knots) * period / span / 3, 6))
        angles = 2 * np.pi * np.outer(knots / period, np.arange(1, n_waves + 1))
        waves += [np.sin(angles), np.cos(angles)]
    drift, root = np.vander((knots - knots[0]) / span, 3), np.sqrt(share)
    return (np.linalg.pinv(root[:, None] * np.hstack([drift, *waves])) * root)[3:]
