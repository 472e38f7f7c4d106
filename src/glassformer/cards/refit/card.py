"""`refit` from end to end: fit the change, bound and round it, and print the new card."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.cards.printed import Line, Printed
from glassformer.cards.rebalancing import rebalanced, with_more_points
from glassformer.cards.refit.book import Book
from glassformer.cards.refit.bounds import bounded_change
from glassformer.cards.refit.engine import Estimate, estimate_change
from glassformer.cards.refit.limits import REACH, base_of, contrasts
from glassformer.cards.refit.outgrown import warn_of_outgrown_groups
from glassformer.cards.refit.rounding import (
    BALANCE,
    as_figures,
    balanced_points,
    change_of,
    imbalance,
    is_within,
    on_link_scale,
    with_chains_in_order,
)
from glassformer.cards.scorer import Scorer
from glassformer.common.arguments import check_number
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.grid.sample import Sample
from glassformer.fitting.cap import capped
from glassformer.fitting.outliers import winsorised
from glassformer.fitting.rebalancing import require_events
from glassformer.model.histograms import ScoreCounts

# Shares of `max_change` to fit within, until the rounded figures keep to all of it.
_ROOM = (0.999, 0.995, 0.99, 0.98, 0.96, 0.93, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.4, 0.25, 0.1, 1e-3)
_NOTE = (
    "The card was refitted. The 95% limits combine the old figures with the new rows, and the "
    "weights and experience are the new rows' alone."
)


def refitted(
    scorer: Scorer,
    sample: Sample,
    row_names: pd.Index,
    held: frozenset[str],
    max_change: float | None,
) -> Printed:
    if max_change is not None:
        check_number("max_change", max_change, zero=False, below=1)
    book, printed = Book(scorer, sample, held), scorer.printed
    require_events(printed.family, sample)
    lines = list(printed.lines)
    if book.terms:
        estimate = estimate_change(
            book, winsorised(capped(sample, printed.cap), printed.family, row_names)
        )
        lines = _moved_lines(book, estimate, *_figures(book, estimate, max_change))
    elif printed.scale is not None:
        raise InputError(
            "Every term is held, so no points can move. To move all rows alike, use `rebalance`."
        )
    each = zip(lines, *(x.tolist() for x in book.experience()), strict=True)
    lines = [replace(line, weight=weight, actual=actual) for line, weight, actual in each]
    notes = (*(x for x in printed.notes if x != _NOTE), _NOTE)
    printed = replace(printed, lines=tuple(lines), notes=notes)
    moves = book.moves(change_of(book, np.array([line.value for line in lines])[book.free]))
    shortfall = book.shortfall(moves)
    warn_of_outgrown_groups(book, moves + shortfall)
    if printed.scale is None:
        printed = rebalanced(printed, shortfall)
    return _with_counts(printed, sample)


def held_terms(printed: Printed, hold: Any) -> frozenset[str]:
    """A pair may be named as the card prints it, or by its two features."""
    terms, found = list(printed.by_term()), set()
    is_list = isinstance(hold, Iterable) and not isinstance(hold, str)
    for name in [] if hold is None else hold if is_list else [hold]:
        sides = [*map(str, name)] if isinstance(name, tuple | list) else str(name).split(" & ")
        names = (" & ".join(sides), " & ".join(sides[::-1]))
        if (own := next((x for x in names if x in terms), None)) is None:
            raise InputError(
                f"`hold` names {quote(names[0])}, which is not a term of the card. "
                f"Its terms are {listing(terms, most=40)}."
            )
        found.add(own)
    return frozenset(found)


def _figures(
    book: Book, estimate: Estimate, max_change: float | None
) -> tuple[np.ndarray, dict[str, int]]:
    """Those of the lines that may move, and each term's points for the book's move."""
    ends = None if max_change is None else _ends(book.printed, max_change)
    for room in _ROOM[:1] if ends is None else _ROOM:
        change = bounded_change(book, estimate, None if ends is None else room * ends)
        if change is None:
            break
        if book.printed.scale is None:
            figures, shares = _relativities(book, change), dict[str, int]()
        else:
            exact, shares = _with_level(book, change)
            figures = balanced_points(book, exact, estimate.precision, ends)
        is_balanced = book.printed.scale is None or abs(imbalance(book, figures)) <= BALANCE
        if ends is None or (is_balanced and is_within(book, figures, ends)):
            return figures, shares
    raise _cannot_be_met(book, max_change, is_ordered=change is not None)


def _ends(printed: Printed, max_change: float) -> np.ndarray:
    """On the link scale. A scorecard's hold for the odds of either class."""
    fall = 1 - max_change if printed.scale is None else 1 / (1 + max_change)
    return np.log([fall, 1 + max_change])


def _relativities(book: Book, change: np.ndarray) -> np.ndarray:
    """Each term's base stays at 1."""
    exact = np.log(book.scorer.values[book.free]) + contrasts(book) @ change
    return with_chains_in_order(book, as_figures(book.printed, exact))[book.free]


def _with_level(book: Book, change: np.ndarray) -> tuple[np.ndarray, dict[str, int]]:
    """A scorecard's effects, with the book's move shared out. Each term gets about an equal share,
    and within that the one that rounds it best, which is to keep its points if little changed."""
    point = abs(float(on_link_scale(book.printed, np.ones(1))[0]))
    exact = on_link_scale(book.printed, book.scorer.values[book.free]) + change
    left = book.shortfall(book.moves(change))
    terms = [term for term in book.terms if not term.is_pair] or book.terms
    # A band that these rows lack can keep its figure only if the other terms carry the move.
    terms = [term for term in terms if not book.lacks_a_band(term)] or terms
    shares = {}
    for n_left, term in zip(range(len(terms), 0, -1), terms, strict=True):
        options = left / n_left + point * np.linspace(-0.5, 0.5, 21) * (n_left > 1)
        points = (exact[term.span] + options[:, None]) / point
        share = options[((points.round() - points) ** 2 @ book.share[term.lines]).argmin()]
        exact[term.span] += share
        shares[term.name] = int(as_figures(book.printed, share))
        left -= share
    return exact.round(12), shares  # bands that a monotone constraint tied must round alike


def _cannot_be_met(book: Book, max_change: float | None, is_ordered: bool) -> InputError:
    if not is_ordered:
        names = [name for name in book.printed.monotone if name not in book.held]
        cause = (
            f"A figure is out of order in a monotone term ({listing(names)}), and putting it back "
            "moves rows further. Allow more, mend the figure, or `hold` the term."
        )
    elif (scale := book.printed.scale) is not None:
        cause = (
            f"One point is {2 ** (1 / scale.pdo) - 1:.1%} of the odds, and no whole points were "
            f"found that also balance the book within {BALANCE:.1%}. Allow more, or `hold` less."
        )
    else:
        cause = "Rounding the relativities moves rows further. Allow more."
    if max_change is None:
        return InputError(f"The card cannot be refitted. {cause}")
    return InputError(f"max_change={max_change:g} cannot be met. {cause}")


def _moved_lines(
    book: Book, estimate: Estimate, figures: np.ndarray, shares: dict[str, int]
) -> list[Line]:
    """The limits lie around the best estimate, and are widened where needed to hold the figure."""
    printed, read_out = book.printed, contrasts(book)
    reach = REACH * np.sqrt(((read_out @ estimate.covariance) * read_out).sum(axis=1).clip(min=0))
    held_back = read_out @ (estimate.centre - change_of(book, figures))
    centre = on_link_scale(printed, figures) + held_back
    ends = np.array([*(as_figures(printed, centre + x) for x in (-reach, reach)), figures])
    limits = dict(zip(book.free.tolist(), np.sort(ends, axis=0)[::2].T.tolist(), strict=True))
    lines = list(with_more_points(printed, shares))  # those with no rows go with the book
    for term in book.terms:
        # These rows cannot compare a band with a base that they lack, nor tell all of a pair from
        # its mains if they lack a cell, so the old doubt stays.
        lacks_base = printed.scale is None and base_of(book, term) is None
        if len(term.lines) == 1 or lacks_base or (term.is_pair and book.lacks_a_band(term)):
            for k in term.lines.tolist():
                both = [*limits[k], lines[k].lower, lines[k].upper]
                limits[k] = [float(np.nanmin(both)), float(np.nanmax(both))]
    for k, value in enumerate(with_chains_in_order(book, figures, lines).tolist()):
        if k in limits or value != lines[k].value:
            lower, upper = limits.get(k, (np.nan, np.nan))
            lines[k] = replace(lines[k], value=value, fitted=value, lower=lower, upper=upper)
    return lines


def _with_counts(printed: Printed, sample: Sample) -> Printed:
    """Drift is from now on measured against these rows."""
    scorer = Scorer(replace(printed, counts=None))
    effects = on_link_scale(printed, scorer.values)
    lines = (
        replace(x, effect=float(f"{y:.9g}")) for x, y in zip(printed.lines, effects, strict=True)
    )
    tables = scorer.model.tables
    counts = ScoreCounts.of(tables, tables.score(sample.values), sample.target)
    counts = replace(counts, fingerprint=np.array([float(len(effects))]))
    return replace(printed, lines=tuple(lines), counts=counts)
