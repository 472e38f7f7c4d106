"""A factor with very many levels, whose matrices are all diagonal."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from glassformer.data.grid.binning import BinnedRows
from glassformer.gam.likelihood import Likelihood, Prior
from glassformer.gam.rows import Placing
from glassformer.gam.terms.base import Hyperprior, Probes, Term
from glassformer.gam.terms.levels import level_floors, lone_levels, updated_levels


@dataclass(frozen=True, eq=False, kw_only=True)
class WideFactor(Term):
    variances: np.ndarray
    is_lone: np.ndarray

    @classmethod
    def of(cls, rows: BinnedRows, feature: int, weight: np.ndarray, variance: float) -> Self:
        placing = Placing.of(rows, [feature])
        mass, n_rows = placing.totals(np.column_stack([weight, weight > 0])).T
        variances = np.full(len(mass), variance)
        return cls(
            features=(feature,),
            axes=(rows.axes[feature],),
            placing=placing,
            mass=mass,
            prior=Prior(sparse.diags_array(np.sqrt(variances))),
            variances=variances,
            is_lone=lone_levels(np.maximum(n_rows, mass), len(weight)),
        )

    def learnt(self, rows: Likelihood, noise: float, hyperprior: Hyperprior) -> Self:
        information, variances = rows.information.diagonal(), self.variances
        squares = (rows.pull**2).sum(axis=1) / (rows.n_free_scores * noise * hyperprior.gamma)
        for _ in range(30):  # steps are cheap here, and slow to settle when levels are thin
            kept = 1 / (1 + variances * information)
            variances = updated_levels(
                variances, squares * kept**2, information * kept, self.is_lone
            )
        floors = level_floors(information, int(np.sum(self.mass > 0)), noise, hyperprior)
        factor = sparse.diags_array(np.sqrt(np.maximum(variances, floors)))
        return replace(self, prior=Prior(factor), variances=variances)

    def probes(self) -> Probes:
        """It has none: its test is that of its variance."""
        return Probes(np.empty((len(self.mass), 0)), np.empty(0))

    @property
    def is_level(self) -> np.ndarray:
        return self.mass > 0
