"""Features of like size, padded to one size so that the network can take them together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glassformer.data.grid.axes import Axis
from glassformer.gam.terms.atoms import LOCALS, TRENDS
from glassformer.gam.terms.smooth import Smooth

# Padding up to this many entries costs less than the overhead of one more block.
_CHEAP_PADDING = 300


@dataclass(frozen=True, eq=False)
class Block:
    members: np.ndarray
    """The positions of its terms."""
    axes: tuple[Axis, ...]
    mass: np.ndarray
    """(features, entries): the weight of the rows at each entry."""
    trends: np.ndarray
    """(features, entries, trends)"""
    is_knot: np.ndarray

    @classmethod
    def of(cls, members: np.ndarray, terms: Sequence[Smooth]) -> "Block":
        own = [terms[k] for k in members]
        mass, axes = _stacked([term.mass for term in own]), tuple(term.axes[0] for term in own)
        is_knot = np.arange(mass.shape[1]) < np.array([[len(axis.places)] for axis in axes])
        return cls(members, axes, mass, _stacked([x.atoms[:, : len(TRENDS)] for x in own]), is_knot)

    def by_entry(self, by_term: Sequence[np.ndarray]) -> np.ndarray:
        """(features, entries, ...) from an array for each of all the terms."""
        return _stacked([by_term[k] for k in self.members])

    def by_atom(self, by_term: Sequence[np.ndarray]) -> np.ndarray:
        """(features, atoms, ...) likewise."""
        n_atoms = len(TRENDS) + len(LOCALS) * self.mass.shape[1]
        padded = np.zeros((len(self.members), n_atoms, *by_term[self.members[0]].shape[1:]))
        for position, k in enumerate(self.members):
            padded[position, self.own_atoms(position)] = by_term[k]
        return padded

    def own_atoms(self, position: int) -> np.ndarray:
        """Where one member's atoms lie among the padded ones."""
        starts = len(TRENDS) + self.mass.shape[1] * np.arange(len(LOCALS))
        return np.append(
            np.arange(len(TRENDS)), starts[:, None] + np.arange(self.axes[position].size)
        )


def blocks_of(terms: Sequence[Smooth]) -> list[Block]:
    sizes, blocks = np.array([len(term.mass) for term in terms]), []
    left = np.argsort(-sizes, kind="stable")
    while len(left):
        padding = sizes[left[0]] - sizes[left]
        joins = (padding <= sizes[left]) | (padding.sum() <= _CHEAP_PADDING)
        blocks.append(Block.of(left[joins], terms))
        left = left[~joins]
    return blocks


def _stacked(arrays: Sequence[np.ndarray]) -> np.ndarray:
    stacked = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]))
    for row, array in zip(stacked, arrays, strict=True):
        row[: len(array)] = array
    return stacked
