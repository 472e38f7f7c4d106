"""Text that stands for a missing value."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.data.spelling.parsed import as_mask

_SPREADSHEET_ERRORS = {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}

# In lower case. These are missing in any column.
MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "#null!", "<na>", "?", "\\n"}
    | _SPREADSHEET_ERRORS
)
DASHES = frozenset({"-", "--", "---", "–", "—", "."})
# These are missing among numbers and dates, but could be a level among words.
QUANTITY_MARKERS = MARKERS | DASHES | {"none", "nil", "missing", "..", "-nan"}


_NAMES = frozenset({"Na", "Nan", "Nat"})  # sodium, a province and a person


def is_missing_level(word: str) -> bool:
    return word.lower() in MARKERS and word not in _NAMES


def without_markers(cells: pa.Array, na: tuple[str, ...]) -> pa.Array:
    """The cells, with null for the user's markers, which may look like any other value."""
    if not na:
        return cells
    return pc.if_else(is_missing_quantity(pc.utf8_trim_whitespace(cells), na), None, cells)


def is_missing_quantity(words: pa.Array, na: tuple[str, ...]) -> np.ndarray:
    """Which trimmed words stand for a missing number or date."""
    markers = pa.array([*QUANTITY_MARKERS, *(word.strip().lower() for word in na)], words.type)
    return as_mask(pc.is_in(pc.utf8_lower(words), value_set=markers))
