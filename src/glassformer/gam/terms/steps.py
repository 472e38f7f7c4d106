"""A step function, as a card has it: a value a bin, with a normal prior around given values."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg

from glassformer.data.grid.axes import Axis
from glassformer.gam import kernels
from glassformer.gam.likelihood import Likelihood, Prior
from glassformer.gam.rows import Placing
from glassformer.gam.terms.base import Hyperprior, Probes, Term


@dataclass(frozen=True, eq=False, kw_only=True)
class Steps(Term):
    """Its entries are a main's bins or a pair's cells. The last, for rows in none, stays zero."""

    free: np.ndarray
    """(entries, entries): from any table to one that this term may be."""

    @classmethod
    def of(
        cls, features: tuple[int, ...], shape: tuple[int, ...], cell: np.ndarray, weight: np.ndarray
    ) -> Self:
        """`cell` is each row's, or -1. A main has mean zero, as has a pair along each side."""
        axis = Axis(np.empty(0), n_cells := int(np.prod(shape)))
        placing = Placing(
            kernels.as_arguments(cell % axis.size, np.zeros_like(cell, float)), (axis.size,)
        )
        mass = placing.totals(weight[:, None])[:, 0]
        share = mass[:n_cells] / (mass[:n_cells].sum() or 1.0)
        if len(shape) == 1:
            free = np.eye(n_cells) - share
        else:
            places = np.indices(shape).reshape(2, -1)
            basis = linalg.null_space([share * (p == k) for p in places for k in np.unique(p)])
            free = basis @ basis.T
        free = np.pad(free, (0, axis.size - n_cells))
        return cls(
            features=features,
            axes=(axis,),
            placing=placing,
            mass=mass,
            prior=Prior(free),
            free=free,
        )

    def around(self, mean: np.ndarray, deviation: np.ndarray | float) -> Self:
        """With a prior of this (entries, scores) mean, and of this deviation over the noise's."""
        return replace(self, prior=Prior(self.free * deviation, self.free @ mean))

    def learnt(self, rows: Likelihood, noise: float, hyperprior: Hyperprior) -> Self:
        """The rows chose its bins, so their evidence for its variance would be overstated."""
        return self

    def probes(self) -> Probes:
        """For the same reason it has no test."""
        return Probes(np.empty((len(self.mass), 0)), np.empty(0))

    @property
    def is_level(self) -> np.ndarray:
        return (self.mass > 0) & (len(self.features) == 1)
