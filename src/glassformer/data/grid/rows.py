"""From what a user passes to the arrays that a model works on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote, warn
from glassformer.data.frames.frame import Frame, as_frame
from glassformer.data.frames.names import Name
from glassformer.data.frames.one_row import as_table, cells_by_name
from glassformer.data.grid.counts import check_apart, read_counts, repeat_rows
from glassformer.data.grid.sample import Sample, Target
from glassformer.data.schema.column_spec import read_column_specs
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.numbered import Numbered, own_row_numbers
from glassformer.data.schema.schema import Roles, Schema
from glassformer.data.schema.survival import with_entry, with_strata
from glassformer.data.schema.targets import read_weights, role_groups, role_numbers, role_order


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to be scored, read with a fitted schema."""

    source: Frame | Callable[[], Frame]
    """One plain row is read without a frame, which is made only if it is asked for."""
    values: np.ndarray
    offset: np.ndarray
    exposure: np.ndarray | None

    @classmethod
    def of(cls, X: Any, schema: Schema, owner: str) -> "NewRows":
        """X is a table, or one row as a dict or a Series."""
        if (cells := cells_by_name(X, len(schema.columns))) is not None:
            is_by_name = schema.named or all(name in cells for name in schema.columns)
            if is_by_name and (plain := schema.plain_rows.read(cells)) is not None:
                return cls._of_plain(plain, schema, partial(_frame_of_row, X, schema))
            X = as_table(X)
        frame = schema.align(as_frame(X), owner)
        values = schema.apply(frame, owner)
        return cls(frame, values, _offset(frame, schema.roles), _exposure(frame, schema.roles))

    @classmethod
    def _of_plain(cls, cells: list[float], schema: Schema, frame: Callable[[], Frame]) -> "NewRows":
        exposure = None if schema.roles.exposure is None else np.array([cells.pop()])
        offset = np.array([0.0 if schema.roles.offset is None else cells.pop()])
        return cls(frame, np.array([cells]), offset, exposure)

    @cached_property
    def frame(self) -> Frame:
        return self.source if isinstance(self.source, Frame) else self.source()


def _frame_of_row(row: Any, schema: Schema) -> Frame:
    return schema.align(as_frame(as_table(row)))


@dataclass(frozen=True, eq=False)
class Labelled:
    """Rows with a target, before their features are read. Each counts for something."""

    frame: Frame
    y: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, frame: Frame, y: np.ndarray, sample_weight: Any, roles: Roles) -> "Labelled":
        """Rows with no weight, count or exposure are dropped. The rest are repeated by count."""
        if y.ndim == 2:
            y = with_strata(with_entry(y, frame, roles.entry), frame, roles.strata)
        rows = cls(frame, y, read_weights(sample_weight, frame.n_rows))
        if roles.counts is None:
            return rows._that_count(roles)
        return rows._expanded(roles.counts, roles)

    def _expanded(self, name: Name, roles: Roles) -> "Labelled":
        frame = Numbered.of(self.frame)
        counts = read_counts(frame, name)
        check_apart(frame, name, replace(roles, counts=None).given())
        if counts.max() > 1 and np.array_equal(counts, self.weight):
            check_apart(frame, name, {"sample_weight": name})
        if not (weight := self.weight * (counts > 0)).any():
            raise InputError(f"The count {quote(name)} is zero in every row that has weight.")
        rows = Labelled(frame, self.y, weight)._that_count(roles)
        counts = read_counts(rows.frame, name)
        y, weight = rows.y.repeat(counts, axis=0), rows.weight.repeat(counts)
        return Labelled(repeat_rows(rows.frame, counts), y, weight)

    def _that_count(self, roles: Roles) -> "Labelled":
        rows = self._where(self.weight > 0)
        exposure = _exposure(rows.frame, roles)
        if exposure is None:
            return rows
        if impossible := int(np.count_nonzero(rows.y[exposure == 0])):
            raise InputError(
                f"The exposure {quote(roles.exposure)} is zero in {counted(impossible, 'row')} "
                "where the target is not."
            )
        if not exposure.any():
            raise InputError(f"The exposure {quote(roles.exposure)} is zero in every row.")
        return rows._where(exposure > 0)

    def target(self, roles: Roles) -> Target:
        value, weight = self.y, self.weight / self.weight.max()
        exposure = _exposure(self.frame, roles)
        if exposure is not None:
            value, weight = value / exposure, weight * exposure
        groups = None if roles.groups is None else role_groups(self.frame, roles.groups)[0]
        return Target(value, weight, _offset(self.frame, roles), groups, exposure)

    def sample(
        self, features: tuple[Feature, ...], values: np.ndarray, roles: Roles, century: Any = None
    ) -> Sample:
        """``century`` is the user's argument, which holds for the column of times too."""
        time = None if roles.time is None else _order(self.frame, roles.time, century)
        return Sample(features, values, self.target(roles), time)

    def _where(self, keep: np.ndarray) -> "Labelled":
        if keep.all():
            return self
        return Labelled(self.frame.take(keep), self.y[keep], self.weight[keep])


def compare_indexes(X: Any, y: Any, sample_weight: Any) -> None:
    compare_index(X, y, "y")
    compare_index(X, sample_weight, "sample_weight")
    if not isinstance(X, pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame):
        _compare(y.index, sample_weight, "sample_weight", "y")


def compare_index(X: Any, given: Any, what: str) -> None:
    """Rows are matched by position, so refuse the same labels in another order."""
    if isinstance(X, pd.DataFrame):
        _compare(X.index, given, what, "X")


def _compare(index: pd.Index, given: Any, what: str, whose: str) -> None:
    """Other labels cannot be refused: each fold of a cross-validation has them after a reset."""
    if not isinstance(given, pd.Series | pd.DataFrame):
        return
    if len(given) != len(index) or given.index.equals(index):
        return
    own, other = index.to_flat_index(), given.index.to_flat_index()
    if other.isin(own).all() and own.isin(other).all():
        raise InputError(
            f"The index of {what} is that of {whose} in another order. To match rows by label, "
            f"pass {what}.loc[{whose}.index]. To match them by position, pass {what}.to_numpy()."
        )
    if not any(each.equals(pd.RangeIndex(len(own))) for each in (own, other)):
        warn(f"The index of {what} differs from {whose}'s. Rows are matched by position.")


def name_of(y: Any) -> Name | None:
    name = getattr(y, "name", None)
    return name if isinstance(name, str | int) and name != "" else None


def _order(frame: Frame, name: Name, century: Any) -> np.ndarray:
    own = read_column_specs(frame, century=century)[frame.own_name(name)].century
    with own_row_numbers(frame):
        return role_order(replace(frame, notation=replace(frame.notation, century=own)), name)


def _offset(frame: Frame, roles: Roles) -> np.ndarray:
    return np.zeros(frame.n_rows) if roles.offset is None else _numbers(frame, roles.offset)


def _numbers(frame: Frame, name: Name) -> np.ndarray:
    with own_row_numbers(frame):
        return role_numbers(frame, name)


def _exposure(frame: Frame, roles: Roles) -> np.ndarray | None:
    if roles.exposure is None:
        return None
    exposure = _numbers(frame, roles.exposure)
    if negative := int(np.count_nonzero(exposure < 0)):
        raise InputError(
            f"The exposure {quote(roles.exposure)} is negative in {counted(negative, 'row')}."
        )
    return exposure
