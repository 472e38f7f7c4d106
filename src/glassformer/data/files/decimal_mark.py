"""The decimal mark of a whole file, for the columns that do not show their own."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.data.columns import Text, as_text
from glassformer.data.messages import quote, warn
from glassformer.data.names import Name
from glassformer.data.spelling.missing import is_missing_quantity
from glassformer.data.spelling.numbers import both_readings, marks_shown
from glassformer.data.table import Table

_SAMPLE_ROWS = 500


def find_decimal_mark(table: Table, delimiter: str | None) -> str | None:
    """The mark that the file shows. Failing that a point, or None with semicolons."""
    shown: set[str] = set()
    doubtful: list[tuple[Name, str, float]] = []
    for name, words, by_point, by_comma in _sampled_numbers(table):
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


def _sampled_numbers(table: Table) -> Iterator[tuple[Name, pa.Array, np.ndarray, np.ndarray]]:
    """Both readings of some cells, for each column that is mostly numbers."""
    rows = np.arange(0, table.n_rows, max(1, table.n_rows // _SAMPLE_ROWS))
    texts = [
        pair for pair in zip(table.names, table.columns, strict=True) if isinstance(pair[1], Text)
    ]
    if not texts:
        return
    # All columns in one call, since compiling the patterns costs more than running them.
    cells = pa.concat_arrays(
        [as_text(text[rows]).cells.cast(pa.large_string()) for _, text in texts]
    )
    words = pc.utf8_trim_whitespace(cells.fill_null(""))
    present = ~is_missing_quantity(words, ())
    by_point, by_comma = both_readings(words)
    for j, (name, _) in enumerate(texts):
        part = slice(j * len(rows), (j + 1) * len(rows))
        n_numbers = (~np.isnan(by_point[part]) | ~np.isnan(by_comma[part])).sum()
        if n_numbers >= 0.8 * present[part].sum():
            yield name, words[part], by_point[part], by_comma[part]
