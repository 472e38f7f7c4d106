"""A small-sample correction to the sandwich by groups, and each term's degrees of freedom.

A fit absorbs part of each group's error, most of all where few groups carry a term. So each
group's part in a term's meat is scaled up to be unbiased, as CR2 does, and Student's t gets
Satterthwaite's degrees of freedom (Bell and McCaffrey 2002). Both are worked out under a working
model whose variances are estimated (Imbens and Kolesár 2016): independent errors, and an intercept
and a slope for each group. Several scores, and Cox's loss, are taken as a GLM of the same weights.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from glassformer.gam.fit import Gam
from glassformer.gam.inference.sandwich import score_contrasts
from glassformer.gam.rows import Columns
from glassformer.gam.terms.base import Probes

_MOST_HEAVY, _FEWEST_HEAVY = 200, 20  # a lighter group holds under 1/200 of a term's information
_MOST_PROBES, _PROBES_IN_ALL = 4, 200
_MOST_PRODUCTS = 1e11  # seconds of arithmetic


class Correction(NamedTuple):
    factor: float
    """On the term's meat."""
    df: float


UNCORRECTED = Correction(1.0, np.inf)


@dataclass(frozen=True, eq=False)
class _Sums:
    """Over each group's rows, for (groups, contrasts). The first contrast is the constant."""

    information: np.ndarray
    weighted: np.ndarray
    """Of the contrast itself, times the curvature."""
    squares: np.ndarray
    """The square of its total pull, as a mean over the free scores."""
    inflated: np.ndarray
    """The same, as the plain sandwich has it."""


def group_corrections(
    gam: Gam,
    free: np.ndarray,
    directions: Sequence[np.ndarray],
    probes: Sequence[Probes],
    leverage: np.ndarray,
) -> list[Correction]:
    """For terms with these directions, of unit prior variance, and these probes.

    `free` are tables on the first term that have no prior. `leverage` is each row's.
    """
    count = int(np.clip(_PROBES_IN_ALL // len(probes), 1, _MOST_PROBES))
    leading = [np.argsort(-each.emphasis, kind="stable")[:count] for each in probes]
    tested = [each.tables[:, kept] for each, kept in zip(probes, leading, strict=True)]
    columns = [(0, free), *enumerate(directions), *enumerate(tested)]
    ends = np.cumsum([0, *(tables.shape[1] for _, tables in columns)])
    spans, n_fitted = list(map(slice, ends[1:], ends[2:])), ends[1 + len(directions)]
    hessian = gam.design.gram(columns, gam.point.curvature)
    penalty = np.where(np.arange(n_fitted) < free.shape[1], 1e-8, 1.0)
    inverse = _inverse(hessian[:n_fitted, :n_fitted] + np.diag(penalty))
    parts = [
        _contrasts(hessian, inverse, own, probed)
        for own, probed in zip(spans, spans[len(directions) :], strict=False)
    ]
    contrasts = np.hstack([np.eye(len(hessian), 1), *parts])
    groups = np.unique(np.asarray(gam.objective.clusters), return_inverse=True)[1]
    sums = _sums(gam, groups, columns, contrasts, (1 - leverage) ** -0.5)
    heavy = _heaviest(sums.information, n_fitted)
    cross = _cross_products(gam, groups, heavy, columns, contrasts)[:, :, :n_fitted]
    working = _Working(sums, heavy, cross, cross @ inverse, penalty, gam.dispersion)
    starts = np.cumsum([1, *(part.shape[1] for part in parts)])
    return [
        working.pooled(range(start, start + len(kept)), each.emphasis[kept])
        for start, each, kept in zip(starts, probes, leading, strict=False)
    ]


@dataclass(frozen=True, eq=False)
class _Working:
    """What the groups' pulls would be under the working model."""

    sums: _Sums
    heavy: np.ndarray
    cross: np.ndarray
    """(contrasts, heavy groups, fitted columns): Z'W times the contrast, over the group's rows."""
    solved: np.ndarray
    """The same, times the inverse of the penalised Hessian."""
    penalty: np.ndarray
    dispersion: float

    def pooled(self, contrasts: range, emphasis: np.ndarray) -> Correction:
        """Weighted as a term's test weighs its probes."""
        sizes = self.sums.information[:, contrasts].sum(axis=0)
        each = zip(contrasts, emphasis, sizes, strict=True)
        # A whitened probe has an information of one, unless other terms leave nothing of it.
        found = [(*self._corrected(k), weight) for k, weight, size in each if size > 0.5]
        if not found:
            return UNCORRECTED
        corrected, plain, df, weight = np.transpose(found)
        return Correction(
            float(weight @ corrected / (weight @ plain + 1e-300)),
            float(weight.sum() / (weight @ (1 / df))),
        )

    def _corrected(self, k: int) -> tuple[float, float, float]:
        """A contrast's variance with the correction and without, and the former's df."""
        sums, heavy = self.sums, self.heavy
        size, information = sums.information[:, 0], sums.information[:, k]
        true = information + self._intercepts() * sums.weighted[:, k] ** 2
        seen = self._of_independent(k) + self._intercepts() * _outer(self._left(k, 0))
        of_slopes = _outer(self._left(k, k) * np.sqrt(size / (information + 1e-300))[heavy])
        slopes = self._variance(k, seen, of_slopes)
        true, seen = true + slopes * size * information, seen + slopes * of_slopes
        scale = true[heavy] / (seen.diagonal() + 1e-12 * true.sum())
        plain = sums.inflated[:, k].sum()
        corrected = plain + scale @ sums.squares[heavy, k] - sums.inflated[heavy, k].sum()
        spread = scale @ seen**2 @ scale + (np.delete(true, heavy) ** 2).sum()
        return corrected, plain, min(true.sum() ** 2 / (spread + 1e-300), len(true) - 1.0)

    def _intercepts(self) -> float:
        """Their variance, over the dispersion."""
        return self._variance(0, self._of_independent(0), _outer(self._left(0, 0)))

    def _variance(self, k: int, known: np.ndarray, each: np.ndarray) -> float:
        """Of a further component, by moments. Groups count alike, or the largest would decide."""
        excess = self.sums.squares[self.heavy, k] / self.dispersion - known.diagonal()
        weight = 1 / (known.diagonal() + 1e-3 * known.diagonal().mean() + 1e-300)
        return max(float(weight @ excess / (weight @ each.diagonal() + 1e-300)), 0.0)

    def _of_independent(self, k: int) -> np.ndarray:
        """The covariance of the groups' pulls after the fit, if rows err independently."""
        return self._left(k, k) - self.solved[k] * self.penalty @ self.solved[k].T

    def _left(self, k: int, shape: int) -> np.ndarray:
        """(groups, groups): the first's pull after the fit, if the second errs in this shape."""
        own = self.sums.information if shape == k else self.sums.weighted
        return np.diag(own[self.heavy, k]) - self.solved[k] @ self.cross[shape].T


def _outer(factor: np.ndarray) -> np.ndarray:
    return factor @ factor.T


def _inverse(matrix: np.ndarray) -> np.ndarray:
    return linalg.inv(matrix + np.diag(1e-12 * matrix.diagonal()), check_finite=False)


def _contrasts(hessian: np.ndarray, inverse: np.ndarray, own: slice, probed: slice) -> np.ndarray:
    """(columns, probes): a term's probes less what the other terms fit of them, and whitened."""
    found = np.zeros((len(hessian), probed.stop - probed.start))
    if not found.size:
        return found
    fitted = inverse @ hessian[: len(inverse), probed]
    fitted -= inverse[:, own] @ np.linalg.solve(inverse[own, own], fitted[own])
    found[: len(inverse)], found[probed] = -fitted, np.eye(found.shape[1])
    found /= np.sqrt(hessian.diagonal()[probed] + 1e-300)
    values, vectors = np.linalg.eigh(found.T @ hessian @ found)
    kept = values > 1e-9
    return found @ (vectors[:, kept] / np.sqrt(values[kept])) @ vectors[:, kept].T


def _sums(
    gam: Gam, groups: np.ndarray, columns: Columns, contrasts: np.ndarray, inflation: np.ndarray
) -> _Sums:
    weight = gam.point.curvature[:, None]
    gradient = gam.objective.gradient(gam.score) @ score_contrasts(gam.score.shape[1])
    amounts = np.hstack([weight, gradient, gradient * inflation[:, None]])
    totals = np.zeros((1 + amounts.shape[1], groups.max() + 1, contrasts.shape[1]))
    for rows, design in _chunks(gam, columns, np.arange(len(groups))):
        at_rows, places = design @ contrasts, (groups[rows], np.arange(len(rows)))
        members = sparse.csr_array((np.ones(len(rows)), places), (totals.shape[1], len(rows)))
        for total, amount in zip(totals, [weight[rows] * at_rows, *amounts[rows].T], strict=True):
            total += members @ (amount.reshape(len(rows), -1) * at_rows)
    plain, inflated = np.split(totals[2:] ** 2, 2)
    return _Sums(totals[0], totals[1], plain.mean(axis=0), inflated.mean(axis=0))


def _heaviest(information: np.ndarray, n_columns: int) -> np.ndarray:
    """The groups with the largest share in any contrast."""
    affordable = _MOST_PRODUCTS / (n_columns**2 * information.shape[1])
    shares = (information / (information.sum(axis=0) + 1e-300)).max(axis=1)
    return np.argsort(-shares, kind="stable")[
        : int(np.clip(affordable, _FEWEST_HEAVY, _MOST_HEAVY))
    ]


def _cross_products(
    gam: Gam, groups: np.ndarray, heavy: np.ndarray, columns: Columns, contrasts: np.ndarray
) -> np.ndarray:
    """(contrasts, heavy groups, columns)"""
    place = np.full(groups.max() + 1, -1)
    place[heavy] = np.arange(len(heavy))
    order = place[groups].argsort(kind="stable")
    found = np.zeros((contrasts.shape[1], len(heavy), len(contrasts)))
    for rows, design in _chunks(gam, columns, order[place[groups[order]] >= 0]):
        weighted = design @ contrasts * gam.point.curvature[rows, None]
        places, starts = np.unique(place[groups[rows]], return_index=True)
        for at, own in zip(places, map(slice, starts, [*starts[1:], None]), strict=True):
            found[:, at] += weighted[own].T @ design[own]
    return found


def _chunks(
    gam: Gam, columns: Columns, order: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    size = gam.design.chunk_rows(columns)
    for start in range(0, len(order), size):
        rows = order[start : start + size]
        yield rows, gam.design.take(rows).read(columns)
