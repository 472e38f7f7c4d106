"""What a method is given, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from glassformer.common.progress import Progress
from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import Split
from glassformer.families.base import Family
from glassformer.model.model import Remainder
from glassformer.model.tables import Tables
from glassformer.smoothing.structure import Structure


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

    def score_of(self, values: np.ndarray) -> np.ndarray:
        """On any rows."""
        score = self.tables.score(values)
        return score if self.remainder is None else score + self.remainder.score(values)

    def with_mains(self, tables: Tables, values: np.ndarray) -> "Draft":
        """With tables whose mains and intercept differ. `values` are the training rows'."""
        score = self.score + (tables.intercept - self.tables.intercept)
        for old, new, column in zip(self.tables.mains, tables.mains, values.T, strict=True):
            if new is not old:
                score += replace(old, values=new.values - old.values).at(column)
        return replace(self, tables=tables, score=score)

    def shifted(self, change: np.ndarray) -> "Draft":
        """With this added to the intercept."""
        folds = [Fold(split, score + change) for split, score in self.folds]
        tables, score = self.tables.shifted(change), self.score + change
        return replace(self, tables=tables, score=score, folds=folds)


class Method(Protocol):
    @property
    def most_features(self) -> int | None:
        """Any further features bypass it."""

    @property
    def enough_held_out(self) -> int:
        """Held-out rows past which prediction intervals do not pay for further fits."""

    @property
    def is_polished(self) -> bool:
        """Whether its mains then take the forms that the rows choose."""

    def draft(
        self, sample: Sample, family: Family, structure: Structure, progress: Progress
    ) -> Draft: ...
