"""From a change on the link scale to printed figures."""

from collections.abc import Sequence

import numpy as np

from glassformer.cards.printed import Line, Printed
from glassformer.cards.refit.book import Book

BALANCE = 0.005
"""How far a scorecard's expected bad rate may be from the actual one, as a share of it."""
_AIM = BALANCE / 2
_MOST_TRIED = 200  # of a scorecard's largest bands, whose points may be rounded the other way


def on_link_scale(printed: Printed, figures: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(figures) if printed.scale is None else figures / printed.scale.slope


def as_figures(printed: Printed, effects: np.ndarray) -> np.ndarray:
    """Rounded, as the card prints them."""
    if printed.scale is not None:
        return (effects * printed.scale.slope).round() + 0.0
    digits = _digits(printed)
    with np.errstate(over="ignore"):
        return np.exp(effects).round(digits).clip(min=10.0**-digits)


def change_of(book: Book, figures: np.ndarray) -> np.ndarray:
    old = book.scorer.values[book.free]
    return on_link_scale(book.printed, figures) - on_link_scale(book.printed, old)


def with_chains_in_order(
    book: Book, figures: np.ndarray, lines_before: Sequence[Line] | None = None
) -> np.ndarray:
    """All lines' figures. One with no rows stays, unless its monotone neighbours have passed it."""
    values = np.array([x.value for x in lines_before or book.printed.lines], dtype=float)
    values[book.free] = figures
    for lines, way in book.chains:
        sign = way * (1 if book.printed.scale is None else np.sign(book.printed.scale.slope))
        own, has_rows = sign * values[lines], book.share[lines] > 0
        ceiling = np.minimum.accumulate(np.where(has_rows, own, np.inf)[::-1])[::-1]
        values[lines] = sign * np.maximum.accumulate(np.minimum(own, ceiling)) + 0.0
    return values


def is_within(book: Book, figures: np.ndarray, ends: np.ndarray | None) -> bool:
    """Whether each row's move beyond the book's lies between the ends."""
    if ends is None:
        return True
    moves = book.moves(change_of(book, figures))
    beyond = moves - book.level(moves)
    return bool(ends[0] <= beyond.min() and beyond.max() <= ends[1])


def imbalance(book: Book, points: np.ndarray) -> float:
    """A scorecard's expected rate less the actual one, as a share of the rarer outcome's."""
    target, score = book.sample.target, book.old_score[:, 0] + book.moves(change_of(book, points))
    expected = book.printed.family.outcome(target.value, score[:, None])[1]
    actual = np.average(target.value, weights=target.weight)
    return float((np.average(expected, weights=target.weight) - actual) / min(actual, 1 - actual))


def balanced_points(
    book: Book, exact: np.ndarray, precision: np.ndarray, ends: np.ndarray | None
) -> np.ndarray:
    """Whole points near these effects. A point is some 3% of the odds, and a scorecard has no base
    to take up the rounding, so bands are rounded the other way until the book balances."""
    points = as_figures(book.printed, exact)
    if not is_within(book, points, ends):
        return points
    for _ in range(len(points)):
        gap = imbalance(book, points)
        if abs(gap) <= _AIM:
            break
        for step in _steps(book, points, exact, precision, gap):
            tried = points + step
            is_ordered = np.array_equal(with_chains_in_order(book, tried)[book.free], tried)
            if (
                is_ordered
                and abs(imbalance(book, tried)) < abs(gap)
                and is_within(book, tried, ends)
            ):
                points = tried
                break
        else:
            break
    return points


def _steps(
    book: Book, points: np.ndarray, exact: np.ndarray, precision: np.ndarray, gap: float
) -> list[np.ndarray]:
    """A point on one band or on two, the cheapest for what it mends first."""
    target, worth = book.sample.target, float(on_link_scale(book.printed, np.ones(1))[0])
    slopes = book.slopes(book.moves(change_of(book, points)))
    events = min(target.weight @ target.value, target.weight @ (1 - target.value))
    lines = np.argsort(-book.share[book.free])[:_MOST_TRIED]
    # The last is no step at all, which leaves the other one alone.
    lines, ways = np.r_[lines, lines, 0], np.repeat([1.0, -1.0, 0.0], [len(lines), len(lines), 1])
    off, steps = on_link_scale(book.printed, points) - exact, worth * ways
    effect = steps * book.totals(slopes)[book.free][lines] / events
    cost = steps * (precision @ off)[lines] + steps**2 * precision[lines, lines] / 2
    costs = cost[:, None] + cost + np.outer(steps, steps) * precision[np.ix_(lines, lines)]
    mended = abs(gap) - np.abs(gap + effect[:, None] + effect).clip(min=0.9 * _AIM)
    is_near = np.abs(off[lines] + steps) < 1.5 * abs(worth)
    first, second = np.nonzero(np.triu(mended > _AIM / 20, 1) & np.outer(is_near, is_near))
    order = np.argsort(costs[first, second] / mended[first, second])[:_MOST_TRIED]
    pairs = np.column_stack([first, second])[order]
    return [np.bincount(lines[two], ways[two], len(points)) for two in pairs]


def _digits(printed: Printed) -> int:
    """As many decimals as the card shows. Bare figures may be round by chance, and get three."""
    shown = np.array([(x.value, x.fitted, x.lower, x.upper) for x in printed.lines])
    fewest = 1 if np.isfinite(shown[:, 2]).any() else 3
    shown = shown[np.abs(shown) < 1e6]
    return next((k for k in range(fewest, 9) if (shown.round(k) == shown).all()), 9)
