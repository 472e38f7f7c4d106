"""Random intercepts, nested or crossed: their variances by REML, and what they take from others.

As in lme4 (Bates et al. 2015), they are eliminated first, since their block of X'WX is sparse.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.sparse.linalg import splu

from glassformer.data.schema.survival import is_stratified
from glassformer.families.objective import Objective
from glassformer.families.survival.risk_sets import are_constant_within, stratum_codes
from glassformer.gam import kernels
from glassformer.gam.likelihood import Likelihood, Prior, edf_of
from glassformer.gam.newton import Hessian
from glassformer.gam.rows import Matrix, Placing, Point
from glassformer.gam.terms.base import Term
from glassformer.gam.terms.random import Random

_LEAST_INFORMATION = 0.01  # a direction with less is all prior, and takes nothing from another
_MOST_DIRECTIONS = 400  # of other terms, besides the fixed ones; any more are held where they are
_NO_VARIANCE = 1e-9
STRATA = -1
_ALL_BUT_FREE = 1e6  # a stratum's prior then has a millionth of its rows' information


class Intercepts:
    """The random terms' block of X'WX. The largest comes first, and is diagonal.

    Strata's baselines count as one more, at the position `STRATA`, whose variance is huge.
    """

    def __init__(
        self, terms: Sequence[Term], weight: np.ndarray, objective: Objective | None = None
    ) -> None:
        found = {k: term for k, term in enumerate(terms) if isinstance(term, Random)}
        if objective is not None and has_strata(objective):
            found[STRATA] = _strata(stratum_codes(objective.y), weight)
        self.positions = sorted(found, key=lambda k: -found[k].placing.size)
        self.terms, self.weight = [found[k] for k in self.positions], weight
        self.sizes = [term.placing.size for term in self.terms]
        self.variances = np.array([term.variance for term in self.terms])
        self.information = self.totals(weight[:, None])[:, 0]
        self.n_first = self.sizes[0]

    def totals(self, amounts: np.ndarray) -> np.ndarray:
        """Z' times (rows, columns) amounts."""
        return np.vstack([term.placing.totals(amounts) for term in self.terms])

    def split(self, by_level: np.ndarray) -> list[np.ndarray]:
        return np.split(by_level, np.cumsum(self.sizes)[:-1])

    def crossed(self, terms: Sequence[Term]) -> sparse.csr_array:
        """Z'WX, for these terms."""
        return sparse.hstack([self._weighted @ x.placing.matrix() for x in terms], format="csr")

    def beside(self, rows: Likelihood, terms: Sequence[Term], tables: np.ndarray) -> Likelihood:
        """These terms' likelihood at the mode, with the random ones integrated out, not held."""
        shared = sparse.hstack([self.crossed(terms), self.information[:, None]], format="csr")
        totals = shared[: self.n_first].sum(axis=0)
        taken = Penalised(self, self.variances).inner(shared)
        left = totals - taken[-1]  # what is still shared with the intercept
        taken += np.outer(left, left) / left[-1] - np.outer(totals, totals) / totals[-1]
        information = rows.information - taken[:-1, :-1]
        if sparse.issparse(rows.information):
            information = sparse.csr_array(information)
        return Likelihood(information, rows.pull - taken[:-1, :-1] @ tables)

    def blurred(self, objective: Objective, variances: np.ndarray, dispersion: float) -> Objective:
        """With the loss averaged over the levels' errors (Ormerod and Wand 2012).

        At the levels' modes alone, a loss that is not symmetric would draw fixed effects and
        variances towards zero where levels have few events. Cox's loss takes no notice.
        """
        family = objective.family
        if family.ties_rows or family.n_scores > 1 or family.valid_range[0] < 0:
            return objective
        errors = self.split(dispersion / (self.information + np.repeat(1 / variances, self.sizes)))
        by_term = (
            x.placing.look_up(own[:, None]) for x, own in zip(self.terms, errors, strict=True)
        )
        return replace(objective, blur=np.sqrt(sum(by_term)))

    @cached_property
    def with_the_rest(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """The first term's block with the others, and theirs with each other."""
        block = self.crossed(self.terms[1:])
        return block[: self.n_first], block[self.n_first :]

    @cached_property
    def _weighted(self) -> sparse.csr_array:
        design = sparse.hstack([term.placing.matrix() for term in self.terms])
        return sparse.csr_array(design.T * self.weight)


def _strata(codes: np.ndarray, weight: np.ndarray) -> Random:
    mass = np.bincount(codes, weight)
    placing = Placing(kernels.as_arguments(codes, np.zeros(len(codes))), mass.shape, True)
    flat, variance = Prior(np.empty((0, 0))), _ALL_BUT_FREE / mass.mean()
    return Random(features=(), axes=(), placing=placing, mass=mass, prior=flat, variance=variance)


def has_strata(objective: Objective) -> bool:
    return objective.family.ties_rows and is_stratified(objective.y)


def is_absorbed(term: Term, objective: Objective) -> bool:
    """Whether it is constant within each stratum, so that the rows say nothing of it."""
    return has_strata(objective) and are_constant_within(objective.y, term.placing.arrays)


class Penalised:
    """M = Z'WZ plus the priors' precisions, factorised."""

    def __init__(self, intercepts: Intercepts, variances: np.ndarray) -> None:
        n, precision = intercepts.n_first, np.repeat(1 / variances, intercepts.sizes)
        self._first, self._rest = intercepts.information[:n] + precision[:n], None
        self.log_determinant = float(np.log(self._first / precision[:n]).sum())
        """Of M over the precisions."""
        if len(variances) > 1:
            shared, rest = intercepts.with_the_rest
            self._through = sparse.csr_array(shared.T / self._first)
            left = rest + sparse.diags_array(precision[n:]) - self._through @ shared
            self._rest = splu(left.tocsc(), "NATURAL", 0.0, options={"SymmetricMode": True})
            self.log_determinant += (
                np.log(self._rest.U.diagonal()).sum() - np.log(precision[n:]).sum()
            )

    def inner(self, columns: Matrix) -> np.ndarray:
        """columns' M⁻¹ columns"""
        first = columns[: len(self._first)]
        half = first / np.sqrt(self._first)[:, None]
        if sparse.issparse(half) and half.nnz > 0.03 * np.prod(half.shape):  # BLAS is then quicker
            half = half.toarray()
        found = _dense(half.T @ half)
        if self._rest is None:
            return found
        left = _dense(columns[len(self._first) :] - self._through @ first)
        return found + left.T @ self._rest.solve(left)

    def solve(self, columns: np.ndarray) -> np.ndarray:
        first, rest = np.split(columns, [len(self._first)])
        if self._rest is None:
            return first / self._first[:, None]
        rest = self._rest.solve(rest - self._through @ first)
        return np.vstack([first / self._first[:, None] - self._through.T @ rest, rest])


class Fit(NamedTuple):
    """The working model at some variances."""

    log_determinant: float
    explained: float
    """Of the working response's sum of squares."""
    root: np.ndarray
    """The lower Cholesky factor of the other terms' penalised information."""


class Mixed:
    """The linear mixed model that approximates a fit. Variances are relative to the noise's.

    Its other columns are the other terms' directions, those with flat priors last.
    """

    def __init__(self, terms: Sequence[Term], hessian: Hessian, point: Point) -> None:
        hessian = Hessian(hessian.design, hessian.objective, point)
        design, weight, self._objective = hessian.design, point.curvature, hessian.objective
        self.intercepts = intercepts = Intercepts(terms, weight, self._objective)
        columns, own, free = _directions(terms, hessian)
        self.owners = np.concatenate([np.full(x.shape[1], k) for k, x in columns] + [[-1]])
        self._n_flat = 1 + sum(x.shape[1] for k, x in columns if terms[k].is_fixed)
        self._separate_edf = 1 + edf_of(own)
        columns.append((0, np.ones((len(terms[0].mass), 1))))
        for k in set(intercepts.positions) - {STRATA}:
            free[design.spans[k]] = point.coefficients[design.spans[k]]
        # The working response, times the weights
        response = weight[:, None] * design.score(free) - self._objective.gradient(point.score)
        self._squares = float((response**2 / weight[:, None]).sum())
        pull = design.along(columns, design.totals(response))
        self._own = np.hstack([design.gram(columns, weight), pull])
        at_rows = (weight[:, None] * design.read([each]) for each in columns)
        self._shared = np.hstack([*map(intercepts.totals, at_rows), intercepts.totals(response)])
        self._n_free_scores = max(response.shape[1] - 1, 1)
        self._usual = np.array(
            [x.sum() / np.count_nonzero(x) for x in intercepts.split(intercepts.information)]
        )

    def best_variances(
        self, dispersion: float, is_restricted: bool = True, without: int | None = None
    ) -> tuple[np.ndarray, float]:
        """And minus the log marginal likelihood there. The term `without` has no variance."""
        scale = np.sqrt(2 / np.array(self.intercepts.sizes))  # about each one's standard error

        def variances(steps: np.ndarray) -> np.ndarray:
            return (np.expm1(steps * scale) + _NO_VARIANCE) / self._usual

        tops = [
            0 if k == without else 25 / x
            for k, x in zip(self.intercepts.positions, scale, strict=True)
        ]
        start = np.minimum(np.log1p(self.intercepts.variances * self._usual) / scale, tops)
        bounds = zip(self.intercepts.positions, start, tops, strict=True)
        found = optimize.minimize(
            lambda steps: self._cost(variances(steps), dispersion, is_restricted),
            start,
            method="L-BFGS-B",
            bounds=[(at, at) if k == STRATA else (0, top) for k, at, top in bounds],
            options={"eps": 1e-4, "gtol": 1e-3, "ftol": 1e-14},
        )
        return variances(found.x), float(found.fun)

    def is_near(self, variances: np.ndarray) -> bool:
        """Whether no level's shrinkage would differ by more than a few thousandths."""
        before, after = (1 + x * self._usual for x in (self.intercepts.variances, variances))
        return bool(np.allclose(after, before, rtol=1e-3))

    def shared_edf(self, variances: np.ndarray) -> float:
        """What the terms' own degrees of freedom count twice, as a group's mean and its arm's."""
        up, down = (self._fit(variances, np.exp(step)).log_determinant for step in (1e-2, -1e-2))
        own = self.intercepts.information
        levels = (own - own**2 / self.intercepts.weight.sum()) * variances.repeat(
            self.intercepts.sizes
        )
        return self._separate_edf + edf_of(levels) - (1 + (up - down) / 2e-2)

    def degrees_of_freedom(self) -> dict[int, float]:
        """Satterthwaite's, for each other term's least certain direction."""
        variances = self.intercepts.variances
        steps = np.diag(1e-2 * (variances + 1 / self._usual))
        here, moved = self._fit(variances), [self._fit(variances + step) for step in steps]
        rises = np.array([fit.log_determinant for fit in moved]) - here.log_determinant
        # The expected information: on each variance, counted in steps, and on the log dispersion
        information = np.zeros((len(steps) + 1,) * 2)
        for a, b in combinations_with_replacement(range(len(steps)), 2):
            both = self._fit(variances + steps[a] + steps[b]).log_determinant - here.log_determinant
            information[a, b] = information[b, a] = (rises[a] + rises[b] - both) / 2
        information[-1, :-1] = information[:-1, -1] = rises / 2
        information[-1, -1] = self._residual_df / 2
        slopes = np.array([*(_log_errors(x) - _log_errors(here) for x in moved), self.owners**0])
        size = len(steps) + (not self._objective.family.has_known_dispersion)
        slopes, covariance = (
            slopes[:size],
            np.linalg.pinv(information[:size, :size], hermitian=True),
        )
        df = 2 / (slopes * (covariance @ slopes)).sum(axis=0).clip(min=1e-9)
        return {
            k: max(float(df[self.owners == k].min()), 1.0) for k in set(self.owners[:-1].tolist())
        }

    @property
    def _residual_df(self) -> float:
        return max(len(self._objective.weight) - self._n_flat, 1)

    def _cost(self, variances: np.ndarray, dispersion: float, is_restricted: bool) -> float:
        fit = self._fit(variances)
        if self._objective.family.is_quadratic:  # the dispersion is profiled out
            left = max(self._squares - fit.explained, 1e-12 * self._squares) + 1e-300
            return (fit.log_determinant + self._residual_df * np.log(left)) / 2
        flat = 0 if is_restricted else 2 * np.log(fit.root.diagonal()[-self._n_flat :]).sum()
        return (self._n_free_scores * (fit.log_determinant - flat) - fit.explained / dispersion) / 2

    def _fit(self, variances: np.ndarray, room: float = 1.0) -> Fit:
        """`room` multiplies every prior variance."""
        penalised, size = Penalised(self.intercepts, room * variances), len(self.owners)
        taken = penalised.inner(self._shared)
        information, pull = np.split(self._own - taken[:size], [size], axis=1)
        slack = 1e-13 * self._own.diagonal()  # for rounding, where the levels take nearly all
        root = np.linalg.cholesky(information + np.diag((self.owners >= 0) / room + slack))
        own = 2 * np.log(root.diagonal()).sum() + (size - 1) * np.log(room)
        explained = (
            taken.diagonal()[size:].sum()
            + (linalg.solve_triangular(root, pull, lower=True) ** 2).sum()
        )
        return Fit(penalised.log_determinant + own, explained, root)


def _directions(
    terms: Sequence[Term], hessian: Hessian
) -> tuple[list[tuple[int, np.ndarray]], np.ndarray, np.ndarray]:
    """The other terms' columns, their information, and the part of the coefficients along them."""
    others = [k for k, term in enumerate(terms) if not term.placing.is_diagonal]
    found = {k: hessian.directions(k, terms[k].prior.factor) for k in others}
    ranked = np.sort(
        np.concatenate([[0.0], *(x for k, (_, x) in found.items() if not terms[k].is_fixed)])
    )
    least = max(ranked[-_MOST_DIRECTIONS:][0], _LEAST_INFORMATION)
    columns, own, point = [], [np.empty(0)], hessian.point
    free = np.zeros(point.coefficients.shape)
    for k in sorted(others, key=lambda k: terms[k].is_fixed):
        (vectors, information), span = found[k], hessian.design.spans[k]
        kept = information > (_LEAST_INFORMATION if terms[k].is_fixed else least)
        if not kept.any():
            continue
        vectors, mean = vectors[:, kept], terms[k].prior.mean
        vectors = vectors - hessian.centres[span] @ vectors
        table = point.coefficients[span] - (0 if mean is None else mean)
        free[span] = vectors / information[kept] @ (vectors.T @ (hessian.own[k] @ table))
        columns.append((k, vectors))
        own.append(information[kept])
    return columns, np.concatenate(own), free


def _log_errors(fit: Fit) -> np.ndarray:
    """The log of each column's posterior variance."""
    inverse = linalg.solve_triangular(fit.root, np.eye(len(fit.root)), lower=True)
    return np.log((inverse**2).sum(axis=0))


def _dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
