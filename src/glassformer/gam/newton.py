"""Newton's method on loss plus penalty, with conjugate gradients for each step."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from glassformer.common.parallel import map_chunks
from glassformer.families.objective import Objective
from glassformer.gam.likelihood import Likelihood, Prior, principal
from glassformer.gam.rows import Design, Matrix, Point, between

# Bounds on the loops, for fits that cannot converge. Others stop by their tolerance.
_MOST_STEPS, _MOST_HALVINGS, _MOST_DIRECTIONS = 12, 20, 80
# X'WX serves until an entry's information has changed by this share. Newton's method then still
# gains a digit a step.
_STALE = 0.1
# From here on, forming X'WX again costs more than the extra steps that an older one needs.
_MANY_ROWS = 30_000
_SLOW = 0.15  # a step that gains this share of the one before shows that it is too old


class Earlier(NamedTuple):
    """X'WX at another point, and the entries' information there."""

    matrix: np.ndarray
    information: np.ndarray

    def scales(self, point: Point) -> np.ndarray:
        """For its rows and columns, so that each entry has the information that it has here."""
        return np.sqrt(point.information / (self.information + 1e-300))

    def among(self, spans: Sequence[slice]) -> "Earlier":
        """Some terms', and the intercept's."""
        spans = [*spans, slice(len(self.matrix) - 1, len(self.matrix))]
        return Earlier(_blocks(self.matrix, spans), self.information[np.r_[tuple(spans)]])


@dataclass(frozen=True, eq=False)
class Hessian:
    """The loss's second derivative at a point."""

    design: Design
    objective: Objective
    point: Point
    earlier: Earlier | None = None
    """It stands in for X'WX until that is formed."""

    def at(self, objective: Objective, point: Point) -> "Hessian":
        """At another point, without a pass over the rows if this one is near."""
        old, new = self.point.information, point.information
        if self._is_stored and (np.abs(new - old) <= _STALE * old).all():
            return self
        return Hessian(self.design, objective, point, self.for_later)

    @property
    def for_later(self) -> Earlier | None:
        """The `earlier` of a Hessian that follows this one."""
        if not self._is_stored or self.design.n_rows < _MANY_ROWS:
            return None
        return Earlier(self.matrix, self.point.information) if self._is_formed else self.earlier

    def __matmul__(self, change: np.ndarray) -> np.ndarray:
        if self.earlier is not None and not self._is_formed:
            scale = self.earlier.scales(self.point)[:, None]
            return scale * _times(self.earlier.matrix, scale * change)
        if self._is_stored:
            return _times(self.matrix, change)
        return self.design.totals(self.by_row(self.design.score(change)))

    @cached_property
    def matrix(self) -> np.ndarray:
        """X'WX. With several scores, or Cox's loss, it stands for the Hessian on average."""
        return self.design.cross_products(self.point.curvature)

    @cached_property
    def own(self) -> Sequence[Matrix]:
        """Each term's diagonal block of it."""
        design = self.design
        is_needed = self._is_formed or (self._is_stored and self.earlier is None)
        if is_needed and all(each.is_narrow for each in design.placings):
            return [self.matrix[span, span].copy() for span in design.spans]
        return design.own_grams(self.point.curvature)

    @cached_property
    def centres(self) -> np.ndarray:
        """Each entry's share of the information: how the intercept gives way to it."""
        return self.point.information / self.total

    @property
    def total(self) -> float:
        return float(self.point.information[-1]) + 1e-300

    def directions(self, term: int, factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A prior's `principal` directions and their information, with the intercept free."""
        own = self.own[term]
        if self.design.placings[term].is_diagonal:
            return factor, own.diagonal() * factor.diagonal() ** 2
        mean = self.centres[self.design.spans[term]] @ factor
        return principal(factor, between(factor, own, factor) - self.total * np.outer(mean, mean))

    def likelihood(self, term: int, point: Point) -> Likelihood:
        """One term's, with the other terms held where they are. A main's intercept is free."""
        span, own = self.design.spans[term], self.own[term]
        descent = point.descent[span] - np.outer(self.centres[span], point.descent[-1])
        if self.design.placings[term].is_narrow:
            own = own - self.total * np.outer(self.centres[span], self.centres[span])
        return Likelihood(own, descent + own @ point.coefficients[span])

    def joint_likelihood(self, point: Point, terms: Sequence[int]) -> Likelihood:
        """These terms', in this order, with the intercept free and any others held."""
        spans = [self.design.spans[k] for k in terms]
        entries = np.r_[tuple(spans)]
        # It is not rescaled here, since each term's constant would then seem to be informed.
        matrix, totals = self._near(entries) or Earlier(self.matrix, self.point.information)
        shared, centres = totals[entries], totals[entries] / (totals[-1] + 1e-300)
        information = _blocks(matrix, spans)
        information = blas.dger(-1.0, centres, shared, a=information.T, overwrite_a=True).T
        descent = point.descent[entries] - np.outer(centres, point.descent[-1])
        return Likelihood(information, descent + information @ point.coefficients[entries])

    def _near(self, entries: np.ndarray) -> Earlier | None:
        """The earlier X'WX, if this one is not formed and the information has changed little."""
        if self.earlier is None or self._is_formed:
            return None
        old, new = self.earlier.information[entries], self.point.information[entries]
        change = np.abs(new - old)
        is_near = (change <= 4 * _STALE * old).all() and change.sum() <= _STALE / 2 * old.sum()
        return self.earlier if is_near else None

    @property
    def is_rescaled(self) -> bool:
        return self.earlier is not None and not self._is_formed

    @property
    def _is_formed(self) -> bool:
        return "matrix" in vars(self)

    @cached_property
    def _is_stored(self) -> bool:
        """Whether X'WX is the Hessian, and quicker to multiply by than the rows are."""
        design = self.design
        is_exact = self.point.score.shape[1] == 1 and not self.objective.family.ties_rows
        return is_exact and design.is_joint and design.n_rows > design.size

    @cached_property
    def by_row(self) -> Callable[[np.ndarray], np.ndarray]:
        """It multiplies a change in the rows' scores."""
        if self.point.score.shape[1] == 1 and not self.objective.family.ties_rows:
            return lambda change: self.point.curvature[:, None] * change
        return self.objective.hessian(self.point.score)


def _times(symmetric: np.ndarray, column: np.ndarray) -> np.ndarray:
    """It reads only half of the matrix."""
    return blas.dsymv(1.0, symmetric.T, column[:, 0])[:, None]


def _blocks(matrix: np.ndarray, spans: Sequence[slice]) -> np.ndarray:
    """A copy of these rows and columns, a strip at a time so that it stays in the cache."""
    entries = np.r_[tuple(spans)]
    found, start = np.empty((len(entries),) * 2), 0
    for strip in (matrix[span] for span in spans):
        strip.take(entries, axis=1, out=found[start : (start := start + len(strip))], mode="clip")
    return found


class System:
    """The penalised Hessian in coordinates where the penalty is a plain sum of squares.

    They run along each term's principal directions, and the last is the intercept. So the diagonal
    is each term's exact solution, and makes a good preconditioner.
    """

    def __init__(self, hessian: Hessian, priors: Sequence[Prior]) -> None:
        self.hessian, self._priors, self._centres = hessian, priors, hessian.centres[:-1]
        terms, n_rows = range(len(hessian.own)), hessian.design.n_rows
        found = list(map_chunks(lambda k: hessian.directions(k, priors[k].factor), terms, n_rows))
        self.directions, self.information = [x for x, _ in found], [x for _, x in found]
        ends = np.cumsum([0, *map(len, self.information)]).tolist()
        spans = hessian.design.spans, map(slice, ends, ends[1:])
        self._parts = list(zip(self.directions, *spans, strict=True))
        self.penalty = np.append(np.ones(ends[-1]), 0)[:, None]
        self._diagonal = (
            np.concatenate([*self.information, [hessian.total]])[:, None] + self.penalty
        )

    def information_now(self) -> Iterator[np.ndarray]:
        """Along each term's directions, under the Hessian that the fit has reached."""
        hessian = self.hessian
        for (directions, span, _), own in zip(self._parts, hessian.own, strict=True):
            mean = hessian.centres[span] @ directions
            yield ((directions * (own @ directions)).sum(axis=0) - hessian.total * mean**2).clip(
                min=0
            )

    def means(self, n_scores: int) -> np.ndarray:
        means = np.zeros((self.hessian.design.size, n_scores))
        for prior, span in zip(self._priors, self.hessian.design.spans, strict=True):
            means[span] = 0 if prior.mean is None else prior.mean
        return means

    def expand(self, coordinates: np.ndarray) -> np.ndarray:
        """From coordinates to coefficients."""
        tables = np.empty((self.hessian.design.size, coordinates.shape[1]))
        for directions, entries, own in self._parts:
            tables[entries] = directions @ coordinates[own]
        tables[-1] = coordinates[-1] - self._centres @ tables[:-1]
        return tables

    def reduce(self, descent: np.ndarray) -> np.ndarray:
        """The transpose of `expand`."""
        centred = descent[:-1] - self._centres[:, None] * descent[-1]
        return np.vstack(
            [*(each.T @ centred[entries] for each, entries, _ in self._parts), descent[-1]]
        )

    def nearest(self, coefficients: np.ndarray) -> np.ndarray:
        """The coordinates that each term's prior would choose, if the rows showed these tables."""
        hessian, totals = self.hessian, np.empty(coefficients.shape)
        for own, span in zip(hessian.own, hessian.design.spans, strict=True):
            totals[span] = own @ (coefficients[span] - hessian.centres[span] @ coefficients[span])
        totals[-1] = 0
        found = self.reduce(totals) / self._diagonal
        found[-1] = hessian.centres @ coefficients
        return found

    def solve(self, right_side: np.ndarray, tolerance: float, reduction: float) -> np.ndarray:
        """Until two steps together gain under `tolerance`, or `reduction` times all before them.

        Each direction is made conjugate to all earlier ones. The usual short recurrence amplifies
        rounding, and the result would then depend on the order of the rows.
        """
        solution, residual, gains = np.zeros(right_side.shape), right_side.copy(), []
        directions, images = np.empty((2, _MOST_DIRECTIONS, right_side.size))
        for k in range(_MOST_DIRECTIONS):
            direction = residual / self._diagonal
            direction -= ((images[:k] @ direction.ravel()) @ directions[:k]).reshape(
                direction.shape
            )
            image = self.reduce(self.hessian @ self.expand(direction)) + self.penalty * direction
            if not (length := np.vdot(direction, image)) > 1e-30:
                break
            directions[k], images[k] = direction.ravel(), image.ravel() / length
            distance = np.vdot(direction, residual) / length
            solution += distance * direction
            residual -= distance * image
            gains.append(distance**2 * length / 2)
            if k and sum(gains[-2:]) < max(tolerance, reduction * sum(gains)):
                break
        return solution


def minimise(system: System, objective: Objective, start: Point, tolerance: float) -> Point:
    """From this point, until a step would gain under `tolerance`.

    No step is taken that does not lower loss plus penalty. The system's Hessian follows the fit.
    """
    design, means = system.hessian.design, system.means(start.score.shape[1])

    def at(coordinates: np.ndarray) -> tuple[np.ndarray, Point, float]:
        point = design.point(objective, means + system.expand(coordinates))
        return (
            coordinates,
            point,
            point.loss + np.vdot(coordinates, system.penalty * coordinates) / 2,
        )

    # The quadratic approximation at the start gives the first step, with no pass over the rows.
    nearest = system.nearest(start.coefficients - means)
    change = means + system.expand(nearest) - start.coefficients
    image = system.hessian @ change
    foretold = start.loss + np.vdot(change, image / 2 - start.descent)
    foretold += np.vdot(nearest, system.penalty * nearest) / 2
    descent = system.reduce(start.descent - image) - system.penalty * nearest
    coordinates, point, cost = at(nearest + system.solve(descent, tolerance / 4, reduction=2e-3))
    if not cost <= foretold:
        coordinates, point, cost = min((coordinates, point, cost), at(nearest), key=_cost)
    gains = [np.inf, foretold - cost]
    for _ in range(_MOST_STEPS):
        system.hessian = system.hessian.at(objective, point)
        if system.hessian.is_rescaled and gains[-1] > _SLOW * gains[-2]:
            system.hessian = Hessian(design, objective, point)
        descent = system.reduce(point.descent) - system.penalty * coordinates
        least = min(tolerance, 1e-4 * abs(cost))  # classes that are all but separate leave little
        step = system.solve(descent, least / 4, reduction=2e-3)
        if not np.vdot(step, descent) / 2 > least:
            break
        trials = (at(coordinates + step / 2**k) for k in range(_MOST_HALVINGS))
        if (better := next((each for each in trials if each[2] < cost), None)) is None:
            break
        gains.append(cost - better[2])
        coordinates, point, cost = better
    return point


def _cost(trial: tuple[np.ndarray, Point, float]) -> float:
    return np.nan_to_num(trial[2], nan=np.inf)
