"""Rejoining a band whose label continues over several rows of a card's file."""

from collections.abc import Sequence
from dataclasses import replace

from glassformer.cards.cells import CONTINUED
from glassformer.cards.stamps import Row


def joined(rows: list[Row]) -> list[Row]:
    """Without the rows `(continued)`, each of which has the key of its band."""
    pieces: dict[str, list[Row]] = {}
    for row in rows:
        if row.line.term == CONTINUED:
            pieces.setdefault(row.stamp.key, []).append(row)
    found = [
        _whole(row, pieces.pop(row.stamp.key, [])) if row.stamp.parts > 1 else row
        for row in rows
        if row.line.term != CONTINUED
    ]
    if pieces:
        raise next(iter(pieces.values()))[0].line.refusal(
            "It continues no band. Keep its cell under `check`, and that of the band's first row."
        )
    return found


def extended(row: Row, pieces: Sequence[Row]) -> Row:
    band = " ".join(each.line.band for each in (row, *pieces))
    return replace(row, line=replace(row.line, band=band))


def _whole(row: Row, pieces: list[Row]) -> Row:
    pieces = sorted(pieces, key=lambda piece: piece.stamp.part)
    if [piece.stamp.part for piece in pieces] != list(range(2, row.stamp.parts + 1)):
        raise row.line.refusal(
            f"Its band fills {row.stamp.parts} rows, and a row {CONTINUED} is gone or repeated. "
            "Keep each once, with its cell under `check`."
        )
    return extended(row, pieces)
