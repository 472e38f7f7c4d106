"""A fixed effect, as in a GLM: a line, levels, or the product of two, under a flat prior."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows
from glassformer.gam.likelihood import Likelihood, Prior
from glassformer.gam.rows import Matrix, Placing
from glassformer.gam.terms.atoms import straight_line
from glassformer.gam.terms.base import FLAT, WEAK, Hyperprior, Probes, Term
from glassformer.gam.terms.tensor import Tensor
from glassformer.model.tables import centre

_NO_EVENTS = 0.01  # a level's information, where one event and one other row give a half


@dataclass(frozen=True, eq=False, kw_only=True)
class Fixed(Term):
    basis: np.ndarray
    is_straight: bool = True
    is_separated: bool = False

    @classmethod
    def of(cls, rows: BinnedRows, feature: int, weight: np.ndarray) -> Self:
        axis, placing = rows.axes[feature], Placing.of(rows, [feature])
        mass = placing.totals(weight[:, None])[:, 0]
        basis = _contrasts(axis, placing, weight)
        prior = Prior(FLAT * basis)
        return cls(
            features=(feature,), axes=(axis,), placing=placing, mass=mass, prior=prior, basis=basis
        )

    def learnt(self, rows: Likelihood, noise: float, hyperprior: Hyperprior) -> Self:
        return self

    def finite(self, information: np.ndarray) -> Self:
        """A level with no events has no finite estimate, so it gets a weak prior about the rest."""
        is_empty = self._stands_alone & (information < _NO_EVENTS * np.minimum(self.mass, 1))
        if self.is_separated or not is_empty.any():
            return self
        rest = self.basis @ linalg.null_space(self.basis[is_empty], 1e-9)
        factor = np.hstack([FLAT * rest, WEAK * np.eye(len(self.mass))[:, is_empty]])
        return replace(self, prior=Prior(factor), is_separated=True)

    def probes(self) -> Probes:
        """All count alike, which makes its test Wald's."""
        return Probes(self.basis, np.ones(self.basis.shape[1]))

    @property
    def is_fixed(self) -> bool:
        return True

    @property
    def is_level(self) -> np.ndarray:
        return self._stands_alone & self.is_separated

    @property
    def _stands_alone(self) -> np.ndarray:
        """A number with two values is two levels."""
        n_knots, is_reached = len(self.axes[0].knots), self.mass > 0
        is_flag = self.placing.is_on_entries and is_reached[:n_knots].sum() <= 2
        return is_reached & (is_flag | (np.arange(len(self.mass)) >= n_knots))


@dataclass(frozen=True, eq=False, kw_only=True)
class FixedPair(Tensor):
    """The interaction of two fixed effects."""

    def learnt(self, rows: Likelihood, noise: float, hyperprior: Hyperprior) -> Self:
        return replace(self, prior=Prior(FLAT * self.probes().tables))

    def probes(self) -> Probes:
        products = self.purified(np.kron(*(modes.vectors for modes in self.modes)))
        basis = _orthonormal(products, self.gram / self.mass.sum())
        return Probes(basis, np.ones(basis.shape[1]))

    @property
    def is_fixed(self) -> bool:
        return True


def _contrasts(axis: Axis, placing: Placing, weight: np.ndarray) -> np.ndarray:
    """(entries, contrasts): a line and the other entries, centred and orthonormal over the rows."""
    gram, n_knots = placing.gram(weight / weight.sum()), len(axis.knots)
    share, line = gram.sum(axis=1), np.zeros((axis.size, 1))
    line[:n_knots, 0] = straight_line(axis.knots)
    shapes = centre(np.hstack([line, np.eye(axis.size)[:, n_knots:]]), axis, share)
    return _orthonormal(shapes, gram)


def _orthonormal(shapes: np.ndarray, gram: Matrix) -> np.ndarray:
    values, vectors = np.linalg.eigh(shapes.T @ (gram @ shapes))
    kept = values > 1e-12
    return shapes @ (vectors[:, kept] / np.sqrt(values[kept]))
