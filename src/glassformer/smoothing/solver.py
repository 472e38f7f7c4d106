"""Penalised Newton steps on all tables at once, in time linear in rows and features."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from glassformer.families.objective import Objective
from glassformer.smoothing.basis import Basis, Block

_MAX_DIRECTIONS = 80
_MAX_HALVINGS = 20
_LEAST_CURVATURE = 1e-9


class Smoother:
    """A Gaussian prior over the tables, from a (features, atoms) array of variances a block.

    `forms` gives some features' knots a prior of their own in place of their atoms', as a
    (knots, directions) factor of its covariance.
    """

    def __init__(
        self,
        basis: Basis,
        variances: Sequence[np.ndarray],
        forms: Mapping[int, np.ndarray] | None = None,
    ) -> None:
        self.basis, self.variances, self.forms = basis, variances, forms or {}
        self.precisions = [
            _inverse(_covariance(block, variance, self.forms))
            for block, variance in zip(basis.blocks, variances, strict=True)
        ]

    def pull(self, coefficients: np.ndarray) -> np.ndarray:
        """The gradient of the penalty."""
        return _blockwise(self.basis, self.precisions, coefficients)

    def penalty(self, coefficients: np.ndarray) -> float:
        return float(np.vdot(coefficients, self.pull(coefficients))) / 2


class NewtonSystem:
    """The penalised curvature at some scores, and how to solve with it.

    Conjugate gradients do the work, with each feature's own exact solution as preconditioner.
    """

    def __init__(self, smoother: Smoother, objective: Objective, score: np.ndarray) -> None:
        self.smoother, self.basis = smoother, smoother.basis
        self._hessian = objective.hessian(score)
        curvature = objective.curvature(score) + _LEAST_CURVATURE
        self.curvatures, totals = self.basis.own_curvatures(curvature)
        self.covariances = [
            _inverse(own + precision)
            for own, precision in zip(self.curvatures, smoother.precisions, strict=True)
        ]
        self._total = totals[-1]
        self._centres = totals[:, None] / totals[-1]

    def move_to(self, objective: Objective, score: np.ndarray) -> None:
        """Take the curvature at nearby scores. The old preconditioner still serves."""
        self._hessian = objective.hessian(score)

    def freedom(self) -> float:
        """About how many degrees of freedom a score has used; correlation makes it fewer."""
        pairs = zip(self.curvatures, self.covariances, strict=True)
        return 1 + sum(float(np.vdot(own, covariance)) for own, covariance in pairs)

    def freedom_of_wide(self) -> float:
        """The part of it that features with very many levels have used."""
        parts = zip(self.basis.blocks, self.curvatures, self.covariances, strict=True)
        return sum(float(np.vdot(own, inverse)) for block, own, inverse in parts if block.is_wide)

    def solve(self, right_side: np.ndarray, tolerance: float, reduction: float) -> np.ndarray:
        """Stop when the squared residual is under `tolerance`, or `reduction` times the first."""
        return _conjugate_gradients(
            self._multiply, self._precondition, right_side, tolerance, reduction
        )

    def _multiply(self, change: np.ndarray) -> np.ndarray:
        from_rows = self.basis.transposed @ self._hessian(self.basis.design @ change)
        return from_rows + self.smoother.pull(change)

    def _precondition(self, residual: np.ndarray) -> np.ndarray:
        step = _blockwise(self.basis, self.covariances, residual - self._centres * residual[-1])
        step[-1] = residual[-1] / self._total - self._centres[:, 0] @ step
        return step


def minimise(
    smoother: Smoother,
    objective: Objective,
    coefficients: np.ndarray,
    *,
    max_steps: int,
    tolerance: float,
) -> np.ndarray:
    """Lower loss plus penalty from a start, until a step gains less than `tolerance`.

    No step is taken that does not lower it, so finite coefficients stay finite.
    """
    basis = smoother.basis
    score = basis.design @ coefficients
    value = objective.loss(score) + smoother.penalty(coefficients)
    system = NewtonSystem(smoother, objective, score)
    for _ in range(max_steps):
        descent = -(basis.transposed @ objective.gradient(score) + smoother.pull(coefficients))
        step = system.solve(descent, tolerance, reduction=1e-3)
        change, expected = basis.design @ step, np.vdot(step, descent) / 2
        for _ in range(_MAX_HALVINGS):
            trial = objective.loss(score + change) + smoother.penalty(coefficients + step)
            if trial <= value:
                coefficients, score, value = coefficients + step, score + change, trial
                break
            step, change = step / 2, change / 2
        if not expected > 10 * tolerance:
            break
        system.move_to(objective, score)
    return coefficients


def line_search(cost: Callable[[float], float], length: float) -> float:
    """Halve a step's length until it costs no more than staying put."""
    before = cost(0.0)
    for _ in range(_MAX_HALVINGS):
        if cost(length) <= before:
            return length
        length /= 2
    return 0.0


def _covariance(block: Block, variance: np.ndarray, forms: Mapping[int, np.ndarray]) -> np.ndarray:
    if block.is_wide:
        return variance + 1e-12
    size = block.mass.shape[1]
    formed = {k: forms[j] for k, j in enumerate(block.features) if j in forms}
    if len(formed) == len(variance):  # no atoms need be built
        covariance = np.eye(size) * variance[:, None, -size:]
    else:
        covariance = (block.atoms * variance[:, None, :]) @ block.atoms.transpose(0, 2, 1)
    for k, factor in formed.items():
        covariance[k, : len(factor), : len(factor)] = factor @ factor.T
    diagonal = np.einsum("fii->fi", covariance)
    diagonal += 1e-8 * diagonal.max(axis=1, keepdims=True) + 1e-12
    return covariance


def _inverse(matrices: np.ndarray) -> np.ndarray:
    return 1 / matrices if matrices.ndim == 2 else np.linalg.inv(matrices)


def _blockwise(basis: Basis, matrices: Sequence[np.ndarray], flat: np.ndarray) -> np.ndarray:
    product = np.zeros(flat.shape)
    for block, matrix in zip(basis.blocks, matrices, strict=True):
        if block.is_wide:
            np.multiply(matrix[..., None], block.view(flat), out=block.view(product))
        else:
            np.matmul(matrix, block.view(flat), out=block.view(product))
    return product


def _conjugate_gradients(
    multiply: Callable[[np.ndarray], np.ndarray],
    precondition: Callable[[np.ndarray], np.ndarray],
    right_side: np.ndarray,
    tolerance: float,
    reduction: float,
) -> np.ndarray:
    """Each direction is made conjugate to all earlier ones, not just the last.

    The short recurrence amplifies rounding, and the result would then depend on row order.
    """
    shape = right_side.shape
    solution, residual = np.zeros(right_side.size), right_side.flatten()
    directions, images = np.empty((2, _MAX_DIRECTIONS, right_side.size))
    for k in range(_MAX_DIRECTIONS):
        direction = precondition(residual.reshape(shape)).ravel()
        size = direction @ residual
        if k == 0:
            tolerance = max(tolerance, reduction * size)
        elif size <= tolerance:
            break
        direction -= (images[:k] @ direction) @ directions[:k]
        image = multiply(direction.reshape(shape)).ravel()
        length = direction @ image
        if not length > 1e-20:
            break
        directions[k], images[k] = direction, image / length
        distance = (direction @ residual) / length
        solution += distance * direction
        residual -= distance * image
    return solution.reshape(shape)
