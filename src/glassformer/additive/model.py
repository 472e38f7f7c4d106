"""The fitted model that every method ends in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from glassformer.additive.profiles import Profile
from glassformer.additive.terms import Tables
from glassformer.data.names import Name
from glassformer.data.schema import Schema
from glassformer.families.base import Family
from glassformer.storage.archive import Arrays, Json


class Remainder(Protocol):
    """What a method knows beyond the tables as they were fitted."""

    def score(self, values: np.ndarray) -> np.ndarray:
        """(rows, features) values to (rows, scores)."""

    def state(self) -> tuple[Json, Arrays]:
        """Everything needed to rebuild it."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a method hands back."""

    tables: Tables
    profiles: tuple[Profile, ...]
    remainder: Remainder | None = None
    remainder_share: float = 0.0


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    """score = intercept + offset + the sum of the mains + the remainder"""

    schema: Schema
    family: Family
    estimate: Estimate
    classes: np.ndarray | None = None
    target_name: Name | None = None
    validation_scores: Mapping[str, float] = field(default_factory=dict)

    def score(self, values: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """(rows, scores), on the link scale."""
        score = self.estimate.tables.score(values) + offset[:, None]
        remainder = self.estimate.remainder
        return score if remainder is None else score + remainder.score(values)
