"""The columns that `territories` names, and which of a model's terms tell of their places."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.common.arguments import check_count
from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.limits import MAX_OWN_LEVELS
from glassformer.data.frames.names import Name
from glassformer.data.grid.axes import Axis
from glassformer.data.schema.column_spec import ColumnSpec
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.kinds import infer_feature
from glassformer.data.schema.schema import Schema
from glassformer.model.model import AdditiveModel

_MOST_ZONES = 100
_ID_SHARE = 0.95  # as in a fit
# Shares of a feature's variation that lie within the levels. An unrelated column leaves all of it.
_NEARLY_CONSTANT = 0.02  # a few rows may be miscoded
_ON_THE_MAP = 0.75  # addresses differ within a postcode, and two halves of a square leave 0.63


@dataclass(frozen=True, eq=False)
class Areas:
    """A column as levels, each of them named, and the most zones that they may form."""

    feature: Feature
    values: np.ndarray
    most: int

    @property
    def axis(self) -> Axis:
        return Axis.of(self.feature, np.empty(0))

    def variation_within(self, feature: Feature, values: np.ndarray) -> float:
        """How far two rows of one level differ in a feature, against any two rows."""
        rows = np.flatnonzero(~np.isnan(self.values))
        rows = rows[np.random.default_rng(0).permutation(len(rows))]  # a file's order is no sign
        level, is_levels = self.values[rows].astype(int), feature.kind == "levels"
        ranks = pd.Series(values[rows]).rank(na_option="top").to_numpy()

        def mean_gap(gaps: np.ndarray) -> float:
            return float(np.mean(gaps != 0 if is_levels else gaps**2))

        order = level.argsort(kind="stable")
        within = np.diff(ranks[order])[np.diff(level[order]) == 0]
        if not len(within) or not (anywhere := mean_gap(np.diff(ranks))):
            return 1.0
        return mean_gap(within) / anywhere


def read_areas(territories: Any, frame: Frame, schema: Schema) -> list[Areas]:
    if not isinstance(territories, Mapping | None):
        raise InputError(
            '`territories` must map a column to its number of zones, such as {"postcode": 10}, '
            f"not {territories!r}."
        )
    found = {}
    for given, most in (territories or {}).items():
        is_position = not schema.named and isinstance(given, int | np.integer)
        name = frame.own_name(f"x{given}" if is_position else given)
        check_count(f"territories[{quote(name)}]", most, 2, _MOST_ZONES)
        found[name] = Areas(*_as_levels(frame, name, schema), most)
    return list(found.values())


def _as_levels(frame: Frame, name: Name, schema: Schema) -> tuple[Feature, np.ndarray]:
    column, position = frame.column(name), frame.position(name)
    fitted = (x for x in schema.columns if x in frame.lookup and frame.position(x) == position)
    name = name if name in schema.columns else next(fitted, name)
    for role, other in replace(schema.roles, groups=None, strata=None).given().items():
        if other == name:
            raise InputError(f"{quote(name)} is the {role} column, so it cannot have territories.")
    # This spec pools no level.
    found = infer_feature(name, column, frame.notation, ColumnSpec(categorical=True, random=True))
    assert found is not None
    feature, values = found
    n_levels, n_rows = len(feature.levels), int((~np.isnan(values)).sum())
    if not 2 <= n_levels <= MAX_OWN_LEVELS:
        raise InputError(
            f"Territories need 2 to {MAX_OWN_LEVELS:,} levels, and {quote(name)} has "
            f"{n_levels:,}." + " Use a coarser column, such as a district." * (n_levels > 1)
        )
    if n_levels >= _ID_SHARE * n_rows and all(x.name != name for x in schema.features):
        raise InputError(
            f"Nearly every row has a {quote(name)} of its own, so territories would list the rows. "
            "Use a coarser column, such as a district."
        )
    return replace(feature, rare_share=0.0), values


def assign_features(
    model: AdditiveModel, values: np.ndarray, columns: Sequence[Areas], held: set[int]
) -> dict[int, int]:
    """For each feature that tells of place alone, the column whose zones take it over.

    A map goes to the column that holds it best, and another feature to the coarsest that holds it.
    """
    features, taken = model.schema.features, {}
    for k in sorted(range(len(columns)), key=lambda k: -len(columns[k].feature.levels)):
        for j, feature in enumerate(features):
            is_free = feature.surface is None and j not in held
            if is_free and columns[k].variation_within(feature, values[:, j]) < _NEARLY_CONSTANT:
                taken[j] = k
    for term in (each for each in model.terms if each.is_surface):
        within = [
            np.mean([areas.variation_within(features[j], values[:, j]) for j in term.positions])
            for areas in columns
        ]
        if min(within, default=1.0) >= _ON_THE_MAP:
            raise _no_zones_for(term.name, columns)
        taken |= dict.fromkeys(term.positions, int(np.argmin(within)))
    for k, areas in enumerate(columns):
        name = areas.feature.name
        own = [j for j, feature in enumerate(features) if feature.name == name]
        if held.intersection(own):
            raise InputError(
                f"{quote(name)} is fixed or was edited, and territories would move its effects. "
                "Fit without it in `fixed`, or call `simplify` before `edit`."
            )
        taken |= dict.fromkeys(own, k)
    return taken


def _no_zones_for(surface: Name, columns: Sequence[Areas]) -> InputError:
    names = listing([areas.feature.name for areas in columns])
    return InputError(
        f"The map {quote(surface)} cannot be cut into a few bands"
        + (f", and the levels of {names} are not places on it. " if columns else ". ")
        + 'Name a column of its areas to be grouped into zones, as in territories={"postcode": 10} '
        "(--territories postcode=10). The model need not have used that column."
    )
