"""The best few of a card's terms, each judged by what it adds to the others."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from glassformer.fitting.simplify.bins import NO_BIN
from glassformer.fitting.simplify.teacher import Teacher
from glassformer.partitions.arrays import summed

_RIDGE = 1e-8  # of the whole curvature. Bins overlap, and this only picks one of the equal fits.
_CLEAR_GAIN = 1e-6  # a smaller share of the gain is rounding


@dataclass(frozen=True, eq=False)
class Subsets:
    """Least squares on the bins of any subset of the terms, which go by their positions."""

    gram: np.ndarray
    total: np.ndarray
    """(bins, scores)"""
    owner: np.ndarray
    """Each bin's term."""
    needs: Mapping[int, Collection[int]]
    """For each term, those that must stay while it does, as a pair's mains must."""

    @classmethod
    def of(
        cls,
        teacher: Teacher,
        wanted: np.ndarray,
        cells: Mapping[int, np.ndarray],
        needs: Mapping[int, Collection[int]],
    ) -> "Subsets":
        sizes = [int(cell.max()) + 1 for cell in cells.values()]
        amounts = teacher.curvature, teacher.centred(wanted)
        gram, mass, total = _normal_equations(list(cells.values()), sizes, *amounts)
        whole = teacher.curvature.sum() + 1e-300
        gram += _RIDGE * whole * np.eye(len(gram)) - np.outer(mass, mass / whole)
        return cls(gram, total, np.repeat(list(cells), sizes), needs)

    def best(self, most: int, staying: Collection[int]) -> set[int]:
        """Drop the least useful term in turn. Then each dropped one may win a place back."""
        kept, gain = self._pruned(set(self.needs), most, staying)
        before = None
        while kept != before:
            before = kept
            for term in sorted(set(self.needs) - before):
                tried, more = self._pruned(kept | {term, *self.needs[term]}, most, staying)
                if more > gain + _CLEAR_GAIN * abs(gain):
                    kept, gain = tried, more
        return kept

    def _pruned(
        self, terms: set[int], most: int, staying: Collection[int]
    ) -> tuple[set[int], float]:
        """At most so many of these terms, and what they take off the deviance."""
        bins = np.flatnonzero(np.isin(self.owner, list(terms)))
        inverse = linalg.inv(self.gram[np.ix_(bins, bins)])
        while len(terms) > most:
            values, owner = inverse @ self.total[bins], self.owner[bins]
            free = terms.difference(staying, *(self.needs[term] for term in terms))
            losses = {term: _loss_without(owner == term, values, inverse) for term in sorted(free)}
            weakest = min(losses, key=losses.__getitem__)
            terms, left = terms - {weakest}, owner != weakest
            side = inverse[np.ix_(~left, left)]
            lost = side.T @ np.linalg.solve(inverse[np.ix_(~left, ~left)], side)
            bins, inverse = bins[left], inverse[np.ix_(left, left)] - lost
        return terms, float((self.total[bins] * (inverse @ self.total[bins])).sum())


def _loss_without(own: np.ndarray, values: np.ndarray, inverse: np.ndarray) -> float:
    """Once the other bins are refitted."""
    return float((values[own] * np.linalg.solve(inverse[np.ix_(own, own)], values[own])).sum())


@summed
def _normal_equations(
    cells: list[np.ndarray], sizes: list[int], curvature: np.ndarray, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    design = sparse.hstack(list(map(_indicators, cells, sizes)), format="csr")
    weighted = design.T.multiply(curvature).tocsr()
    return (weighted @ design).toarray(), weighted.sum(axis=1), weighted @ wanted


def _indicators(cell: np.ndarray, size: int) -> sparse.csr_array:
    rows = np.flatnonzero(cell != NO_BIN)
    return sparse.csr_array((np.ones(len(rows)), (rows, cell[rows])), (len(cell), size))
