"""Rows between the header and the data: units, or a survey's questions and their codes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

from glassformer.data.spelling.missing import MARKERS, QUANTITY_MARKERS
from glassformer.files.cells import Row, is_quantity

_MOST_ROWS = 3
_FEWEST_NUMBERS = 3
_FEWEST_LEVELS = 10
_FROM_A_SURVEY = re.compile(r'(Open-Ended )?Response$|\{"ImportId":')  # SurveyMonkey, Qualtrics

_Fit = Literal["fits", "word above numbers", "dash above numbers", "unknown level", "open"]


def count_subheaders(rows: Sequence[Row], na: Collection[str]) -> tuple[int, bool]:
    """How many of these first rows are surely header, and whether the next one may be too."""
    count = max((at + 1 for at in range(_MOST_ROWS) if _is_from_a_survey(rows[at:])), default=0)
    markers = MARKERS | {word.strip().lower() for word in na}
    for at, row in enumerate(rows[count:_MOST_ROWS], start=count):
        written = [j for j, cell in enumerate(row) if cell.lower() not in markers]
        fits = Counter(_fit(row[j], _column(rows[_MOST_ROWS:], j)) for j in written)
        words, unknown = fits["word above numbers"], fits["unknown level"]
        is_units = words + fits["dash above numbers"] == len(written) > 1
        if fits["fits"] or max(map(len, rows)) < 2 or not (words or is_units or unknown > 1):
            return at, False
        if not (is_units or (words and (words + unknown > 1 or not fits["open"]))):
            return at, True
    return min(len(rows), _MOST_ROWS), False


def _is_from_a_survey(rows: Sequence[Row]) -> bool:
    """`Response` may also be a trial's outcome, but then it comes again, or beside a full row."""
    if len(rows) < 2:
        return False
    marked = [j for j, cell in enumerate(rows[0]) if _FROM_A_SURVEY.match(cell)]
    if not marked or any(rows[0][j] in _column(rows[1:], j) for j in marked):
        return False
    return len(marked) > 1 or not (rows[0][0] or any(map(is_quantity, rows[0])))


def _column(rows: Sequence[Row], j: int) -> list[str]:
    return [row[j] for row in rows if j < len(row) and row[j].lower() not in QUANTITY_MARKERS]


def _fit(cell: str, below: Sequence[str]) -> _Fit:
    if is_quantity(cell) or cell.lower() in map(str.lower, below):
        return "fits"
    is_marker = cell.lower() in QUANTITY_MARKERS
    if len(below) >= _FEWEST_NUMBERS and all(map(is_quantity, below)):
        return "dash above numbers" if is_marker else "word above numbers"
    if is_marker:
        return "open"
    # Where no level comes only once, there is little chance of one that has not come at all.
    is_closed = len(below) >= _FEWEST_LEVELS and min(Counter(below).values()) > 1
    return "unknown level" if is_closed else "open"
