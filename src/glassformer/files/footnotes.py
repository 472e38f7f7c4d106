"""Finding the footnotes among a table's last rows."""

import re
from collections.abc import Iterator, Sequence

from glassformer.files.cells import Row, is_quantity
from glassformer.files.sums import is_total

TAIL_ROWS = 200
_MOST_NOTES = 150

_HEADING = (
    r"(data )?sources?|(foot)?notes?|key|legend|n\.?b|quellen?|anmerkung(en)?|fuentes?|fontes?"
)
_LABEL = re.compile(rf"({_HEADING}|notas?|bron)( ?\d+|\(s\))? ?(:|\.\s|$)", re.IGNORECASE)
_MARK = re.compile(r"([*†‡©¹²³]+\s*|#+\s+|[(\[]\w[)\]]\s*|\w\)\s+)[^\W\d]|\(\d+ rows?\b")
_RULE = re.compile(r"[-=_*~#–—]{3,}")


def count_footnotes(tail: Sequence[Row], widths: Sequence[int]) -> int:
    """How many of these last rows are notes. Their cells are trimmed, and none is an empty row.

    The first note must plainly be one, since a row of data may have many cells missing.
    `widths` says how many cells each row was written with.
    """
    for start in range(max(len(tail) - _MOST_NOTES, 1), len(tail)):
        above = _Above(tail[:start])
        is_alone = widths[start] == 1 < min(widths[:start]) and above.lacks(tail[start][0])
        ends = is_alone or above.ends_at(tail[start])
        if ends and not any(map(above.goes_on_in, tail[start + 1 :])):
            return len(tail) - start
    return 0


class _Above:
    """Rows of data, and how a later row compares with them. A note starts in their first column."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        last = len(rows[0]) - 1
        self._at = next((j for j in range(last) if any(row[j] for row in rows)), last)
        self._firsts = [row[self._at] for row in rows if row[self._at]]

    def ends_at(self, row: Row) -> bool:
        text = row[self._at]
        if len(cells := [cell for cell in row if cell]) == 1 and self._is_apart(row, cells[0]):
            return True
        if _LABEL.match(text) and not any(map(_LABEL.match, self._firsts)):
            return ":" in text or self._is_bare(row)
        if _MARK.match(text) and not any(map(_MARK.match, self._firsts)):
            return self._is_bare(row)
        return self._is_bare(row) and self._is_prose(text)

    def goes_on_in(self, row: Row) -> bool:
        return not (self._is_bare(row) or self.ends_at(row) or self._is_prose(row[self._at]))

    def lacks(self, text: str) -> bool:
        """Whether the text is no likely first cell of a row."""
        return not (is_quantity(text) or is_total(text) or text in self._firsts)

    def _is_apart(self, row: Row, cell: str) -> bool:
        """A row's only cell is a ruled line, or lies to the left of all the data."""
        is_rule = _RULE.fullmatch(cell) and self.lacks(cell) and any(map(any, self._later))
        return bool(is_rule) or any(row[: self._at])

    @property
    def _later(self) -> Iterator[Row]:
        return (row[self._at + 1 :] for row in self._rows)

    def _is_prose(self, text: str) -> bool:
        """Words below numbers or dates, or a sentence below names."""
        n_words = len(text.split())
        if n_words < 2 or is_quantity(text) or is_total(text) or not self._firsts:
            return False
        most_words = max(len(first.split()) for first in self._firsts)
        if 2 * sum(map(is_quantity, self._firsts)) > len(self._firsts):
            return all(is_quantity(x) or len(x.split()) < n_words for x in self._firsts)
        ends_alone = text.endswith(".") and not any(x.endswith(".") for x in self._firsts)
        return any(map(any, self._later)) and n_words > most_words + (0 if ends_alone else 2)

    def _is_bare(self, row: Row) -> bool:
        """It has one cell, or text that was split at its commas where the table has numbers."""
        filled = [j for j, cell in enumerate(row) if cell]
        if len(filled) == 1:
            return True
        later = range(self._at + 1, len(self._rows[-1]))
        if any(is_quantity(self._rows[-1][j]) and is_quantity(row[j]) for j in later):
            return False
        return any(is_quantity(self._rows[-1][j]) for j in later)
