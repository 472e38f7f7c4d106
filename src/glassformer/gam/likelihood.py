"""The quadratic approximation to the likelihood, and each term's with the others integrated out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack


class Prior(NamedTuple):
    """table = mean + factor @ u, where each u is normal with the variance `noise`."""

    factor: np.ndarray
    """(entries, directions). With very many levels it is a sparse diagonal."""
    mean: np.ndarray | None = None
    """(entries, scores)"""
    noise: float = 1.0


@dataclass(frozen=True, eq=False)
class Likelihood:
    """What the rows say of some coefficients b: the loss is b' information b / 2 - pull' b."""

    information: np.ndarray
    pull: np.ndarray
    """(coefficients, scores): the loss's descent if they were all zero."""
    meat: np.ndarray | None = None
    """The variance of the pull, where bands and tests need it."""

    @property
    def n_free_scores(self) -> int:
        return max(self.pull.shape[1] - 1, 1)

    def less(self, mean: np.ndarray | None) -> "Likelihood":
        """That of what is added to these coefficients."""
        return self if mean is None else replace(self, pull=self.pull - self.information @ mean)

    def in_units(self, noise: float) -> "Likelihood":
        """With coefficients counted in the noise's deviation."""
        return replace(self, pull=self.pull / np.sqrt(noise))

    def among(self, kept: slice | np.ndarray) -> "Likelihood":
        """With the other coefficients at zero."""
        meat = None if self.meat is None else self.meat[kept][:, kept]
        return Likelihood(self.information[kept][:, kept], self.pull[kept], meat)

    def beside(self, free: np.ndarray) -> "Likelihood":
        """What the rows still say when (coefficients, directions) shapes may take any size."""
        shared = self.information @ free
        through = shared @ np.linalg.pinv(free.T @ shared, rcond=1e-10, hermitian=True)
        return Likelihood(
            self.information - through @ shared.T, self.pull - through @ (free.T @ self.pull)
        )

    def integrated(self, kept: slice, others: slice, priors: Sequence[Prior]) -> "Likelihood":
        """That of the kept coefficients, with the others integrated out under their priors."""
        zero = np.zeros(self.pull.shape)
        ends = others.start + np.cumsum([0, *(len(prior.factor) for prior in priors)])
        parts = [(p, slice(*span)) for p, *span in zip(priors, ends, ends[1:], strict=False)]
        for prior, span in parts:
            zero[span] = 0 if prior.mean is None else prior.mean

        def along(matrix: np.ndarray) -> np.ndarray:
            return np.vstack([prior.factor.T @ matrix[span] for prior, span in parts])

        pull = self.less(zero if zero.any() else None).pull
        half = along(self.information)
        root = penalised_root(along(half.T))
        # With information + I = root' root, what the others take is a sum of squares.
        taken, own = (blas.dtrsm(1.0, root, x.T, side=1).T for x in (half[:, kept], along(pull)))
        information = self.information[kept, kept] - taken.T @ taken
        found = Likelihood(information, pull[kept] - taken.T @ own)
        if self.meat is None:
            return found
        # The others' shrinkage biases the pull. Averaged over their priors, that is more variance.
        noise = np.concatenate([np.full(p.factor.shape[1], p.noise) for p in priors])
        half, through = along(self.meat), blas.dtrsm(1.0, root, taken.T, side=1, trans_a=1).T
        cross = through.T @ (half[:, kept] - (along(half.T) + np.diag(noise)) @ through / 2)
        return replace(found, meat=self.meat[kept, kept] - cross - cross.T)


def sweep(
    whole: Likelihood,
    priors: Sequence[Prior],
    visit: Callable[[int, Likelihood], Prior],
    start: int = 0,
) -> list[Prior]:
    """Show `visit` each term's likelihood in turn, with all other terms integrated out.

    It returns the term's prior from then on. Halving the terms makes this cost two or three
    factorisations of the whole, and not one a term.
    """
    if len(priors) < 2:
        return [visit(start, whole) for _ in priors]
    half = len(priors) // 2
    size = sum(len(prior.factor) for prior in priors[:half])
    left, right = slice(0, size), slice(size, len(whole.pull))
    first = sweep(whole.integrated(left, right, priors[half:]), priors[:half], visit, start)
    return first + sweep(whole.integrated(right, left, first), priors[half:], visit, start + half)


def solve_penalised(information: np.ndarray, right_side: np.ndarray) -> np.ndarray:
    """(information + I)⁻¹ times it, by Cholesky's method."""
    if not len(information):
        return right_side
    return linalg.cho_solve((penalised_root(information), False), right_side, check_finite=False)


def penalised_root(information: np.ndarray) -> np.ndarray:
    """The upper Cholesky factor of information + I."""
    # Rounding can leave information that others have all but used up slightly negative.
    scale = np.abs(information.diagonal())
    for slack in (1e-13, 1e-9, 1e-5, 1e-1):
        penalised = information.copy()
        penalised.flat[:: len(scale) + 1] += 1 + slack * scale
        root, has_failed = lapack.dpotrf(penalised.T, overwrite_a=True)
        if not has_failed:
            return root
    return np.diag(np.sqrt(1 + scale))


def principal(factor: np.ndarray, information: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same prior along directions that the rows inform independently, the best informed first.

    `information` is that on the factor's own columns. The second result is each direction's.
    """
    values, rotation = np.linalg.eigh(information)
    return factor @ rotation[:, ::-1], values[::-1].clip(min=0)


def edf_of(information: np.ndarray) -> float:
    """The effective degrees of freedom of independent directions with unit prior variances."""
    return float((information / (1 + information)).sum())
