"""The change in a card's figures, fitted by the engine with the old card as its prior mean."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy import linalg

from glassformer.cards.refit.book import Book
from glassformer.cards.refit.credibility import Prior, covariance, learn_prior
from glassformer.cards.refit.limits import doubt_of
from glassformer.data.grid.binning import BinnedRows
from glassformer.data.grid.sample import Sample
from glassformer.families.empirical import EmpiricalObjective
from glassformer.families.robust import Robust
from glassformer.fitting.pilot import piloted
from glassformer.gam.fit import Gam
from glassformer.gam.likelihood import Likelihood, penalised_root
from glassformer.gam.terms.steps import Steps

_LOOSE = 0.3  # the deviation of a first fit, which only finds the noise and where to expand
_ROUNDS = 2  # the second weighs the evidence at the first one's figures


@dataclass(frozen=True, eq=False)
class Estimate:
    """The change is `factor @ x`, and the loss is half the squared distance of x from `mode`."""

    factor: np.ndarray
    mode: np.ndarray
    precision: np.ndarray
    """(lines, lines): what a small departure from the best change costs, the intercept aside."""
    centre: np.ndarray
    """The change that would be best if steadiness did not matter."""
    covariance: np.ndarray
    """Of the true change around `centre`."""


def estimate_change(book: Book, sample: Sample) -> Estimate:
    """`sample` is the book's, with the targets that shapes are fitted to."""
    gam = _start(book, sample)
    if not gam.objective.scale:  # the old card leaves nothing to explain
        nothing = np.zeros((len(book.free),) * 2)
        return Estimate(nothing, nothing[0], np.eye(len(nothing)), nothing[0], nothing)
    gam = _solved(gam, book, np.full(len(book.free), _LOOSE**2))
    free = linalg.block_diag(
        *(cast(Steps, x).free[:n, :n] for x, n in zip(gam.terms, _sizes(book), strict=True))
    )
    rows, information = _likelihood(gam, book, free)
    doubt = doubt_of(book, rows, free, information)
    spread = free.T @ _spread(gam, book) @ free
    for _ in range(_ROUNDS):
        prior = learn_prior(rows, _caution(gam), spread, doubt, [term.span for term in book.terms])
        gam = _solved(gam, book, prior.allowed)
        rows, information = _likelihood(gam, book, free)
    return _estimate(rows, free, prior, information)


def _estimate(
    rows: Likelihood, free: np.ndarray, prior: Prior, information: np.ndarray
) -> Estimate:
    deviation = np.sqrt(prior.allowed)
    root = penalised_root(deviation[:, None] * rows.information * deviation)
    factor = linalg.solve_triangular(root, np.diag(deviation), trans="T").T
    believed, pull = covariance(rows, prior.believed), rows.pull[:, 0]
    # A figure that the prior pins is dear to move, but rounding may have to.
    stiffness = 1 / np.maximum(prior.allowed, 0.1 / information)
    return Estimate(
        free @ factor,
        pull @ factor,
        rows.information + np.diag(stiffness),
        free @ believed @ pull,
        free @ believed @ free.T,
    )


def _start(book: Book, sample: Sample) -> Gam:
    family = book.printed.family
    sample = replace(sample, settled=book.old_score - sample.base)
    if isinstance(family, Robust):  # a card does not keep each row's own noise
        _, sample = piloted(family, sample)
    objective = EmpiricalObjective.of(family, sample)
    # Or their band's new figure would give their outcome away.
    objective = replace(objective, weight=objective.weight * np.where(book.is_alone, 1e-9, 1))
    terms = [
        Steps.of((k,), (len(term.lines),), term.line_of_rows, objective.weight)
        for k, term in enumerate(book.terms)
    ]
    axes = tuple(term.axes[0] for term in terms)
    entry = np.column_stack([term.line_of_rows for term in book.terms])
    rows = BinnedRows(axes, entry, np.broadcast_to(0.0, entry.shape))
    mains = [x for x, term in zip(terms, book.terms, strict=True) if not term.is_pair]
    terms[len(mains) :] = [_purified(x, mains, objective.weight) for x in terms[len(mains) :]]
    return Gam.start(rows, objective, terms)


def _purified(pair: Steps, mains: list[Steps], weight: np.ndarray) -> Steps:
    """Without the changes that mains can make. After changes by hand, their edges may differ."""
    if not mains:
        return pair
    among = np.block([[a.placing.crossed(b.placing, weight) for b in mains] for a in mains])
    root = np.sqrt(pair.mass[has_rows := pair.mass > 0])
    shared = np.hstack([pair.placing.crossed(x.placing, weight) for x in mains])[has_rows]
    shared /= root[:, None]
    overlap, directions = np.linalg.eigh(shared @ linalg.pinvh(among) @ shared.T)
    own = directions[:, overlap < 1 - 1e-6]
    free = (own / root[:, None]) @ (own.T * root)
    return replace(pair, free=np.pad(free, (0, len(pair.mass) - len(free))))


def _solved(gam: Gam, book: Book, variance: np.ndarray) -> Gam:
    deviation = np.sqrt(variance / gam.dispersion) / gam.objective.scale
    terms = []
    for steps, term in zip(gam.terms, book.terms, strict=True):
        assert isinstance(steps, Steps)
        own = np.pad(deviation[term.span], (0, len(steps.mass) - len(term.lines)))
        terms.append(steps.around(np.zeros((len(own), 1)), own))
    return gam.solved(terms)


def _likelihood(gam: Gam, book: Book, free: np.ndarray) -> tuple[Likelihood, np.ndarray]:
    """On the link scale: that of what `free` turns into a change, and each line's information."""
    lines = _entries(gam, book)
    rows = gam.hessian.joint_likelihood(gam.point, range(len(gam.terms))).among(lines)
    unit = gam.objective.scale
    noise = gam.dispersion * unit**2
    on_free = Likelihood(
        free.T @ rows.information @ free / noise, free.T @ rows.pull * unit / noise
    )
    return on_free, gam.point.information[lines] / noise + 1e-12


def _caution(gam: Gam) -> float:
    """Two standard errors more noise, which matters where a few events or claims make it all."""
    squares = gam.objective.gradient(gam.score)[:, 0] ** 2 + 1e-100
    return float(1 + 2 * np.std(squares / squares.mean()) / np.sqrt(len(squares)))


def _spread(gam: Gam, book: Book) -> np.ndarray:
    """(lines, lines): the covariance of whether a row is in each."""
    lines, n_rows = _entries(gam, book), len(gam.rows)
    both = gam.design.cross_products(np.full(n_rows, 1 / n_rows))[np.ix_(lines, lines)]
    return both - np.outer(both.diagonal(), both.diagonal())


def _entries(gam: Gam, book: Book) -> np.ndarray:
    """The engine's coefficient for each line that may move."""
    spans = zip(gam.design.spans, _sizes(book), strict=True)
    return np.concatenate([span.start + np.arange(n) for span, n in spans])


def _sizes(book: Book) -> list[int]:
    return [len(term.lines) for term in book.terms]
