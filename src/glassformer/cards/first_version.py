"""Upgrading a card's file from format 1, whose `check` held only a key."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, permutations, takewhile

import numpy as np

from glassformer.cards.cells import CONTINUED, LONGEST_CELL, SETTINGS
from glassformer.cards.continued import extended
from glassformer.cards.labels import UNSEEN
from glassformer.cards.stamps import Row, key_of
from glassformer.common.messages import quote, warn

_MOST_PERMUTED = 6
_ROUNDING_IN_WEIGHT = 0.5  # a sheet that is saved as it is shown has whole weights


def upgraded(rows: list[Row]) -> list[Row]:
    rows = _joined(rows)
    _warn_of_lost_rows([row for row in rows if row.line.term not in SETTINGS])
    return [_with_fitted(row) for row in rows]


def _with_fitted(row: Row) -> Row:
    """The fitted figure was not recorded. One outside its own limits is surely not it."""
    line = row.line
    is_added = not row.stamp.key and line.term not in SETTINGS
    if is_added or line.value < line.lower or line.value > line.upper:
        return row
    return replace(row, stamp=replace(row.stamp, fitted=line.value))


def _joined(rows: list[Row]) -> list[Row]:
    """A band's pieces are those that give its key or, if it was changed, those below it."""
    pieces = [row for row in rows if row.line.term == CONTINUED]
    found: list[Row] = []
    used: list[Row] = []
    for k, row in enumerate(rows):
        if row.line.term == CONTINUED:
            continue
        below = [*takewhile(lambda x: x.line.term == CONTINUED, rows[k + 1 :])]
        own = _pieces_of(row, below, pieces)
        found.append(extended(row, own))
        used += own
    if stray := [piece for piece in pieces if sum(each is piece for each in used) != 1]:
        raise stray[0].line.refusal("It is not below the band that it continues. Undo the sorting.")
    return found


def _pieces_of(row: Row, below: list[Row], pieces: list[Row]) -> Sequence[Row]:
    if len(row.line.band) < LONGEST_CELL / 2 or key_of(row.line) == row.stamp.key:
        return []
    choices: Iterable[Sequence[Row]]
    if len(pieces) <= _MOST_PERMUTED:
        choices = (x for n in range(1, len(pieces) + 1) for x in permutations(pieces, n))
    else:
        choices = (pieces[start:end] for start, end in combinations(range(len(pieces) + 1), 2))
    if key_of(extended(row, below).line) == row.stamp.key:
        return below
    return next((x for x in choices if key_of(extended(row, x).line) == row.stamp.key), below)


def _warn_of_lost_rows(bands: list[Row]) -> None:
    """Each term's rows share out the same total weight, unless one was deleted. It is no proof."""
    weights: dict[str, list[float]] = {}
    for row in bands:
        is_same = row.stamp.key == key_of(row.line)
        weights.setdefault(row.line.term, []).append(row.line.weight if is_same else np.nan)
    known = {term: own for term, own in weights.items() if not np.isnan(own).any()}
    whole = max((sum(own) - _ROUNDING_IN_WEIGHT * len(own) for own in known.values()), default=0)
    for term, own in known.items():
        if sum(own) + _ROUNDING_IN_WEIGHT * len(own) < whole * (1 - 1e-6):
            warn(
                f"The term {quote(term)} has less weight than the others, as if a row was deleted. "
                f"A level with no row scores as {UNSEEN}, and a special code as a plain number."
            )
