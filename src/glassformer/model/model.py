"""The fitted model that every method ends in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.names import Name
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.schema import Schema
from glassformer.families.base import Family, ScoredRows
from glassformer.model.histograms import ScoreCounts
from glassformer.model.history import Step
from glassformer.model.intervals import Intervals
from glassformer.model.posterior import JointPosterior
from glassformer.model.profiles import Profile
from glassformer.model.tables import Tables
from glassformer.model.terms import Term, name_terms
from glassformer.model.uncertainty import NOT_ASKED_FOR, Uncertainty
from glassformer.storage.archive import Json


class Remainder(Protocol):
    """What a method knows beyond the tables as they were fitted."""

    @property
    def features(self) -> tuple[int, ...]:
        """The positions of the features that it reads."""

    def score(self, values: np.ndarray) -> np.ndarray:
        """(rows, all features) values to (rows, scores)."""

    def among(self, positions: tuple[int, ...]) -> "Remainder":
        """The same in a wider model, where its features have these positions."""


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
    """What dropping the remainder cost. The deviances are None if it was not measured."""

    rows: int
    whole_deviance: float | None = None
    tables_deviance: float | None = None
    held_out: bool = False
    """Whether the rows were held out inside the fit."""
    simplified: bool = False
    """Whether it is the cost of `simplify`, not of dropping the remainder alone."""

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
    tables: Tables
    profiles: tuple[Profile, ...]
    uncertainties: tuple[Uncertainty, ...] = ()
    """One a term, as `profiles` has; or empty if none were worked out."""
    remainder: Remainder | None = None
    remainder_share: float = 0.0
    target_name: Name | None = None
    validation_scores: Mapping[str, float] = field(default_factory=dict)
    linear_scores: Mapping[str, float] = field(default_factory=dict)
    """A linear model's measures on the rows that gave `validation_scores`."""
    base_scores: Mapping[str, float] = field(default_factory=dict)
    """The best constant's, on the same rows."""
    n_validation_rows: int = 0
    base_score: tuple[float, ...] = ()
    """The constant score that fits the training rows best, offset aside."""
    linear: Tables | None = None
    """The linear model, fitted to all training rows."""
    monotone: Mapping[int, int] = field(default_factory=dict)
    """The direction, +1 or -1, by the feature's position."""
    edits: tuple[Edit, ...] = ()
    distillation: Distillation | None = None
    intervals: Intervals | None = None
    notes: tuple[str, ...] = ()
    """The warnings that the fit gave."""
    score_counts: ScoreCounts | None = None
    """How the training rows' score was spread. Older model files have none."""
    is_weighted: bool = False
    """Whether the training rows had unequal weights."""
    weight_name: Name | None = None
    """The name that those weights had, if any."""
    remainder_worth: Distillation | None = None
    """What dropping the remainder cost on rows that the fit held out."""
    variances: Mapping[int, float] = field(default_factory=dict)
    """On the link scale: each random feature's by its position, and at -1 any residual's."""
    posterior: JointPosterior | None = None
    """For the bands of predictions. It goes as soon as the tables change."""
    why_no_posterior: str = ""
    """The fit's reason, if it gave none."""
    cap: float | None = None
    """Shapes were fitted to targets capped at this, and the total to those given."""
    history: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        if self.posterior is not None and self.posterior.tables is not self.tables:
            object.__setattr__(self, "posterior", None)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """The mains, in the order of the features, and then the pairs."""
        tables, features = self.tables, self.schema.features
        read = [*((j,) for j in range(len(features))), *(pair.features for pair in tables.pairs)]
        tests = self.uncertainties or (NOT_ASKED_FOR,) * len(read)
        parts = name_terms(self.schema, tables), read, tables.by_term, self.profiles, tests
        return tuple(
            Term(name, positions, tuple(features[j] for j in positions), table, profile, test)
            for name, positions, table, profile, test in zip(*parts, strict=True)
        )

    @property
    def cap_note(self) -> str | None:
        if self.cap is None:
            return None
        return (
            f"The effects and their limits are of targets capped at {self.cap:,.12g}. The "
            "excess is spread evenly, so predictions and actual figures are of the whole target."
        )

    @property
    def term_names(self) -> list[Name]:
        return [term.name for term in self.terms]

    def find_term(self, name: Name | Sequence[Name]) -> tuple[int, bool]:
        """A term's position, and whether a pair was named the other way round.

        The name is a term's, a feature's, or two features'.
        """
        position, swapped = self._find_term(name)
        if not (term := self.terms[position]).is_shown:
            raise InputError(
                f"{quote(term.name)} has no effect of its own. It is a coordinate of the map "
                f"{quote(term.features[0].surface)}: name that."
            )
        return position, swapped

    def _find_term(self, name: Name | Sequence[Name]) -> tuple[int, bool]:
        if not isinstance(name, tuple | list):
            if name in self.term_names:
                return self.term_names.index(name), False
            if name in self.schema.columns or str(name).count(" & ") != 1:
                return self.schema.position(name), False  # type: ignore[arg-type]
            name = str(name).split(" & ")
        wanted = tuple(self.schema.position(each) for each in name)
        for position, term in enumerate(self.terms):
            if term.positions in (wanted, wanted[::-1]):
                return position, term.positions != wanted
        pairs = [term.name for term in self.terms if term.is_pair]
        raise InputError(
            f"The model has no pair of {' and '.join(map(quote, name))}. "
            + (f"Its pairs are {listing(pairs)}. " if pairs else "")
            + "Ask for one at fit with `pairs`."
        )

    def score(self, values: np.ndarray, offset: np.ndarray | None = None) -> np.ndarray:
        """(rows, scores), on the link scale."""
        score = self.tables.score(values)
        if self.remainder is not None:
            score += self.remainder.score(values)
        return score if offset is None else score + offset[:, None]

    def scored(self, sample: Sample) -> ScoredRows:
        score = self.score(sample.values, sample.target.offset)
        return ScoredRows(self.family, sample.target, score)

    def unvalidated(self) -> "AdditiveModel":
        """Without the measures on held-out rows, for a model that they no longer describe."""
        return replace(
            self, validation_scores={}, linear_scores={}, base_scores={}, n_validation_rows=0
        )

    def shifted(self, change: np.ndarray) -> "AdditiveModel":
        """With this added to the intercept."""
        return replace(self, tables=self.tables.shifted(change))


@dataclass(frozen=True)
class Description:
    """The estimator's kind, its parameters at fit, and the release that fitted it."""

    estimator: str
    parameters: Json
    release: str
