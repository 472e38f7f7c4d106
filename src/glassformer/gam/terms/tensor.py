"""A pair: a tensor product of two features' modes, on a grid of some of their knots.

A product's prior variance is a size times a power of the modes' own variances. The marginal
likelihood chooses both, with the two mains free, so only what no main could hold counts.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from glassformer.data.grid.axes import Axis
from glassformer.data.grid.binning import BinnedRows
from glassformer.gam.likelihood import Likelihood, Prior, principal
from glassformer.gam.rows import Matrix, Placing
from glassformer.gam.terms.atoms import build_atoms
from glassformer.gam.terms.base import Hyperprior, Probes, Term
from glassformer.gam.terms.modes import Modes, find_modes
from glassformer.model.tables import reached_entries

_POWERS = (0.5, 1.0, 2.0)  # from rough to smooth
_LOCAL_NOISE = 0.3, 100.0  # over the mean: rows that a pair has fitted look quieter than they are
_MOST_CELLS = 5_000_000  # in a prior's factor


@dataclass(frozen=True, eq=False)
class Side:
    """One feature's rows on a pair's axis."""

    feature: int
    axis: Axis
    placing: Placing
    modes: Modes

    @classmethod
    def of(
        cls,
        rows: BinnedRows,
        feature: int,
        axis: Axis,
        weight: np.ndarray,
        shape: np.ndarray | None,
    ) -> "Side":
        placing = Placing.of(rows.coarsened(feature, axis), [0])
        mass, pile = placing.totals(np.column_stack([weight, weight * (placing.arrays[1] == 0)])).T
        modes = find_modes(axis, build_atoms(axis, mass, pile), mass, 64, shape)
        return cls(feature, axis, placing, modes)


class Purifier:
    """Splits tables on a grid into their least-squares mains and the rest, under a given X'WX."""

    def __init__(
        self, axes: tuple[Axis, ...], gram: Matrix, sides: tuple[int, ...] = (0, 1)
    ) -> None:
        shape, self._gram = [axis.size for axis in axes], gram
        self._entries = [_free_entries(axes[side]) for side in sides]
        starts, cells = np.cumsum([0, *map(len, self._entries)]), np.indices(shape).reshape(2, -1)
        both = zip(self._entries, sides, starts, strict=False)
        places = np.array(
            [start + own[cells[side]] for own, side, start in both], np.int32
        ).T.ravel()
        ends = len(sides) * np.arange(cells.shape[1] + 1, dtype=np.int32)
        self.spread = sparse.csr_array(
            (np.ones(len(places)), places, ends), (cells.shape[1], starts[-1])
        )
        """(cells, both sides' entries): lays mains across the grid."""
        self._gather = self.spread.T
        normal = self._gather @ (gram @ self.spread.toarray())
        unit = 1 / np.sqrt(np.where(normal.diagonal() > 0, normal.diagonal(), np.inf))
        # Near-copies of a feature could otherwise trade huge amounts that cancel.
        inverse = np.linalg.pinv(unit[:, None] * normal * unit, rcond=1e-7, hermitian=True)
        self.inverse = unit[:, None] * inverse * unit

    def pure(self, tables: np.ndarray) -> np.ndarray:
        return tables - self.spread @ self._fitted(self._gram @ tables)

    def mains(self, tables: np.ndarray) -> list[np.ndarray]:
        ends = np.cumsum([len(own) for own in self._entries])
        parts = np.split(self._fitted(self._gram @ tables), ends)
        return [part[own] for part, own in zip(parts, self._entries, strict=False)]

    def beside_mains(self, pull: np.ndarray) -> np.ndarray:
        return pull - self._gram @ (self.spread @ self._fitted(pull))

    def _fitted(self, totals: np.ndarray) -> np.ndarray:
        return self.inverse @ (self._gather @ totals)


@dataclass(frozen=True, eq=False, kw_only=True)
class Tensor(Term):
    modes: tuple[Modes, Modes]
    gram: Matrix
    """X'WX under the rows' weights, by which it is purified."""
    evidence: float = 0.0
    """The log Bayes factor against no pair."""
    most_products: int = 500
    """An eigendecomposition of this size takes a twentieth of a second."""

    @classmethod
    def of(cls, first: Side, second: Side, weight: np.ndarray) -> Self:
        one, other = first.placing, second.placing
        placing = Placing(one.arrays + other.arrays, one.shape + other.shape)
        gram = placing.gram(weight)
        return cls(
            features=(first.feature, second.feature),
            axes=(first.axis, second.axis),
            placing=placing,
            mass=gram.sum(axis=1),
            prior=Prior(np.empty((placing.size, 0))),
            modes=(first.modes, second.modes),
            gram=gram,
        )

    def learnt(self, rows: Likelihood, noise: float, hyperprior: Hyperprior) -> Self:
        if not all(len(modes.variances) for modes in self.modes):
            return self
        purifier = Purifier(self.axes, rows.information)
        pull = purifier.beside_mains(rows.in_units(noise * hyperprior.gamma).pull)
        products, mains = self._screened(rows.information.sum(axis=1), pull)
        pure = purifier.pure(products)
        vectors, information = principal(products, pure.T @ (rows.information @ pure))
        along = vectors.T @ pull
        size, evidence = _best_size(information, along)
        if rows.meat is not None:  # a direction in which the rows are noisier is shrunk the more
            local = self._local_noise(rows, purifier.pure(vectors), information, size)
            vectors, information = vectors / local**0.5, information / local
            size, evidence = _best_size(information, along / local[:, None])
        kept = information * size > min(0.01, information.max() * size / 100)
        # With correlated features the mains must give way. Purifying hands that part back.
        factor = np.hstack([vectors[:, kept], mains]) * np.sqrt(size)
        return replace(self, prior=Prior(factor), evidence=evidence)

    def probes(self) -> Probes:
        """The simplest products, purified."""
        emphasis = np.outer(*(modes.variances for modes in self.modes)).ravel() ** 0.35
        kept = np.argsort(-emphasis, kind="stable")[:25]
        return Probes(self.purified(self._products(kept)), emphasis[kept])

    def purified(self, tables: np.ndarray, sides: tuple[int, ...] = (0, 1)) -> np.ndarray:
        """Without what these sides' mains could hold, and zero at entries that no row reaches."""
        mass = self.mass.reshape(self.placing.shape)
        reached = (reached_entries(axis, mass.sum(axis=1 - k)) for k, axis in enumerate(self.axes))
        return self.purifier(sides).pure(tables) * np.outer(*reached).reshape(-1, 1)

    def purifier(self, sides: tuple[int, ...] = (0, 1)) -> Purifier:
        return self._purifier if len(sides) == 2 else Purifier(self.axes, self.gram, sides)

    def main_modes(self, most: int = 12) -> tuple[np.ndarray, np.ndarray]:
        """Each side's first modes laid across the grid, and their variances."""
        (down, first), (across, second) = ((x[:, :most], v[:most]) for x, v in self.modes)
        tables = np.hstack([down.repeat(len(across), axis=0), np.tile(across, (len(down), 1))])
        return tables, np.append(first, second)

    @cached_property
    def _purifier(self) -> Purifier:
        return Purifier(self.axes, self.gram)

    def _local_noise(
        self, rows: Likelihood, vectors: np.ndarray, information: np.ndarray, size: float
    ) -> np.ndarray:
        """Each direction's over the mean, allowing for the pair's pull on the residuals (HC2)."""
        each = rows.information.sum() / self.mass.sum()
        leverage = each * vectors**2 @ (size / (1 + size * information))
        vectors = vectors / np.sqrt(1 - leverage.clip(max=0.8))[:, None]
        local = ((vectors * (rows.meat @ vectors)).sum(axis=0) + 1e-9) / (information + 1e-9)
        return local.clip(*_LOCAL_NOISE)

    def _products(self, chosen: np.ndarray) -> np.ndarray:
        first, second = (modes.vectors for modes in self.modes)
        i, j = np.divmod(chosen, max(second.shape[1], 1))
        return (first[:, None, i] * second[None, :, j]).reshape(self.placing.size, len(chosen))

    def _screened(self, mass: np.ndarray, pull: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The products that the rows can inform, and the mains' modes, scaled by a rough prior.

        It treats the products as uncorrelated, which costs next to nothing.
        """
        (first, down), (second, across) = self.modes
        grid = mass.reshape(self.placing.shape)
        with_first = first[:, :, None] * (grid @ second)[:, None]
        with_second = (grid.T @ first)[..., None] * second[:, None]
        shared = np.vstack([with_first, with_second]).reshape(sum(grid.shape), -1)
        inverse = Purifier(self.axes, sparse.diags_array(mass)).inverse
        information = ((first**2).T @ grid @ second**2).ravel()
        information = (information - (shared * (inverse @ shared)).sum(axis=0)).clip(min=0)
        by_score = first.T @ pull.reshape(*grid.shape, -1).transpose(2, 0, 1) @ second
        sizes, variances = np.logspace(-1, 9, 21) / mass.sum(), np.outer(down, across).ravel()
        priors = np.vstack([np.outer(sizes, variances**power) for power in _POWERS])
        best = _evidence(priors, information, by_score.reshape(len(by_score), -1).T).argmax()
        seen = priors[best] * information
        most = min(self.most_products, _MOST_CELLS // len(mass))
        kept = np.argsort(-seen, kind="stable")[: min(max((seen > 0.03).sum(), 36), most)]
        mains, own = self.main_modes()
        own = sizes[best % len(sizes)] * own ** _POWERS[best // len(sizes)]
        return self._products(kept) * np.sqrt(priors[best][kept]), mains * np.sqrt(own)


def _best_size(information: np.ndarray, pull: np.ndarray) -> tuple[float, float]:
    """The factor on the prior's variances that the rows favour, and its log Bayes factor."""
    sizes = np.logspace(-3, 3, 25)
    evidence = _evidence(sizes[:, None], information, pull)
    return float(sizes[evidence.argmax()]), float(evidence.max())


def _evidence(priors: np.ndarray, information: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """The log Bayes factor for each row of prior variances, over independent directions."""
    seen, n_free_scores = priors * information, max(pull.shape[1] - 1, 1)
    squares = (pull**2).sum(axis=1) * (information > 1e-10 * information.max())
    return (squares * priors / (1 + seen) - n_free_scores * np.log1p(seen)).sum(axis=1) / 2


def _free_entries(axis: Axis) -> np.ndarray:
    """The entry whose value each entry takes: its own, unless it closes a cycle."""
    entries = np.arange(axis.size)
    if axis.ends_meet:
        entries[len(axis.knots) - 1] = 0
    return entries
