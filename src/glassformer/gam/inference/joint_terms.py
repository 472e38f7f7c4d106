"""One term's part of the joint posterior, as a model may keep it: small, and with no row in it.

The covariance of a level with other terms shows the mean features of that level's rows. So a level
of a few rows keeps only its variance, and how it errs with the intercept.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import special

from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.gam.fit import Gam
from glassformer.gam.terms.base import Term
from glassformer.gam.terms.random import Random
from glassformer.model.tables import reached_entries
from glassformer.model.uncertainty import Z_95

_MOST_NUMBERS, _FEWEST_COLUMNS = 70_000, 16  # a term's: enough for each of 256 levels to have one
_FEWEST_DF = 3  # with fewer, Student's t has no variance


@dataclass(frozen=True, eq=False)
class TermErrors:
    directions: np.ndarray
    """(entries, columns)"""
    factor: np.ndarray
    """(columns, free scores, draws): the term's rows of a factor of the joint covariance."""
    variance: np.ndarray
    """Each entry's, beyond the columns."""

    @classmethod
    def none(cls, n_entries: int, intercept: np.ndarray) -> "TermErrors":
        return cls(np.zeros((n_entries, 1)), 0 * intercept[None], np.zeros(n_entries))

    @property
    def flat(self) -> np.ndarray:
        """(columns, draws), whose products are covariances, averaged over the free scores."""
        n_columns, n_free, n_draws = self.factor.shape
        return self.factor.reshape(n_columns, n_free * n_draws) / np.sqrt(n_free)

    def whole_variance(self) -> np.ndarray:
        shared = self.directions @ (self.flat @ self.flat.T) * self.directions
        return shared.sum(axis=1).clip(min=0) + self.variance

    def turned(self, directions: np.ndarray, turn: np.ndarray) -> "TermErrors":
        """Along other directions, whose coordinates are `turn` times these."""
        return TermErrors(directions, np.tensordot(turn, self.factor, 1), self.variance)


def with_new_levels(errors: TermErrors, term: Term, table: np.ndarray, noise: float) -> TermErrors:
    """An entry that no row reached may have any effect that the others have.

    So may a level that is scored with the pool of rare ones.
    """
    mass, axis = term.mass.reshape(term.placing.shape), term.axes[0]
    sides = (mass.sum(axis=tuple({*range(mass.ndim)} - {k})) for k in range(mass.ndim))
    is_new = ~reduce(np.logical_and.outer, map(reached_entries, term.axes, sides)).ravel()
    weight, df = term.mass, np.inf
    if mass.ndim == 1 and axis.n_levels and (n_levels := np.count_nonzero(mass)) > 1:
        is_new[axis.unseen], weight, df = True, 1.0 * (mass > 0), float(n_levels - 1)
    squares = ((table - np.average(table, 0, weight)) ** 2).sum(axis=1) / errors.factor.shape[1]
    spread = np.average(squares + errors.whole_variance(), weights=weight) * (1 + 2 / df)
    if isinstance(term, Random):
        spread = noise * term.variance
    # Student's t, since that spread is known only from so many levels.
    spread *= (special.stdtrit(max(df, _FEWEST_DF), 0.975) / Z_95) ** 2
    return TermErrors(errors.directions, errors.factor, errors.variance + spread * is_new)


def discreet(
    gam: Gam, intercept: np.ndarray, terms: Sequence[TermErrors]
) -> tuple[np.ndarray, list[TermErrors]]:
    """The same errors, with nothing of how thin entries err with other terms."""
    hidden, terms = _hidden_entries(gam), list(terms)
    for k, (term, errors, is_hidden) in enumerate(zip(gam.terms, terms, hidden, strict=True)):
        # A term that sums to zero over all its entries would show one by subtraction.
        if is_hidden.any() and term.mass[is_hidden].sum() < term.mass.sum() / 2:
            mean = np.average(errors.directions, 0, term.mass * ~is_hidden)
            intercept = intercept + np.tensordot(mean, errors.factor, 1)
            terms[k] = TermErrors(errors.directions - mean, errors.factor, errors.variance)
    return intercept, [_without(*each, intercept) for each in zip(terms, hidden, strict=True)]


def compacted(
    terms: Sequence[TermErrors], masses: Sequence[np.ndarray], intercept: np.ndarray
) -> list[TermErrors]:
    """A large table keeps as columns only the errors that it shares most with other terms."""
    terms = list(terms)
    for k, errors in enumerate(terms):
        most = max(_MOST_NUMBERS // len(errors.directions), _FEWEST_COLUMNS)
        if errors.directions.shape[1] <= most:
            continue
        turn, sizes, draws = np.linalg.svd(errors.flat, full_matrices=False)
        others = [intercept.reshape(1, -1)]
        others += [_at_rows(x, masses[j])[:, None] * x.flat for j, x in enumerate(terms) if j != k]
        shared = draws @ np.vstack(others).T
        order = np.linalg.eigh(shared @ shared.T)[1][:, ::-1]
        directions = errors.directions @ (turn * sizes) @ order
        inverse = np.divide(1, sizes, out=0 * sizes, where=sizes > 1e-12 * sizes[0])
        kept = errors.turned(directions[:, :most], (turn * inverse @ order[:, :most]).T)
        dropped = (directions[:, most:] ** 2).sum(axis=1)
        terms[k] = TermErrors(kept.directions, kept.factor, kept.variance + dropped)
    return terms


def _at_rows(errors: TermErrors, mass: np.ndarray) -> np.ndarray:
    """Each column's root mean square over the rows."""
    return np.sqrt(np.average(errors.directions**2, 0, mass))


def _hidden_entries(gam: Gam) -> list[np.ndarray]:
    """Levels, codes and a pair's cells of them that have few rows."""
    counts = gam.design.totals(np.ones_like(gam.objective.weight)[:, None])[:, 0]
    hidden = []
    for term, span in zip(gam.terms, gam.design.spans, strict=True):
        rows = counts[span].reshape(term.placing.shape)
        is_loose = [np.arange(axis.size) >= len(axis.knots) for axis in term.axes]
        if rows.ndim == 1:
            is_thin = (term.is_level | is_loose[0]) & _are_few(rows)
        else:
            first, second = (_are_few(rows.sum(axis=1 - k)) & x for k, x in enumerate(is_loose))
            is_thin = first[:, None] | second | np.outer(*is_loose) & _are_few(rows)
        hidden.append(is_thin.ravel())
    return hidden


def _are_few(rows: np.ndarray) -> np.ndarray:
    return (rows > 0) & (rows < ROWS_FOR_ACTUAL)


def _without(errors: TermErrors, is_hidden: np.ndarray, intercept: np.ndarray) -> TermErrors:
    """The hidden entries' errors become a multiple of the intercept's, plus one of their own."""
    if not is_hidden.any():
        return errors
    level = TermErrors(np.ones((1, 1)), intercept[None], np.zeros(1))
    size = level.whole_variance()[0]
    lean = is_hidden * (errors.directions @ (errors.flat @ level.flat[0])) / (size or 1.0)
    variance = np.where(is_hidden, errors.whole_variance() - lean**2 * size, errors.variance)
    shown, turn = errors.directions[~is_hidden], np.empty((0, len(errors.factor)))
    if shown.any():
        _, sizes, turn = np.linalg.svd(shown, full_matrices=False)
        turn = turn[sizes > 1e-9 * sizes[0]]
    kept = errors.turned(errors.directions @ turn.T * ~is_hidden[:, None], turn)
    return TermErrors(
        np.column_stack([kept.directions, lean]),
        np.vstack([kept.factor, level.factor]),
        variance.clip(min=0),
    )
