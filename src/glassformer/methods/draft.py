"""What a method is given, and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassformer.data.grid.sample import Sample
from glassformer.data.grid.splits import Split
from glassformer.model.model import Remainder
from glassformer.model.tables import Tables
from glassformer.smoothing.structure import Structure


class Fold(NamedTuple):
    """A fit to a split's training rows, as its (rows, scores) score on all rows."""

    split: Split
    score: np.ndarray


@dataclass(frozen=True, eq=False)
class Draft:
    """A method's work on the features that it was given. Scores leave the offset aside."""

    tables: Tables
    score: np.ndarray
    folds: Sequence[Fold] = ()
    remainder: Callable[[tuple[int, ...]], Remainder] | None = None
    """Builds it, given where the method's features lie among all of them."""
    remainder_share: float = 0.0


Method = Callable[[Sample, Structure], Draft]
