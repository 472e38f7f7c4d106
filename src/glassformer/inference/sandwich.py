"""The sandwich covariance of a penalised fit, accumulated over chunks of rows.

Coefficients lie along directions whose prior variance is one dispersion. With H the curvature
and M the observed variance of the gradient, their error has covariance

    (H + I)⁻¹ (M + dispersion · I) (H + I)⁻¹

where the second term is the smoothing bias, averaged over the prior (Nychka 1988).

Under Cox's loss a row is compared with those at risk beside it. That is a Poisson loss with a free
level for each period of follow-up, so each column counts only as it differs from its period's mean.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from glassformer.families.base import Hessian
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.objective import Objective
from glassformer.families.regression import Tweedie
from glassformer.families.survival.family import Survival
from glassformer.families.survival.periods import Periods

_CHUNK_NUMBERS = 1_000_000
_LEAST_LEVERAGE, _LEAST_INFORMATION = 0.01, 0.1
_FLAT_INTERCEPT = 1e-9

LookUp = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Reads an (entries, columns) table at some rows."""


@dataclass(frozen=True, eq=False)
class Columns:
    """One term's part of the design."""

    at: LookUp
    vectors: np.ndarray
    information: np.ndarray
    """The curvature along each shape, which are orthogonal under it."""
    dispersion: float

    def leading(self, most: int | None = None) -> "Columns":
        """The first shapes, as far as the rows say enough about them to matter."""
        informed = max(np.count_nonzero(self.information[:most] > _LEAST_INFORMATION), 1)
        vectors, information = self.vectors[:, :informed], self.information[:informed]
        return replace(self, vectors=vectors, information=information)


@dataclass(frozen=True, eq=False)
class Residuals:
    """The fit that the sandwich is taken at."""

    objective: EmpiricalObjective
    score: np.ndarray
    dispersion: float
    design_effect: float
    """How many rows are worth one independent row."""
    inflation: float
    """Makes up for the freedom of terms that are held fixed."""
    trusts_family: bool = False
    """Whether the noise is taken from the family and the dispersion, and not row by row."""

    @cached_property
    def contrasts(self) -> np.ndarray:
        """(scores, free scores): the directions in which a score can move."""
        n_scores = self.score.shape[1]
        return linalg.helmert(n_scores).T if n_scores > 1 else np.ones((1, 1))

    @cached_property
    def periods(self) -> Periods | None:
        fit = self.objective
        if not isinstance(fit.family, Survival):
            return None
        return fit.family.periods(fit.y, fit.weight, fit.base + self.score)

    @cached_property
    def by_row(self) -> Objective:
        """A loss with the same gradient at the fit, whose rows can be taken apart."""
        if self.periods is None:
            return self.objective
        weight = self.objective.weight
        base = np.log(self.periods.expected / weight + 1e-100)[:, None] - self.score
        y = self.periods.happened / weight
        return replace(self.objective, family=Tweedie(1.0), y=y, base=base)


class Chunk(NamedTuple):
    rows: np.ndarray
    design: np.ndarray
    objective: Objective
    score: np.ndarray
    ends_group: np.ndarray | None
    """Which rows are the last of their group. Rows come in the order of their groups."""


class Scatter:
    """The sum of the outer products of rows' vectors or, with groups, of their groups' sums."""

    def __init__(self, size: int) -> None:
        self.matrix, self._open_group = np.zeros((size, size)), np.zeros(size)

    def add(self, vectors: np.ndarray, ends_group: np.ndarray | None) -> None:
        if ends_group is not None:
            vectors = np.add.reduceat(vectors, np.flatnonzero(np.append(True, ends_group[:-1])))
            vectors[0] += self._open_group
            self._open_group = vectors[-1] * ~ends_group[-1]
            vectors = vectors if ends_group[-1] else vectors[:-1]
        self.matrix += vectors.T @ vectors


class Sandwich:
    """The intercept and `terms` are fitted. `probes` only enter the curvature, for tests.

    Matrices run over columns and, within each, over free scores.
    """

    def __init__(
        self, terms: Sequence[Columns], probes: Sequence[Columns], residuals: Residuals
    ) -> None:
        self.terms, self._probes, self.residuals = terms, probes, residuals
        self._n_free = n_free = residuals.contrasts.shape[1]
        edges = n_free * np.cumsum([1] + [part.vectors.shape[1] for part in (*terms, *probes)])
        spans = list(map(slice, edges[:-1], edges[1:]))
        self.spans, self.probe_spans = spans[: len(terms)], spans[len(terms) :]
        self.fitted = slice(0, edges[len(terms)])
        self._shrinkage = np.concatenate([[0], *(1 / (1 + term.information) for term in terms)])
        dispersions = [np.full(term.vectors.shape[1], term.dispersion) for term in terms]
        self.prior_noise = np.concatenate([[0], *dispersions]).repeat(n_free)

        self.curvature, self._meat = np.zeros((edges[-1],) * 2), Scatter(self.fitted.stop)
        periods = residuals.periods
        self.drift = np.empty((0, edges[-1])) if periods is None else self._take_out(periods)
        """(periods, columns): how far each period's mean lies from the overall one."""
        for chunk in self.chunks():
            self._add_curvature(chunk.design, chunk.objective.hessian(chunk.score))
            self._add_noise(chunk)
        if residuals.trusts_family:
            self._meat.matrix = residuals.dispersion * self.curvature[self.fitted, self.fitted]
        self.inverse = _inverse(self._penalised())

    @cached_property
    def freedom(self) -> float:
        """For each free score."""
        return float(np.vdot(self.inverse, self.curvature[self.fitted, self.fitted])) / self._n_free

    @cached_property
    def inverse_by_column(self) -> np.ndarray:
        """Of the mean over the free scores. A mean of inverses would follow the rarest class."""
        n_free, whole = self._n_free, self._penalised()
        if n_free == 1:
            return self.inverse
        return _inverse(np.mean([whole[a::n_free, a::n_free] for a in range(n_free)], axis=0))

    def covariance(self, term: int) -> np.ndarray:
        """(scores, directions, directions), for one term's coefficients."""
        rows = self.inverse[self.spans[term]]
        joint = self.residuals.inflation * rows @ self._meat.matrix @ rows.T
        joint += rows * self.prior_noise @ rows.T
        size, contrasts = len(joint) // self._n_free, self.residuals.contrasts
        joint = joint.reshape(size, self._n_free, size, self._n_free)
        return np.einsum("iajb,ka,kb->kij", joint, contrasts, contrasts, optimize=True)

    def chunks(self) -> Iterator[Chunk]:
        objective, score = self.residuals.by_row, self.residuals.score
        groups = self.residuals.objective.groups
        order = np.arange(len(score)) if groups is None else groups.argsort(kind="stable")
        is_last = None if groups is None else np.diff(groups[order], append=-1) != 0
        size = max(_CHUNK_NUMBERS // len(self.curvature), 1024)
        for part in (slice(start, start + size) for start in range(0, len(score), size)):
            rows = order[part]
            columns = [each.at(each.vectors, rows) for each in (*self.terms, *self._probes)]
            design = np.hstack([np.ones((len(rows), 1)), *columns])
            ends_group = None if is_last is None else is_last[part]
            yield Chunk(rows, design, objective.take(rows), score[rows], ends_group)

    def rough_leverage(self, chunk: Chunk) -> np.ndarray:
        """Each row's pull on its own score, as if the columns were unrelated."""
        curvature = chunk.objective.curvature(chunk.score)
        return curvature * (chunk.design[:, : len(self._shrinkage)] ** 2 @ self._shrinkage)

    def _penalised(self) -> np.ndarray:
        penalty = np.where(self.prior_noise > 0, 1.0, _FLAT_INTERCEPT)
        return self.curvature[self.fitted, self.fitted] + np.diag(penalty)

    def _take_out(self, periods: Periods) -> np.ndarray:
        """The columns' drift over the periods. What it accounts for leaves the curvature."""
        sums = np.sum([periods.split(each.rows)[1].T @ each.design for each in self.chunks()], 0)
        drift = sums / sums[:, :1] - sums.sum(axis=0) / sums[:, 0].sum()
        self.curvature -= drift.T * sums[:, 0] @ drift
        return drift

    def _add_curvature(self, design: np.ndarray, hessian: Hessian) -> None:
        contrasts, n_free = self.residuals.contrasts, self._n_free
        for a in range(n_free):
            weights = hessian(np.tile(contrasts[:, a], (len(design), 1))) @ contrasts
            rooted = design * np.sqrt(weights[:, a, None].clip(min=0))
            self.curvature[a::n_free, a::n_free] += rooted.T @ rooted
            for b in range(a):
                cross = design.T @ (design * weights[:, b, None])
                self.curvature[a::n_free, b::n_free] += cross
                self.curvature[b::n_free, a::n_free] += cross

    def _add_noise(self, chunk: Chunk) -> None:
        residuals, design = self.residuals, chunk.design[:, : len(self._shrinkage)]
        gradient = chunk.objective.gradient(chunk.score) @ residuals.contrasts
        by_row = (design[:, :, None] * gradient[:, None, :]).reshape(len(design), -1)
        if residuals.periods is not None:
            by_row += np.subtract(*residuals.periods.split(chunk.rows)) @ self.drift[:, self.fitted]
        self._meat.add(by_row, chunk.ends_group)
        # A row that pulls the fit to itself hides its noise. The family's own takes its place.
        curvature = chunk.objective.curvature(chunk.score) * residuals.design_effect
        leverage = np.minimum(self.rough_leverage(chunk) * residuals.design_effect, 1.0)
        pulls = leverage > _LEAST_LEVERAGE
        rooted = design[pulls] * np.sqrt(leverage * curvature * residuals.dispersion)[pulls, None]
        hidden = rooted.T @ rooted
        for a in range(self._n_free):
            self._meat.matrix[a :: self._n_free, a :: self._n_free] += hidden


def _inverse(matrix: np.ndarray) -> np.ndarray:
    unit = matrix.diagonal() ** -0.5
    scaled = unit[:, None] * matrix * unit + 1e-12 * np.eye(len(matrix))
    return unit[:, None] * np.linalg.inv(scaled) * unit
