"""The training rows, as a method receives them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from glassformer.data.schema.feature import Feature
from glassformer.data.schema.survival import STRATUM, is_stratified
from glassformer.partitions.arrays import taken

AMPLE_ROWS = 100_000
"""A screen or a diagnostic reads no more: what so many rows do not hint at is negligible."""

LARGE_ROWS = 2 * AMPLE_ROWS
"""A table of no more is fitted in memory, and a fit holds out no more."""

_SMALL_STRATUM = 25  # a fifth of fewer rows leaves next to nobody to be compared with
_MANY_STRATA = 10  # a fifth of them is then two


@dataclass(frozen=True, eq=False)
class Target:
    """All that is known of some rows besides their features. Each array has a line a row.

    Weights are positive. Any exposure is already folded into the value and the weight.
    """

    value: np.ndarray
    """As the family reads it: a number, a class's code, or several columns."""
    weight: np.ndarray
    offset: np.ndarray
    groups: np.ndarray | None = None
    exposure: np.ndarray | None = None
    spells: np.ndarray | None = None
    """Each row's stretch of time, where errors are serially correlated."""
    local: np.ndarray | None = None
    """(rows, parameters) of a robust loss, which follow each row's own noise in a pilot fit."""
    damping: np.ndarray | None = None
    """With a log link: a factor on each row's loss in a fit, which bounds its leverage."""

    @property
    def clusters(self) -> np.ndarray | None:
        """Rows that err together."""
        return self.spells if self.groups is None else self.groups

    @property
    def units(self) -> np.ndarray | None:
        """Rows that a split keeps together: groups, or else small strata such as matched pairs."""
        if self.groups is not None or not is_stratified(self.value):
            return self.groups
        _, codes, sizes = np.unique(self.value[:, STRATUM], return_inverse=True, return_counts=True)
        are_small = len(sizes) >= _MANY_STRATA and np.median(sizes[codes]) < _SMALL_STRATUM
        return codes if are_small else None

    def __len__(self) -> int:
        return len(self.weight)

    def take(self, rows: np.ndarray | slice) -> "Target":
        parts = {name: part for name, part in vars(self).items() if part is not None}
        return replace(self, **dict(zip(parts, taken([*parts.values()], rows), strict=True)))


@dataclass(frozen=True, eq=False)
class Sample:
    """`values` is (rows, features), as a schema gives them."""

    features: tuple[Feature, ...]
    values: np.ndarray
    target: Target
    time: np.ndarray | None = None
    settled: np.ndarray | None = None
    """(rows, scores): terms that are already fitted, and act as a further offset."""

    @property
    def base(self) -> np.ndarray:
        """The part of the score that is not to be fitted: (rows, scores) or (rows, 1)."""
        offset = self.target.offset[:, None]
        return offset if self.settled is None else offset + self.settled

    @property
    def are_rows_tied(self) -> bool:
        """Whether groups, times or risk sets tie rows together, so that parts do not add up."""
        has_groups = self.target.groups is not None or any(
            x.role == "random" for x in self.features
        )
        return has_groups or self.time is not None or self.target.value.ndim > 1

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: np.ndarray | slice) -> "Sample":
        return Sample(
            self.features,
            self.values[rows],
            self.target.take(rows),
            None if self.time is None else self.time[rows],
            None if self.settled is None else self.settled[rows],
        )

    def select(self, features: Sequence[int], settled: np.ndarray) -> "Sample":
        """Some of the features, beside the score that the others have settled."""
        kept = tuple(self.features[j] for j in features)
        return replace(self, features=kept, values=self.values[:, features], settled=settled)


def at_most(n_wanted: int, n_rows: int) -> np.ndarray | slice:
    """All rows, or a fixed scatter of them. Every k-th row could miss a whole class.

    Past ample rows, a smaller scatter is part of the ample one, so those are found only once.
    """
    if n_rows <= n_wanted:
        return slice(None)
    if n_wanted < AMPLE_ROWS < n_rows:
        return np.asarray(at_most(AMPLE_ROWS, n_rows))[at_most(n_wanted, AMPLE_ROWS)]
    return np.sort(np.random.default_rng(0).choice(n_rows, n_wanted, replace=False))
