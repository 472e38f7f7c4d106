"""The input columns that `predict` copies. Each has one form, whatever a chunk of it holds."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Column, Text, as_text
from glassformer.data.frames.names import Name

Copier = Callable[[Any], Any]

_DATE_UNITS = ("D", "s", "ms", "us", "ns")


def copiers(chunks: Chunks, keep: Sequence[str], for_text_file: bool) -> dict[Name, Copier]:
    """For each column, by the table's own name, what turns a chunk of it into output."""
    names = [chunks.first.own_name(name) for name in keep]
    return {name: _copier(chunks, name, for_text_file) for name in names}


def _copier(chunks: Chunks, name: Name, for_text_file: bool) -> Copier:
    first = chunks.first.column(name)
    if isinstance(first, Text):
        return _as_words
    if first.dtype.kind == "f":  # a workbook holds 7 as 7.0
        is_whole = all(_is_whole(chunk.column(name)) for chunk in chunks)
        return partial(pd.array, dtype="Int64" if is_whole else None)
    if first.dtype.kind == "M" and for_text_file:
        finest = max(_finest_unit(chunk.column(name)) for chunk in chunks)
        return partial(_as_iso, unit=_DATE_UNITS[finest])
    if first.dtype.kind == "m" and for_text_file:
        return _as_words
    return np.asarray


def _as_words(column: Column) -> pd.Series:
    # pandas 2 makes objects of text, and a run of null objects has no type to write.
    words = as_text(column).cells.to_pandas()
    return words.astype("string") if words.dtype == object else words


def _is_whole(column: Column) -> bool:
    numbers = np.asarray(column)
    return bool((np.isnan(numbers) | (numbers.round() == numbers) & (abs(numbers) < 2**63)).all())


def _finest_unit(column: Column) -> int:
    moments = np.asarray(column)
    moments = moments[~np.isnat(moments)]
    return next(
        k for k, u in enumerate(_DATE_UNITS) if (moments.astype(f"M8[{u}]") == moments).all()
    )


def _as_iso(moments: np.ndarray, unit: Any) -> pd.Series:
    return (
        pd.Series(np.datetime_as_string(moments, unit))
        .str.replace("T", " ")
        .mask(np.isnat(moments))
    )
