"""Finding rows by the rank of their keys, when each block of the keys is sorted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

_KEYS_AT_ONCE = 2_000_000

Runs = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Distinct keys, the position of the first of each, and how many there are of each."""


@dataclass(eq=False)
class AllBut:
    """Every position but a few, without a list of them all."""

    n_rows: int
    others: np.ndarray
    mask: Any = None

    def __len__(self) -> int:
        return self.n_rows - len(self.others)

    def __getitem__(self, at: np.ndarray | slice) -> np.ndarray:
        at = np.arange(*at.indices(len(self))) if isinstance(at, slice) else at
        return at + (self.others - np.arange(len(self.others))).searchsorted(at, "right")


def runs_between(keys: np.ndarray, positions: np.ndarray, least: int, most: int) -> Runs:
    start, stop = keys.searchsorted(np.uint64(least)), keys.searchsorted(np.uint64(most), "right")
    distinct, first, counts = np.unique(keys[start:stop], return_index=True, return_counts=True)
    return distinct, positions[start + first], counts


def merged_places(
    ranks: np.ndarray, n_rows: int, runs: Callable[[int, int], list[Runs]]
) -> np.ndarray:
    """Where the keys of these sorted ranks lie. Keys are hashes, so even ranges hold about as
    many, and one range is merged at a time."""
    n_ranges, before, found = -(-n_rows // _KEYS_AT_ONCE), 0, []
    for k in range(n_ranges):
        blocks = runs(2**64 * k // n_ranges, 2**64 * (k + 1) // n_ranges - 1)
        keys, starts, counts = map(np.concatenate, zip(*blocks, strict=True))
        order = keys.argsort(kind="stable")
        ends = before + counts[order].cumsum()
        own = ranks[slice(*ranks.searchsorted([before, before := before + counts.sum()]))]
        run = ends.searchsorted(own, "right")
        found.append((starts + counts)[order[run]] - (ends[run] - own))
    return np.concatenate(found)
