"""What a method is given, and what it hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from glassformer.common.progress import Progress
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import Split
from glassformer.families.base import Family
from glassformer.gam.fit import Gam
from glassformer.gam.structure import Structure
from glassformer.model.model import Remainder
from glassformer.model.tables import Tables


class Fold(NamedTuple):
    """A fit to a split's training rows, as its (rows, scores) score on all rows."""

    split: Split
    score: np.ndarray


@dataclass(frozen=True, eq=False)
class Draft:
    """A model's terms, before its bands and measures. Scores leave the offset aside."""

    tables: Tables
    score: np.ndarray
    folds: Sequence[Fold] = ()
    remainder: Remainder | None = None
    remainder_share: float = 0.0
    gam: Gam | None = None
    """The same terms fitted to the target alone, if the method has had to fit that."""
    variances: Mapping[int, float] = field(default_factory=dict)
    """Each random feature's by its position, and at -1 any residual's."""
    fold_tables: Tables | None = None
    """The first fold's own, if they need no refit to stand in for its score."""
    note: str | None = None
    """For the model's history."""

    def score_of(self, values: np.ndarray) -> np.ndarray:
        """On any rows."""
        score = self.tables.score(values)
        return score if self.remainder is None else score + self.remainder.score(values)

    def shifted(self, change: np.ndarray) -> "Draft":
        """With this added to the intercept."""
        folds = [Fold(split, score + change) for split, score in self.folds]
        tables, score = self.tables.shifted(change), self.score + change
        own = self.fold_tables and self.fold_tables.shifted(change)
        return replace(self, tables=tables, score=score, folds=folds, fold_tables=own)


class Method(Protocol):
    @property
    def enough_held_out(self) -> int:
        """Held-out rows past which prediction intervals do not pay for further fits."""

    def draft(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> Draft: ...
