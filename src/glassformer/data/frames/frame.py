"""A raw input table, from any frame library or from a file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.data.frames.columns import Column, Notation, from_arrow, from_numpy, from_pandas
from glassformer.data.frames.limits import MAX_CELLS, MAX_COLUMNS
from glassformer.data.frames.names import Name, NameIndex

if TYPE_CHECKING:
    from narwhals import DataFrame


@dataclass(frozen=True, eq=False)
class Frame:
    """Columns whose meaning is not yet decided.

    Attributes:
        named: False if the columns came without names, and so are matched by position.
        index: The pandas index, if the table had one.
        left_out: Columns that the caller rules out as features, with the reason for each.
        header: Every column of the file that the table came from, the target included.
    """

    names: tuple[Name, ...]
    columns: tuple[Column, ...]
    n_rows: int
    named: bool = True
    index: pd.Index | None = None
    notation: Notation = field(default_factory=Notation)
    left_out: Mapping[Name, str] = field(default_factory=dict)
    header: tuple[Name, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, len(self.names)

    @cached_property
    def lookup(self) -> NameIndex:
        return NameIndex(self.names)

    def position(self, name: Name) -> int:
        """Where the column is. In a table without names, its number will do."""
        if not self.named and isinstance(name, int | np.integer):
            name = f"x{name}"
        return self.lookup.position(name)

    def own_name(self, name: Name) -> Name:
        """The name as this table spells it."""
        return self.names[self.position(name)]

    def column(self, name: Name) -> Column:
        return self.columns[self.position(name)]

    def take(self, rows: Any) -> "Frame":
        """The rows at these positions, or where this mask is true."""
        is_run = isinstance(rows, slice)  # a short run of a long table should cost little
        rows = np.arange(*rows.indices(self.n_rows)) if is_run else np.arange(self.n_rows)[rows]
        columns = tuple(column[rows] for column in self.columns)
        index = None if self.index is None else self.index[rows]
        return replace(self, columns=columns, n_rows=len(rows), index=index)

    def without(self, names: Collection[Name]) -> "Frame":
        dropped = {position for name in names for position in self.lookup.positions(name)}
        kept = [j for j in range(len(self.names)) if j not in dropped]
        return replace(
            self,
            names=tuple(self.names[j] for j in kept),
            columns=tuple(self.columns[j] for j in kept),
        )


def as_frame(X: Any) -> Frame:
    """Take a pandas, Polars or PyArrow frame, an array or lists. X is never changed."""
    frame = X if isinstance(X, Frame) else _convert(X)
    if not frame.names:
        raise InputError(
            f"X has 0 feature(s) (shape=({frame.n_rows}, 0)) while a minimum of 1 is required."
        )
    if not frame.n_rows:
        raise InputError(f"X has no rows (shape={frame.shape}), and at least 1 is required.")
    return frame


def positional_names(count: int) -> tuple[Name, ...]:
    return tuple(f"x{position}" for position in range(count))


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"The table has {n_columns:,} columns, over the limit of {MAX_COLUMNS:,}.")


def check_size(n_rows: int, n_columns: int) -> None:
    """For a file, whose size on disk says little about the memory that it needs."""
    check_width(n_columns)
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"Its {n_rows:,} rows of {n_columns:,} columns are over the limit of "
            f"{MAX_CELLS:,} cells."
        )


def _convert(X: Any) -> Frame:
    if isinstance(X, pd.DataFrame):
        return _from_pandas(X)
    if hasattr(X, "tocsr"):
        raise InputError("Sparse input is not supported. Convert it with X.toarray().")
    if _holds_named_records(X):
        return replace(_from_pandas(_frame_of_records(X)), index=None)
    import narwhals as nw  # slow to import, and files need none

    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    return _from_narwhals(frame) if isinstance(frame, nw.DataFrame) else _from_array(X)


def _holds_named_records(X: Any) -> bool:
    if isinstance(X, np.ndarray):
        return X.dtype.names is not None
    return isinstance(X, Mapping) or (isinstance(X, list) and bool(X) and isinstance(X[0], Mapping))


def _frame_of_records(X: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(X)
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"X is not a table: {error}.") from error


def _from_pandas(frame: pd.DataFrame) -> Frame:
    # Not through narwhals, which has no type for a column of mixed objects.
    check_width(frame.shape[1])
    names = tuple(_plain_name(name) for name in frame.columns.tolist())
    columns = tuple(from_pandas(series) for _, series in frame.items())
    return Frame(names, columns, len(frame), index=frame.index)


def _plain_name(name: object) -> Name:
    is_integer = isinstance(name, int | np.integer) and not isinstance(name, bool)
    return int(name) if is_integer else str(name)  # type: ignore[call-overload]


def _from_narwhals(frame: "DataFrame") -> Frame:
    import narwhals as nw

    check_width(len(frame.columns))
    columns = tuple(
        from_numpy(np.fromiter(series.to_list(), object))
        if series.dtype == nw.Object
        else from_arrow(series.to_arrow())
        for series in frame.iter_columns()
    )
    return Frame(tuple(frame.columns), columns, len(frame))


def _from_array(X: Any) -> Frame:
    # Lists become objects, or one word in a row would turn its numbers and NaN into text.
    array = np.asarray(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if np.ma.is_masked(X):
        array = np.where(X.mask, np.array(None), array)
    _check_two_dimensional(array, X)
    check_width(array.shape[1])
    columns = tuple(from_numpy(values) for values in array.T)
    return Frame(positional_names(len(columns)), columns, len(array), named=False)


def _check_two_dimensional(array: np.ndarray, X: Any) -> None:
    if array.ndim == 0:
        raise InputError(f"X must be a frame, an array or a list of rows, not {type(X).__name__}.")
    if array.ndim == 1 and array.size and isinstance(array[0], list | tuple | np.ndarray):
        raise InputError("The rows of X differ in length.")
    if array.ndim != 2:
        raise InputError(
            f"X must have rows and columns, but its shape is {array.shape}. Reshape your data: "
            "reshape(-1, 1) makes one column, and reshape(1, -1) one row."
        )
