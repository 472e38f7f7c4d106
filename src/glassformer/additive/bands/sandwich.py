"""The sandwich covariance of a penalised fit, accumulated over chunks of rows.

Coefficients lie along directions whose prior variance is one dispersion. With H the curvature
and M the observed variance of the gradient, their error has covariance

    (H + I)⁻¹ (M + dispersion · I) (H + I)⁻¹

where the second term is the smoothing bias, averaged over the prior (Nychka 1988).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from glassformer.families.base import Hessian
from glassformer.families.real_rows import RealObjective

_CHUNK_NUMBERS = 1_000_000
_LEAST_LEVERAGE = 0.02
_FLAT_INTERCEPT = 1e-9

Reader = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Reads an (entries, columns) table at some rows."""


@dataclass(frozen=True, eq=False)
class Columns:
    """One term's part of the design."""

    at: Reader
    shapes: np.ndarray
    information: np.ndarray
    """The curvature along each shape, which are orthogonal under it."""
    dispersion: float


@dataclass(frozen=True, eq=False)
class Residuals:
    """The fit that the sandwich is taken at."""

    objective: RealObjective
    score: np.ndarray
    dispersion: float
    design_effect: float
    """How many rows are worth one independent row."""
    inflation: float
    """Makes up for the freedom of terms that are held fixed."""

    @cached_property
    def contrasts(self) -> np.ndarray:
        """(scores, free scores): the directions in which a score can move."""
        n_scores = self.score.shape[1]
        return linalg.helmert(n_scores).T if n_scores > 1 else np.ones((1, 1))


class Sandwich:
    """The intercept and `terms` are fitted. `probes` are only measured, for tests.

    Matrices run over columns and, within each, over free scores.
    """

    def __init__(
        self, terms: Sequence[Columns], probes: Sequence[Columns], residuals: Residuals
    ) -> None:
        self._parts, self._residuals = [*terms, *probes], residuals
        self._n_free = n_free = residuals.contrasts.shape[1]
        edges = n_free * np.cumsum([1] + [part.shapes.shape[1] for part in self._parts])
        spans = list(map(slice, edges[:-1], edges[1:]))
        self.spans, self.probe_spans = spans[: len(terms)], spans[len(terms) :]
        self.fitted = slice(0, edges[len(terms)])
        self._shrinkage = np.concatenate([[0], *(1 / (1 + term.information) for term in terms)])
        dispersions = [np.full(term.shapes.shape[1], term.dispersion) for term in terms]
        self.prior_noise = np.concatenate([[0], *dispersions]).repeat(n_free)

        self.curvature, self.meat = np.zeros((2, edges[-1], edges[-1]))
        self.descent = np.zeros(edges[-1])
        self._accumulate()
        penalty = np.where(self.prior_noise > 0, 1.0, _FLAT_INTERCEPT)
        self.inverse = _inverse(self.curvature[self.fitted, self.fitted] + np.diag(penalty))

    @cached_property
    def freedom(self) -> float:
        """For each free score."""
        return float(np.vdot(self.inverse, self.curvature[self.fitted, self.fitted])) / self._n_free

    def covariance(self, term: int) -> np.ndarray:
        """(scores, directions, directions), for one term's coefficients."""
        rows = self.inverse[self.spans[term]]
        joint = (
            rows @ self.meat[self.fitted, self.fitted] @ rows.T + rows * self.prior_noise @ rows.T
        )
        size, contrasts = len(joint) // self._n_free, self._residuals.contrasts
        joint = joint.reshape(size, self._n_free, size, self._n_free)
        return np.einsum("iajb,ka,kb->kij", joint, contrasts, contrasts)

    def _accumulate(self) -> None:
        residuals, open_group = self._residuals, np.zeros(len(self.descent))
        for rows, ends_group in self._chunks():
            design = np.hstack(
                [np.ones((len(rows), 1))] + [p.at(p.shapes, rows) for p in self._parts]
            )
            objective, score = residuals.objective.take(rows), residuals.score[rows]
            self._add_curvature(design, objective.hessian(score))
            self._add_leverage(design, objective.curvature(score))
            gradient = objective.gradient(score) @ residuals.contrasts
            gradients = (design[:, :, None] * gradient[:, None, :]).reshape(len(rows), -1)
            self.descent -= gradients.sum(axis=0)
            if ends_group is not None:
                gradients, open_group = _sum_groups(gradients, ends_group, open_group)
            self.meat += gradients.T @ gradients
        self.meat *= residuals.inflation

    def _chunks(self) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
        """Rows in the order of their groups, and which of them are the last of theirs."""
        groups, n_rows = self._residuals.objective.groups, len(self._residuals.score)
        order = np.arange(n_rows) if groups is None else groups.argsort(kind="stable")
        is_last = None if groups is None else np.diff(groups[order], append=-1) != 0
        size = max(_CHUNK_NUMBERS // len(self.descent), 1024)
        for chunk in (slice(start, start + size) for start in range(0, n_rows, size)):
            yield order[chunk], None if is_last is None else is_last[chunk]

    def _add_curvature(self, design: np.ndarray, hessian: Hessian) -> None:
        contrasts, n_free = self._residuals.contrasts, self._n_free
        for a in range(n_free):
            weights = hessian(np.tile(contrasts[:, a], (len(design), 1))) @ contrasts
            rooted = design * np.sqrt(weights[:, a, None].clip(min=0))
            self.curvature[a::n_free, a::n_free] += rooted.T @ rooted
            for b in range(a):
                cross = design.T @ (design * weights[:, b, None])
                self.curvature[a::n_free, b::n_free] += cross
                self.curvature[b::n_free, a::n_free] += cross

    def _add_leverage(self, design: np.ndarray, curvature: np.ndarray) -> None:
        """A row that pulls the fit to itself hides its noise. The family's own takes its place."""
        residuals = self._residuals
        leverage = curvature * (design[:, : len(self._shrinkage)] ** 2 @ self._shrinkage)
        leverage = np.minimum(leverage * residuals.design_effect, 1.0)
        hidden = leverage * curvature * residuals.dispersion * residuals.design_effect
        pulls = leverage > _LEAST_LEVERAGE
        rooted = design[pulls] * np.sqrt(hidden[pulls, None])
        gram = rooted.T @ rooted
        for a in range(self._n_free):
            self.meat[a :: self._n_free, a :: self._n_free] += gram


def _sum_groups(
    gradients: np.ndarray, ends_group: np.ndarray, carried: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the groups that end in this chunk, and that of the one left open."""
    gradients[0] += carried
    sums = np.add.reduceat(gradients, np.flatnonzero(np.append(True, ends_group[:-1])))
    return (sums, 0 * carried) if ends_group[-1] else (sums[:-1], sums[-1])


def _inverse(matrix: np.ndarray) -> np.ndarray:
    unit = matrix.diagonal() ** -0.5
    scaled = unit[:, None] * matrix * unit + 1e-12 * np.eye(len(matrix))
    return unit[:, None] * np.linalg.inv(scaled) * unit
