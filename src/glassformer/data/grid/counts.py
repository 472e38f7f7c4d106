"""Frequency weights: reading a column of counts, and repeating each row that many times."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassformer.common.errors import InputError
from glassformer.common.messages import quote
from glassformer.data.frames.columns import Text
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name
from glassformer.data.schema.numbered import Numbered, own_row_numbers
from glassformer.data.schema.targets import role_numbers, where_in

# A file of a few lines can ask for any number of rows. These keep a fit to some gigabytes.
MOST_ROWS, MOST_CELLS = 25_000_000, 250_000_000
_CELL_BYTES = 8  # a number's. Longer text counts as more cells.


def read_counts(frame: Frame, name: Name) -> np.ndarray:
    """How many rows each of these stands for."""
    with own_row_numbers(frame):
        counts = role_numbers(frame, name)
        for fault, rows in (("negative", counts < 0), ("a fraction", counts % 1 != 0)):
            if rows.any():
                raise InputError(
                    f"The count {quote(name)} is {fault} in {where_in(rows)}. `counts` takes whole "
                    "numbers of rows. Other weights are `sample_weight`."
                )
    _check_size(frame, counts, name)
    return counts.astype(np.intp)


def check_apart(frame: Frame, name: Name, others: Mapping[str, Name]) -> None:
    """`others` are the columns in other roles."""
    for role, other in others.items():
        if other in frame.lookup and frame.position(other) == frame.position(name):
            raise InputError(
                f"Column {quote(name)} is given as both `counts` and `{role}`, so it would count "
                "twice. Give it as one."
            )


def repeat_rows(frame: Frame, counts: np.ndarray) -> Frame:
    """Each row so many times, in its place."""
    if (counts == 1).all():
        return frame
    columns = tuple(  # the usual type of text holds only 2 GB
        replace(x, cells=x.cells.cast(pa.large_string())) if isinstance(x, Text) else x
        for x in frame.columns
    )
    return replace(frame, columns=columns).take(np.arange(frame.n_rows).repeat(counts))


def expanded(frame: Frame, name: Name | None) -> Frame:
    """The table that a counted one stands for."""
    if name is None:
        return frame
    counts = read_counts(frame, name)
    if not counts.any():
        raise InputError(f"The count {quote(name)} is zero in every row, so no row is left.")
    return repeat_rows(Numbered.of(frame), counts)


def _check_size(frame: Frame, counts: np.ndarray, name: Name) -> None:
    if counts.max() <= 1:
        return
    widths = np.zeros(frame.n_rows)
    for column in frame.columns:
        is_text = isinstance(column, Text)
        size = pc.binary_length(column.cells).fill_null(0).to_numpy() if is_text else 0  # type: ignore[union-attr]
        widths += np.maximum(size // _CELL_BYTES, 1)
    capped = counts.clip(max=MOST_CELLS + 1)  # or the sums might overflow
    if capped.sum() > MOST_ROWS or capped @ widths > MOST_CELLS:
        raise InputError(
            f"The counts {quote(name)} stand for a table over the limit of {MOST_ROWS:,} rows or "
            f"{MOST_CELLS:,} cells. Drop the columns that are not needed, or divide the counts and "
            "round them, which widens the bands. For a rate, give each row's events as the target "
            "and its count as the `exposure`."
        )
