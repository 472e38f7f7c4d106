"""One pair's table, with its smoothness learnt from the rows.

The table is a sum of products of the two features' modes. A product's prior variance is a size
times a power of the modes' own variances; the marginal likelihood chooses both.
"""

from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.cells import Cells
from glassformer.families.objective import Objective
from glassformer.smoothing.modes import Modes
from glassformer.smoothing.solver import line_search

_POWERS = (0.5, 1.0, 2.0)
# Sizes in units of what the rows can just resolve.
_SIZES = np.logspace(-1, 8, 28)
# Screening underrates a pair of correlated features, most of whose products look like mains.
_RESIZES, _FEWEST_PRODUCTS = np.logspace(-3, 6, 37), 36
_MOST_PRODUCTS, _MOST_NUMBERS = 500, 4_000_000
_LEAST_INFORMATION = 0.03
_NEWTON_STEPS = 3


@dataclass(frozen=True, eq=False)
class PairPrior:
    """Directions that are independent under both the prior and the rows' curvature."""

    vectors: np.ndarray
    """(cells, directions), each with a prior variance of one dispersion."""
    information: np.ndarray
    evidence: float
    """The log Bayes factor against no pair."""

    @property
    def freedom(self) -> float:
        return float((self.information / (1 + self.information)).sum())


def learn_prior(
    cells: Cells,
    modes: tuple[Modes, Modes],
    objective: Objective,
    score: np.ndarray,
    dispersion: float,
) -> PairPrior:
    """The prior for what a (rows, scores) score leaves unexplained."""
    curvature = objective.curvature(score) + 1e-12 * objective.weight
    descent = cells.design.T @ objective.gradient(score) / np.sqrt(dispersion)
    vectors = _screen_products(cells, modes, descent, curvature)
    information, rotation = np.linalg.eigh(vectors.T @ (cells.gram(curvature) @ vectors))
    vectors, information = vectors @ rotation, information.clip(min=0)
    evidence = _evidence(_RESIZES[:, None], information, vectors.T @ descent)
    size = _RESIZES[evidence.argmax()]
    return PairPrior(vectors * np.sqrt(size), information * size, float(evidence.max()))


def solve_pair(
    cells: Cells, prior: PairPrior, objective: Objective, score: np.ndarray
) -> np.ndarray:
    """The (cells, scores) table to add to a score."""
    coefficients = np.zeros((prior.vectors.shape[1], score.shape[1]))
    for _ in range(1 if objective.family.is_quadratic else _NEWTON_STEPS):
        coefficients, score = _newton_step(cells, prior, objective, coefficients, score)
    return prior.vectors @ coefficients


def _newton_step(
    cells: Cells,
    prior: PairPrior,
    objective: Objective,
    coefficients: np.ndarray,
    score: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    descent = -prior.vectors.T @ (cells.design.T @ objective.gradient(score)) - coefficients
    step = descent / (1 + prior.information[:, None])
    change = cells.design @ (prior.vectors @ step)
    bend = np.vdot(change, objective.hessian(score)(change)) + np.vdot(step, step)

    def cost(length: float) -> float:
        penalty = ((coefficients + length * step) ** 2).sum() / 2
        return objective.loss(score + length * change) + penalty

    length = line_search(cost, np.vdot(step, descent) / (bend + 1e-300))
    return coefficients + length * step, score + length * change


def _screen_products(
    cells: Cells, modes: tuple[Modes, Modes], descent: np.ndarray, curvature: np.ndarray
) -> np.ndarray:
    """(cells, products): those that the rows can inform, scaled by a rough prior.

    It treats the products as uncorrelated, which costs next to nothing and is right when the
    features are independent.
    """
    (first, down), (second, across) = map(_with_constant, modes)
    mass = (cells.design.T @ curvature).reshape(cells.shape)
    information = ((first**2).T @ mass @ second**2).ravel()
    by_score = descent.reshape(*cells.shape, -1).transpose(2, 0, 1)
    pull = (first.T @ by_score @ second).reshape(len(by_score), -1).T
    products = np.outer(down, across).ravel()
    priors = np.vstack([np.outer(_SIZES / mass.sum(), products**power) for power in _POWERS])
    prior = priors[_evidence(priors, information, pull).argmax()]
    order = np.argsort(-prior * information, kind="stable")
    order = order[: min(_MOST_PRODUCTS, _MOST_NUMBERS // mass.size)]
    n_informed = np.count_nonzero((prior * information)[order] > _LEAST_INFORMATION)
    kept = order[: max(n_informed, _FEWEST_PRODUCTS)]
    i, j = np.divmod(kept, len(across))
    return (first[:, None, i] * second[None, :, j]).reshape(-1, len(kept)) * np.sqrt(prior[kept])


def _with_constant(modes: Modes) -> tuple[np.ndarray, np.ndarray]:
    """With correlated features the mains must be free to give way. Purifying hands that back."""
    constant = np.ones(len(modes.vectors))
    return np.column_stack([constant, modes.vectors]), np.append(1.0, modes.variances)


def _evidence(priors: np.ndarray, information: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """The log Bayes factor for each row of prior variances, over independent directions."""
    seen, n_free_scores = priors * information, max(pull.shape[1] - 1, 1)
    gains = (pull**2).sum(axis=1) * priors / (1 + seen) - n_free_scores * np.log1p(seen)
    return gains.sum(axis=1) / 2
