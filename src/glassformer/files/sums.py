"""Rows that hold the sums of others, which a report leaves within its table."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.data.frames.columns import Column, Text
from glassformer.data.spelling.parsed import as_mask

LABEL_COLUMNS = 3
"""A sum's label is looked for in this many columns from the left."""

_TOTAL = r"(?:grand |sub[- ]?)?totals?:?"
_OF_A_GROUP = re.compile(rf"(.+) {_TOTAL}|{_TOTAL} (?:for |of |- )?(.+)", re.IGNORECASE)


def is_total(cell: str) -> bool:
    return re.fullmatch(_TOTAL, cell, re.IGNORECASE) is not None


def labelled_as_sums(column: Column, cell_above: str) -> np.ndarray:
    """Cells such as "Total", or "North Total" below "North". "Total loss" is a plain level."""
    found = np.zeros(len(column), bool)
    if not isinstance(column, Text) or not _mentions_total(column.cells):
        return found
    words, codes = column.distinct
    mentions = as_mask(pc.match_substring(words, "total", ignore_case=True))
    groups = np.full(len(words), None)
    for code in np.flatnonzero(mentions):
        word = words[code].as_py()
        match = _OF_A_GROUP.fullmatch(word)
        groups[code] = "" if is_total(word) else match and (match[1] or match[2])
    rows = np.flatnonzero(mentions[codes])
    above = words.take(codes[rows - 1]).to_numpy(zero_copy_only=False)
    above[rows == 0] = cell_above
    found[rows] = (groups[codes[rows]] == "") | (groups[codes[rows]] == above)
    return found


def _mentions_total(cells: pa.Array | pa.ChunkedArray) -> bool:
    """Searching the bytes is many times quicker than searching the cells."""
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in chunks)
    return any(b"otal" in text or b"OTAL" in text for text in texts)
