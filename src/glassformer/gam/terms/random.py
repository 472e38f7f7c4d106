"""A random intercept: its levels are normal, with one variance, and a new one scores zero."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from glassformer.data.grid.binning import BinnedRows
from glassformer.gam.likelihood import Likelihood, Prior
from glassformer.gam.rows import Placing
from glassformer.gam.terms.base import Hyperprior, Probes, Term


@dataclass(frozen=True, eq=False, kw_only=True)
class Random(Term):
    variance: float

    @classmethod
    def of(cls, rows: BinnedRows, feature: int, weight: np.ndarray) -> Self:
        placing = replace(Placing.of(rows, [feature]), is_diagonal=True)
        mass, axes = placing.totals(weight[:, None])[:, 0], (rows.axes[feature],)
        flat = Prior(np.empty((0, 0)))
        term = cls(
            features=(feature,), axes=axes, placing=placing, mass=mass, prior=flat, variance=0
        )
        return term.with_variance(0.5)

    def with_variance(self, variance: float, shared_edf: float = 0.0) -> Self:
        prior = Prior(sparse.diags_array(np.full(len(self.mass), np.sqrt(variance))))
        return replace(self, variance=variance, prior=prior, shared_edf=shared_edf)

    def settle(self, other: Placing) -> bool:
        """Whether rows of one level all have one place on another table."""
        level = self.placing.arrays[0]
        some_row = np.zeros(self.placing.size, np.intp)
        some_row[level] = np.arange(len(level))
        return all((each == each[some_row[level]]).all() for each in other.arrays)

    def learnt(self, rows: Likelihood, noise: float, hyperprior: Hyperprior) -> Self:
        """All such variances are learnt together, in `gam.mixed`."""
        return self

    def probes(self) -> Probes:
        """It has none: its test is that of its variance."""
        return Probes(np.empty((len(self.mass), 0)), np.empty(0))
