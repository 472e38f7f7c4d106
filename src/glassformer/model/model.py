"""The fitted model that every method ends in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from glassformer.data.frames.names import Name
from glassformer.data.schema.schema import Schema
from glassformer.families.base import Family
from glassformer.model.profiles import Profile
from glassformer.model.tables import Tables
from glassformer.model.uncertainty import NOT_ASKED_FOR, Uncertainty
from glassformer.storage.archive import Arrays, Json


class Remainder(Protocol):
    """What a method knows beyond the tables as they were fitted."""

    @property
    def features(self) -> tuple[int, ...]:
        """The positions of the features that it reads."""

    def score(self, values: np.ndarray) -> np.ndarray:
        """(rows, all features) values to (rows, scores)."""

    def state(self) -> tuple[Json, Arrays]:
        """Everything needed to rebuild it."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a method hands back. There is a profile and an uncertainty for each of the terms."""

    tables: Tables
    profiles: tuple[Profile, ...]
    remainder: Remainder | None = None
    remainder_share: float = 0.0
    uncertainties: tuple[Uncertainty, ...] = ()
    """Empty if none were worked out."""

    def uncertainty(self, position: int) -> Uncertainty:
        return self.uncertainties[position] if self.uncertainties else NOT_ASKED_FOR

    def shifted(self, change: np.ndarray) -> "Estimate":
        """With this added to the intercept."""
        return replace(self, tables=replace(self.tables, intercept=self.tables.intercept + change))

    def score(self, values: np.ndarray) -> np.ndarray:
        """(rows, scores), offset aside."""
        score = self.tables.score(values)
        return score if self.remainder is None else score + self.remainder.score(values)


@dataclass(frozen=True, eq=False)
class Edit:
    """One change that a user made to a term's values."""

    position: int
    action: str
    """One of "edit", "monotonize up" and "monotonize down"."""
    before: np.ndarray
    after: np.ndarray
    intercept_change: float = 0.0


@dataclass(frozen=True)
class Distillation:
    """What dropping the remainder cost. The deviances are None if no targets were given."""

    rows: int
    whole_deviance: float | None = None
    tables_deviance: float | None = None
    held_out: bool = False
    """Whether the rows were held out inside the fit, or given to `to_additive`."""

    @property
    def accuracy_lost(self) -> float | None:
        """The relative rise in the deviance."""
        if self.tables_deviance is None or not self.whole_deviance:
            return None
        return self.tables_deviance / self.whole_deviance - 1


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    """score = intercept + offset + the mains + the pairs + the remainder"""

    schema: Schema
    family: Family
    estimate: Estimate
    classes: np.ndarray | None = None
    target_name: Name | None = None
    validation_scores: Mapping[str, float] = field(default_factory=dict)
    linear_scores: Mapping[str, float] = field(default_factory=dict)
    """A linear model's measures on the rows that gave `validation_scores`."""
    linear: Tables | None = None
    """That linear model, fitted to all training rows."""
    monotone: Mapping[int, int] = field(default_factory=dict)
    """The direction, +1 or -1, by the feature's position."""
    edits: tuple[Edit, ...] = ()
    distillation: Distillation | None = None

    def score(self, values: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """(rows, scores), on the link scale."""
        return self.estimate.score(values) + offset[:, None]
