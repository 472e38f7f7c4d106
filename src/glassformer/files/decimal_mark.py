"""The decimal mark of a whole file, for the columns that do not show their own."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.common.messages import quote, warn
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Text, as_text
from glassformer.data.frames.names import Name
from glassformer.data.spelling.missing import is_missing_quantity
from glassformer.data.spelling.numbers import both_readings, marks_shown

_SAMPLE_ROWS = 500


def find_decimal_mark(chunks: Chunks, delimiter: str | None) -> str | None:
    """The mark that the file shows. Failing that a point, or None with semicolons."""
    shown: set[str] = set()
    doubtful: list[tuple[Name, str, float]] = []
    for name, words, by_point, by_comma in _sampled_numbers(chunks):
        marks = marks_shown(by_point, by_comma)
        shown |= marks
        if not marks:
            differ = np.flatnonzero(~np.isnan(by_point) & (by_point != by_comma))
            doubtful += [(name, words[at].as_py(), by_point[at]) for at in differ[:1]]
    if len(shown) == 1:
        return shown.pop()
    if delimiter == ";":
        return None
    for name, word, value in doubtful:
        if "," in word or delimiter in ("\t", "|") or shown:
            warn(f"In column {quote(name)}, {quote(word)} is read as {value:g}. See --decimal.")
            break
    return "."


def _sampled_numbers(chunks: Chunks) -> Iterator[tuple[Name, pa.Array, np.ndarray, np.ndarray]]:
    """Both readings of some cells, for each column that is mostly numbers."""
    texts = [j for j, column in enumerate(chunks.first.columns) if isinstance(column, Text)]
    if not texts:
        return
    # All columns in one call, since compiling the patterns costs more than running them.
    words = pc.utf8_trim_whitespace(_sampled_cells(chunks, texts).fill_null(""))
    n_rows = len(words) // len(texts)
    present = ~is_missing_quantity(words, ())
    by_point, by_comma = both_readings(words)
    for at, j in enumerate(texts):
        part = slice(at * n_rows, (at + 1) * n_rows)
        n_numbers = (~np.isnan(by_point[part]) | ~np.isnan(by_comma[part])).sum()
        if n_numbers >= 0.8 * present[part].sum():
            yield chunks.first.names[j], words[part], by_point[part], by_comma[part]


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
