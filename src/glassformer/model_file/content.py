"""What the JSON in a model file holds. A new field needs a default, or a migration step."""

from dataclasses import dataclass
from typing import Literal

from glassformer.data.frames.names import Name
from glassformer.model.history import Step
from glassformer.model.model import Description, Distillation
from glassformer.storage.archive import Json

Scores = tuple[tuple[str, float | None], ...]
"""Measures in order. JSON has no NaN, so that is null."""


@dataclass(frozen=True)
class SavedFamily:
    name: str
    link: str
    parameters: Json


@dataclass(frozen=True)
class SavedRemainder:
    network: Json
    n_bags: int
    scale: float
    features: tuple[int, ...]
    float64: bool
    has_direct_mains: bool = False


@dataclass(frozen=True, kw_only=True)
class Content:
    description: Description
    schema: Json
    family: SavedFamily
    target_name: Name | None
    validation_scores: Scores
    linear_scores: Scores
    remainder: SavedRemainder | None
    remainder_share: float
    tests: tuple[tuple[float | None, str], ...]
    """Each term's p-value and note."""
    monotone: tuple[tuple[int, Literal[1, -1]], ...]
    edits: tuple[tuple[int, str, float], ...]
    """Each one's term, action and change to the intercept."""
    distillation: Distillation | None
    proportional_p: tuple[float | None, ...] = ()
    """Each term's, in a survival model."""
    edf: tuple[float | None, ...] = ()
    base_scores: Scores = ()
    base_score: tuple[float, ...] = ()
    n_validation_rows: int = 0
    notes: tuple[str, ...] = ()
    is_weighted: bool = False
    weight_name: Name | None = None
    remainder_worth: Distillation | None = None
    variances: tuple[tuple[int, float | None], ...] = ()
    """Null where a huge target's overflowed."""
    why_no_posterior: str = ""
    cap: float | None = None
    history: tuple[Step, ...] = ()
