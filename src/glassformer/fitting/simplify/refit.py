"""The bands' values: fitted to the targets, from where the model would put them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from glassformer.families.objective import Objective
from glassformer.fitting.simplify.bands import NO_BAND

_MOST_STEPS, _MOST_HALVINGS, _SETTLED = 50, 30, 1e-7


@dataclass(frozen=True, eq=False)
class Part:
    """One term: each row's cell, and (cells, directions) in which its values are free to move."""

    cell: np.ndarray
    directions: np.ndarray

    @classmethod
    def of(cls, cell: np.ndarray, shape: tuple[int, ...], share: np.ndarray) -> "Part":
        """A main has mean zero, and so has each row and column of a two-way table."""
        mass = np.bincount(cell + 1, share, np.prod(shape) + 1)[1:]
        places = np.indices(shape).reshape(len(shape), -1) if len(shape) > 1 else [0 * mass]
        margins = np.array([mass * (p == k) for p in places for k in np.unique(p)])
        return cls(cell, linalg.null_space(margins) if len(mass) else np.empty((0, 0)))

    def at(self, table: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """A (cells, columns) table at some rows. It is zero in a row that has no cell."""
        return np.pad(table, ((0, 1), (0, 0)))[self.cell[rows]]


class Design:
    """The intercept and the parts. Coefficients are (directions, scores)."""

    def __init__(self, parts: Sequence[Part], n_rows: int) -> None:
        self.parts = parts
        self._all = [Part(np.zeros(n_rows, int), np.ones((1, 1))), *parts]
        self._directions = linalg.block_diag(*(part.directions for part in self._all))

    def values(self, coefficients: np.ndarray) -> list[np.ndarray]:
        """The intercept's and then each part's (cells, scores) values."""
        ends = np.cumsum([len(part.directions) for part in self._all])
        return np.split(self._directions @ coefficients, ends[:-1])

    def score(self, coefficients: np.ndarray) -> np.ndarray:
        return self._cells @ (self._directions @ coefficients)

    def nearest(self, score: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        """The coefficients that best match a score."""
        gram = self._gram(curvature)
        ridge = self._ridge(1e-9 * gram[0, 0])
        return np.linalg.solve(gram + ridge, self._totals(curvature[:, None] * score))

    def fit(self, objective: Objective, centre: np.ndarray, precision: float) -> np.ndarray:
        """By Newton's method, with a normal prior around `centre` on all but the intercept."""
        ridge = self._ridge(precision)

        def loss(at: np.ndarray) -> float:
            return objective.loss(self.score(at)) + np.vdot(at - centre, ridge @ (at - centre)) / 2

        found, least = centre, loss(centre)
        for _ in range(_MOST_STEPS):
            score = self.score(found)
            slope = self._totals(objective.gradient(score)) + ridge @ (found - centre)
            step = np.linalg.solve(self._gram(objective.curvature(score)) + ridge, slope)
            for _ in range(_MOST_HALVINGS):
                if (lower := loss(found - step)) <= least:
                    found, least = found - step, lower
                    break
                step /= 2
            if np.abs(step).max() < _SETTLED:
                break
        return found

    @cached_property
    def _cells(self) -> sparse.csr_array:
        """(rows, cells): one where the row lies."""
        blocks = []
        for part in self._all:
            rows, shape = (
                np.flatnonzero(part.cell != NO_BAND),
                (len(part.cell), len(part.directions)),
            )
            blocks.append(sparse.csr_array((np.ones(len(rows)), (rows, part.cell[rows])), shape))
        return sparse.hstack(blocks, format="csr")

    def _totals(self, amounts: np.ndarray) -> np.ndarray:
        return self._directions.T @ (self._cells.T @ amounts)

    def _gram(self, curvature: np.ndarray) -> np.ndarray:
        by_cell = (self._cells.T @ (sparse.diags_array(curvature) @ self._cells)).toarray()
        return self._directions.T @ by_cell @ self._directions

    def _ridge(self, precision: float) -> np.ndarray:
        return np.diag([1e-12, *[precision + 1e-12] * (self._directions.shape[1] - 1)])
