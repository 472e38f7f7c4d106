"""The decimal mark of a whole file, for the columns that do not show their own."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Notation, Text, as_text
from glassformer.data.spelling.decimal_marks import marks_shown
from glassformer.data.spelling.missing import is_missing_quantity
from glassformer.data.spelling.numbers import both_readings

_SAMPLE_ROWS = 500


def find_decimal_mark(chunks: Chunks, delimiter: str | None) -> Notation:
    """The mark that the file shows, or else a point. None if 1.234 could as well be 1,234.

    Commas separate the cells of a file where the mark is a point. Tabs and bars do anywhere.
    """
    shown: set[str] = set()
    is_doubtful = False
    for by_point, by_comma in _sampled_numbers(chunks):
        shown |= (marks := marks_shown(by_point, by_comma))
        is_doubtful |= not marks and bool((~np.isnan(by_point) & (by_point != by_comma)).any())
    if len(shown) == 1:
        return Notation(shown.pop(), decimal_from="file")
    is_open = delimiter == ";" or (is_doubtful and (delimiter in ("\t", "|") or bool(shown)))
    return Notation(None if is_open else ".", decimal_from="delimiter")


def _sampled_numbers(chunks: Chunks) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Both readings of some cells, for each column that is mostly numbers."""
    texts = [j for j, column in enumerate(chunks.first.columns) if isinstance(column, Text)]
    if not texts:
        return
    # All columns in one call, since compiling the patterns costs more than running them.
    words = pc.utf8_trim_whitespace(_sampled_cells(chunks, texts).fill_null(""))
    n_rows = len(words) // len(texts)
    present = ~is_missing_quantity(words, ())
    by_point, by_comma = both_readings(words)
    for at in range(len(texts)):
        part = slice(at * n_rows, (at + 1) * n_rows)
        n_numbers = (~np.isnan(by_point[part]) | ~np.isnan(by_comma[part])).sum()
        if n_numbers >= 0.8 * present[part].sum():
            yield by_point[part], by_comma[part]


def _sampled_cells(chunks: Chunks, columns: list[int]) -> pa.Array:
    """Cells from evenly spaced rows, one column after another."""
    step, start = max(1, chunks.n_rows // _SAMPLE_ROWS), 0
    samples: dict[int, list[str | None]] = {j: [] for j in columns}
    for chunk in chunks:
        rows = np.arange(-start % step, chunk.n_rows, step)
        start += chunk.n_rows
        for j, cells in samples.items():
            cells += as_text(chunk.columns[j][rows]).cells.to_pylist()
    return pa.array([cell for cells in samples.values() for cell in cells], pa.large_string())
