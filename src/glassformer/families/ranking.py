"""AUC, Gini and KS with their influence functions, exact even for rows that are on disk.

Rows that wait in a file are dealt into slabs by key, and one slab is sorted at a time.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glassformer.families.base import ScoredRows
from glassformer.families.batches import MOST_NUMBERS, Batches, Estimate

Reader = Callable[[ScoredRows], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""Each row's key, and its two amounts x and y."""
_Piece = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Some rows' keys, (2, rows) amounts and positions."""

_SAMPLED_IN_A_SLAB = 200


@dataclass(frozen=True, eq=False)
class _Run:
    """One slab's distinct keys, rising, with (2, keys) shares of x and y at and up to each."""

    keys: np.ndarray
    at: np.ndarray
    up_to: np.ndarray

    @property
    def below(self) -> np.ndarray:
        """Ties count as half."""
        return self.up_to - self.at / 2


@dataclass(frozen=True, eq=False)
class Ranking:
    batches: Batches
    read: Reader

    @cached_property
    def area(self) -> Estimate:
        """The chance that a unit of y has a higher key than a unit of x."""
        area = self._area_and_gap[0]

        def add(into: np.ndarray, factor: float) -> None:
            for slab, run in zip(self._slabs, self._runs(), strict=True):
                below = run.below
                slopes = np.stack([1 - below[1] - area, below[0] - area]) / self._totals
                for keys, amounts, rows in (fetch() for fetch in slab):
                    into[rows] += factor * (amounts * slopes[:, run.keys.searchsorted(keys)]).sum(0)

        return Estimate(area, add)

    @cached_property
    def widest_gap(self) -> Estimate:
        """Between the shares of x and y up to any key."""
        _, key, shares = self._area_and_gap
        slopes = np.sign(shares[0] - shares[1]) * np.array([[1], [-1]]) / self._totals

        def per_row(rows: ScoredRows) -> np.ndarray:
            keys, *amounts = self.read(rows)
            return (slopes * amounts * ((keys <= key) - shares[:, None])).sum(axis=0)

        return Estimate(abs(shares[0] - shares[1]), self.batches.influence(per_row))

    @cached_property
    def _area_and_gap(self) -> tuple[float, float, np.ndarray]:
        """The area; and the key at the widest gap, with the two shares up to it."""
        area, widest = 0.0, []
        for run in self._runs():
            area += run.at[1] @ run.below[0]
            k = np.abs(run.up_to[0] - run.up_to[1]).argmax()
            widest.append((run.keys[k], run.up_to[:, k].copy()))
        return area, *max(widest, key=lambda found: abs(found[1][0] - found[1][1]))

    @cached_property
    def _totals(self) -> np.ndarray:
        return self.batches.total(lambda rows: np.stack(self.read(rows)[1:]))[:, None]

    @cached_property
    def _slabs(self) -> list[list[Callable[[], _Piece]]]:
        if self.batches.is_held:
            return [[lambda: self._piece(self.batches.whole, 0)]]
        cuts, start = self._cuts(), 0
        slabs: list[list[Callable[[], _Piece]]] = [[] for _ in range(len(cuts) + 1)]
        for rows in self.batches:
            keys, amounts, positions = self._piece(rows, start)
            order = keys.argsort()
            for slab, own in zip(
                slabs, np.split(order, keys[order].searchsorted(cuts)), strict=True
            ):
                if len(own):
                    slab.append(
                        self.batches.shelf.put((keys[own], amounts[:, own], positions[own]))
                    )
            start += len(rows)
        return [slab for slab in slabs if slab]

    def _piece(self, rows: ScoredRows, start: int) -> _Piece:
        keys, *amounts = self.read(rows)
        return keys, np.stack(amounts), np.arange(start, start + len(rows))

    def _cuts(self) -> np.ndarray:
        """They only share out the work: any cuts give the same figures."""
        rng, rate = np.random.default_rng(0), _SAMPLED_IN_A_SLAB / MOST_NUMBERS
        some = [self.read(rows)[0][rng.random(len(rows)) < rate] for rows in self.batches]
        return np.unique(np.sort(np.concatenate(some))[::_SAMPLED_IN_A_SLAB])

    def _runs(self) -> Iterator[_Run]:
        before = np.zeros((2, 1))
        for slab in self._slabs:
            # Each piece is summed first, since one key may be that of most rows.
            sums = [_by_key(*fetch()[:2]) for fetch in slab]
            keys, at = sums[0]
            if len(sums) > 1:
                keys, at = _by_key(*(np.hstack(parts) for parts in zip(*sums, strict=True)))
            at = at / self._totals
            run = _Run(keys, at, before + at.cumsum(axis=1))
            before = run.up_to[:, -1:]
            yield run


def _by_key(keys: np.ndarray, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, rank = np.unique(keys, return_inverse=True)
    return distinct, np.stack([np.bincount(rank, each) for each in amounts])
