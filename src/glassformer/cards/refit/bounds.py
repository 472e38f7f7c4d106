"""The best change that keeps monotone terms monotone, and each row near the book."""

from itertools import pairwise

import numpy as np
from scipy import optimize

from glassformer.cards.refit.book import Book
from glassformer.cards.refit.engine import Estimate
from glassformer.cards.refit.rounding import on_link_scale

_CUTS_A_ROUND, _MOST_ROUNDS = 100, 60
_NEAR = 1e-6


def bounded_change(book: Book, estimate: Estimate, ends: np.ndarray | None) -> np.ndarray | None:
    """`ends` are the least and the most that a row may move beyond the book. None if none can do.

    It is a quadratic programme. Only the rows that break a bound are added to it, a few at a time.
    """
    normals, floors = _monotone(book)
    change, low, high = _nearest(estimate, normals, floors), np.empty(0, int), np.empty(0, int)
    for _ in range(_MOST_ROUNDS):
        if change is None or ends is None:
            break
        moves = book.moves(change)
        shift = book.shortfall(moves)
        level = book.level(moves + shift) - shift
        below, above = ends[0] - (moves - level), moves - level - ends[1]
        if max(below.max(), above.max()) < _NEAR:
            break
        low, high = np.union1d(low, _worst(below)), np.union1d(high, _worst(above))
        # The book's move is all but linear in the change, so its tangent stands in for it.
        slope = _stakes(book, moves + shift)
        most = np.ptp(ends) ** 2 / 8  # by Hoeffding's lemma, once the rows are within the ends
        rest = np.clip(level - slope @ change, -most, most)
        cuts = [normals, _design(book, low) - slope, slope - _design(book, high)]
        least = [floors, np.full(len(low), ends[0] + rest), np.full(len(high), -ends[1] - rest)]
        change = _nearest(estimate, np.vstack(cuts), np.concatenate(least))
    return change


def _monotone(book: Book) -> tuple[np.ndarray, np.ndarray]:
    """As `normals @ change >= floors`."""
    place = {line: at for at, line in enumerate(book.free.tolist())}
    old = on_link_scale(book.printed, book.scorer.values[book.free])
    steps = [
        (way, before, after)
        for lines, way in book.chains
        for before, after in pairwise(place[k] for k in lines.tolist() if k in place)
        if before != after
    ]
    normals = np.zeros((len(steps), len(old)))
    for normal, (way, before, after) in zip(normals, steps, strict=True):
        normal[[before, after]] = -way, way
    return normals, -normals @ old


def _nearest(estimate: Estimate, normals: np.ndarray, floors: np.ndarray) -> np.ndarray | None:
    """Least distance programming, by non-negative least squares (Lawson and Hanson 1974)."""
    along = normals @ estimate.factor
    short = floors - along @ estimate.mode
    if not (short > 0).any():
        return estimate.factor @ estimate.mode
    unit = 1 + np.linalg.norm(estimate.mode)  # so that the distance is about one at most
    system = np.vstack([along.T, short / unit])
    system /= np.linalg.norm(system, axis=0) + 1e-12
    aim = np.append(np.zeros(len(estimate.mode)), 1.0)
    residual = system @ optimize.nnls(system, aim, maxiter=50 * sum(system.shape))[0] - aim
    if residual[-1] > -1e-12:
        return None
    return estimate.factor @ (estimate.mode - unit * residual[:-1] / residual[-1])


def _worst(excess: np.ndarray) -> np.ndarray:
    """Rows with the same lines have the same excess, and one stands for them."""
    rows = np.flatnonzero(excess > 0)
    return rows[np.unique(excess[rows], return_index=True)[1][-_CUTS_A_ROUND:]]


def _design(book: Book, rows: np.ndarray) -> np.ndarray:
    design = np.zeros((len(rows), len(book.free)))
    np.put_along_axis(design, book.places[rows], 1.0, axis=1)
    return design


def _stakes(book: Book, moves: np.ndarray) -> np.ndarray:
    """Each line's share in how the predicted total responds."""
    slopes = book.slopes(moves)
    return book.totals(slopes)[book.free] / slopes.sum()
