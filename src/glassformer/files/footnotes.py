"""Finding the footnotes among a table's last rows."""

import re
from collections.abc import Sequence

from glassformer.files.header import Row, is_quantity
from glassformer.files.sums import is_total

TAIL_ROWS = 100
_MOST_NOTES = 50

_HEADING = (
    r"(data )?sources?|(foot)?notes?|key|legend|n\.?b|quellen?|anmerkung(en)?|fuentes?|fontes?"
)
_LABEL = re.compile(rf"({_HEADING}|notas?|bron)( ?\d+|\(s\))? ?(:|\.\s|$)", re.IGNORECASE)
_MARK = re.compile(r"([*†‡©¹²³]+\s*|#+\s+|[(\[]\w[)\]]\s*|\w\)\s+)[^\W\d]|\(\d+ rows?\b")


def count_footnotes(tail: Sequence[Row]) -> int:
    """How many of these last rows are notes. Their cells are trimmed, and none is an empty row.

    The first note must plainly be one, since a row of data may have many cells missing.
    """
    for start in range(max(len(tail) - _MOST_NOTES, 1), len(tail)):
        above = _Above(tail[:start])
        if above.ends_at(tail[start]) and not any(map(above.goes_on_in, tail[start + 1 :])):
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
        if _LABEL.match(text) and not any(map(_LABEL.match, self._firsts)):
            return ":" in text or self._is_bare(row)
        if _MARK.match(text) and not any(map(_MARK.match, self._firsts)):
            return self._is_bare(row)
        return self._is_bare(row) and self._is_prose(text)

    def goes_on_in(self, row: Row) -> bool:
        return not (self._is_bare(row) or self.ends_at(row) or self._is_prose(row[self._at]))

    def _is_prose(self, text: str) -> bool:
        """Words below numbers or dates, or a sentence below names."""
        n_words = len(text.split())
        if n_words < 2 or is_quantity(text) or is_total(text) or not self._firsts:
            return False
        most_words = max(len(first.split()) for first in self._firsts)
        if 2 * sum(map(is_quantity, self._firsts)) > len(self._firsts):
            return all(is_quantity(x) or len(x.split()) < n_words for x in self._firsts)
        ends_alone = text.endswith(".") and not any(x.endswith(".") for x in self._firsts)
        has_others = any(any(row[self._at + 1 :]) for row in self._rows)
        return has_others and n_words > most_words + (0 if ends_alone else 2)

    def _is_bare(self, row: Row) -> bool:
        """It has one cell, or text that was split at its commas where the table has numbers."""
        filled = [j for j, cell in enumerate(row) if cell]
        if len(filled) == 1:
            return True
        later = range(self._at + 1, len(self._rows[-1]))
        if any(is_quantity(self._rows[-1][j]) and is_quantity(row[j]) for j in later):
            return False
        return any(is_quantity(self._rows[-1][j]) for j in later)
