"""A row's cells as plain text, for detecting a file's layout."""

from collections.abc import Sequence

from glassformer.data.spelling.dates import could_be_date
from glassformer.data.spelling.numbers import could_be_number

Row = Sequence[str]


def is_quantity(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and (could_be_number(cell) or could_be_date(cell))
