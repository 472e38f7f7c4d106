"""A parser's result for a column, and helpers that the parsers share."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Parsed:
    """Values, with NaN both where a cell is missing and where it is ``unread``.

    ``written_as`` is how the column was written, where another file could leave that open.
    ``is_percent`` is which cells have a per cent sign, if any has.
    ``marks`` is what the text showed beyond plain numbers.
    """

    values: np.ndarray
    unread: np.ndarray
    written_as: str | None = None
    is_percent: np.ndarray | None = None
    marks: tuple[str, ...] = ()

    @classmethod
    def in_full(cls, values: np.ndarray, marks: tuple[str, ...] = ()) -> "Parsed":
        return cls(values, np.zeros(len(values), dtype=bool), marks=marks)

    def take(self, rows: np.ndarray) -> "Parsed":
        """From a value for each distinct word, to one for each row."""
        signs = None if self.is_percent is None else self.is_percent[rows]
        return replace(self, values=self.values[rows], unread=self.unread[rows], is_percent=signs)


def matches(words: pa.Array, pattern: str) -> np.ndarray:
    """Whether each word matches the pattern from end to end."""
    return as_mask(pc.match_substring_regex(words, f"^(?:{pattern})$"))


def as_mask(flags: pa.Array) -> np.ndarray:
    return (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)


def cast_or_none(cells: pa.Array, kind: pa.DataType) -> np.ndarray | None:
    """The cells as this type, if Arrow reads every one of them."""
    try:
        cells[:64].cast(kind)  # a cast that fails is slow, so try a few cells first
        return cells.cast(kind).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
