"""What the rows say about each atom, beyond what a fit already holds."""

from dataclasses import dataclass

import numpy as np

from glassformer.smoothing.solver import NewtonSystem


@dataclass(frozen=True, eq=False)
class Evidence:
    """One block's evidence; all but `table` are (features, atoms).

    If an atom's variance is right, `signal` is about `noise`. If it is larger, the rows ask for
    more of that atom. These are the two terms of the marginal likelihood's derivative, with the
    other features held fixed.
    """

    variance: np.ndarray
    signal: np.ndarray
    noise: np.ndarray
    pull: np.ndarray
    """(features, atoms, scores): the loss's descent along each atom; `signal` is its square."""
    table: np.ndarray
    """(features, entries, scores)"""


def weigh_atoms(
    system: NewtonSystem, coefficients: np.ndarray, gradient: np.ndarray
) -> list[Evidence]:
    """The evidence for each block, given the loss's (rows, scores) gradient at a fit."""
    descent = -(system.basis.transposed @ gradient)
    n_free_scores = max(coefficients.shape[1] - 1, 1)
    parts = zip(system.curvatures, system.covariances, system.smoother.variances, strict=True)
    evidence = []
    for block, (own, covariance, variance) in zip(system.basis.blocks, parts, strict=True):
        if block.is_wide:
            noise, pull = own - own**2 * covariance, block.view(descent)
        else:
            unexplained = own - own @ covariance @ own
            noise = np.einsum("fea,fea->fa", block.atoms, unexplained @ block.atoms)
            pull = block.atoms.transpose(0, 2, 1) @ block.view(descent)
        signal = np.einsum("fak,fak->fa", pull, pull) / n_free_scores
        table = block.view(coefficients)
        evidence.append(Evidence(variance, signal, np.maximum(noise, 0), pull, table))
    return evidence
