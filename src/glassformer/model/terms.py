"""A term with its table, profile and uncertainty, and the naming of terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glassformer.data.frames.names import Name
from glassformer.data.grid.axes import Axis
from glassformer.data.grid.map_axes import surface_name
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.model.profiles import Profile
from glassformer.model.tables import Table, Tables
from glassformer.model.uncertainty import ReadOut, Uncertainty

_RESERVED = ("intercept", "offset", "remainder")


@dataclass(frozen=True, eq=False)
class Term:
    """A main or a pair, as everything that reads a model sees it."""

    name: Name
    positions: tuple[int, ...]
    """Of the one or two features that it reads, in the schema."""
    features: tuple[Feature, ...]
    table: Table
    profile: Profile
    uncertainty: Uncertainty

    @property
    def is_pair(self) -> bool:
        return len(self.features) == 2

    @property
    def is_surface(self) -> bool:
        return surface_name(self.features) is not None

    @property
    def is_shown(self) -> bool:
        """A coordinate's main only keeps the features' places, since a surface holds its effect."""
        return self.is_pair or self.features[0].surface is None or bool(self.values.any())

    @property
    def values(self) -> np.ndarray:
        """A dimension for each feature's entries, and one for the scores."""
        return self.table.values

    @property
    def sides(self) -> list[tuple[Feature, Axis]]:
        return list(zip(self.features, self.table.axes, strict=True))

    def limits(self, read_out: "ReadOut | None" = None) -> tuple[np.ndarray, np.ndarray]:
        """The band's lower and upper values, or NaN if there is none. See `FactoredBand.limits`."""
        if self.uncertainty.band is not None:
            return self.uncertainty.band.limits(self.values, read_out)
        return (np.nan * (self.values if read_out is None else read_out @ self.table.flat),) * 2


def name_terms(schema: Schema, tables: Tables) -> list[Name]:
    """The mains' and then the pairs' names, with a mark on any that is already taken."""
    features = [feature.name for feature in schema.features]
    names = list(features)
    for position, name in enumerate(features):
        if name in _RESERVED:
            names[position] = _unused(name, "feature", names)
    for pair in tables.pairs:
        own = surface_name([schema.features[j] for j in pair.features])
        joined = " & ".join(str(features[j]) for j in pair.features)
        names.append(_unused(own or joined, "pair" if own is None else "map", [*names, *_RESERVED]))
    return names


def shown_terms(terms: Sequence[Term]) -> dict[int, Term]:
    """Those that a user sees, by their positions."""
    return {position: term for position, term in enumerate(terms) if term.is_shown}


def count_terms(terms: Sequence[Term]) -> tuple[int, int]:
    """The features and the pairs that a user sees. A surface counts as one feature."""
    n_pairs = sum(term.is_pair and not term.is_surface for term in terms)
    return len(shown_terms(terms)) - n_pairs, n_pairs


def _unused(name: Name, mark: str, taken: Sequence[Name]) -> Name:
    while name in taken:
        name = f"{name} ({mark})"
    return name
