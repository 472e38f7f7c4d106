"""From what a user passes to the arrays that a model works on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, quote
from glassformer.data.frames.frame import Table, as_table
from glassformer.data.frames.names import Name
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.data.schema.schema_json import Roles
from glassformer.data.schema.targets import read_weights, role_groups, role_numbers, role_order


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to be scored, read with a fitted schema."""

    table: Table
    values: np.ndarray
    offset: np.ndarray
    exposure: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Labelled:
    """Rows with a target, before their features are read. Each counts for something."""

    table: Table
    target: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, table: Table, target: np.ndarray, sample_weight: Any, roles: Roles) -> "Labelled":
        """Rows with no weight or no exposure are dropped, as if they had been absent."""
        rows = cls(table, target, read_weights(sample_weight, table.n_rows))
        rows = rows._where(rows.weight > 0)
        exposure = _exposure(rows.table, roles)
        if exposure is None:
            return rows
        if impossible := int(np.count_nonzero(rows.target[exposure == 0])):
            raise InputError(
                f"The exposure {quote(roles.exposure)} is zero in {counted(impossible, 'row')} "
                "where the target is not."
            )
        if not exposure.any():
            raise InputError(f"The exposure {quote(roles.exposure)} is zero in every row.")
        return rows._where(exposure > 0)

    def sample(self, features: tuple[Feature, ...], values: np.ndarray, roles: Roles) -> Sample:
        table, target, weight = self.table, self.target, self.weight / self.weight.max()
        exposure = _exposure(table, roles)
        if exposure is not None:
            target, weight = target / exposure, weight * exposure
        groups = None if roles.groups is None else role_groups(table, roles.groups)[0]
        time = None if roles.time is None else role_order(table, roles.time)
        offset = _offset(table, roles)
        return Sample(features, values, target, weight, offset, groups, time, exposure)

    def _where(self, keep: np.ndarray) -> "Labelled":
        if keep.all():
            return self
        return Labelled(self.table.take(keep), self.target[keep], self.weight[keep])


def read_new_rows(X: Any, schema: Schema, owner: str) -> NewRows:
    table = schema.align(as_table(X), owner)
    values = schema.apply(table, owner)
    return NewRows(table, values, _offset(table, schema.roles), _exposure(table, schema.roles))


def name_of(y: Any) -> Name | None:
    name = getattr(y, "name", None)
    return name if isinstance(name, str | int) and name != "" else None


def _offset(table: Table, roles: Roles) -> np.ndarray:
    return np.zeros(table.n_rows) if roles.offset is None else role_numbers(table, roles.offset)


def _exposure(table: Table, roles: Roles) -> np.ndarray | None:
    if roles.exposure is None:
        return None
    exposure = role_numbers(table, roles.exposure)
    if negative := int(np.count_nonzero(exposure < 0)):
        raise InputError(
            f"The exposure {quote(roles.exposure)} is negative in {counted(negative, 'row')}."
        )
    return exposure
